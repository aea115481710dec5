"""Reads people's answers, and proposes rules from them. Nothing is ever applied."""

import asyncio

from cogward_node.handlers import handles
from cogward_node.node import Node
from cogward_policy.in_force import install_policy
from cogward_policy.past import DECIDED, Surroundings, arguments_of, days_ago, decided_of
from cogward_policy.rules.facts import Facts
from cogward_policy.rules.proposing import Answered, propose
from cogward_proto.callers import Caller
from cogward_proto.messages import Page
from cogward_proto.policy_trials import MAX_ANSWERS, SUGGEST_RULES, SuggestedRule, SuggestRules

_KEPT = 2000  # Characters of a text; no rule can name a longer one.
# A request for approval directly follows the decision that asked for it.
_ANSWERS = f"""
    select a.workspace, a.status = 'approved', a.answered_by, d.id, d.data
    from (select * from policy.approvals where status in ('approved', 'rejected') order by event desc limit $1) a,
    lateral (select * from log.events e where e.stream = a.run and e.id < a.event and e.type = '{DECIDED}'
        order by e.id desc limit 1) d
    where d.at >= $2
"""
_AT_ONCE = 20


@handles(SUGGEST_RULES)
async def suggest_rules(node: Node, _: Caller, asked: SuggestRules) -> Page[SuggestedRule]:
    rows = await node.db.fetch(_ANSWERS, MAX_ANSWERS, days_ago(asked.days))
    around, answers = Surroundings(node), []
    await around.load({row["workspace"] for row in rows})
    for start in range(0, len(rows), _AT_ONCE):
        batch = {row["id"]: row for row in rows[start : start + _AT_ONCE]}
        query = "select event, body from log.contents where event = any($1) order by event desc"
        for event, body in await node.db.fetch(query, list(batch)):
            workspace, approved, by, _event, data = batch[event]
            decided = decided_of(data)
            tool = around.known_tool(workspace, decided) or await around.find_tool(workspace, decided)
            arguments = {
                k: v[: _KEPT + 1] if isinstance(v, str) else v for k, v in arguments_of(body).items()
            }
            call = Facts(tool, arguments, decided.effects, place=around.settings[workspace].place)
            answers.append(Answered(call, approved, by))
    return Page(await asyncio.to_thread(propose, await install_policy(node.db), answers, asked.at_least))
