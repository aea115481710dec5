"""The search engines: where each is, how it is asked, and how its reply reads."""

import html
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from yarl import URL

from cogward_boundaries.redaction import keep_secret
from cogward_proto.errors import RefusedError
from cogward_proto.tools import Json
from cogward_proto.web import MAX_HITS, EngineName
from cogward_settings.search import EngineSettings
from cogward_settings.settings import Settings

_TAG = re.compile(r"</?(strong|b|em)>")


class Hit(NamedTuple):
    title: str
    url: str
    snippet: str


def _text(value: object, length: int) -> str:
    """One printable line, so that a result cannot pass itself off as another."""
    text = html.unescape(_TAG.sub("", value[: length * 4])) if isinstance(value, str) else ""
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())[:length]


def _hit(title: object, url: object, snippet: object) -> Hit:
    link = (
        url
        if isinstance(url, str) and url.isprintable() and re.fullmatch(r"https?://\S{1,1000}", url)
        else ""
    )
    return Hit(_text(title, 200), link, _text(snippet, 700))


def _items(value: object) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _listed(part: Any, snippet: str) -> Iterator[Hit]:
    for item in _items(part.get("results") if isinstance(part, dict) else None):
        yield _hit(item.get("title"), item.get("url"), item.get(snippet))


def _instant_answers(reply: Json) -> Iterator[Hit]:
    for text, url in (("Answer", ""), ("AbstractText", "AbstractURL"), ("Definition", "DefinitionURL")):
        if (hit := _hit(reply.get("Heading"), reply.get(url), reply.get(text))).snippet:
            yield hit
    for group in (*_items(reply.get("Results")), *_items(reply.get("RelatedTopics"))):
        for topic in _items(group.get("Topics")) or [group]:
            yield _hit("", topic.get("FirstURL"), topic.get("Text"))


@dataclass(frozen=True)
class _Kind:
    url: str | None
    read: Callable[[Json], Iterator[Hit]]
    parameters: dict[str, str] = field(default_factory=dict)
    key_header: str | None = None


_KINDS: dict[EngineName, _Kind] = {
    "echopage": _Kind(
        "https://echo-page.com/api/search", lambda reply: _listed(reply, "snippet"), {}, "X-Api-Key"
    ),
    "duckduckgo": _Kind(
        "https://api.duckduckgo.com/",
        _instant_answers,
        {"format": "json", "no_html": "1", "no_redirect": "1"},
    ),
    "brave": _Kind(
        "https://api.search.brave.com/res/v1/web/search",
        lambda reply: _listed(reply.get("web"), "description"),
        {"count": str(MAX_HITS)},
        "X-Subscription-Token",
    ),
    "searxng": _Kind(None, lambda reply: _listed(reply, "content"), {"format": "json"}),
}


@dataclass(frozen=True)
class Engine:
    name: EngineName
    url: URL
    named: bool  # The operator wrote this URL, so it may be private.
    headers: dict[str, str] = field(default_factory=dict, repr=False)

    def address(self, query: str) -> URL:
        return self.url.update_query(_KINDS[self.name].parameters | {"q": query})

    def hits(self, reply: Json) -> list[Hit]:
        found = (hit for hit in _KINDS[self.name].read(reply) if hit.url or hit.snippet)
        return [hit for _, hit in zip(range(MAX_HITS), found, strict=False)]


def _url(name: EngineName, written: str | None) -> URL:
    try:
        url = URL((written or "").strip())
    except ValueError:
        url = URL()
    if url.scheme not in ("http", "https") or not url.host:
        raise RefusedError(
            "invalid", f"egress is on, so set search.{name}.url to an http:// or https:// address"
        )
    keep_secret(url.password)
    if name == "searxng" and url.path.rstrip("/").rpartition("/")[2] != "search":
        return (url / "search").with_query(url.query)
    return url


def _key(name: EngineName, own: EngineSettings, settings: Settings) -> str:
    key = os.environ.get(own.api_key_env) if own.api_key_env else settings.secret(f"{name}_api_key")
    if not (key := (key or "").strip()) or not (key.isascii() and key.isprintable()):
        where = f"the variable that search.{name}.api_key_env names" if own.api_key_env else None
        how = f"set {where or f'COGWARD_{name.upper()}_API_KEY'}, or take it out of search.engines"
        raise RefusedError("invalid", f"egress is on and {name} has no usable key; {how}")
    keep_secret(key)
    return key


def configured(settings: Settings) -> list[Engine]:
    """In the operator's order. Refuses one that could not work."""
    if not settings.search.engines:
        raise RefusedError("invalid", f"egress is on, so list search.engines; they are {', '.join(_KINDS)}")
    engines = []
    for name in dict.fromkeys(settings.search.engines):
        kind, own = _KINDS[name], getattr(settings.search, name)
        headers = {kind.key_header: _key(name, own, settings)} if kind.key_header else {}
        engines.append(Engine(name, _url(name, own.url or kind.url), bool(own.url), headers))
    return engines
