"""Report what model calls used and cost."""

from collections.abc import Callable
from functools import partial
from typing import Any, get_args

import click

from cogward_cli.amounts import figure, money, tokens
from cogward_cli.client import connect
from cogward_cli.main import OPTIONS
from cogward_cli.output import Column, print_json, safe, say, table
from cogward_proto.spend import SpendGrouping


def _label(key: str, row: Any) -> str:
    if row[key]:
        return str(row[key])
    if row.get(f"{key}_id"):
        return f"(deleted …{row[f'{key}_id'][-8:]})"
    return "(none)" if key == "team" else "(hidden)"


_FIGURES: dict[str, Callable[[Any], str]] = {
    "calls": lambda row: tokens(row["calls"]),
    "input": figure("input_tokens", "unreported_calls", tokens),
    "of it cached": lambda row: tokens(row["cached_tokens"]),
    "cache writes": lambda row: tokens(row["cache_write_tokens"]),
    "output": figure("output_tokens", "unreported_calls", tokens),
    "cost": figure("cost", "unpriced_calls", money),
}


@click.command()
@click.option("--by", type=click.Choice(get_args(SpendGrouping)), multiple=True, help="May be repeated.")
@click.option("--since", metavar="YYYY-MM-DD", help="The first day, in UTC. [default: the month's first]")
@click.option("--until", metavar="YYYY-MM-DD", help="The last day. [default: today]")
@click.option("-w", "--workspace")
@click.option("--user")
@click.option("--team")
@click.option("--model")
@click.option("--csv", is_flag=True, help="Print CSV.")
def command(by: tuple[str, ...], csv: bool, **filters: str | None) -> None:
    client, groups = connect(), list(by or ["model"])
    if csv:
        with client.stream("GET", "/spend.csv", {"by": groups, **filters}) as response:
            click.echo(safe(response.read().decode()), nl=False)
        return
    report = client.get("/spend", by=groups, limit=1000, **filters)
    if cursor := report.pop("next"):
        report["items"] += client.items("/spend", by=groups, limit=1000, cursor=cursor, **filters)
    if OPTIONS.json:
        print_json(report)
        return
    keys = [key for group in groups for key in (("workspace", "agent") if group == "agent" else (group,))]
    labels: dict[str, Column] = {key: partial(_label, key) for key in keys}
    table(report["items"], {**labels, **_FIGURES}, "No model calls.")
    total = ", ".join(f"{name} {shown(report['total'])}" for name, shown in _FIGURES.items())
    say(f"From {report['since']} to {report['until']}: {total}.")
