"""The sections `gears` and `gear_grants`. A file approves nothing: its code arrives pending."""

from collections.abc import Iterable
from typing import Any

from cogward_log.database import Db
from cogward_log.transactions import Transaction
from cogward_proto.blueprints import MAX_EXPORTED_GEAR
from cogward_proto.gears import Gear, GearGrant, NewGear, SaveGear
from cogward_registry.blueprints.confinement import check_may_change
from cogward_registry.blueprints.text import File, at, refuse_repeats
from cogward_registry.gears.catalog import save
from cogward_registry.gears.grants import set_grant
from cogward_registry.gears.source import code_of
from cogward_views import gears


async def _source(db: Db, gear: Gear, digest: str) -> NewGear:
    code = await gears.code(db, gear.name, digest)
    kept = {key: getattr(code, key) for key in code.__struct_fields__}
    return NewGear(name=gear.name, timeout=gear.timeout, **kept)


async def latest(db: Db, names: Iterable[str]) -> list[NewGear]:
    """Those of them that are in the catalog."""
    return [await _source(db, gear, gear.digest) for name in names if (gear := await gears.find(db, name))]


async def _grants(tx: Transaction) -> list[GearGrant]:
    return [GearGrant(grant.gear, grant.agent) for grant in await gears.grants(tx.db, tx.caller.here)]


async def read(tx: Transaction) -> dict[str, Any]:
    """Of each granted gear, the version in service or, with none, the latest."""
    grants, sources = await _grants(tx), []
    for name in dict.fromkeys(grant.gear for grant in grants):
        gear = await gears.gear(tx.db, name)
        source = await _source(tx.db, gear, gear.approved_digest or gear.digest)
        if sum(len(file.content) for file in source.files) <= MAX_EXPORTED_GEAR:
            sources.append(source)
    return {"gears": sources, "gear_grants": grants}


async def _save(tx: Transaction, new: NewGear) -> None:
    old = await gears.find(tx.db, new.name)
    same = old and code_of(new).digest(old.name) in (old.digest, old.approved_digest)
    if not (old and same and new.timeout in (None, old.timeout)):
        if old:
            await check_may_change(tx, "gear", old.name)
        # Not even an admin revises another's gear just because a file has its name.
        ours = old is not None and (old.user_id == tx.caller.user or old.workspace_id == tx.caller.here)
        await save(tx, SaveGear(new, revising=ours))


async def apply(tx: Transaction, file: File) -> None:
    """A gear that the file no longer has stays in the catalog, where others may use it."""
    refuse_repeats(file, "gears", [gear.name.lower() for gear in file.value.gears or ()])
    for index, new in enumerate(file.value.gears or ()):
        with at(file, "gears", index):
            await _save(tx, new)
    if (wanted := file.value.gear_grants) is not None:
        present, kept = set(await _grants(tx)), set()
        for index, grant in enumerate(wanted):
            with at(file, "gear_grants", index):
                granted = grant if grant in present else await set_grant(tx, grant, granted=True)
                kept.add(GearGrant(granted.gear, granted.agent))
        for grant in present - kept:
            await set_grant(tx, grant, granted=False)
