create table registry.workspaces (
  id uuid primary key,
  name text not null unique,
  description text not null,
  owner_id uuid not null,
  root text,
  hidden text[] not null,
  shard integer not null,
  created_at timestamptz not null
);
create index on registry.workspaces (owner_id);

create table registry.agents (
  id uuid primary key,
  workspace uuid not null references registry.workspaces on delete cascade,
  name text not null,
  slug text not null,
  orchestrator boolean not null,
  role text not null,
  model text not null references registry.models,
  sampling jsonb not null,
  tools text[],
  unique (workspace, name)
);
create index on registry.agents (model);

create table registry.wires (
  workspace uuid not null,
  source uuid references registry.agents on delete cascade,
  target uuid references registry.agents on delete cascade,
  primary key (source, target)
);
create index on registry.wires (workspace);
create index on registry.wires (target);
