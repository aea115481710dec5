import pytest

from harness.model import call


def pages(api, thread, **query):
    found = [api.get(f"/threads/{thread}/timeline", **query)]
    while found[-1]["next"]:
        found.append(api.get(f"/threads/{thread}/timeline", cursor=found[-1]["next"], **query))
    return [page["items"] for page in reversed(found)]


@pytest.mark.parametrize(("runs", "entries"), [(1, 1), (1, 7), (2, 10), (20, 25)])
def test_pages_that_start_within_runs_hold_each_entry_once_through_a_fork(
    workspace, model, api, runs, entries
):
    script = model.script([call("list_directory", path=".")] * 4)
    last = [workspace.run(script, thread="long") for _ in range(2)][-1]
    fork = api.post(f"/entries/{api.timeline(last, 'result')[-1]['id']}/fork")["id"]
    workspace.run(script, thread=fork)
    (whole,) = pages(api, fork)
    parts = pages(api, fork, limit=runs, entries=entries)
    assert [entry["id"] for part in parts for entry in part] == [entry["id"] for entry in whole]
    assert max(map(len, parts)) <= entries < len(whole)


def test_a_page_is_bounded_in_bytes_and_never_cuts_an_unfinished_run(workspace, model, api):
    (workspace.root / "big.txt").write_text("A line of it.\n" * 2000)
    run = workspace.run(model.script(*[[call("read_file", path="big.txt")] * 4] * 10))
    assert len(pages(api, run["thread_id"], entries=1000)) == 2
    waiting = workspace.run(model.script(call("write_file", path="a", content="a")))
    assert pages(api, waiting["thread_id"], entries=1) == [api.timeline(waiting)]
    api.post(f"/runs/{waiting['id']}/cancel")


@pytest.mark.parametrize("cursor", ["", ".", "1.", ".1", "1.2.3", "1.x"])
def test_a_bad_cursor_is_refused(workspace, api, cursor):
    api.get(f"/threads/{workspace.run('Hello.')['thread_id']}/timeline", cursor=cursor, expect=400)
