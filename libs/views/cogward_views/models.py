"""The catalog of models."""

from uuid import UUID

import msgspec

from cogward_log.database import Db
from cogward_proto.errors import RefusedError, did_you_mean
from cogward_proto.models import ListedModel, Model, Provider, TeamModels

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


async def team_models(db: Db, team: UUID) -> TeamModels:
    found = await db.fetchval("select limits from registry.team_models where team = $1", team)
    return msgspec.convert(found or {}, TeamModels)


async def team_limits(db: Db, _: UUID, person: UUID) -> dict[str, TeamModels]:
    """By the name of each of the person's teams that has any."""
    rows = await db.fetch(
        """select t.name, l.limits from gateway.memberships m join registry.team_models l using (team)
        join gateway.teams t on t.id = m.team where m.user_id = $1 order by 1""",
        person,
    )
    return {name: msgspec.convert(limits, TeamModels) for name, limits in rows}


def window_of(provider: Provider, model: Model) -> int:
    """How many tokens a prompt and its reply may take together."""
    return model.window or _WINDOWS[provider.kind]


def output_of(provider: Provider, model: Model) -> int:
    """The longest reply, where a bound is needed and the agent sets none."""
    return model.max_output or max(1, min(8192, window_of(provider, model) // 4))
