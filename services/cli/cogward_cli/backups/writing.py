"""Makes a backup while Cogward runs."""

import io
import tarfile
import tempfile
from datetime import UTC, datetime
from importlib.metadata import version

import msgspec

from cogward_cli.backups.archive import add_file, add_folder
from cogward_cli.backups.parts import FOLDERS, Part
from cogward_log.database import Pool
from cogward_proto.subjects import SERVICES
from cogward_settings.keys import KEYS
from cogward_settings.settings import Settings

KEY_NAMES = [name for names in KEYS.values() for name in names]
# In the order of their making, so that a table comes after those that it refers to.
TABLES = """select n.nspname, c.relname from pg_class c join pg_namespace n on n.oid = c.relnamespace
    where c.relkind = 'r' and n.nspname = any($1) and c.oid <> 'log.migrations'::regclass order by c.oid"""
SCHEMAS = ["log", *(f"{service}_private" for service in SERVICES)]


class Manifest(msgspec.Struct):
    format: int
    version: str
    made_at: datetime
    parts: list[Part]


class Schema(msgspec.Struct):
    migrations: list[str]
    sequences: dict[str, int]


def add_value(tar: tarfile.TarFile, name: str, value: object) -> None:
    add_file(tar, name, io.BytesIO(value if isinstance(value, bytes) else msgspec.json.encode(value)))


def add_manifest(tar: tarfile.TarFile, parts: list[Part]) -> None:
    add_value(tar, "manifest.json", Manifest(1, version("cogward"), datetime.now(UTC), parts))


def add_keys(tar: tarfile.TarFile, settings: Settings) -> None:
    """Before the database, so that every checkpoint here signs events that the backup holds."""
    for name in KEY_NAMES:
        add_value(tar, f"keys/{name}", settings.needed_secret(name).encode())
    for name, path in (
        ("checkpoints.jsonl", settings.checkpoints_file),
        ("config.yaml", settings.data_folder / "config.yaml"),
    ):
        if path.exists():
            add_value(tar, f"data/{name}", path.read_bytes())


async def add_database(tar: tarfile.TarFile, pool: Pool) -> None:
    """One snapshot. Read models are left out, since a restore makes them again."""
    async with pool.acquire() as db, db.transaction(isolation="repeatable_read", readonly=True):
        migrations = [row[0] for row in await db.fetch("select name from log.migrations")]
        counters = """select format('%I.%I', schemaname, sequencename), last_value from pg_sequences
            where schemaname = any($1) and last_value is not null"""
        sequences = {row[0]: row[1] for row in await db.fetch(counters, SCHEMAS)}
        add_value(tar, "database/schema.json", Schema(migrations, sequences))
        for schema, table in await db.fetch(TABLES, SCHEMAS):
            with tempfile.TemporaryFile() as rows:
                await db.copy_from_table(table, schema_name=schema, output=rows)
                add_file(tar, f"database/{schema}/{table}", rows)


def add_files(tar: tarfile.TarFile, settings: Settings) -> list[str]:
    """Returns what was left out. The backup lists that too, for whoever restores it."""
    left_out = [
        line
        for folder in FOLDERS
        for line in add_folder(tar, f"data/{folder}", settings.data_folder / folder)
    ]
    add_value(tar, "left-out.json", left_out)
    return left_out
