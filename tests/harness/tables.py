"""Looking through a server's whole database."""

from cogward_proto.subjects import SERVICES

_TABLES = "select format('%I.%I', schemaname, tablename), schemaname from pg_tables"


def _rows(server, wanted):
    tables = [table for table, schema in server.sql(_TABLES) if wanted(schema)]
    rows = server.sql(" union all ".join(f"select '{table}', t::text from {table} t" for table in tables))
    return sorted(map(tuple, rows))


def read_models(server):
    """Every row of every read model, as text."""
    return _rows(server, lambda schema: schema in SERVICES)


def all_rows(server):
    """Those of the log and of the services' private tables too."""
    return _rows(server, lambda schema: schema.removesuffix("_private") in (*SERVICES, "log"))
