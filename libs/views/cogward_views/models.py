"""The catalog of models."""

from uuid import UUID

import msgspec

from cogward_log.database import Db
from cogward_proto.errors import RefusedError, did_you_mean
from cogward_proto.models import ListedModel, Model, Provider

# Ollama sets memory aside for the whole window, so its default is one that a laptop can hold.
_WINDOWS = {"ollama": 16_384, "openai-compatible": 128_000, "anthropic": 200_000}


async def models(db: Db) -> list[ListedModel]:
    rows = await db.fetch(
        """select p.provider || m.model from registry.models m
        join registry.providers p on p.name = m.provider order by m.name"""
    )
    return [msgspec.convert(row[0], ListedModel) for row in rows]


async def model(db: Db, name: str) -> Model:
    if "\x00" not in name and (
        found := await db.fetchval("select model from registry.models where name = $1", name)
    ):
        return msgspec.convert(found, Model)
    hint = did_you_mean(name, [known.name for known in await models(db)]) or "; see `cogward models list`"
    raise RefusedError("not_found", f"there is no model {name!r}{hint}")


async def route(db: Db, _: UUID, name: str) -> tuple[Provider, Model]:
    found = await model(db, name)
    provider = await db.fetchval("select provider from registry.providers where name = $1", found.provider)
    if provider is None:
        raise RefusedError("not_found", f"the model {name!r} has been deleted")
    return msgspec.convert(provider, Provider), found


def window_of(provider: Provider, model: Model) -> int:
    """How many tokens a prompt and its reply may take together."""
    return model.window or _WINDOWS[provider.kind]


def output_of(provider: Provider, model: Model) -> int:
    """The longest reply, where a bound is needed and the agent sets none."""
    return model.max_output or max(1, min(8192, window_of(provider, model) // 4))
