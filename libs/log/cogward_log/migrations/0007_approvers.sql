-- The one statement of who may answer an approval.
create function policy.may_answer(person uuid, a policy.approvals) returns boolean language sql stable as $$
  select registry.access(person, a.workspace) >= 2
    and (person = a.user_id or exists (select from gateway.users u where u.id = person and u.role = 'admin'))
$$;
