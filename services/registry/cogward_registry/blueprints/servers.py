"""The section `mcp_grants`. The servers themselves are the operator's, in config.yaml."""

from typing import Any

from cogward_log.transactions import Transaction
from cogward_proto.mcp import McpGrant
from cogward_registry.blueprints.text import File, at
from cogward_registry.mcp_grants import set_grant
from cogward_settings.settings import Settings
from cogward_views import mcp


async def _grants(tx: Transaction, settings: Settings) -> list[McpGrant]:
    return await mcp.grants(tx.db, tx.caller.here, tuple(settings.mcp.named))


async def read(tx: Transaction, settings: Settings) -> dict[str, Any]:
    return {"mcp_grants": await _grants(tx, settings)}


async def apply(tx: Transaction, settings: Settings, file: File) -> None:
    if (wanted := file.value.mcp_grants) is None:
        return
    present = await _grants(tx, settings)
    for grant in present:
        # The whole workspace's comes first, as it must. While it stays, an agent's is moot.
        whole = McpGrant(grant.server)
        if grant not in wanted and not (whole in present and whole in wanted):
            await set_grant(tx, settings, grant, granted=False)
    for index, grant in enumerate(wanted):
        if grant not in present:
            with at(file, "mcp_grants", index):
                await set_grant(tx, settings, grant, granted=True)
