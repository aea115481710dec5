"""Looking through a server's whole database."""

from cogward_proto.subjects import SERVICES

_TABLES = "select format('%I.%I', schemaname, tablename), schemaname from pg_tables"


def read_models(server):
    """Every row of every read model, as text."""
    tables = [table for table, schema in server.sql(_TABLES) if schema in SERVICES]
    rows = server.sql(" union all ".join(f"select '{table}', t::text from {table} t" for table in tables))
    return sorted(map(tuple, rows))
