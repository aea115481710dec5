create table registry.gears (
  name text primary key,
  workspace_id uuid,
  user_id uuid,
  agent_id uuid,
  version integer not null,
  approved_version integer,
  disabled boolean not null default false,
  timeout double precision not null,
  created_at timestamptz not null
);
create unique index on registry.gears (lower(name));

-- The files stay in the event, so a large gear is stored once.
create table registry.gear_versions (
  gear text references registry.gears on delete cascade,
  version integer,
  event bigint not null,
  digest text not null,
  description text not null,
  tags text[] not null,
  runtime text not null,
  schema text not null,  -- Not jsonb, which would reorder what the model is shown.
  user_id uuid,
  agent_id uuid,
  created_at timestamptz not null,
  approved_by uuid,
  approved_at timestamptz,
  primary key (gear, version)
);

create table registry.gear_grants (
  workspace uuid not null references registry.workspaces on delete cascade,
  gear text not null references registry.gears on delete cascade,
  agent uuid references registry.agents on delete cascade,
  unique nulls not distinct (workspace, gear, agent)
);
create index on registry.gear_grants (gear);
create index on registry.gear_grants (agent);

create table registry.gear_runs (
  gear text,
  event bigint,
  digest text not null,
  workspace_id uuid not null,
  run_id uuid not null,
  call_id uuid not null,
  user_id uuid,
  agent_id uuid,
  dry_run boolean not null,
  at timestamptz not null,
  primary key (gear, event)
);

create view registry.gear_catalog as
select g.name, g.version, v.digest, v.description, v.tags, v.runtime, g.timeout, g.approved_version,
  a.digest as approved_digest, g.workspace_id, w.name as workspace, g.user_id, g.agent_id, g.created_at,
  case when v.approved_at is null then g.version end as pending_version,
  case when g.disabled then 'disabled' when a.version is null then 'pending' else 'approved' end as status
from registry.gears g
join registry.gear_versions v on (v.gear, v.version) = (g.name, g.version)
left join registry.gear_versions a on (a.gear, a.version) = (g.name, g.approved_version)
left join registry.workspaces w on w.id = g.workspace_id;
