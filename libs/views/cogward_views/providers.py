"""Model providers, and what their addresses mean."""

import re
from urllib.parse import urlsplit

import msgspec

from cogward_log.database import Db
from cogward_proto.errors import RefusedError, did_you_mean
from cogward_proto.models import Provider, ProviderKind

DEFAULT_ENDPOINTS: dict[ProviderKind, str] = {
    "ollama": "http://localhost:11434",
    "openai-compatible": "https://api.openai.com/v1",
    "anthropic": "https://api.anthropic.com",
}
_OWN_PATH = {
    "ollama": re.compile(r"/(v1(/chat/completions)?|api(/chat|/generate)?)$"),
    "anthropic": re.compile(r"/v1(/messages)?$"),
}
_HOST = r"\[[0-9a-f:.]+\]|(?:[\w-]{1,63}\.)*[\w-]{1,63}\.?"
_URL = re.compile(rf"(?ai)https?://({_HOST})(:[0-9]+)?(/[\w.~%:+=,/-]*)?")
_VARIABLE = re.compile(r"[A-Z_][A-Z0-9_]{0,99}|[a-z_][a-z_]{0,39}")
_OWN_VARIABLES = ("COGWARD_", "PG", "POSTGRES_", "NATS_", "DATABASE_", "OTEL_")


async def providers(db: Db) -> list[Provider]:
    rows = await db.fetch("select provider from registry.providers order by name")
    return [msgspec.convert(row[0], Provider) for row in rows]


async def provider(db: Db, name: str) -> Provider:
    known = {found.name: found for found in await providers(db)}
    if name not in known:
        hint = did_you_mean(name, known) or "; see `cogward models providers list`"
        raise RefusedError("not_found", f"there is no provider {name!r}{hint}")
    return known[name]


def clean_url(typed: str, field: str) -> str:
    """The refusal does not quote the URL, which may hold a password."""
    url = typed.strip().rstrip("/")
    if "://" not in url:
        url = f"{'http' if re.search(r':[0-9]+(/|$)', url) else 'https'}://{url}"
    try:
        if _URL.fullmatch(url) and urlsplit(url).port != 0:
            return urlsplit(url).geturl()
    except ValueError:
        pass
    raise RefusedError(
        "invalid", f"{field} must be a URL such as http://localhost:11434, with no password or query"
    )


def check_variable(name: str) -> None:
    if not _VARIABLE.fullmatch(name):
        raise RefusedError(
            "invalid", "api_key_env takes a variable's name, such as OPENAI_API_KEY, not a key"
        )
    if name.upper().startswith(_OWN_VARIABLES):
        raise RefusedError("invalid", f"api_key_env cannot be {name}: Cogward's own secrets use such names")


def base_url(kind: ProviderKind, endpoint: str) -> str:
    """What the paths of a wire format are appended to, however much of them the endpoint has."""
    parts = urlsplit(endpoint)
    path = parts.path.rstrip("/")
    if kind in _OWN_PATH:
        path = _OWN_PATH[kind].sub("", path)
    elif path.endswith("/chat/completions"):
        path = path.removesuffix("/chat/completions")
    elif not re.search(r"/v\d", path):
        path += "/v1"
    return f"{parts.scheme}://{parts.netloc.lower()}{path}"


def destination(of: Provider) -> str:
    """Everyone who is handed the provider's key."""
    return base_url(of.kind, of.endpoint) + (f" via {of.proxy}" if of.proxy else "")
