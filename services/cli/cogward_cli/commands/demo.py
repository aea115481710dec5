"""See an example run from start to verified audit, on a scratch install.

`inspect` shows one agent under policy; `team` shows workers, wires and a forged gear. It uses a local
model server if one answers, and else a scripted model; all else is real. Your own install and config
are not touched. With --data, the scratch install is made in that new folder, and kept.
"""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import click

from cogward_cli import local
from cogward_cli.client import Client, connect
from cogward_cli.demo import inspector, team
from cogward_cli.demo.scripted import ScriptedModel
from cogward_cli.demo.stage import Example, Stage
from cogward_cli.embedded import private
from cogward_cli.main import FAILED, OPTIONS, runnable
from cogward_cli.output import at_terminal, note, say
from cogward_cli.runs.local_model import add_local_model
from cogward_proto.errors import RefusedError

_EXAMPLES = {"inspect": inspector.EXAMPLE, "team": team.EXAMPLE}
_PROJECT = Path(inspector.__file__).with_name("project")
_KEPT_SETTINGS = ("COGWARD_MODEL_DISCOVER", "COGWARD_SANDBOX", "COGWARD_LOG_LEVEL")


@contextmanager
def _scratch_install(folder: Path) -> Iterator[Client]:
    for name in [n for n in os.environ if n.startswith("COGWARD_") and not n.startswith(_KEPT_SETTINGS)]:
        del os.environ[name]
    os.environ["COGWARD_WORKSPACE_ALLOWED_ROOTS"] = str(folder)
    with ExitStack() as exits:
        OPTIONS.config = None
        OPTIONS.data = OPTIONS.data or exits.enter_context(tempfile.TemporaryDirectory(prefix="cogward-"))
        exits.callback(private.leave, local.settings())
        client = connect(create=True, anew=True)
        if not at_terminal():
            client.patch("/users/admin", {"name": "demo-script"})
            note(
                "There is no terminal, so no person approves: the demo answers, as the user demo-script.",
                fg="yellow",
            )
        yield client


def _scripted_models(client: Client, example: Example) -> list[str]:
    server = ScriptedModel(example.scripts, pause=0.03 if at_terminal() else 0)
    client.post("/providers", {"name": "script", "kind": "openai-compatible", "endpoint": server.url})
    names = ["script", "script-small"]
    for name in names:
        client.post("/models", {"provider": "script", "model": name})
    return names


def _stage(client: Client, project: Path, models: list[str]) -> Stage:
    shutil.copytree(_PROJECT, project, copy_function=shutil.copyfile)
    client.post("/workspaces", {"name": project.name, "model": models[0], "root": str(project)})
    note(f"Folder {project} · model {models[0]}", dim=True)
    return Stage(client, project.name, models)


def _play(client: Client, example: Example, folder: Path, scripted: bool) -> tuple[Stage, dict[str, bool]]:
    if not scripted and (model := add_local_model(client)):
        note("A local model can take minutes; --scripted is quick.", dim=True)
        stage = _stage(client, folder / "shop-local", [model])
        if all((shown := example.play(stage)).values()) or stage.declined:
            return stage, shown
        missed = "; ".join(step for step, happened in shown.items() if not happened)
        note(f"\n{model} left these out: {missed}. So here it is again.", fg="yellow")
    elif not scripted:
        note("No local model server answered.", fg="yellow")
    note("The model is a bundled script, behind real HTTP. All else is real.", fg="yellow")
    stage = _stage(client, folder / "shop", _scripted_models(client, example))
    return stage, example.play(stage)


@click.command()
@click.argument("name", metavar="[inspect|team]", type=click.Choice(list(_EXAMPLES)), default="inspect")
@click.option("--scripted", is_flag=True, help="Use the scripted model, and look for no other.")
def command(name: str, scripted: bool) -> int:
    if OPTIONS.data and any(Path(OPTIONS.data).expanduser().glob("*")):
        raise RefusedError(
            "conflict", f"{OPTIONS.data} is not empty; give the demo a new folder, or no --data"
        )
    example = _EXAMPLES[name]
    folder = Path(tempfile.mkdtemp(prefix="cogward-demo-")).resolve()
    (folder / inspector.OUTSIDE).write_text("No agent can read this.\n", "utf-8")
    with _scratch_install(folder) as client:
        stage, shown = _play(client, example, folder, scripted)
        audit = client.post("/audit/verify", {})
        with client.stream("GET", "/audit/export") as export:
            (folder / "audit.jsonl").write_bytes(export.read())
    verdict = (
        f"The audit verifies: {audit['events']} events."
        if audit["ok"]
        else f"The audit does NOT verify: {audit['problem']}"
    )
    lines = [
        *(f"{'✓' if happened else '✗'} {step}" for step, happened in shown.items()),
        f"{'✓' if audit['ok'] else '✗'} {verdict}",
        f"\nThe project and audit.jsonl are in {folder}.",
        runnable('Next, in a project of your own: cogward run "Inspect this project"'),
    ]
    say(
        "\n".join(["", *lines]),
        {"folder": str(folder), "model": stage.models[0], "steps": shown, "audit": audit},
    )
    return 0 if audit["ok"] and (all(shown.values()) or stage.declined) else FAILED
