-- Definitions are JSON as bytes: jsonb refuses NUL, and would reorder a tool's arguments.
create table registry.mcp_servers (
  name text primary key,
  digest text not null,
  latest bytea,
  accepted bytea
);

-- A row with no agent is for the whole workspace. One that is not `granted` overrides a wider grant.
create table registry.mcp_grants (
  workspace uuid not null references registry.workspaces on delete cascade,
  server text not null,
  agent uuid references registry.agents on delete cascade,
  granted boolean not null,
  unique nulls not distinct (workspace, server, agent)
);
create index on registry.mcp_grants (agent);

-- Why a server could not be listed in a workspace.
create table registry_private.mcp_problems (
  server text,
  workspace uuid,
  problem text not null,
  runs text not null, -- Its command line or address then.
  slow boolean not null, -- It has kept runs waiting for all of `mcp.wait`, so no more wait for it.
  failures integer not null default 1,
  at timestamptz not null default now(), -- Or -infinity, if it has not been tried since the last start.
  primary key (server, workspace)
);
create view registry.mcp_problems as select * from registry_private.mcp_problems;

-- The workspace `default` has every server, until that is revoked.
create function registry.mcp_granted(server text) returns table (workspace uuid, agent uuid)
language sql stable as $$
  select workspace, agent from (
    select distinct on (workspace, agent) * from (
      select g.workspace, g.agent, g.granted, (g.server = '*')::integer as width
      from registry.mcp_grants g where g.server in ($1, '*')
      union all
      select id, null, true, 2 from registry.workspaces
      where name = 'default' and owner_id = '00000000-0000-0000-0000-000000000001'
    ) grants order by workspace, agent, width
  ) narrowest where granted
$$;
