"""The catalog of providers and models."""

from uuid import UUID

import msgspec

from cogward_log.database import Db
from cogward_proto.errors import RefusedError, did_you_mean
from cogward_proto.models import Model, Provider


async def models(db: Db) -> list[Model]:
    return [
        msgspec.convert(row[0], Model)
        for row in await db.fetch("select model from registry.models order by name")
    ]


async def model(db: Db, name: str) -> Model:
    known = {found.name: found for found in await models(db)}
    if name not in known:
        hint = did_you_mean(name, known) or "; see `cogward models list`"
        raise RefusedError("not_found", f"there is no model {name!r}{hint}")
    return known[name]


async def route(db: Db, _: UUID, name: str) -> tuple[Provider, Model]:
    found = await model(db, name)
    provider = await db.fetchval("select provider from registry.providers where name = $1", found.provider)
    return msgspec.convert(provider, Provider), found


# Ollama sets memory aside for the whole window, so its default is one that a laptop can hold.
_WINDOWS = {"ollama": 16_384, "openai-compatible": 128_000, "anthropic": 200_000}


def window_of(provider: Provider, model: Model) -> int:
    """How many tokens a prompt and its reply may take together."""
    return model.window or _WINDOWS[provider.kind]
