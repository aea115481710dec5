import json
import os
import re
import threading

import pytest

from cogward_runner.trimming import SUMMARISE
from harness.api import eventually, unique
from harness.memory import inspect
from harness.model import Reply, ScriptedModel, call, check_history
from harness.tables import tables_holding

WINDOW = 4000
FILLER = "word " * 500


class Thinker(ScriptedModel):
    """It summarises by keeping every `fact-…`, answers with `reply`, and refuses a request over `most` bytes."""

    def __init__(self):
        super().__init__()
        self.asked, self.summarised, self.refused = [], [], 0
        self.most, self.gate, self.reply = WINDOW * 4, None, lambda: Reply("Noted.")
        self.reasoning = None

        class Reasoning(self.RequestHandlerClass):
            def _send(self, delta=None, finish=None, **more):
                if finish == "tool_calls" and self.server.reasoning:
                    super()._send({"reasoning_content": self.server.reasoning})
                super()._send(delta, finish, **more)

        self.RequestHandlerClass = Reasoning

    def reply_to(self, request):
        check_history(request["messages"])
        text = json.dumps(request["messages"])
        if len(text) > self.most:
            self.refused += 1
            return Reply("This model's maximum context length is exceeded", status=400)
        if not request["messages"][0]["content"].startswith(SUMMARISE[:30]):
            self.asked.append(text)
            return self.reply()
        self.summarised.append(text)
        return Reply("Summary: " + " ".join(sorted(set(re.findall(r"fact-\w+", text)))), gate=self.gate)


@pytest.fixture
def thinker():
    with Thinker() as running:
        yield running
        running.shutdown()


@pytest.fixture
def workspace(server, api, thinker):
    """Its model has a small window, and its orchestrator two tools."""
    name = unique("small")
    api.post("/providers", {"name": name, "kind": "openai-compatible", "endpoint": thinker.url})
    api.post("/models", {"provider": name, "model": name, "window": WINDOW})
    made = server.workspace(model=name)
    made.model = name
    api.patch(f"{made.path}/agents/orchestrator", {"role": "Help.", "tools": ["read_file", "remember"]})
    yield made
    api.delete(made.path)
    api.delete(f"/models/{name}")
    api.delete(f"/providers/{name}")


def talk(workspace, turns, thread="t"):
    facts = [unique("fact") for _ in range(turns)]
    runs = [workspace.run(f"{fact} {FILLER}", thread=thread) for fact in facts]
    assert {run["status"] for run in runs} == {"succeeded"}, runs
    return facts, runs


def notes(api, runs, status):
    return [entry for run in runs for entry in api.timeline(run, "note") if entry["status"] == status]


def in_turn(*replies):
    return iter([*replies, *[Reply("Done.")] * 20]).__next__


def test_old_results_are_shortened_before_anything_is_summarised(workspace, thinker, api):
    (workspace.root / "a").write_text("start " + "x" * 3500 + " end")
    thinker.reply = in_turn(*[Reply(calls=[call("read_file", path="a")])] * 5)

    run = workspace.run("Read it five times.")

    assert run["status"] == "succeeded" and not thinker.summarised and not thinker.refused
    results = [m["content"] for m in json.loads(thinker.asked[-1]) if m["role"] == "tool"]
    assert [result.endswith(" end") for result in results] == [False, False, False, True, True]
    assert all(result.startswith("start ") for result in results) and "cut to fit" in results[0]
    (note,) = notes(api, [run], "results.shortened")
    assert "3 tool result(s)" in note["text"]
    assert all(entry["text"].endswith(" end") for entry in api.timeline(run, "result"))


def test_one_result_larger_than_the_window_is_cut_to_fit(workspace, thinker):
    (workspace.root / "a").write_text("二" * 30_000)
    thinker.most, thinker.reply = 10**6, in_turn(Reply(calls=[call("read_file", path="a")]))

    assert workspace.run("Read it.")["status"] == "succeeded"
    assert 1000 < json.loads(thinker.asked[-1])[-1]["content"].count("二") < WINDOW


def test_old_turns_are_summarised_visibly_and_the_prefix_changes_only_then(workspace, thinker, api):
    facts, runs = talk(workspace, 10)

    summaries = notes(api, runs, "model.summarised")
    assert all(fact in thinker.asked[-1] for fact in facts) and not thinker.refused
    assert 2 <= len(summaries) <= 3 and facts[0] in summaries[-1]["text"]
    rewrites = sum(
        not after.startswith(before[:-1])
        for before, after in zip(thinker.asked, thinker.asked[1:], strict=False)
    )
    assert rewrites == len(summaries)
    assert sum(run["usage"]["model_calls"] for run in runs) == 10 + len(summaries)
    summary = next(part for part in inspect(workspace, thread="t")["parts"] if part["kind"] == "history")
    assert (summary["name"], summary["entries"]) == ("summary", [summaries[-1]["id"]])


def test_one_long_run_is_summarised_and_keeps_its_task_word_for_word(workspace, thinker):
    thinker.reply = in_turn(
        *[Reply(f"fact-{n} {FILLER}", [call("read_file", path="none")]) for n in range(9)]
    )

    run = workspace.run("The task, exactly.")

    assert run["status"] == "succeeded" and len(thinker.summarised) >= 2
    assert "The task, exactly." in thinker.asked[-1]
    assert all(f"fact-{n}" in thinker.asked[-1] for n in range(9))


def test_forgetting_voids_the_summaries_made_from_an_entry_and_no_others(server, workspace, thinker, api):
    facts, runs = talk(workspace, 9)
    first, second = notes(api, runs, "model.summarised")
    api.post(f"/entries/{api.timeline(runs[-1], 'reply')[0]['id']}/fork", {"name": "f"})
    talk(workspace, 4, thread="f")
    n = next(n for n, fact in enumerate(facts) if fact not in first["text"])
    assert facts[n] in second["text"]

    api.delete(f"/entries/{api.timeline(runs[n], 'input')[0]['id']}")

    assert [note.get("forgotten", False) for note in notes(api, runs, "model.summarised")] == [False, True]
    assert not tables_holding(server, facts[n])
    for thread in "tf":
        talk(workspace, 1, thread)
        assert [fact for fact in facts if fact not in thinker.asked[-1]] == [facts[n]]


def test_forgetting_a_summary_voids_the_later_ones_that_were_made_from_it(workspace, api):
    _, runs = talk(workspace, 9)
    first, second = notes(api, runs, "model.summarised")
    assert first["text"].split()[-1] in second["text"]

    api.delete(f"/entries/{first['id']}")

    assert [note.get("forgotten", False) for note in notes(api, runs, "model.summarised")] == [True, True]


def test_a_summary_that_is_being_written_does_not_outlive_a_forgetting(server, workspace, thinker, api):
    facts, runs = talk(workspace, 4)
    thinker.gate = threading.Event()
    run = workspace.start(FILLER, thread="t")
    eventually(lambda: thinker.summarised)

    api.delete(f"/entries/{api.timeline(runs[0], 'input')[0]['id']}")
    thinker.gate.set()

    assert api.wait(run)["status"] == "succeeded"
    assert facts[0] in thinker.summarised[0] and facts[0] not in thinker.asked[-1]
    assert not tables_holding(server, facts[0])


def test_a_prompt_that_the_provider_finds_too_long_is_trimmed_and_sent_again(workspace, thinker, api):
    api.patch(f"/models/{workspace.model}", {"window": 1_000_000})
    thinker.most = 9000

    facts, _ = talk(workspace, 6)

    assert thinker.refused and all(fact in thinker.asked[-1] for fact in facts)


def test_a_message_that_can_never_fit_fails_clearly_and_the_thread_goes_on(workspace, thinker, api):
    run = workspace.run(FILLER * 20, thread="t")
    after = workspace.run("Shorter.", thread="t")

    assert run["status"] == "failed" and "cogward inspect" in run["error"]
    assert after["status"] == "succeeded"
    assert "too much to summarise" in notes(api, [after], "model.summarised")[0]["text"]


def test_reasoning_is_sent_back_until_something_that_it_may_quote_is_forgotten(
    server, workspace, thinker, api
):
    secret = unique("secret")
    first = workspace.run(secret, thread="t")
    thinker.reply = in_turn(Reply("Kept text.", [call("read_file", path="none")]))
    thinker.reasoning = f"They said {secret}."
    run = workspace.run("Go on.", thread="t")
    assert f"They said {secret}." in thinker.asked[-1]
    assert secret not in json.dumps(api.timeline(run))

    api.delete(f"/entries/{api.timeline(first, 'input')[0]['id']}")

    workspace.run("And on.", thread="t")
    assert secret not in thinker.asked[-1] and "Kept text." in thinker.asked[-1]
    assert not tables_holding(server, secret)


@pytest.mark.slow
@pytest.mark.alone
@pytest.mark.timeout(600)
def test_a_thread_on_a_real_ollama_outgrows_its_window_and_goes_on(start_server):
    if not (host := os.environ.get("OLLAMA_HOST")):
        pytest.skip("set OLLAMA_HOST to an Ollama that has the model `smol`")
    server = start_server()
    server.api.post(
        "/providers", {"name": "real", "kind": "ollama", "endpoint": f"http://{host.removeprefix('http://')}"}
    )
    server.api.post("/models", {"provider": "real", "model": "smol", "window": 512})
    workspace = server.workspace(model="smol")
    settings = {"role": "Help.", "tools": [], "sampling": {"max_tokens": 8, "temperature": 0}}
    server.api.patch(f"{workspace.path}/agents/orchestrator", settings)

    # Digits take a token each, so only the provider's refusal shows that these do not fit.
    runs = [workspace.run(f"Order {str(7**n) * 200:.200}. Answer OK.", thread="t") for n in range(1, 5)]

    assert all(server.api.timeline(run, "reply") for run in runs), [run["error"] for run in runs]
    assert any(note.get("text") for note in notes(server.api, runs, "model.summarised"))
