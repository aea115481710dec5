-- A share with a deleted team reaches nobody: its memberships are gone, and ids are never reused.
create table registry.shares (
  workspace uuid references registry.workspaces on delete cascade,
  team uuid,
  access text not null,
  primary key (workspace, team)
);
create index on registry.shares (team);

-- The one statement of who may reach a workspace: 1 to view, 2 to work, 3 to own.
-- `person` is a user's id, or an API token's, which gets its user's access cut down to its scope.
create function registry.reach(person uuid) returns table (workspace uuid, access integer)
language sql stable as $$
  select found.workspace, least(found.access, array_position('{view,work,full}', r.scope))
  from gateway.readers r, lateral (
    select w.id, 3 from registry.workspaces w where r.reaches_all
    union all
    select way.workspace, max(way.access) from (
      select w.id, 3 from registry.workspaces w where w.owner_id = r.user_id
      union all
      select s.workspace, array_position('{view,work}', s.access)
      from gateway.memberships m join registry.shares s on s.team = m.team where m.user_id = r.user_id
    ) way(workspace, access) where not r.reaches_all group by way.workspace
  ) found(workspace, access)
  where r.id = person and (r.workspaces is null or found.workspace = any(r.workspaces))
$$;

-- Planning this costs many times what running it does, so one plan serves all.
create function registry.access(person uuid, target uuid) returns integer language plpgsql stable
set plan_cache_mode = force_generic_plan as $$
begin
  return coalesce((select r.access from registry.reach(person) r where r.workspace = target), 0);
end $$;
