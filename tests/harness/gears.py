"""Gears and commands, as an agent meets them."""

from textwrap import dedent

from harness.api import unique
from harness.model import call


def write_gear(api, code, runtime="python", **fields):
    """A pending gear."""
    body = {"name": unique("gear"), "description": "For a test.", "runtime": runtime, "code": dedent(code)}
    return api.post("/gears", body | fields)


def approve(api, gear):
    return api.post(f"/gears/{gear['name']}/approve", {"digest": gear["digest"]})


def install_gear(workspace, code, runtime="python", **fields):
    """Approved, and granted to the whole workspace."""
    gear = approve(workspace.api, write_gear(workspace.api, code, runtime, **fields))
    workspace.api.post(f"{workspace.path}/gears", {"gear": gear["name"]})
    return gear


def _results(workspace, run):
    """`text` is what the model is told, whether or not the call went well."""
    return [{"text": entry.get("error", "")} | entry for entry in workspace.api.timeline(run, "result")]


def results_of(workspace, model, *calls):
    """The result entries of calls that the orchestrator makes in turn, with whatever they ask approved."""
    run = workspace.api.approve_all(workspace.start(model.script(*calls)))
    assert run["status"] == "succeeded", run
    return _results(workspace, run)


def use_gear(workspace, model, gear, **arguments):
    return results_of(workspace, model, call(f"gear_{gear['name']}", **arguments))[0]


def run_command(workspace, model, command, **more):
    return results_of(workspace, model, call("execute_command", command=command, **more))[0]


def dry_run(workspace, gear, **body):
    run = workspace.api.post(f"{workspace.path}/gears/{gear['name']}/dry-run", body, wait=60)
    return _results(workspace, run)[0]
