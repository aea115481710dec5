-- A trigger's terms are the content of `event`, so erasing that leaves no copy here.
create table runner.triggers (
  id uuid primary key,
  workspace uuid not null,
  name text not null,
  kind text not null,
  enabled boolean not null,
  user_id uuid not null,
  token uuid,
  event bigint not null,
  first_event bigint not null,
  created_at timestamptz not null,
  unique (workspace, name)
);

create index on runner.runs (workspace, source, turn) where source <> 'api';

create table runner_private.trigger_states (
  trigger uuid primary key,
  key_hash bytea not null,
  due_at timestamptz,  -- Of a schedule that is not paused.
  skipped text,  -- Why it did not fire when it was last due.
  minute timestamptz not null default '-infinity',  -- When the count of a webhook's deliveries began.
  deliveries integer not null default 0
);
create index on runner_private.trigger_states (due_at);

create table runner_private.callbacks (
  run uuid primary key,
  trigger uuid not null references runner_private.trigger_states on delete cascade,
  status text not null default 'pending',
  tries integer not null default 0,
  due_at timestamptz not null default now(),
  fault text
);
create index on runner_private.callbacks (due_at) where status = 'pending';
create index on runner_private.callbacks (trigger);
