"""The agents' tools for gears. They reach the same commands as the API does."""

import msgspec

from cogward_log.records import INSTALL
from cogward_log.transactions import change
from cogward_node.calls import Call, runs
from cogward_proto import gears as proto
from cogward_proto.errors import RefusedError
from cogward_proto.gears import MAX_LISTED_GEARS, FindGears, ForgeGear, GearGrant, NewGear, PassGear, SaveGear
from cogward_registry.gears.catalog import save
from cogward_registry.gears.grants import grant_gear, set_grant
from cogward_views import agents, gears


@runs(proto.FORGE_GEAR)
async def forge_gear(call: Call, arguments: ForgeGear) -> str:
    files = [{"path": path, "content": content} for path, content in arguments.files.items()]
    new = msgspec.convert(msgspec.structs.asdict(arguments) | {"files": files}, NewGear)
    async with change(call.node.db, call.caller, INSTALL) as tx:
        known = await gears.find(tx.db, new.name)
        gear = await save(tx, SaveGear(new))
        if not known:  # Forging again must not bring back a grant that a person revoked.
            await set_grant(tx, GearGrant(gear.name, str(call.caller.agent)), granted=True)
    if gear.pending_version is None:
        return f"{gear.name} is unchanged, and {gear.status}."
    return (
        f"Forged {gear.name}, version {gear.version}. Once an admin approves it, call it as gear_{gear.name}."
    )


@runs(proto.LIST_GEARS)
async def list_gears(call: Call, arguments: FindGears) -> str:
    """What is pending elsewhere is left out: nobody has reviewed its words."""
    db, here, text = call.node.db, call.caller.here, arguments.query.lower()
    rows = await db.fetch(
        """select c.name, c.status, v.description, v.tags, exists (select from registry.gear_grants r
            where r.workspace = $1 and r.gear = c.name and coalesce(r.agent, $2) = $2) as held
        from registry.gear_catalog c
        join registry.gear_versions v on (v.gear, v.version) = (c.name, coalesce(c.approved_version, c.version))
        where (c.status = 'approved' or c.workspace_id = $1)
            and strpos(lower(concat_ws(' ', c.name, v.description, array_to_string(v.tags, ' '))), $3) > 0
        order by held desc, c.name limit $4""",
        here, call.caller.agent, text, MAX_LISTED_GEARS + 1,
    )  # fmt: skip
    lines = [
        f"{name} ({', '.join([status, 'yours' if held else 'not granted to you', *tags])}): "
        f"{' '.join(description.split())[:200]}"
        for name, status, description, tags, held in rows[:MAX_LISTED_GEARS]
    ]
    return (
        "\n".join(lines + ["There are more; give a query."] * (len(rows) > MAX_LISTED_GEARS)) or "No gears."
    )


@runs(proto.GRANT_GEAR_TOOL)
async def pass_gear(call: Call, arguments: PassGear) -> str:
    db, caller = call.node.db, call.caller
    # An agent knows a gear by its tool's name too.
    gear = await gears.find(db, arguments.gear) or await gears.gear(db, arguments.gear.removeprefix("gear_"))
    if gear.agent_id != caller.agent and not (await agents.calling(db, caller)).orchestrator:
        raise RefusedError("forbidden", "only its forger or the orchestrator can grant a gear")
    grant = await grant_gear(call.node, caller, GearGrant(gear.name, arguments.agent or None))
    return f"{grant.agent or 'Every agent here'} has {gear.name}, which is {gear.status}."
