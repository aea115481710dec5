"""schemathesis on every route. Any address in a request is replaced by the test's own model server."""

import os
from contextlib import suppress

import pytest
import schemathesis
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from hypothesis.errors import Unsatisfiable
from schemathesis.core.control import SkipTest

from harness.api import unique
from harness.gears import install_gear
from harness.memory import save
from harness.model import call
from harness.people import make_team, make_user
from harness.provider import add_model
from harness.replays import COUNTER, start_replay

_EXAMPLES = int(os.environ.get("TEST_EXAMPLES", "8"))
pytestmark = [pytest.mark.slow, pytest.mark.timeout(900 + 20 * _EXAMPLES)]


def _real_things(server, model):
    """What a parameter or a field of each name can be, so that a request gets past 404."""
    api, workspace = server.api, server.workspace()
    (workspace.root / "team").mkdir()
    (workspace.root / "team/a.md").write_text("a")
    save(api, "team/a.md", unique("text"))
    api.put("/instructions/real", {"text": unique("text")})
    run = workspace.run(model.script(call("read_file", path="team/a.md")))
    (approval,) = api.approvals(workspace.run(model.script(call("write_file", path="a", content="x"))))
    gear, other = install_gear(workspace, "pass"), add_model(server, model.url)
    return {
        "workspace": workspace.id,
        "workspace_id": workspace.id,
        "run": run["id"],
        "run_id": run["id"],
        "runs": [run["id"]],
        "thread": run["thread_id"],
        "entry": api.timeline(run)[0]["id"],
        "call": api.timeline(run, "call")[0]["call_id"],
        "approval": approval["id"],
        "agent": workspace.add_agent("worker")["id"],
        "source": "orchestrator",
        "target": "worker",
        "gear": gear["name"],
        "digest": gear["digest"],
        "version": 1,
        "model": other["name"],
        "provider": other["provider"],
        "user": make_user(server).id,
        "team": make_team(server),
        "token": api.post("/tokens", {"name": "real"})["id"],
        "trigger": api.post(f"{workspace.path}/triggers", {"name": "real", "message": "Go."})["id"],
        "replay": start_replay(workspace, run)["id"],
        "path": "team/a.md",
        "tool": "read_file",
        "text": "rules: [{tool: read_file, action: DENY}]",
        "cases": "cases: [{tool: read_file, arguments: {path: a}, expect: ALLOW}]",
        "code": "pass",
        "server": "real",
    }


def _with_real(given_values, real, dice):
    """Some stay as they were made."""
    if not isinstance(given_values, dict):
        return given_values
    return given_values | {name: real[name] for name in given_values if name in real and dice.random() < 0.8}


def _at_our_mock(value, path, url):
    if not isinstance(value, dict):
        return value
    ours = {"endpoint": url} if "/providers" in path else {}
    return {key: item for key, item in value.items() if key not in ("callback", "proxy")} | ours


def _operations(server):
    """Without the token in the description, or most wrong requests would only lack that."""
    described = server.api.get("/openapi.json")
    for part in (described, *(each for path in described["paths"].values() for each in path.values())):
        part.pop("security", None)
    schema = schemathesis.openapi.from_dict(described)
    return [result.ok() for result in schema.get_all_operations()]


def test_no_input_causes_a_server_error(start_server, model):
    server = start_server({"terminal": True, "mcp": {"servers": {"real": COUNTER | {"network": False}}}})
    failures, real = [], None
    for operation in _operations(server):
        real = real or _real_things(server, model)
        for mode in schemathesis.GenerationMode:
            failures += _fuzz(server, model, operation, mode, real)
        if operation.method.upper() in ("DELETE", "PATCH"):  # They may be gone, or have other names.
            real = None
    assert failures == []
    assert "Traceback" not in server.log.read_text()


def _fuzz(server, model, operation, mode, real):
    failures = []

    @settings(max_examples=_EXAMPLES, phases=[Phase.generate])
    @given(case=operation.as_strategy(generation_mode=mode), dice=st.randoms(use_true_random=True))
    def send(case, dice):
        case.path_parameters = _with_real(case.path_parameters, real | {"name": "real"}, dice)
        case.query = _with_real(case.query, real, dice)
        case.body = _at_our_mock(_with_real(case.body, real, dice), operation.path, model.url)
        (case.query or {}).pop("wait", None)
        response = case.call(base_url=server.url, headers=server.api.headers, timeout=100)
        if response.status_code == 500:
            failures.append((operation.label, case.path_parameters, case.query, case.body))

    with suppress(Unsatisfiable, SkipTest):  # A route without input has no wrong input.
        send()
    return failures[:1]
