import sys
from pathlib import Path

import pytest

from harness.model import call

SERVER = {
    "command": sys.executable,
    "args": [str(Path(__file__).parents[1] / "mcp_servers" / "awkward_server.py")],
}
POLICY = """
rules:
  - {name: no_keys, server: one, paths: keys/, action: DENY}
  - {name: notes, tool: put, arguments: {path: "*.md"}, action: ALLOW}
  - {name: rest, tool: [echo, remember], action: ALLOW}
"""


@pytest.mark.slow
def test_rules_taint_and_simulation_know_an_mcp_tool_by_its_own_name_and_paths(start_server, model):
    server = start_server({"mcp": {"servers": {"one": SERVER, "two": SERVER | {"untrusted": True}}}})
    api, workspace = server.api, server.workspace()
    api.put("/policy", {"text": POLICY, "version": 0})
    for name in ("one", "two"):
        api.post(f"{workspace.path}/mcp", {"server": name})
    puts = [call("one__put", path=path, text="x") for path in ("a.md", "x/../keys/a.md", "a.py", "../a.md")]
    tainted = [call("two__echo"), call("remember", text="x"), call("one__put", path="b.md", text="x")]

    run = workspace.run(prompt := model.script(puts, call("one__put", path="c.md", text=5), *tainted))

    assert [path.name for path in workspace.root.iterdir()] == ["a.md"]
    denials = [result for result in model.results(prompt) if result.startswith("Denied")]
    whys = ["no_keys", "no rule", "out of the workspace", "not of type 'string'", "untrusted text"]
    assert [why in denial for why, denial in zip(whys, denials, strict=True)] == [True] * 5
    assert [(each["tool"], each["rule"]) for each in api.approvals(run)] == [("one__put", "taint")]
    report = api.post("/policy/simulate", {"text": POLICY, "against": "record"})
    assert (report["calls"], report["changed"], report["boundary"]) == (8, 0, 2)
