"""schemathesis on every route. Any address in a request is replaced by the test's own model server."""

from contextlib import suppress

import pytest
import schemathesis
from hypothesis import Phase, given, settings
from hypothesis.errors import Unsatisfiable
from schemathesis.core.control import SkipTest

from harness.model import call

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]
_EXAMPLES = 8


@pytest.fixture(scope="module")
def fuzzed(start_server, model):
    server = start_server({"terminal": True})
    workspace = server.workspace()
    run = workspace.run(model.script(call("write_file", path="a", content="x")))
    server.real = {
        "workspace": workspace.name,
        "run": run["id"],
        "thread": run["thread_id"],
        "approval": server.api.approvals(run)[0]["id"],
        "agent": "orchestrator",
    }
    return server


def _at_our_mock(value, path, url):
    if not isinstance(value, dict):
        return value
    ours = {"endpoint": url} if "/providers" in path else {}
    return {key: item for key, item in value.items() if "callback" not in key} | ours


def _operations(server):
    schema = schemathesis.openapi.from_dict(server.api.get("/openapi.json"))
    return [result.ok() for result in schema.get_all_operations()]


def test_no_input_causes_a_server_error(fuzzed, model):
    failures = []
    for operation in sorted(_operations(fuzzed), key=lambda operation: operation.method.upper() == "DELETE"):
        for mode in schemathesis.GenerationMode:
            failures += _fuzz(fuzzed, model, operation, mode)
    assert failures == []


def _fuzz(server, model, operation, mode):
    failures = []

    @settings(max_examples=_EXAMPLES, phases=[Phase.generate])
    @given(case=operation.as_strategy(generation_mode=mode))
    def send(case):
        named = case.path_parameters or {}
        if (operation.method.upper(), operation.path) != ("DELETE", "/api/v1/workspaces/{workspace}"):
            named |= {name: value for name, value in server.real.items() if name in named}
        case.body = _at_our_mock(case.body, operation.path, model.url)
        (case.query or {}).pop("wait", None)
        response = case.call(base_url=server.url, headers=server.api.headers, timeout=100)
        if response.status_code == 500:
            failures.append((operation.label, named, case.query, case.body))

    with suppress(Unsatisfiable, SkipTest):  # A route without input has no wrong input.
        send()
    return failures[:1]
