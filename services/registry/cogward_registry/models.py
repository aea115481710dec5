"""The catalog of models."""

from msgspec.structs import asdict, replace

from cogward_log.database import Db
from cogward_log.projections import projects
from cogward_log.records import INSTALL, Record
from cogward_log.transactions import Transaction, change
from cogward_node.handlers import handles
from cogward_node.node import Node
from cogward_proto import models as proto
from cogward_proto.callers import Caller
from cogward_proto.errors import RefusedError
from cogward_proto.messages import Named, Nothing, changed_fields
from cogward_proto.models import MAX_MODELS, Model, ModelDeleted, ModelSaved, ProviderSaved
from cogward_registry.providers import checked
from cogward_settings.models import ModelSettings
from cogward_views import models, people, providers
from cogward_views.providers import destination


async def save_configured_model(tx: Transaction, settings: ModelSettings, name: str) -> None:
    """Put config.yaml's `model` in the catalog. Prices stay, and so does a stored key at the same URL."""
    provider = checked(settings.as_provider())
    for old in await providers.providers(tx.db):
        if (
            old.name == provider.name
            and destination(old) == destination(provider)
            and not settings.api_key_env
        ):
            provider = replace(provider, key_id=old.key_id)
    await tx.append(ProviderSaved(provider=provider))
    model = Model(name=name, provider=provider.name, model=name, window=settings.window)
    for known in await models.models(tx.db):
        if known.name == name:
            model = replace(model, prices=known.prices, max_output=known.max_output)
    await tx.append(ModelSaved(model=model))


async def _save(tx: Transaction, model: Model) -> Model:
    await providers.provider(tx.db, model.provider)
    await tx.append(ModelSaved(model=model))
    return model


@handles(proto.CREATE_MODEL)
async def create_model(node: Node, caller: Caller, command: proto.CreateModel) -> Model:
    name = (command.name or command.model).strip()
    if {"", ".", ".."} & set(name.split("/")):  # It could not be named in a URL.
        raise RefusedError("invalid", f"{name!r} cannot be a name in the catalog; give the model a `name`")
    async with change(node.db, caller, INSTALL) as tx:
        names = [known.name for known in await models.models(tx.db)]
        if name in names:
            raise RefusedError("conflict", f"there is already a model named {name!r}; choose another name")
        if len(names) >= MAX_MODELS:
            raise RefusedError("conflict", f"the catalog holds at most {MAX_MODELS} models; delete one first")
        return await _save(tx, replace(Model(**asdict(command)), name=name, model=command.model.strip()))


@handles(proto.UPDATE_MODEL)
async def update_model(node: Node, caller: Caller, command: proto.UpdateModel) -> Model:
    async with change(node.db, caller, INSTALL) as tx:
        old = await models.model(tx.db, command.name)
        new = replace(old, **changed_fields(command.changes))
        return old if new == old else await _save(tx, new)


@handles(proto.DELETE_MODEL)
async def delete_model(node: Node, caller: Caller, command: Named) -> Nothing:
    async with change(node.db, caller, INSTALL) as tx:
        name = (await models.model(tx.db, command.name)).name
        users = await tx.db.fetch(
            """select w.name || '/' || a.name from registry.agents a
            join registry.workspaces w on w.id = a.workspace where a.model = $1 order by 1 limit 5""",
            name,
        )
        if users:
            agents = ", ".join(row[0] for row in users)
            raise RefusedError(
                "conflict", f"{name} is used by {agents}; give those agents another model first"
            )
        await tx.append(ModelDeleted(name=name))
    return Nothing()


@handles(proto.LIMIT_TEAM_MODELS)
async def limit_team_models(node: Node, caller: Caller, command: proto.LimitTeamModels) -> proto.TeamModels:
    async with change(node.db, caller, INSTALL) as tx:
        team = await people.id_of(tx.db, "team", command.team)
        old = await models.team_models(tx.db, team)
        for name in set(command.limits.models or ()) - set(old.models or ()):
            await models.model(tx.db, name)
        if command.limits != old:
            await tx.append(proto.TeamModelsLimited(team=team, limits=command.limits))
    return command.limits


@projects(proto.TeamModelsLimited)
async def _team_limited(db: Db, record: Record[proto.TeamModelsLimited]) -> None:
    query = "insert into registry.team_models values ($1, $2) on conflict (team) do update set limits = $2"
    await db.execute(query, record.event.team, record.event.limits)


@projects(ModelSaved)
async def _saved(db: Db, record: Record[ModelSaved]) -> None:
    model = record.event.model
    await db.execute(
        """insert into registry.models values ($1, $2, $3)
        on conflict (name) do update set provider = $2, model = $3""",
        model.name, model.provider, model,
    )  # fmt: skip


@projects(ModelDeleted)
async def _deleted(db: Db, record: Record[ModelDeleted]) -> None:
    await db.execute("delete from registry.models where name = $1", record.event.name)
