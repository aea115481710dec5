"""Providers' keys. Stored ones are encrypted with a key that only the runner has, and bound to their URL."""

import hashlib
import os
from contextlib import suppress

from cogward_boundaries.redaction import keep_secret
from cogward_node.handlers import every, handles, on_start
from cogward_node.node import Node
from cogward_proto.callers import Caller
from cogward_proto.errors import RefusedError
from cogward_proto.messages import Nothing
from cogward_proto.models import (
    KEEP_PROVIDER_KEY,
    PROVIDER_KEY_KEPT,
    KeepProviderKey,
    Provider,
    SealedProviderKey,
)
from cogward_views.providers import DEFAULT_ENDPOINTS, base_url, check_variable, clean_url, destination

_NONCE = 12
_IN_USE = """select p.provider->>'api_key_env', k.destination, k.sealed from registry.providers p
    left join runner_private.provider_keys k on k.id = (p.provider->>'key_id')::uuid"""
# A new key is stored just before its provider is saved.
_DROP_UNUSED = """delete from runner_private.provider_keys k where created_at < now() - interval '1 minute'
    and not exists (select from registry.providers p where p.provider->>'key_id' = k.id::text)"""


class _Seal:
    def __init__(self, node: Node) -> None:
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM  # noqa: PLC0415

        self._cipher = AESGCM(hashlib.sha256(node.settings.needed_secret("sealing_key").encode()).digest())

    def close(self, key: str, bound_to: str) -> bytes:
        nonce = os.urandom(_NONCE)
        return nonce + self._cipher.encrypt(nonce, key.encode(), bound_to.encode())

    def open(self, sealed: bytes, bound_to: str) -> str | None:
        from cryptography.exceptions import InvalidTag  # noqa: PLC0415

        with suppress(InvalidTag):
            return self._cipher.decrypt(sealed[:_NONCE], sealed[_NONCE:], bound_to.encode()).decode()
        return None


def _learn(node: Node, key: SealedProviderKey) -> str | None:
    """From now on this process redacts the key."""
    value = None
    if key.variable:
        value = os.environ.get(key.variable, "").strip()
    elif key.sealed:
        value = node.part(_Seal).open(key.sealed, key.destination)
    keep_secret(value)
    return value


def _check_variable_for(node: Node, provider: Provider, variable: str) -> None:
    check_variable(variable)
    own = node.settings.model
    if variable != own.api_key_env:
        return
    endpoint = clean_url(own.endpoint or DEFAULT_ENDPOINTS[own.provider], "model.endpoint")
    same_proxy = provider.proxy in (None, own.proxy and clean_url(own.proxy, "model.proxy"))
    if not same_proxy or base_url(provider.kind, provider.endpoint) != base_url(own.provider, endpoint):
        raise RefusedError(
            "invalid", f"the config keeps {variable} for {endpoint}; give this URL its own key"
        )


async def key_of(node: Node, provider: Provider) -> str | None:
    if variable := provider.api_key_env:
        _check_variable_for(node, provider, variable)
        key = _learn(node, SealedProviderKey(variable, "", None))
        if not key and not provider.allow_remote:
            return None  # Most local servers need none, and one that does answers 401.
        if not (key and key.isascii() and key.isprintable()):
            message = f"{variable} holds no key for the provider {provider.name}; set it and restart Cogward"
            raise RefusedError("invalid", message)
        return key
    if provider.key_id is None:
        return None
    query = "select sealed from runner_private.provider_keys where id = $1"
    sealed = await node.db.fetchval(query, provider.key_id)
    if key := _learn(node, SealedProviderKey(None, destination(provider), sealed)):
        return key
    raise RefusedError(
        "invalid", f"the stored key of the provider {provider.name} cannot be read; give it again"
    )


async def learn_keys(node: Node) -> None:
    for row in await node.db.fetch(_IN_USE):
        _learn(node, SealedProviderKey(*row))


@handles(KEEP_PROVIDER_KEY)
async def keep_key(node: Node, _: Caller, command: KeepProviderKey) -> Nothing:
    provider, sealed = command.provider, None
    if provider.api_key_env:
        _check_variable_for(node, provider, provider.api_key_env)
    if command.api_key:
        sealed = node.part(_Seal).close(command.api_key, destination(provider))
        query = "insert into runner_private.provider_keys values ($1, $2, $3) on conflict do nothing"
        await node.db.execute(query, provider.key_id, destination(provider), sealed)
    key = SealedProviderKey(provider.api_key_env, destination(provider), sealed)
    await node.bus.tell(PROVIDER_KEY_KEPT, "key", key)
    return Nothing()


@on_start(order=-1)
async def redact_keys(node: Node) -> None:
    def heard(key: SealedProviderKey) -> None:
        _learn(node, key)

    await node.bus.hear(PROVIDER_KEY_KEPT, "*", heard)
    heard(SealedProviderKey(node.settings.model.api_key_env, "", None))
    await learn_keys(node)


@every(30)
async def tidy_keys(node: Node) -> None:
    """It also learns a key whose announcement was lost."""
    await learn_keys(node)
    await node.db.execute(_DROP_UNUSED)
