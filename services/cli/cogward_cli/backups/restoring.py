"""Puts a backup into an empty install. Until the whole backup has been read, nothing is kept."""

import asyncio
import gzip
import shutil
import tarfile
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from cogward_cli.backups import archive
from cogward_cli.backups.parts import FOLDERS, Part, check_place, mention_left_out
from cogward_cli.backups.writing import KEY_NAMES, SCHEMAS, TABLES, Manifest, Schema
from cogward_cli.embedded import logs
from cogward_cli.embedded.postgres import private_postgres
from cogward_log.database import PASSING_FAULTS, Pool, open_pool
from cogward_log.migrate import apply_migrations
from cogward_log.rebuild import rebuild_in
from cogward_node.host import import_service
from cogward_proto.errors import RefusedError
from cogward_proto.subjects import SERVICES
from cogward_settings.keys import write_private
from cogward_settings.settings import Settings
from cogward_views.endings import cancel_all_unshared

_WHY = "Cogward was restored from a backup; this run may have gone further before, so it does not go on"


def _unpack(tar: tarfile.TarFile, into: Path) -> Manifest:
    for path, member in archive.members(tar):
        archive.extract(tar, member, into / path)
    if not (into / "manifest.json").is_file() or not (into / "end").is_file():
        raise RefusedError("invalid", "this is not a whole Cogward backup")
    manifest = msgspec.json.decode((into / "manifest.json").read_bytes(), type=Manifest)
    if manifest.format != 1:
        raise RefusedError(
            "invalid", f"this backup is from Cogward {manifest.version}; upgrade to restore it"
        )
    return manifest


@contextmanager
def _database_url(settings: Settings) -> Iterator[str]:
    """Postgres alone: a running service would start to write its own history."""
    if url := settings.secret("database_url"):
        yield url
        return
    for folder in (settings.run_folder, logs.folder(settings)):
        folder.mkdir(mode=0o700, exist_ok=True)
    postgres, url = private_postgres(settings)
    postgres.start()
    try:
        yield url
    finally:
        postgres.stop(120)


async def _await_server(pool: Pool) -> None:
    deadline = time.monotonic() + 60
    while True:
        try:
            await pool.execute("select")
        except PASSING_FAULTS as error:
            if time.monotonic() > deadline:
                raise RefusedError(
                    "unavailable", f"cannot reach Postgres ({error}); check database_url"
                ) from None
            await asyncio.sleep(0.1)
        else:
            return


async def _load(url: str, unpacked: Path) -> int:
    """One transaction. Returns how many unfinished runs it ended."""
    schema = msgspec.json.decode((unpacked / "schema.json").read_bytes(), type=Schema)
    pool = await open_pool(url, 1, patient=True)
    try:
        await _await_server(pool)
        async with pool.acquire() as db, db.transaction():
            if await db.fetchval("select to_regclass('log.events')"):
                raise RefusedError(
                    "conflict", "the database holds a Cogward already; restore into an empty one"
                )
            await apply_migrations(db, set(schema.migrations))
            for space, table in await db.fetch(TABLES, SCHEMAS):
                if await db.fetchval(f'select exists (select from "{space}"."{table}")'):
                    await db.execute(f'delete from "{space}"."{table}"')  # Rows that a migration put there.
                await db.copy_to_table(table, schema_name=space, source=unpacked / space / table)
            await db.executemany("select setval($1::text::regclass, $2)", schema.sequences.items())
            await db.execute("set constraints all immediate; analyze")
            await apply_migrations(db)
            await rebuild_in(db)
            return await cancel_all_unshared(db, _WHY)
    finally:
        pool.terminate()


def _destinations(settings: Settings, unpacked: Path, parts: list[Part]) -> dict[Path, Path]:
    special = {"checkpoints.jsonl": settings.checkpoints_file}
    moves = {
        path: special.get(path.name, settings.data_folder / path.name)
        for path in unpacked.glob("data/*")
        if ("files" if path.name in FOLDERS else "keys") in parts
    }
    if (settings.data_folder / "config.yaml").exists():
        moves.pop(unpacked / "data" / "config.yaml", None)
    for target in moves.values():
        if target.exists() and (not target.is_dir() or any(target.iterdir())):
            raise RefusedError("conflict", f"{target} exists already; restore into an empty --data folder")
    return moves


def _keys(settings: Settings, unpacked: Path) -> dict[str, str]:
    keys = {path.name: path.read_text("utf-8") for path in unpacked.glob("keys/*") if path.name in KEY_NAMES}
    for name in ("sealing_key", "audit_key"):
        if name in keys and settings.secret(name) not in (None, keys[name]):
            raise RefusedError(
                "conflict", f"this install has another {name} than the backup; remove it first"
            )
    return {name: value for name, value in keys.items() if not settings.secret(name)}


def restore(
    settings: Settings, tar: tarfile.TarFile, packed: gzip.GzipFile, only: tuple[Part, ...]
) -> tuple[Manifest, int]:
    """Returns the manifest of what was restored, and how many unfinished runs were ended."""
    with tempfile.TemporaryDirectory(dir=settings.data_folder, prefix="restoring-") as folder:
        unpacked, ended = Path(folder).resolve(), 0
        manifest = _unpack(tar, unpacked)
        packed.read()  # Reaching the end checks the checksum.
        if absent := sorted(set(only) - set(manifest.parts)):
            raise RefusedError("invalid", f"this backup has no {absent[0]}, only {', '.join(manifest.parts)}")
        manifest.parts = list(only or manifest.parts)
        check_place(settings, manifest.parts)
        moves = _destinations(settings, unpacked, manifest.parts)
        keys = _keys(settings, unpacked) if "keys" in manifest.parts else {}
        if "database" in manifest.parts:
            for service in SERVICES:
                import_service(service)
            with _database_url(settings) as url:
                ended = asyncio.run(_load(url, unpacked / "database"))
        for name, value in keys.items():
            write_private(settings.secrets_folder / name, value)
        for source, target in moves.items():
            if target.is_dir():
                target.rmdir()
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(source, target)
        if "files" in manifest.parts and (listed := unpacked / "left-out.json").is_file():
            mention_left_out(msgspec.json.decode(listed.read_bytes(), type=list[str]))
    return manifest, ended
