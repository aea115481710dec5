import threading

from harness.api import eventually
from harness.model import Reply, call


def delegate(agent, task):
    return call("delegate", agent=agent, task=task)


def offered(request):
    return {tool["function"]["name"] for tool in request.get("tools", ())}


def test_a_worker_gets_its_own_prompt_and_the_task_and_is_on_the_timeline(workspace, model, api):
    workspace.add_agent("writer")
    task = model.script("A poem.")
    prompt = model.script(delegate("writer", task), "Here it is.")

    run = workspace.run(prompt)

    (request,) = model.requests(task)
    assert [message["content"] for message in request["messages"]][1:] == [task]
    assert "You are writer." in request["messages"][0]["content"]
    assert "agent_create" in offered(model.requests(prompt)[0]) - offered(request)
    assert "delegate" not in offered(request)
    assert model.results(prompt) == ["A poem."]
    assert [entry["author"] for entry in api.timeline(run, "reply")] == [
        "orchestrator",
        "writer",
        "orchestrator",
    ]
    assert (run["output"], run["usage"]["model_calls"]) == ("Here it is.", 3)


def test_delegation_needs_a_wire_at_the_moment_of_the_call(workspace, model, api):
    workspace.add_agent("a")
    workspace.add_agent("b")
    workspace.run(model.script(delegate("a", "Policy has now seen the wire.")))
    gate, task = threading.Event(), model.script("Never.")
    prompt = model.script(Reply("Asking.", [delegate("a", task)], gate=gate))
    run = workspace.start(prompt)
    eventually(lambda: model.requests(prompt))

    api.delete(f"{workspace.path}/wires/orchestrator/a")
    gate.set()

    api.wait(run)
    assert api.timeline(run, "decision")[0]["decision"] == "DENY"
    assert model.requests(task) == []


def test_cutting_a_wire_stops_a_worker_that_has_begun(workspace, model, api):
    workspace.add_agent("a")
    gate = threading.Event()
    task = model.script(Reply("Working on it.", gate=gate))
    run = workspace.start(prompt := model.script(delegate("a", task), "Gave up."))
    eventually(lambda: model.requests(task))

    api.delete(f"{workspace.path}/wires/orchestrator/a")

    assert api.wait(run)["output"] == "Gave up."
    assert "no longer allowed" in model.results(prompt)[0]
    gate.set()


def test_delegation_goes_four_deep_and_never_in_a_cycle(workspace, model, api):
    names = ["orchestrator", "w1", "w2", "w3", "w4", "w5"]
    for source, target in zip(names, names[1:], strict=False):  # noqa: RUF007
        workspace.add_agent(target, wired_from=source)
    api.post(f"{workspace.path}/wires", {"source": "w2", "target": "w1"})
    task = model.script("Too deep.")
    for name in reversed(names[1:]):
        task = model.script([delegate(name, task), *([delegate("w1", "again")] if name == "w3" else [])])

    run = workspace.run(task)

    denied = [entry["reason"] for entry in api.timeline(run, "decision") if entry["decision"] == "DENY"]
    assert [entry["author"] for entry in api.timeline(run, "delegation")] == names[1:5]
    assert len(denied) == 2 and "cycle" in denied[0] and "4 deep" in denied[1]


def test_delegations_in_one_reply_run_at_once(workspace, model):
    workspace.add_agent("a")
    together = threading.Barrier(8, timeout=30)
    tasks = [model.script(lambda _, n=n: (together.wait(), f"Part {n}.")[1]) for n in range(8)]
    prompt = model.script([delegate("a", task) for task in tasks])

    workspace.run(prompt)

    assert model.results(prompt) == [f"Part {n}." for n in range(8)]


def test_the_tree_parks_on_a_workers_approval_and_is_cancelled_together(workspace, model, api):
    workspace.add_agent("a")
    tasks = [model.script(call("write_file", path=name, content="x")) for name in "xy"]
    run = workspace.run(model.script([delegate("a", task) for task in tasks]), thread="t")
    assert run["status"] == "waiting"
    assert [approval["agent"] for approval in api.approvals(run)] == ["a", "a"]

    api.post(f"/runs/{run['id']}/cancel")

    assert api.approvals(run) == []
    assert [entry["status"] for entry in api.timeline(run, "result")] == ["cancelled"] * 4
    assert workspace.run(model.script("Fine."), thread="t")["output"] == "Fine."


def test_deleting_a_worker_that_waits_for_approval_lets_nothing_of_it_run(workspace, model, api):
    workspace.add_agent("a")
    task = model.script(call("write_file", path="x", content="x"))
    run = workspace.run(model.script(delegate("a", task), "It is gone."))

    api.delete(f"{workspace.path}/agents/a")

    assert api.approve_all(run)["output"] == "It is gone."
    assert not (workspace.root / "x").exists()


def test_cutting_a_wire_stops_what_waits_for_approval_anywhere_below_it(workspace, model, api):
    workspace.add_agent("a")
    workspace.add_agent("b", wired_from="a")
    task = model.script(delegate("b", model.script(call("write_file", path="x", content="x"))))
    run = workspace.run(model.script(delegate("a", task)))
    assert run["status"] == "waiting"

    api.delete(f"{workspace.path}/wires/orchestrator/a")

    assert api.approve_all(run)["status"] == "succeeded"
    assert not (workspace.root / "x").exists()


def test_a_workers_failure_is_a_result_for_its_parent(workspace, model):
    workspace.add_agent("a")
    prompt = model.script(delegate("a", model.script(Reply("no such model", status=404))), "Noted.")

    assert workspace.run(prompt)["output"] == "Noted."
    assert "no such model" in model.results(prompt)[0]


def test_the_whole_tree_has_a_bound_on_model_calls(workspace, model):
    workspace.add_agent("a")
    task = model.script(*[call("read_file", path="none")] * 15)

    run = workspace.run(model.script([delegate("a", task)] * 12))

    assert run["status"] == "failed" and "128 model calls" in run["error"]
    assert len(model.requests(task)) == 127


def test_the_orchestrator_builds_a_team_but_asks_before_it_wires(workspace, model, api):
    task = model.script("Hello from the worker.")
    steps = [
        call("agent_create", name="helper", role="Help."),
        call("wire_create", source="orchestrator", target="helper"),
        [call("agent_list"), call("models_list"), delegate("helper", task)],
    ]
    run = workspace.run(prompt := model.script(*steps))
    assert [approval["tool"] for approval in api.approvals(run)] == ["wire_create"]

    api.approve_all(run)

    *_, listed, models, answer = model.results(prompt)
    assert "may delegate to: helper" in listed and "scripted" in models and answer == "Hello from the worker."


def test_a_wrong_name_is_explained_in_words_to_a_model_and_to_a_person(workspace, model, api):
    worker = {"name": "Research Agent", "role": "Research."}

    workspace.run(prompt := model.script(call("agent_create", **worker)))

    assert "letters, digits" in model.results(prompt)[0]
    assert "letters, digits" in api.post(f"{workspace.path}/agents", worker, expect=400)["detail"]


def test_no_agent_takes_anothers_id_for_its_name(workspace, api):
    orchestrator = api.get(f"{workspace.path}/agents/orchestrator")

    api.post(f"{workspace.path}/agents", {"name": orchestrator["id"], "role": "Poses."}, expect=400)


def test_the_orchestrator_cannot_be_deleted_and_a_tool_set_can_be_trimmed(workspace, model, api):
    api.delete(f"{workspace.path}/agents/orchestrator", expect=409)
    api.patch(
        f"{workspace.path}/agents/orchestrator", {"tools": ["read_*"], "sampling": {"temperature": 0.5}}
    )

    run = workspace.run(prompt := model.script(call("write_file", path="a", content="x")))

    request = model.requests(prompt)[0]
    assert all(name.startswith("read_") for name in offered(request)) and request["temperature"] == 0.5
    assert api.timeline(run, "decision")[0]["decision"] == "DENY"
