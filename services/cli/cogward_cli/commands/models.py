"""Add, price and test models and their providers."""

from typing import Any

import click

from cogward_cli.amounts import MONEY, TOKENS, money
from cogward_cli.client import connect, path
from cogward_cli.options import given, listing_group, together
from cogward_cli.output import say, table
from cogward_cli.providers import providers, report_test

command = listing_group()


command.add_command(providers)


def _prices(model: Any) -> str:
    prices = model["prices"]
    return f"{money(prices['input'])} in, {money(prices['output'])} out" if prices else "unknown"


@command.command("list")
def list_() -> None:
    """List the catalog."""
    columns = {"name": "name", "provider": "provider", "kind": "kind", "remote allowed": "allow_remote"}
    table(
        connect().items("/models"),
        {**columns, "window": "window", "price per million": _prices},
        "None. Try `cogward models discover`.",
    )


_size_options = together(
    click.option("--window", type=TOKENS, help="The context window."),
    click.option("--max-output", type=TOKENS, help="The longest reply, for agents that set none."),
)


@command.command()
@click.argument("model")
@click.option("--provider", required=True)
@click.option("--name", help="What agents call it. [default: MODEL]")
@_size_options
def add(**fields: Any) -> None:
    """Add a provider's model to the catalog."""
    made = connect().post("/models", fields)
    say(f"Added {made['name']}.", made)


@command.command("set")
@click.argument("name")
@click.option("--provider")
@click.option("--model", help="What the provider calls it.")
@_size_options
def set_(name: str, **fields: Any) -> None:
    """Change a model."""
    say(f"Saved {name}.", connect().patch(path("models", name), given(fields)))


@command.command()
@click.argument("name")
@click.option("--input", type=MONEY)
@click.option("--output", type=MONEY)
@click.option("--cached", type=MONEY, help="Input read from the cache. [default: as input]")
@click.option("--cache-write", type=MONEY, help="Input written to the cache. [default: as input]")
@click.option("--unknown", is_flag=True, help="Remove its prices.")
def price(name: str, unknown: bool, **prices: float | None) -> None:
    """Set what a million tokens cost, for calls from now on."""
    if not unknown and None in (prices["input"], prices["output"]):
        raise click.UsageError("give --input and --output, or --unknown")
    saved = connect().patch(path("models", name), {"prices": None if unknown else prices})
    say(f"The price of {name} is {_prices(saved)}.", saved)


@command.command()
@click.argument("name")
def remove(name: str) -> None:
    """Remove a model that no agent uses."""
    connect().delete(path("models", name))
    say(f"Removed {name}.", {"deleted": name})


@command.command()
@click.argument("name")
def test(name: str) -> None:
    """Ask a model for a short answer."""
    model = connect().get(path("models", name))
    report_test(model["provider"], model["model"])


@command.command()
def discover() -> None:
    """Look for model servers on the server's machine."""
    servers = connect(create=True).post("/model-discovery")["items"]
    columns = {
        "kind": "kind",
        "endpoint": "endpoint",
        "models": "models",
        "cannot call tools": "without_tools",
    }
    table(servers, columns, "No model server answered.")


@command.command()
@click.argument("team")
@click.argument("models", nargs=-1)
@click.option("--local-only", is_flag=True, help="Allow no remote model.")
@click.option("--none", "lifted", is_flag=True, help="Lift the team's limits.")
def limit(team: str, models: tuple[str, ...], local_only: bool, lifted: bool) -> None:
    """Limit a team to MODELS or to local models. With neither, show its limits."""
    if lifted and (models or local_only):
        raise click.UsageError("--none lifts every limit, so it goes alone")
    client, where = connect(), path("teams", team, "models")
    if models or local_only or lifted:
        client.put(where, {"models": models or None, "local_only": local_only})
    found = client.get(where)
    named = "any model" if found["models"] is None else ", ".join(found["models"]) or "no model"
    say(f"{team} may use {named}{', if local' if found['local_only'] else ''}.", found)
