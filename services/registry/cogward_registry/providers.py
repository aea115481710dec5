"""Model providers. A key passes through here on its way to the runner, which alone keeps it."""

import re

from msgspec import UNSET
from msgspec.structs import asdict, replace

from cogward_boundaries.redaction import keep_secret
from cogward_log.database import Db
from cogward_log.projections import projects
from cogward_log.records import INSTALL, Record
from cogward_log.transactions import Transaction, change
from cogward_node.handlers import handles
from cogward_node.node import Node
from cogward_proto import models as proto
from cogward_proto.callers import Caller
from cogward_proto.errors import RefusedError
from cogward_proto.messages import Named, Nothing, changed_fields, new_id
from cogward_proto.models import MAX_MODELS, Provider, ProviderDeleted, ProviderSaved
from cogward_views import models, providers
from cogward_views.providers import DEFAULT_ENDPOINTS, check_variable, clean_url, destination


def checked(provider: Provider) -> Provider:
    endpoint = clean_url(provider.endpoint.strip() or DEFAULT_ENDPOINTS[provider.kind], "endpoint")
    variable = (provider.api_key_env or "").strip() or None
    if variable:
        check_variable(variable)
    if provider.proxy and not provider.allow_remote:
        raise RefusedError("invalid", "a proxy can carry prompts anywhere, so it needs allow_remote")
    proxy = clean_url(provider.proxy, "proxy") if provider.proxy else None
    return replace(provider, endpoint=endpoint, api_key_env=variable, proxy=proxy)


async def _with_key(node: Node, caller: Caller, provider: Provider, typed: str | None) -> Provider:
    key = (typed or "").strip() or None
    if key and provider.api_key_env:
        raise RefusedError("invalid", "give api_key or api_key_env, not both")
    if key and not re.fullmatch(r"[!-~]+", key):
        raise RefusedError("invalid", "the key holds a space or an odd character; copy it again")
    provider = replace(provider, key_id=new_id() if key else None)
    if key or provider.api_key_env:
        await node.bus.ask(proto.KEEP_PROVIDER_KEY, caller, proto.KeepProviderKey(provider, key))
        keep_secret(key)
    return provider


async def _check_room(tx: Transaction, name: str) -> None:
    names = [known.name.lower() for known in await providers.providers(tx.db)]
    if name.lower() in names:
        raise RefusedError("conflict", f"there is already a provider named {name!r}; choose another name")
    if len(names) >= MAX_MODELS:
        raise RefusedError("conflict", f"the catalog holds at most {MAX_MODELS} providers; delete one first")


@handles(proto.CREATE_PROVIDER)
async def create_provider(node: Node, caller: Caller, command: proto.CreateProvider) -> Provider:
    fields = {"endpoint": "", "allow_remote": node.settings.model.allow_remote}
    fields |= {name: value for name, value in asdict(command).items() if value is not None}
    fields.pop("api_key", None)
    provider = await _with_key(node, caller, checked(Provider(**fields)), command.api_key)  # type: ignore[arg-type]
    async with change(node.db, caller, INSTALL) as tx:
        await _check_room(tx, provider.name)
        await tx.append(ProviderSaved(provider=provider))
    return provider


@handles(proto.UPDATE_PROVIDER)
async def update_provider(node: Node, caller: Caller, command: proto.UpdateProvider) -> Provider:
    old, changes = await providers.provider(node.db, command.provider), command.changes
    fields = changed_fields(changes)
    fields.pop("api_key", None)
    if changes.api_key is not UNSET or changes.api_key_env is not UNSET:
        new = checked(replace(old, **{"api_key_env": None} | fields))
        new = await _with_key(node, caller, new, changes.api_key or None)
    else:
        new = checked(replace(old, **fields))
        if (old.key_id or old.api_key_env) and destination(new) != destination(old):
            raise RefusedError(
                "invalid", "a new endpoint or proxy needs the key again: api_key or api_key_env"
            )
    if new != old:
        async with change(node.db, caller, INSTALL) as tx:
            if await providers.provider(tx.db, old.name) != old:
                raise RefusedError("conflict", "someone changed this provider at the same time; try again")
            await tx.append(ProviderSaved(provider=new))
    return new


@handles(proto.DELETE_PROVIDER)
async def delete_provider(node: Node, caller: Caller, command: Named) -> Nothing:
    async with change(node.db, caller, INSTALL) as tx:
        name = (await providers.provider(tx.db, command.name)).name
        if served := [model.name for model in await models.models(tx.db) if model.provider == name]:
            raise RefusedError("conflict", f"{name} serves {', '.join(served[:5])}; delete its models first")
        await tx.append(ProviderDeleted(name=name))
    return Nothing()


@projects(ProviderSaved)
async def _saved(db: Db, record: Record[ProviderSaved]) -> None:
    provider = record.event.provider
    query = "insert into registry.providers values ($1, $2) on conflict (name) do update set provider = $2"
    await db.execute(query, provider.name, provider)


@projects(ProviderDeleted)
async def _deleted(db: Db, record: Record[ProviderDeleted]) -> None:
    await db.execute("delete from registry.providers where name = $1", record.event.name)
