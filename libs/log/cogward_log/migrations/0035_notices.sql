-- When the webhook is next to be told of a waiting approval: never, once it has been.
create table policy_private.notices (
  approval uuid primary key,
  tries integer not null,
  due_at timestamptz not null
);
