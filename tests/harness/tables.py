"""Looking through a server's whole database."""

from cogward_proto.subjects import SERVICES

_TABLES = "select format('%I.%I', schemaname, tablename), schemaname from pg_tables"


def _rows(server, wanted):
    tables = [table for table, schema in server.sql(_TABLES) if wanted(schema)]
    rows = server.sql(
        " union all ".join(f"select '{name}', t::text from {_SPEND.get(name, name)} t" for name in tables)
    )
    return sorted(map(tuple, rows))


# How much of the spend is in tables depends on the moment. These add the rest, and so do not.
_SUMS = """sum(calls) a, sum(unreported_calls) b, sum(unpriced_calls) c, sum(input_tokens) d, sum(output_tokens) e,
    sum(cached_tokens) f, sum(cache_write_tokens) g, sum(cost) h"""
_SPENDER = "workspace, user_id, agent, model"
_SPEND = {
    "runner.spend_days": f"(select day, {_SPENDER}, {_SUMS} from runner.spend group by 1, 2, 3, 4, 5)",
    "runner.spend_months": f"""(select date_trunc('month', day), {_SPENDER}, {_SUMS}
        from (table runner.spend_months union all select * from runner.uncounted_spend()) s group by 1, 2, 3, 4, 5)""",
    "runner.spend_totals": f"""(select day, model, {_SUMS} from (table runner.spend_totals union all
        select day, model, {_SUMS} from runner.uncounted_spend() group by 1, 2) s group by 1, 2)""",
    "runner.spend_counted": "(select)",
}


def read_models(server):
    """Every row of every read model, as text."""
    return _rows(server, lambda schema: schema in SERVICES)


def all_rows(server):
    """Those of the log and of the services' private tables too."""
    return _rows(server, lambda schema: schema.removesuffix("_private") in (*SERVICES, "log"))


def tables_holding(server, text):
    """Every table that holds the text, as text or as bytes."""
    looks = (
        f"select distinct '{table}' from {table} t where strpos(t::text, $1) + strpos(t::text, $2) > 0"
        for table, schema in server.sql(_TABLES)
        if schema not in ("pg_catalog", "information_schema")
    )
    return [table for (table,) in server.sql(" union all ".join(looks), text, text.encode().hex())]
