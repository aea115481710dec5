"""Contextverse as the store, through its `contextd` program."""

import asyncio
import os
import tempfile
from collections.abc import Collection
from datetime import datetime
from subprocess import PIPE
from typing import TypeVar

import msgspec
from cachetools import LRUCache

from cogward_log.database import Db
from cogward_log.transactions import Transaction
from cogward_proto.context import (
    MAX_CONTEXTD_REPLY,
    MAX_READ_SIZE,
    Document,
    DocumentErased,
    DocumentMatch,
    DocumentSaved,
    DocumentVersion,
    ListedDocument,
)
from cogward_proto.errors import RefusedError
from cogward_proto.messages import Message
from cogward_settings.context import ContextSettings
from cogward_views.context import check_readable, places_of

T = TypeVar("T")

_CONFLICT = 3
_AT_ONCE = 8
_EVERY_MATCH = "100000"  # Its `--path` cannot name a folder and all below it, so matches are chosen here.


class _Status(Message, frozen=True):
    space_root: str
    exists: bool
    config: str = ""


class _File(Message, frozen=True):
    path: str
    version: str  # "v3"; or a dash for a file that has no history, which `file get` cannot read.


class _Version(Message, frozen=True):
    version: int
    created_at: datetime
    size: int
    destroyed: bool = False


class _History(Message, frozen=True):
    versions: list[_Version]


class _Found(Message, frozen=True):
    matches: list[DocumentMatch]
    truncated: bool


async def _all_of(stream: asyncio.StreamReader | None) -> bytes:
    assert stream
    try:
        await stream.readexactly(MAX_CONTEXTD_REPLY + 1)
    except asyncio.IncompleteReadError as ended:
        return ended.partial
    raise _down(f"contextd wrote more than {MAX_CONTEXTD_REPLY:,} bytes")


def _down(why: str) -> RefusedError:
    return RefusedError("unavailable", f"the context store (Contextverse) is not working: {why}")


def _among(path: str, places: Collection[str]) -> bool:
    return "" in places or any(place in places for place in places_of(path))


async def _allow_for_the_program(tx: Transaction) -> None:
    await tx.db.execute("set local idle_in_transaction_session_timeout = '60s'")


class ContextverseStore:
    def __init__(self, settings: ContextSettings) -> None:
        self._settings = settings
        self._turns = asyncio.Semaphore(_AT_ONCE)
        # It never gives a version's number again, so a version's text can be kept.
        self._texts: LRUCache[ListedDocument, str] = LRUCache(
            MAX_READ_SIZE, getsizeof=lambda text: min(len(text) + 200, MAX_READ_SIZE)
        )

    async def _contextd(self, *arguments: str, stdin: bytes = b"") -> bytes:
        settings = self._settings
        space = ("--dir", settings.space) if settings.space else ()
        env = {name: value for name, value in os.environ.items() if not name.startswith("COGWARD_")}
        async with self._turns:
            try:
                # Not a pipe: uvloop raises when one is written to after a quick program has ended.
                with tempfile.TemporaryFile() as given:
                    given.write(stdin)
                    given.seek(0)
                    process = await asyncio.create_subprocess_exec(
                        settings.contextd, *space, *arguments, stdin=given, stdout=PIPE, stderr=PIPE, env=env
                    )
            except OSError as error:
                raise _down(
                    f"cannot start {settings.contextd} ({error.strerror}); see context.contextd"
                ) from None
            try:
                async with asyncio.timeout(settings.timeout):
                    out, errors = await asyncio.gather(_all_of(process.stdout), _all_of(process.stderr))
                    await process.wait()
            except TimeoutError:
                raise _down(f"contextd did not answer in {settings.timeout:g} s") from None
            finally:
                if process.returncode is None:
                    process.kill()
                    await process.wait()
        if process.returncode == _CONFLICT:
            raise RefusedError("conflict", "the document has just changed in Contextverse; read it again")
        if process.returncode:
            raise _down(errors.decode(errors="replace").strip().rpartition("\n")[2][:300])
        return out

    async def _json(self, kind: type[T], *arguments: str) -> T:
        try:
            return msgspec.json.decode(await self._contextd("--json", *arguments), type=kind)
        except msgspec.DecodeError as error:
            raise _down(f"this is not Contextverse's answer ({error}); see context.contextd") from None

    async def _versions(self) -> dict[str, int]:
        files = await self._json(list[_File], "file", "list")
        return {file.path: int(file.version[1:]) for file in files if file.version[1:].isdecimal()}

    async def check(self) -> None:
        status = await self._json(_Status, "status")  # It exits with 0 even where there is no space.
        if not status.exists or not status.config:
            raise _down(f"there is no space at {status.space_root}; run `contextd init`")
        await self._versions()

    async def listed(self, _: Db, place: str, after: str, limit: int) -> list[ListedDocument]:
        files = sorted((await self._versions()).items())
        return [ListedDocument(*file) for file in files if file[0] > after and _among(file[0], [place])][
            :limit
        ]

    async def _get(self, wanted: ListedDocument) -> Document:
        if (text := self._texts.get(wanted)) is None:
            data = await self._contextd("file", "get", "--version", str(wanted.version), "--", wanted.path)
            text = self._texts[wanted] = data.decode(errors="replace")
        return Document(wanted.path, wanted.version, text)

    async def read(self, _: Db, places: Collection[str]) -> list[Document]:
        files = sorted((await self._versions()).items())
        wanted = [ListedDocument(*file) for file in files if _among(file[0], places)]
        check_readable(len(wanted), 0)
        documents = await asyncio.gather(*map(self._get, wanted))
        check_readable(len(wanted), sum(len(document.text) for document in documents))
        return documents

    async def current(self, _: Db, path: str) -> int:
        return (await self._versions()).get(path, 0)

    async def text(self, db: Db, path: str, version: int) -> str | None:
        if any(kept.version == version for kept in await self.history(db, path)):
            return (await self._get(ListedDocument(path, version))).text
        return None

    async def _kept(self, path: str) -> list[DocumentVersion]:
        versions = (await self._json(_History, "file", "history", "--", path)).versions
        return [
            DocumentVersion(version=v.version, at=v.created_at, size=v.size)
            for v in versions
            if not v.destroyed
        ]

    async def history(self, db: Db, path: str) -> list[DocumentVersion]:
        return await self._kept(path) if await self.current(db, path) else []

    async def search(self, _: Db, query: str, places: Collection[str], limit: int) -> list[DocumentMatch]:
        found = await self._json(_Found, "search", "--limit", _EVERY_MATCH, "--", query)
        known = await self._versions()
        matches = [match for match in found.matches if match.path in known and _among(match.path, places)]
        if found.truncated and len(matches) < limit:
            raise RefusedError("too_large", "too many lines match; search for a longer phrase")
        return matches[:limit]

    async def put(self, tx: Transaction, path: str, text: str, current: int) -> int:
        await _allow_for_the_program(tx)
        # It cannot be told "only if there is none".
        guard = ("--if-version", f"v{current}") if current else ()
        said = await self._contextd("file", "put", "--from", "-", *guard, "--", path, stdin=text.encode())
        version = int(said.rpartition(b" v")[2])  # "wrote PATH → v3", with or without --json.
        await tx.append(DocumentSaved(path=path, version=version))
        return version

    async def erase(self, tx: Transaction, path: str, version: int | None) -> None:
        """`file delete` keeps the history. Old versions go first, so that a failure can be tried again."""
        await _allow_for_the_program(tx)
        current = await self.current(tx.db, path)
        for kept in reversed(await self._kept(path) if current else []):
            if version in (None, kept.version):
                if kept.version == current:
                    await self._contextd("file", "delete", "--if-version", f"v{current}", "--", path)
                await self._contextd("file", "destroy", "--version", str(kept.version), "--", path)
                self._texts.pop(ListedDocument(path, kept.version), None)
        await tx.append(DocumentErased(path=path, version=version))
