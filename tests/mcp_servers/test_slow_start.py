from pathlib import Path

import pytest

from harness.api import Workspace, eventually
from harness.model import call

pytestmark = pytest.mark.slow

PROGRAM = "awkward_server.py"
LATE = 'until [ -e go ]; do sleep 0.1; done; exec "$@"'


def test_a_server_that_hangs_is_waited_for_once_and_joins_a_run_when_it_answers(start_server, model):
    late = {"command": "sh", "args": ["-c", LATE, "sh", "python3", PROGRAM], "start_timeout": 600}
    server = start_server({"drain": 600, "mcp": {"wait": 2, "servers": {"late": late}}})
    root = server.roots / "default"
    (root / PROGRAM).write_bytes(Path(__file__).with_name(PROGRAM).read_bytes())

    def offers(*steps):
        run = Workspace(server.api, "", "default", root).run(prompt := model.script(*steps))
        assert run["status"] == "succeeded"
        return ["late__echo" in str(request["tools"]) for request in model.requests(prompt)]

    def release(_):
        (root / "go").touch()
        eventually(lambda: server.api.get("/mcp/servers/late")["status"] == "ready")
        return call("list_directory", path=".")

    assert offers("Hello.") == [False]
    server.stop()
    assert "listed no tools in 2 s" in server.cli("mcp", "list").stdout

    server.config.write_text(server.config.read_text().replace("wait: 2", "wait: 500"))
    server.start()
    assert offers(release, "Done.") == [False, True]
