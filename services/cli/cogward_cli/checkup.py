"""The checks of `cogward doctor`. None starts a server or changes the install."""

import asyncio
import os
import tempfile
from collections.abc import Iterator
from contextlib import aclosing
from pathlib import Path
from typing import Literal

import asyncpg
import httpx
import msgspec

from cogward_bus.bus import Bus
from cogward_cli.client import Client, path
from cogward_cli.embedded import logs, programs
from cogward_cli.runs.local_model import GET_A_MODEL
from cogward_executor.sandbox import Sandboxes
from cogward_node.node import Node
from cogward_policy.rules.review import review
from cogward_proto.errors import RefusedError
from cogward_proto.models import OfferedModel
from cogward_registry.providers import checked
from cogward_runner.models.connections import Connections
from cogward_runner.models.probing import discover, offers
from cogward_runner.models.servers import ModelServer
from cogward_settings.documents import read_text
from cogward_settings.keys import NATS_LOGINS
from cogward_settings.models import ModelSettings
from cogward_settings.settings import Settings

_PATIENCE = 5


class Finding(msgspec.Struct, frozen=True):
    name: str
    state: Literal["ok", "warning", "broken"]
    says: str
    mend: str = ""


Findings = Iterator[Finding]


def data_folder(settings: Settings) -> Findings:
    nearest = next(
        folder for folder in (settings.data_folder, *settings.data_folder.parents) if folder.exists()
    )
    if nearest.is_dir() and os.access(nearest, os.W_OK):
        yield Finding(
            "Data folder", "ok", settings.data + ("" if nearest == settings.data_folder else ", not made yet")
        )
    else:
        yield Finding("Data folder", "broken", f"cannot write in {nearest}", "choose another with --data")


def installed(settings: Settings) -> Findings:
    for program in programs.wanted(settings):
        if program.found:
            yield Finding(program.name, "ok", program.found)
        else:
            state: Literal["broken", "warning"] = "broken" if program.needed else "warning"
            yield Finding(program.name, state, "not installed", "run `cogward setup`")


async def _reach_postgres(url: str, _: Settings) -> None:
    await (await asyncpg.connect(url)).close()


async def _reach_nats(url: str, settings: Settings) -> None:
    bus = Bus("gateway")
    await bus.connect(url, settings.secret(NATS_LOGINS["gateway"]), settings.nats_ca)
    await bus.close()


def given_servers(settings: Settings) -> Findings:
    for name, setting, reach in (
        ("Postgres", "database_url", _reach_postgres),
        ("NATS", "nats_url", _reach_nats),
    ):
        if (url := settings.secret(setting)) and programs.is_given(settings, setting):
            try:
                asyncio.run(asyncio.wait_for(reach(url, settings), _PATIENCE))
                yield Finding(name, "ok", f"answers at {setting}")
            except (OSError, ValueError, asyncpg.PostgresError, asyncpg.InterfaceError) as error:
                yield Finding(
                    name, "broken", str(error) or "no answer, or the login is refused", f"check {setting}"
                )


def _sandbox_finding(working: str | None, waived: bool, problems: list[str]) -> Finding:
    if working is None:
        says = f"none works, so commands and gears are refused: {'; '.join(problems)}"
        return Finding(
            "Sandbox",
            "warning",
            says,
            "install bubblewrap (`cogward setup`) and allow it user namespaces, or start Docker",
        )
    if waived:
        return Finding("Sandbox", "warning", "waived", "take `sandbox: subprocess` out of config.yaml")
    return Finding("Sandbox", "ok", working)


async def _try_sandbox(settings: Settings) -> Finding:
    sandboxes = Sandboxes(Node("executor", settings, Bus("executor"), None))
    try:
        chosen = await sandboxes.chosen()
    except RefusedError:
        return _sandbox_finding(None, False, sandboxes.problems)
    finally:
        await sandboxes.close()
    return _sandbox_finding(
        f"{chosen.owner.kind}, with ceilings kept by {chosen.enforced_by}", not chosen.isolates, []
    )


def sandbox(settings: Settings) -> Findings:
    with tempfile.TemporaryDirectory() as scratch:
        yield asyncio.run(_try_sandbox(msgspec.structs.replace(settings, data=scratch)))


def policy_file(settings: Settings) -> Findings:
    if (file := settings.policy.path) is None:
        yield Finding("Policy", "ok", "no policy.path, so the saved or default policy holds")
        return
    reviewed = review(read_text(Path(file)), file)
    for problem in reviewed.problems:
        yield Finding(
            "Policy",
            "broken" if problem.severity == "error" else "warning",
            problem.message,
            "edit that line",
        )
    if not reviewed.problems:
        yield Finding("Policy", "ok", f"{file}, with {reviewed.rules} rules")


def _is_offered(model: str, endpoint: str, offered: list[OfferedModel]) -> Finding:
    found = next((offer for offer in offered if offer.model in (model, f"{model}:latest")), None)
    if found and found.tools is not False:
        return Finding("Model", "ok", f"{model} at {endpoint}")
    usable = ", ".join([offer.model for offer in offered if offer.tools is not False][:10])
    if found:
        mend = f"name one of these: {usable}" if usable else GET_A_MODEL
        return Finding("Model", "warning", f"{model} at {endpoint} cannot call tools", mend)
    mend = f"pull it, or name one of these: {usable}" if usable else GET_A_MODEL
    return Finding("Model", "warning", f"{endpoint} answers, but does not list {model}", mend)


async def _configured_model(settings: ModelSettings, model: str) -> Finding:
    provider = checked(settings.as_provider())
    key = os.environ.get(settings.api_key_env) if settings.api_key_env else None
    if settings.api_key_env and not key:
        return Finding(
            "Model", "broken", f"{settings.api_key_env} is not set", "export the key in that variable"
        )
    async with aclosing(Connections()) as connections:
        offered = await offers(ModelServer(connections, provider, key), _PATIENCE)
    return _is_offered(model, provider.endpoint, offered)


def model(settings: Settings) -> Findings:
    if settings.model.model:
        yield asyncio.run(_configured_model(settings.model, settings.model.model))
    elif found := [server for server in asyncio.run(discover(settings.model)) if server.models]:
        yield Finding(
            "Model", "ok", f"none in the config; {found[0].endpoint} has {', '.join(found[0].models[:5])}"
        )
    else:
        yield Finding("Model", "warning", "none in the config, and no local one calls tools", GET_A_MODEL)


def catalog(client: Client) -> Findings:
    """The models of a running server, as that server sees them."""
    models = list(client.items("/models"))
    if not models:
        yield Finding("Model", "warning", "the catalog is empty", GET_A_MODEL)
    for provider in sorted({known["provider"] for known in models}):
        try:
            offered = [OfferedModel(**offer) for offer in client.items(path("providers", provider, "models"))]
        except RefusedError as error:
            if error.code != "forbidden" or client.install:
                yield Finding("Model", "broken", f"{provider}: {error.message}")
            continue
        for known in (known for known in models if known["provider"] == provider):
            yield _is_offered(known["model"], f"the provider {provider}", offered)


def sandbox_in_use(client: Client) -> Findings:
    status = client.get("/sandbox")
    yield _sandbox_finding(status["kind"] and status["summary"], status["waived"], status["problems"])


def policy_in_force(client: Client) -> Findings:
    saved = client.get("/policy")
    if saved["problem"]:
        yield Finding(
            "Policy", "broken", f"an older version is in force: {saved['problem']}", "edit that line"
        )
    else:
        yield Finding(
            "Policy", "ok", f"version {saved['version']} is in force, from {saved['path'] or saved['source']}"
        )


def services(client: Client) -> Findings:
    mend = (
        f"read the server's output, and {logs.folder(client.install)}"
        if client.install
        else "check COGWARD_URL"
    )
    try:
        ready = client.http.get(f"{client.url}/readyz", timeout=2 * _PATIENCE)
    except httpx.HTTPError as error:
        yield Finding("Services", "broken", f"no answer from {client.url} ({error})", mend)
        return
    if ready.is_success:
        yield Finding("Services", "ok", f"all answer at {client.url}; you are {client.get('/me')['name']}")
    else:
        yield Finding("Services", "broken", f"{client.url} is not ready: {ready.text[:300]}", mend)


def could_listen(settings: Settings) -> Findings:
    try:
        settings.listener().close()
    except RefusedError as error:
        says, _, mend = error.message.partition("; ")
        yield Finding("Services", "warning", f"not running, and {says}", mend)
    else:
        yield Finding("Services", "ok", f"not running; `cogward up` will serve on {settings.listen}")
