import threading

from harness.api import eventually, next_frame
from harness.model import Reply, call


def frames_until(socket, last):
    frames = [next_frame(socket)]
    while not last(frames[-1]):
        frames.append(next_frame(socket))
    return frames


def entries(frames):
    return [frame["entry"] for frame in frames if frame["type"] == "entry"]


def test_a_watcher_who_comes_in_mid_reply_gets_the_text_so_far_and_the_rest(workspace, model, api):
    gate = threading.Event()
    run = workspace.start(prompt := model.script(Reply("One two three.", gate=gate)))
    eventually(lambda: model.requests(prompt))

    with api.socket(f"/runs/{run['id']}/stream") as socket:
        early = frames_until(socket, lambda frame: frame["type"] == "text")
        gate.set()
        late = frames_until(socket, lambda frame: frame["type"] == "end")

    assert (early[-1]["text"], early[-1]["reset"]) == ("One", True)
    assert entries(early + late) == api.timeline(run)


def test_a_stream_resumes_from_its_cursor_with_no_gap(workspace, model, api):
    run = workspace.run(model.script(call("write_file", path="a", content="x"), "Written."))
    with api.socket(f"/runs/{run['id']}/stream") as socket:
        first = entries(frames_until(socket, lambda frame: frame["entry"]["kind"] == "approval"))

    api.approve_all(run)

    with api.socket(f"/runs/{run['id']}/stream?after={first[-1]['id']}") as socket:
        rest = entries(frames_until(socket, lambda frame: frame["type"] == "end"))
    assert first + rest == api.timeline(run)


def test_a_workspace_stream_tells_of_runs_and_changes_and_of_no_other_workspace(
    server, workspace, model, api
):
    server.workspace().run(model.script("Elsewhere."))
    run = workspace.run(model.script("Here."))
    api.post(f"{workspace.path}/agents", {"name": "late", "role": ""})

    with api.socket(f"{workspace.path}/stream?after=0") as socket:
        frames = frames_until(socket, lambda frame: frame.get("entry", {}).get("status") == "succeeded")
        change = next_frame(socket)

    assert entries(frames) == api.timeline(run)
    assert change["event"] == "agent.saved.v1"
