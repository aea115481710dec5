"""`cogward models providers`."""

import sys
from typing import Any, get_args

import click

from cogward_cli.client import connect, path
from cogward_cli.options import given, together
from cogward_cli.output import at_terminal, say, table
from cogward_proto.errors import RefusedError
from cogward_proto.models import ProviderKind


@click.group()
def providers() -> None:
    """The servers and services that models come from."""


_provider_options = together(
    click.option("--endpoint", metavar="URL", help="[default: the kind's usual address]"),
    click.option("--key", is_flag=True, help="Ask for a key, or read it from standard input, and store it."),
    click.option(
        "--key-env", "api_key_env", metavar="NAME", help="The server's variable that holds the key."
    ),
    click.option("--allow-remote/--local-only", default=None, help="Whether prompts may leave this network."),
    click.option("--proxy", help="An HTTP proxy's URL; '' for none."),
    click.option("--timeout", type=float, help="Seconds to wait for a token. [default: 300]"),
    click.option("--retries", type=int, help="Further tries after a passing fault. [default: 3]"),
)


def _fields(key: bool, options: dict[str, Any]) -> dict[str, Any]:
    """A key is never an argument, which other users of the machine could see."""
    fields = given(options)
    if key:
        fields["api_key"] = (
            click.prompt("Key", hide_input=True, err=True) if at_terminal() else sys.stdin.read()
        )
        if not fields["api_key"].strip():
            raise RefusedError("invalid", "--key reads the key from standard input, which was empty")
    return fields


def _key(provider: Any) -> str | None:
    return "stored" if provider["key_id"] else provider["api_key_env"] and f"${provider['api_key_env']}"


@providers.command("list")
def list_() -> None:
    """List the providers."""
    columns = {"name": "name", "kind": "kind", "endpoint": "endpoint", "remote allowed": "allow_remote"}
    table(connect().items("/providers"), {**columns, "key": _key}, "None. Try `cogward models discover`.")


@providers.command()
@click.argument("name")
@click.option("--kind", type=click.Choice(get_args(ProviderKind)), required=True)
@_provider_options
def add(name: str, key: bool, **options: Any) -> None:
    """Add a provider."""
    fields = _fields(key, options)
    made = connect(create=True).post("/providers", {"name": name, **fields})
    say(
        f"Added {name} at {made['endpoint']}. See its models with `cogward models providers offers {name}`.",
        made,
    )


@providers.command("set")
@click.argument("name")
@click.option("--no-key", is_flag=True, help="Remove its key.")
@_provider_options
def set_(name: str, key: bool, no_key: bool, **options: Any) -> None:
    """Change a provider. A new endpoint needs the key again."""
    fields = ({"api_key": None} if no_key else {}) | _fields(key, options)
    say(f"Saved {name}.", connect().patch(path("providers", name), fields))


@providers.command()
@click.argument("name")
def remove(name: str) -> None:
    """Remove a provider and its stored key."""
    connect().delete(path("providers", name))
    say(f"Removed {name}.", {"deleted": name})


@providers.command()
@click.argument("name")
def offers(name: str) -> None:
    """List the models that a provider offers."""
    found = connect().items(path("providers", name, "models"))
    table(
        found,
        {"model": "model", "window": "window", "calls tools": "tools", "passed on to another host": "remote"},
    )


def report_test(provider: str, model: str | None) -> None:
    result = connect().post(path("providers", provider, "test"), {"model": model})
    if not result["ok"]:
        raise RefusedError("unavailable", result["message"])
    say(f"{result['message']} ({result['ms']} ms).", result)


@providers.command()
@click.argument("name")
def test(name: str) -> None:
    """Check a provider's address and key."""
    report_test(name, None)
