-- The one statement of who may reach a workspace: 1 to view, 2 to work, 3 to own.
create function registry.reach(person uuid) returns table (workspace uuid, access integer)
language sql stable as $$
  select w.id, 3 from registry.workspaces w, gateway.users u
  where u.id = person and (u.role = 'admin' or w.owner_id = person)
$$;

create function registry.access(person uuid, target uuid) returns integer language plpgsql stable as $$
begin
  return coalesce((select r.access from registry.reach(person) r where r.workspace = target), 0);
end $$;
