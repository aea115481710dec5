-- It has a row while an admin has the web switched off.
create table egress.switched_off (at timestamptz not null, actor uuid);

create table egress.grants (
  agent uuid primary key,
  event bigint not null,
  fingerprint text not null,
  granted_by uuid,
  granted_at timestamptz not null
);

-- The query is the content of `event`.
create table egress.searches (
  call uuid primary key,
  event bigint not null unique,
  run uuid not null,
  workspace uuid not null,
  agent uuid not null,
  agent_name text not null,
  at timestamptz not null,
  approved_by uuid,
  method text not null,
  engine text,
  results integer,
  attempts jsonb not null default '[]'
);
create index on egress.searches (run);
create index on egress.searches (agent, at);
create index on egress.searches (workspace, event);
