"""Triggers and their runs, as people see them."""

import msgspec

from cogward_node.handlers import handles
from cogward_node.node import Node
from cogward_proto.callers import Caller
from cogward_proto.messages import Named, Nothing, Page
from cogward_proto.triggers import GET_TRIGGER, LIST_FIRINGS, LIST_TRIGGERS, Firing, ListFirings, Trigger
from cogward_runner.triggers import stored
from cogward_runner.triggers.callbacks import origin_of
from cogward_runner.triggers.stored import ITS_RUNS, Stored
from cogward_views import runs
from cogward_views.paging import Filters, number_in, page_of

_FIRINGS = f"""select r.id, r.turn, r.created_at, c.status, c.fault from runner.triggers t, lateral (
        select * from runner.runs r where {ITS_RUNS} and {{}} order by r.turn desc limit $2) r
    left join runner_private.callbacks c on c.run = r.id where t.id = $1 order by r.turn desc"""
_NEEDS_UP = {
    "schedule": "schedules fire only while `cogward up` runs",
    "webhook": "this URL ends with the command that started this server; `cogward up` gives one that lasts",
}


async def shown(node: Node, caller: Caller, trigger: Stored) -> Trigger:
    terms, last = trigger.terms, await node.db.fetchrow(_FIRINGS.format("true"), trigger.id, 1)
    if terms.callback and not trigger.belongs_to(caller):
        terms = msgspec.structs.replace(terms, callback=f"{origin_of(terms.callback)}/…")
    unserved = _NEEDS_UP[trigger.kind] if trigger.enabled and node.part(stored.server_is_private) else None
    return Trigger(
        id=trigger.id,
        name=trigger.name,
        kind=trigger.kind,
        enabled=trigger.enabled,
        creator_id=trigger.user_id,
        creator=trigger.creator,
        created_at=trigger.created_at,
        url=f"{node.settings.url}/api/v1/hooks/{trigger.id}" if trigger.kind == "webhook" else None,
        next_at=trigger.due_at,
        last_run_id=last["id"] if last else None,
        last_fired_at=last["created_at"] if last else None,
        problem=trigger.obstacle or unserved or trigger.skipped,
        **msgspec.structs.asdict(terms),
    )


@handles(LIST_TRIGGERS)
async def list_triggers(node: Node, caller: Caller, _: Nothing) -> Page[Trigger]:
    return Page([await shown(node, caller, one) for one in await stored.in_workspace(node.db, caller.here)])


@handles(GET_TRIGGER)
async def get_trigger(node: Node, caller: Caller, command: Named) -> Trigger:
    return await shown(node, caller, await stored.named(node.db, caller.here, command.name))


@handles(LIST_FIRINGS)
async def list_firings(node: Node, caller: Caller, command: ListFirings) -> Page[Firing]:
    trigger = await stored.named(node.db, caller.here, command.name)
    where = Filters(trigger.id, command.limit).add("r.turn < {}", number_in(command.cursor))
    rows = await node.db.fetch(_FIRINGS.format(where), *where.args)
    firings = [
        Firing(run=await runs.run(node.db, row["id"]), callback=row["status"], callback_fault=row["fault"])
        for row in rows
    ]
    return page_of(firings, rows, "turn", command.limit)
