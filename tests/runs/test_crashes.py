"""Promise 5, with `kill -9` in the middle of a side effect. The tool's own marks are the witness."""

import os
import signal
import threading
from contextlib import suppress

import asyncpg
import httpx
import psutil
import pytest

from harness.api import eventually
from harness.model import Reply, call

MARK = """import os, time
open("marks", "a").write("x")
while not os.path.exists("go"):
    time.sleep(0.02)
open("ended", "w")
print("done")
"""


@pytest.fixture(scope="module")
def split(start_server):
    return start_server(flags=["--split"])


def in_side_effect(server, model):
    workspace = server.workspace()
    (workspace.root / "mark.py").write_text(MARK)
    prompt = model.script(call("execute_command", command="python3 mark.py"), "Finished.")
    run = workspace.run(prompt)
    server.api.answer(server.api.approvals(run)[0])
    eventually((workspace.root / "marks").exists)
    return workspace, prompt, run


def ended(server, run):
    def look():
        with suppress(httpx.TransportError):
            reply = server.api.http.get(f"/runs/{run['id']}?wait=5")
            return reply.is_success and reply.json()["finished_at"] and reply.json()

    found = eventually(look, 90)
    server.await_ready()
    return found


@pytest.mark.parametrize("victim", ["runner", "nats", "postgres", "policy", "gateway"])
def test_a_run_goes_on_and_keeps_the_result(split, model, victim):
    workspace, prompt, run = in_side_effect(split, model)

    split.kill(victim)
    (workspace.root / "go").touch()

    assert ended(split, run)["output"] == "Finished."
    assert (workspace.root / "marks").read_text() == "x"
    assert [entry["status"] for entry in split.api.timeline(run, "result")] == ["ok"]
    assert "done" in model.results(prompt)[0]
    assert split.api.post("/audit/verify")["ok"]


def test_a_call_whose_executor_died_is_unknown_and_is_not_repeated(split, model):
    workspace, prompt, run = in_side_effect(split, model)

    split.kill("executor")

    assert ended(split, run)["output"] == "Finished."
    assert (workspace.root / "marks").read_text() == "x"
    assert [entry["status"] for entry in split.api.timeline(run, "result")] == ["unknown"]
    assert "Outcome unknown" in model.results(prompt)[0]


def test_a_read_is_repeated_when_its_executor_dies(split, model):
    workspace = split.workspace()
    (workspace.root / "a").write_text("text")
    workspace.run(model.script(call("read_file", path="a")))
    os.kill(split.pid("executor"), signal.SIGSTOP)
    run = workspace.start(prompt := model.script(call("read_file", path="a")))
    eventually(lambda: split.api.timeline(run, "decision"))

    split.kill("executor")

    assert ended(split, run)["status"] == "succeeded"
    assert model.results(prompt) == ["text"]
    assert len(split.api.timeline(run, "decision")) == 2


def test_a_team_and_an_approval_survive_the_death_of_their_runner(split, model):
    workspace, gate = split.workspace(), threading.Event()
    workspace.add_agent("slow")
    workspace.add_agent("writer")
    slow, writer = (
        model.script(Reply("Slow answer.", gate=gate)),
        model.script(call("write_file", path="a", content="x")),
    )
    prompt = model.script(
        [call("delegate", agent="slow", task=slow), call("delegate", agent="writer", task=writer)]
    )
    run = workspace.start(prompt, thread="t")
    queued = workspace.start(model.script("Queued."), thread="t")
    (approval,) = eventually(lambda: split.api.approvals(run))

    split.kill("runner")
    split.api.answer(approval)
    gate.set()

    assert ended(split, queued)["output"] == "Queued."
    assert model.results(prompt) == ["Slow answer.", "Done."]
    assert (workspace.root / "a").read_text() == "x"


def test_a_request_that_a_stopping_gateway_cuts_off_gets_503(split):
    os.kill(split.pid("registry"), signal.SIGSTOP)
    try:
        threading.Timer(1, os.kill, (split.pid("gateway"), signal.SIGTERM)).start()
        reply = split.api.http.post("/workspaces", json={"name": "late", "model": "scripted"})
    finally:
        os.kill(split.pid("registry"), signal.SIGCONT)
    split.await_ready()

    assert (reply.status_code, reply.json()["code"]) == (503, "unavailable")


def test_cancel_stops_a_started_call(split, model):
    workspace, _, run = in_side_effect(split, model)

    def running():
        ours = {child.pid for child in psutil.Process(split.pid("executor")).children(recursive=True)}
        return any(
            "mark.py" in (p.info["cmdline"] or ()) for p in psutil.process_iter(["cmdline"]) if p.pid in ours
        )

    assert running()
    split.api.post(f"/runs/{run['id']}/cancel")

    eventually(lambda: not running())
    assert not (workspace.root / "ended").exists()
    assert "may have taken effect" in split.api.timeline(run, "result")[0]["error"]


def test_a_frozen_runner_that_wakes_up_can_no_longer_write(start_server, model):
    server, gate = start_server(flags=["--runners", "2"]), threading.Event()
    workspace = server.workspace()
    prompts = [
        model.script(Reply("Hm.", [call("read_file", path="a")], gate=gate), "Once.") for _ in range(12)
    ]
    runs = [workspace.start(prompt) for prompt in prompts]
    eventually(lambda: all(map(model.requests, prompts)))
    held = server.sql("select count(distinct owner) from runner.leases")[0][0]

    os.kill(server.pid("runner-2"), signal.SIGSTOP)
    gate.set()
    try:
        assert [server.api.wait(run)["output"] for run in runs] == ["Once."] * 12
        before = [server.api.timeline(run) for run in runs]
    finally:
        os.kill(server.pid("runner-2"), signal.SIGCONT)

    assert held == 2
    assert [workspace.run(model.script("Awake."))["output"] for _ in range(12)] == ["Awake."] * 12
    assert [server.api.timeline(run) for run in runs] == before
    assert all(sum(entry["kind"] == "result" for entry in timeline) == 1 for timeline in before)


@pytest.mark.parametrize(
    "statement",
    [
        "select * from gateway_private.credentials",
        "select * from gateway_private.admin_token_print",
        "delete from runner.runs",
        "select runner.lock(null)",
        "alter table log.events disable trigger all",
    ],
)
async def test_a_services_role_reaches_only_what_is_its_own(split, statement):
    db = await asyncpg.connect(
        split.database_url, user="cogward_egress", password=split.env["COGWARD_POSTGRES_EGRESS"]
    )
    try:
        assert await db.fetchval("select count(*) from registry.workspaces")
        with pytest.raises(asyncpg.InsufficientPrivilegeError):
            await db.execute(statement)
    finally:
        await db.close()
