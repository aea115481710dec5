"""Each kind of tool keeps its own count of how often it ran."""

import threading

import pytest

from harness.api import eventually
from harness.engines import Engines
from harness.gears import install_gear
from harness.memory import branches
from harness.model import Reply, call
from harness.replays import COUNTER, either, reread, start_replay
from harness.tables import read_models


@pytest.fixture(scope="module")
def engines():
    with Engines() as running:
        yield running
        running.shutdown()


@pytest.fixture(scope="module")
def server(start_server, engines):
    config = engines.config("echopage") | {"mcp": {"servers": {"counter": COUNTER}}}
    return start_server(config, ["--split"], engines.env)


def test_a_replay_leaves_files_gears_mcp_servers_and_the_web_untouched(
    server, workspace, model, engines, other
):
    api, root = server.api, workspace.root
    gear = install_gear(workspace, "echo made >output/report", "bash")
    api.post(f"{workspace.path}/mcp", {"server": "counter"})
    api.put(f"{workspace.path}/web/grants/orchestrator", {})
    (root / "mark.py").write_text('open("command", "a").write("x")')
    prompt = model.script(
        call("write_file", path="file", content="x"),
        either(
            call("execute_command", command="python3 mark.py"),
            call("execute_command", command="python3  'mark.py'"),
        ),
        call(f"gear_{gear['name']}"),
        call("counter__mark"),
        call("remember", text="A note."),
        call("agent_create", name="helper", role="Help."),
        call("web_search", query="cogs"),
    )
    run = api.approve_all(workspace.start(prompt))
    results = model.results(prompt)
    assert {entry["status"] for entry in api.timeline(run, "result")} == {"ok"}, results

    def counters():
        return {name: len((root / name).read_text()) for name in ("file", "command", "mcp")} | {
            "gear": len(api.get(f"/gears/{gear['name']}/runs")["items"]),
            "web": len(engines.asked),
            "notes": len(api.get("/context/documents", folder=branches(workspace)["folder"])["items"]),
            "workers": len(api.get(f"{workspace.path}/agents")["items"]) - 1,
        }

    assert set(counters().values()) == {1}
    (root / "file").write_text("y")
    (root / "report").unlink()
    approvals, written = api.get("/approvals"), {path: path.stat().st_mtime_ns for path in root.rglob("*")}

    (replayed,) = start_replay(workspace, run, model=other)["runs"]

    assert (replayed["verdict"], replayed["matched_calls"]) == ("same", 7)
    assert (model.requests(prompt)[-1]["model"], model.results(prompt)) == ("m", results)
    assert set(counters().values()) == {1}
    assert {path: path.stat().st_mtime_ns for path in root.rglob("*")} == written
    assert api.get("/approvals") == approvals


def test_a_replay_goes_on_after_its_runner_is_killed_and_comes_out_of_a_rebuild(
    server, workspace, model, other
):
    gate = threading.Event()
    prompt = model.script(call("read_file", path="a"), either("Done.", Reply("Two words.", gate=gate)))
    runs = [workspace.run(prompt) for _ in range(2)]
    replay = start_replay(workspace, *runs, model=other, wait=0)
    eventually(lambda: len(model.requests(prompt)) == 6)

    server.kill("runner")
    gate.set()

    ended = reread(workspace, replay)
    assert (ended["verdicts"], ended["spent"]["model_calls"]) == ({"same": 2}, 4)
    assert len(model.requests(prompt)) == 9
    server.await_ready()
    before = read_models(server)
    server.cli("rebuild")
    assert read_models(server) == before
    assert server.api.post("/audit/verify")["ok"]
