"""Long threads, giant runs, long answers and long chats."""

import time
from types import SimpleNamespace

from harness.model import Reply, call
from harness.replays import start_replay
from sweep import terminal_ui
from sweep.trial import WRITTEN, Trial

_CALLS_IN_A_REPLY = 10
_WORDS_A_SECOND = 500


def thread(t: Trial) -> None:
    workspace = t.workspace()
    runs = [
        t.finish(workspace, t.inputs.steps(1), thread="long") for _ in range(t.sized(50, "runs in a thread"))
    ]
    id_, middle = runs[0]["thread_id"], t.api.timeline(runs[len(runs) // 2], "reply")[-1]["id"]
    t.turn("One more turn", workspace, t.inputs.steps(1), thread="long")
    t.get("Its latest runs", f"/threads/{id_}/timeline")
    t.get("Inspect its prompt", f"{workspace.path}/agents/orchestrator/prompt", thread="long")
    t.cli("threads show", "long", "-w", workspace.name)
    t.cli("run", "Hello.", "--thread", "long", "-w", workspace.name)
    t.measure("Open it", "TUI", lambda: terminal_ui.open_latest_thread(workspace), 1)
    t.page("Open it", f"{workspace.path}?thread={id_}", "note.txt")
    replay = t.once("Replay the last 10 runs", lambda: start_replay(workspace, last=10))
    t.page("The replay's page", f"/replays/{workspace.name}/{replay['id']}", "same")
    fork = t.once("Fork in the middle", lambda: t.api.post(f"/entries/{middle}/fork"))
    t.once("The fork's first turn", lambda: t.finish(workspace, "Hello.", thread=fork["id"]))
    t.once("Forget an entry in the middle", lambda: t.api.delete(f"/entries/{middle}"))
    t.once("The turn after that", lambda: t.finish(workspace, "Hello.", thread="long"))
    t.once("Forget the thread", lambda: t.api.delete(f"/threads/{id_}"))


def giant_run(t: Trial) -> None:
    workspace, calls = t.workspace(model=WRITTEN), t.sized(200, "calls in one run")
    files = [str(path.relative_to(workspace.root)) for path in t.inputs.tree(workspace.root, 100)]
    replies = [
        Reply(
            t.inputs.words(15),
            [call("read_file", path=path, limit=3) for path in t.inputs.sample(files, _CALLS_IN_A_REPLY)],
        )
        for _ in range(calls // _CALLS_IN_A_REPLY)
    ]
    script = t.model.script(*replies, "The last word.")
    run = t.once("Run it", lambda: t.finish(workspace, script, thread="giant"))
    t.get("Read the run", f"/runs/{run['id']}")
    t.get("Its thread's timeline", f"/threads/{run['thread_id']}/timeline")
    t.cli("runs show", run["id"])
    t.measure("Open its thread", "TUI", lambda: terminal_ui.open_latest_thread(workspace), 1)
    t.page("Open its thread", f"{workspace.path}?thread={run['thread_id']}", "The last word.")
    t.page("The run's page", f"/runs/{run['id']}", "The last word.")
    replay = t.once("Replay it", lambda: start_replay(workspace, run))
    t.get("Compare the replay", f"/runs/{replay['runs'][0]['id']}/comparison")
    t.once("The next turn", lambda: t.finish(workspace, "Hello.", thread="giant"))
    entry = t.api.timeline(run, "call")[0]["id"]
    t.once("Forget one call", lambda: t.api.delete(f"/entries/{entry}"))
    t.model.requests(script).clear()


def long_answer(t: Trial) -> None:
    workspace = t.workspace(model=WRITTEN)
    text = f"{t.inputs.prose(t.sized(400, f'words in an answer, {_WORDS_A_SECOND} a second'))}\nFinis."
    pace = SimpleNamespace(wait=lambda _: time.sleep(1 / _WORDS_A_SECOND))
    script = t.model.script(Reply(text, gate=pace))
    t.measure("CPU to show it as it comes", "TUI", lambda: terminal_ui.answer(workspace, script), 1)
    path = f"{workspace.path}?thread=new"
    t.measure(
        "CPU to show it as it comes", "web", lambda: t.browser.answer(t.server, path, script, "Finis."), 1
    )


def chat(t: Trial) -> None:
    workspace, messages = t.workspace(), []
    client = t.server.client(t.api.post("/tokens", {"name": "chat"})["token"])
    for _ in range(t.sized(40, "messages in a chat") // 2):
        messages += [{"role": role, "content": t.inputs.prose(60)} for role in ("user", "assistant")]

    def ask() -> None:
        messages.append({"role": "user", "content": t.inputs.words(20)})
        done = client.post(
            f"{t.server.url}/v1/chat/completions", {"model": workspace.name, "messages": messages}
        )
        messages.append({"role": "assistant", "content": done["choices"][0]["message"]["content"]})

    t.once("A completion with an unknown history", ask)
    t.time("The next completion", ask)
