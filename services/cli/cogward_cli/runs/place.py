"""Which workspace `cogward run` and the TUI work in.

A folder gets a workspace of its own in the one data folder, so all of a person's runs share one audit,
one catalog and one policy, and the workspace `default` is left alone.
"""

from pathlib import Path
from typing import TYPE_CHECKING

import click
import msgspec

from cogward_cli import folder_workspaces, local
from cogward_cli.client import Client, connect, find_server, path
from cogward_cli.main import OPTIONS
from cogward_cli.runs.local_model import some_model
from cogward_proto.callers import FIRST_ADMIN, Caller
from cogward_proto.errors import RefusedError
from cogward_proto.tools import Json
from cogward_proto.workspaces import DEFAULT_HIDDEN, CreateWorkspace
from cogward_settings.settings import Settings

if TYPE_CHECKING:
    from cogward_log.database import Pool

named_workspace_option = click.option(
    "-w", "--workspace", envvar="COGWARD_WORKSPACE", help="Work in this workspace, by name or id."
)
folder_option = click.option(
    "-C",
    "--folder",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    help="Work on this folder. [default: the current one, unless a server runs]",
)


def _usual_folder() -> Path:
    """That of a config file named on the command line, or else the current one."""
    if OPTIONS.config and (root := local.settings().workspace.root):
        return Path(root)
    folder = Path.cwd().resolve()
    if Path.home().resolve().is_relative_to(folder):
        message = (
            f"an agent could read everything in {folder}; go to a project's folder, or name it with --folder"
        )
        raise RefusedError("invalid", message)
    return folder


def find(client: Client, name: str) -> Json | None:
    try:
        found: Json = client.get(path("workspaces", name))
    except RefusedError as error:
        if error.code != "not_found":
            raise
        return None
    return found


def orchestrator(client: Client, workspace: Json) -> Json:
    agents: list[Json] = list(client.items(path("workspaces", workspace["id"], "agents")))
    return next(agent for agent in agents if agent["orchestrator"])


def _attach(settings: Settings, command: CreateWorkspace) -> None:
    """The API attaches only folders under `allowed_roots`. Whoever holds the data folder can name any."""
    from cogward_cli.database import on_database  # noqa: PLC0415
    from cogward_log.transactions import transaction  # noqa: PLC0415
    from cogward_node.host import import_service  # noqa: PLC0415
    from cogward_registry import mcp_grants, workspaces  # noqa: PLC0415

    import_service("registry")
    roots = msgspec.structs.replace(settings.workspace, allowed_roots=[command.root])

    async def create(pool: "Pool") -> None:
        async with transaction(pool, Caller(user=FIRST_ADMIN, role="admin", method="data-folder")) as tx:
            inside = await workspaces.create(
                tx, msgspec.structs.replace(settings, workspace=roots), command, FIRST_ADMIN
            )
            await mcp_grants.grant_every_server(inside)

    on_database(create)


def _follow_config(client: Client, settings: Settings, workspace: Json) -> None:
    """The config's hidden paths always hold. Its model replaces only a model that came from the config."""
    where = path("workspaces", workspace["id"])
    if more := [pattern for pattern in settings.workspace.hidden if pattern not in workspace["hidden"]]:
        client.patch(where, {"hidden": [*workspace["hidden"], *more]})
    agent, model = orchestrator(client, workspace), settings.model.model
    if model and agent["model"] != model:
        providers = {known["name"]: known["provider"] for known in client.items("/models")}
        if model in providers and providers.get(agent["model"]) in (providers[model], None):
            client.patch(where + path("agents", agent["id"]), {"model": model})


def _of_folder(client: Client, folder: Path) -> Json:
    if (settings := client.install) is None:
        raise RefusedError(
            "invalid", "only this machine's admin can attach a folder; name a workspace with -w"
        )
    name = folder_workspaces.name_for(folder)
    if (workspace := find(client, "default")) and workspace["root"] == str(folder):
        return workspace
    if find(client, name) is None:
        model, hidden = (
            settings.model.model or some_model(client),
            [*DEFAULT_HIDDEN, *settings.workspace.hidden],
        )
        try:
            _attach(settings, CreateWorkspace(name=name, model=model, root=str(folder), hidden=hidden))
        except RefusedError:
            if find(client, name) is None:  # Or else another command made it at the same moment.
                raise
    found: Json = client.get(path("workspaces", name))
    if found["root"] != str(folder):
        raise RefusedError(
            "conflict", f"the workspace {name} no longer points at {folder}; rename or delete it"
        )
    _follow_config(client, settings, found)
    folder_workspaces.remember(settings, folder)
    return found


def _check_config(settings: Settings) -> None:
    """A run must not quietly go under another policy or model than the one that was asked for."""
    if not OPTIONS.config:
        return
    theirs = (settings.data_folder / "last-config").read_text("utf-8")
    if Path(theirs).resolve() != Path(OPTIONS.config).resolve():
        where = f"the server on {settings.data_folder} runs with {theirs or 'no config file'}"
        raise RefusedError("conflict", f"{where}; stop it, leave out --config, or use another --data")


def enter(workspace: str | None, folder: Path | None) -> tuple[Client, Json]:
    """What was named; else a running server's `default`; else the current folder."""
    if workspace and folder:
        raise RefusedError("invalid", "name a workspace or a folder, not both")
    if (client := find_server()) is None:
        folder = None if workspace else folder or _usual_folder()
        local.mention_unread(local.settings())
        client = connect(create=True, anew=True)
    if client.install:
        _check_config(client.install)
    if workspace:
        return client, client.get(path("workspaces", workspace))
    if folder is None and not client.is_private:
        if default := find(client, "default"):
            return client, default
        if client.install is None:
            raise RefusedError("not_found", "there is no workspace `default`; name one with -w")
    return client, _of_folder(client, folder or _usual_folder())
