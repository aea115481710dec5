"""What a store of documents does, and the default one. Who may do what is decided before a store is asked."""

from collections.abc import Collection, Iterator
from itertools import islice
from typing import Protocol

from cogward_log.database import Db, many
from cogward_log.transactions import Transaction
from cogward_proto.context import (
    Document,
    DocumentErased,
    DocumentMatch,
    DocumentSaved,
    DocumentVersion,
    ListedDocument,
)
from cogward_proto.messages import Text
from cogward_views import context

_CURRENT = "from context.documents d join log.contents c on c.event = d.event"
_VERSIONS = "from context.versions v join log.contents c on c.event = v.event where v.path = $1"
_BATCH = 50


class Store(Protocol):
    """A place is a document's path or a folder's; "" is everywhere. A write appends the event that records it."""

    async def check(self) -> None:
        """Refuse, with the reason, if the store does not work."""

    async def listed(self, db: Db, /, place: str, after: str, limit: int) -> list[ListedDocument]:
        """In the order of their paths."""

    async def read(self, db: Db, /, places: Collection[str]) -> list[Document]: ...

    async def current(self, db: Db, /, path: str) -> int:
        """The document's version, or 0."""

    async def text(self, db: Db, /, path: str, version: int) -> str | None: ...

    async def history(self, db: Db, /, path: str) -> list[DocumentVersion]:
        """The versions that can still be read, newest first."""

    async def search(self, db: Db, /, query: str, places: Collection[str], limit: int) -> list[DocumentMatch]:
        """Paths and lines that hold the query, in any case."""

    async def put(self, tx: Transaction, path: str, text: str, current: int) -> int: ...

    async def erase(self, tx: Transaction, path: str, version: int | None) -> None:
        """One old version for good; or, with none, all of them and the document."""


def _page(columns: str, place: str) -> str:
    within = "context.within(path, $1)" if place else "$1::text = ''"
    return f"select {columns} {_CURRENT} where {within} and path > $2 order by path limit $3"


def _matches(document: Document, query: str) -> Iterator[DocumentMatch]:
    if query in document.path.lower():
        yield DocumentMatch(document.path)
    if query in document.text.lower():
        for number, line in enumerate(document.text.split("\n"), 1):
            if query in line.lower():
                yield DocumentMatch(document.path, number, line.strip())


class PostgresStore:
    """Each version's text is the content of the event that saved it."""

    async def check(self) -> None:
        """It works if the gateway could check who is asking."""

    async def listed(self, db: Db, place: str, after: str, limit: int) -> list[ListedDocument]:
        return await many(db, ListedDocument, _page("path, version", place), place, after, limit)

    async def read(self, db: Db, places: Collection[str]) -> list[Document]:
        return await context.stored(db, places)

    async def current(self, db: Db, path: str) -> int:
        return await db.fetchval(f"select version {_CURRENT} where path = $1", path) or 0

    async def text(self, db: Db, path: str, version: int) -> str | None:
        body = await db.fetchval(f"select body {_VERSIONS} and version = $2", path, version)
        return None if body is None else context.document_of(path, version, body).text

    async def history(self, db: Db, path: str) -> list[DocumentVersion]:
        query = f"""select version, (select at from log.events where id = v.event),
            octet_length(convert_from(body, 'UTF8')::json->>'text') as size {_VERSIONS} order by version desc"""
        return await many(db, DocumentVersion, query, path)

    async def search(self, db: Db, query: str, places: Collection[str], limit: int) -> list[DocumentMatch]:
        """Matched here, since what Postgres takes for upper and lower case depends on its locale."""
        found: dict[DocumentMatch, None] = {}
        for place in sorted(places):
            page, after = _page("path, version, body", place), ""
            while len(found) < limit and (rows := await db.fetch(page, place, after, _BATCH)):
                after = rows[-1]["path"]
                for row in rows:
                    if len(found) < limit:
                        found |= dict.fromkeys(
                            islice(_matches(context.document_of(*row), query.lower()), limit)
                        )
        return list(found)[:limit]

    async def put(self, tx: Transaction, path: str, text: str, current: int) -> int:
        last = await tx.db.fetchval("select max(version) from context.versions where path = $1", path)
        version: int = (last or current) + 1
        await tx.append(DocumentSaved(path=path, version=version, content=Text(text)))
        return version

    async def erase(self, tx: Transaction, path: str, version: int | None) -> None:
        query = f"select array(select v.event {_VERSIONS} and version = coalesce($2, version))"
        await tx.erase(await tx.db.fetchval(query, path, version))
        await tx.append(DocumentErased(path=path, version=version))
