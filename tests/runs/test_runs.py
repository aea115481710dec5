import threading
from concurrent.futures import ThreadPoolExecutor

from harness.api import eventually
from harness.model import Call, Reply, call


def test_an_agent_reads_a_file_and_answers(workspace, model, api):
    (workspace.root / "a.txt").write_text("forty-two")
    prompt = model.script(call("read_file", path="a.txt"), "It says forty-two.")

    run = workspace.run(prompt)

    assert (run["status"], run["output"], run["error"]) == ("succeeded", "It says forty-two.", None)
    assert (run["usage"]["input_tokens"], run["usage"]["output_tokens"]) == (200, 20)
    assert model.results(prompt) == ["forty-two"]
    steps = [entry for entry in api.timeline(run) if entry["kind"] not in ("status", "note")]
    assert [(entry["kind"], entry["author"]) for entry in steps] == [
        ("input", "admin"),
        ("reply", "orchestrator"),
        ("call", "orchestrator"),
        ("decision", "policy"),
        ("result", "read_file"),
        ("reply", "orchestrator"),
    ]
    assert steps[2]["arguments"] == {"path": "a.txt"}
    assert steps[3]["decision"] == "ALLOW"


def test_a_thread_sends_its_history_and_a_new_one_does_not(workspace, model):
    first, second, third = model.script("One."), model.script("Two."), model.script("Three.")
    thread = workspace.run(first, thread="talk")["thread_id"]
    workspace.run(second, thread=thread)
    workspace.run(third)

    def sent(prompt):
        return [message["content"] for message in model.requests(prompt)[0]["messages"][1:]]

    assert sent(second) == [first, "One.", second]
    assert sent(third) == [third]


def test_messages_queue_behind_a_run_in_order(workspace, model, api):
    gate = threading.Event()
    prompts = [model.script(Reply("Slow one.", gate=gate)), model.script("B."), model.script("C.")]
    runs = [workspace.start(prompt, thread="t") for prompt in prompts]
    assert [api.get(f"/runs/{run['id']}")["status"] for run in runs] == ["running", "queued", "queued"]

    gate.set()

    assert api.wait(runs[2])["output"] == "C."
    sent = [message["content"] for message in model.requests(prompts[2])[0]["messages"][1:]]
    assert sent == [prompts[0], "Slow one.", prompts[1], "B.", prompts[2]]


def test_an_idempotency_key_starts_one_run(workspace, model, api):
    prompt = model.script("Once.")

    def send(text):
        headers = {"Idempotency-Key": "k"}
        return api.http.post(f"{workspace.path}/runs?wait=30", json={"input": text}, headers=headers)

    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(send, [prompt] * 4))

    assert len({reply.json()["id"] for reply in replies}) == 1
    assert len(model.requests(prompt)) == 1
    assert send("another message").status_code == 409


def test_a_run_stops_at_sixteen_model_calls_and_its_thread_goes_on(workspace, model):
    prompt = model.script(*[call("read_file", path="none")] * 20)

    run = workspace.run(prompt, thread="t")

    assert run["status"] == "failed"
    assert "16 model calls" in run["error"]
    assert len(model.requests(prompt)) == 16
    assert workspace.run(model.script("Fine."), thread="t")["output"] == "Fine."


def test_cancel_ends_a_streaming_run_and_lets_the_next_begin(workspace, model, api):
    gate = threading.Event()
    prompt = model.script(Reply("Never whole.", [call("write_file", path="m", content="x")], gate=gate))
    run, queued = workspace.start(prompt, thread="t"), workspace.start(model.script("Next."), thread="t")
    eventually(lambda: model.requests(prompt))

    assert api.post(f"/runs/{run['id']}/cancel")["status"] == "cancelled"
    gate.set()

    assert api.wait(queued)["output"] == "Next."
    assert api.timeline(run, "call") == []


def test_broken_arguments_and_unknown_tools_get_a_result_and_never_run(workspace, model, api):
    calls = [Call("write_file", '{"path":"ab'), call("no such\x00tool")]
    prompt = model.script(calls, "Sorry.")

    run = workspace.run(prompt)

    assert run["output"] == "Sorry."
    assert [entry["status"] for entry in api.timeline(run, "result")] == ["denied", "denied"]
    assert len(model.results(prompt)) == 2
    assert list(workspace.root.iterdir()) == []


def test_usage_that_never_came_is_unknown(workspace, model):
    usage = workspace.run(model.script(Reply("Hi.", usage=None)))["usage"]

    assert (usage["input_tokens"], usage["unreported_calls"]) == (None, 1)


def test_a_cut_off_answer_is_reported(workspace, model, api):
    run = workspace.run(model.script(Reply("Half an", finish="length")))

    assert run["status"] == "failed"
    assert "cut off" in run["error"]
    assert api.timeline(run, "reply")[0]["text"] == "Half an"


def test_a_message_larger_than_a_nats_message_arrives_whole(workspace, model):
    text = "é\x00" * 600_000 + (prompt := model.script("Got it."))

    run = workspace.run(text)

    assert run["status"] in ("succeeded", "failed")
    assert workspace.api.timeline(run, "input")[0]["text"] == text
    assert run["status"] == "failed" or model.requests(prompt)[0]["messages"][-1]["content"] == text
