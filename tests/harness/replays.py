"""Replays, and a second model that can differ from the first."""

import sys
from pathlib import Path

from harness.provider import add_model

COUNTER = {"command": sys.executable, "args": [str(Path(__file__).parent / "counting_server.py")]}


def other_model(server, model, **fields):
    """The name of a new model on the scripted server. Its requests say `"model": "m"`."""
    return add_model(server, model.url, model=fields)["name"]


def either(original, replayed):
    """A script's step that depends on which of the two models is asked."""
    return lambda request: replayed if request["model"] == "m" else original


def start_replay(workspace, *runs, wait=60, expect=None, **fields):
    body = {"runs": [run["id"] for run in runs], **fields}
    return workspace.api.post(f"{workspace.path}/replays", body, wait=wait, expect=expect)


def reread(workspace, replay, wait=60):
    return workspace.api.get(f"{workspace.path}/replays/{replay['id']}", wait=wait)


def comparison(workspace, replay, n=0):
    return workspace.api.get(f"/runs/{replay['runs'][n]['id']}/comparison")
