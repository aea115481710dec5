-- The one statement of who may answer an approval. `person` is a user's id, or an API token's.
-- They must be able to work in the workspace and meet every approver that the rule lists. An admin
-- counts as everyone's team-lead. With none listed, the requester or their team-lead may answer.
create function policy.may_answer(person uuid, a policy.approvals) returns boolean language plpgsql stable as $$
declare met text[];
begin
  select array[
    case when r.user_id = a.user_id then 'requester' else 'other' end,
    case when r.role = 'admin' then 'admin' end,
    case when r.role = 'admin' or r.role = 'team-lead' and exists (
      select from gateway.memberships led join gateway.memberships asker using (team)
      where led.user_id = r.user_id and asker.user_id = a.user_id) then 'team-lead' end]
  into met from gateway.readers r where r.id = person and r.scope = 'full';
  return found and registry.access(person, a.workspace) >= 2 and
    case when a.approvers = '{}' then met && '{requester,team-lead}' else met @> a.approvers end;
end $$;
