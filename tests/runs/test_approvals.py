from concurrent.futures import ThreadPoolExecutor

from harness.api import eventually
from harness.model import call


def write(name, content="x\n"):
    return call("write_file", path=name, content=content)


def test_a_write_waits_for_a_person_and_then_runs(workspace, model, api):
    run = workspace.run(model.script(write("report.md", "hello\n"), "Written."))
    (approval,) = api.approvals(run)

    assert run["status"] == "waiting"
    assert approval["arguments"] == {"path": "report.md", "content": "hello\n"}
    assert "+hello" in approval["diff"]
    assert not (workspace.root / "report.md").exists()

    assert api.answer(approval)["answered_by"] == "admin"
    assert api.wait(run)["output"] == "Written."
    assert (workspace.root / "report.md").read_text() == "hello\n"


def test_a_rejection_reaches_the_model_with_its_note(workspace, model, api):
    run = workspace.run(prompt := model.script(write("a")))
    (approval,) = api.approvals(run)

    api.post(
        f"/approvals/{approval['id']}/decision",
        {"allow": False, "digest": approval["digest"], "note": "Use b."},
    )

    assert api.wait(run)["status"] == "succeeded"
    assert "Use b." in model.results(prompt)[0]
    assert not (workspace.root / "a").exists()


def test_an_answer_covers_only_the_call_that_was_reviewed(workspace, model, api):
    run = workspace.run(model.script([write("a"), write("b")]))
    first, second = api.approvals(run)

    refusal = api.answer(first | {"digest": second["digest"]}, expect=409)

    assert "not the call you reviewed" in refusal["detail"]
    assert len(api.approvals(run)) == 2


def test_answers_out_of_order_reach_their_own_calls(workspace, model, api):
    run = workspace.run(prompt := model.script([write("a"), write("b")]))
    first, second = api.approvals(run)

    api.answer(second)
    assert api.wait(run)["status"] == "waiting"
    api.answer(first, allow=False)

    assert api.wait(run)["status"] == "succeeded"
    assert [path.name for path in workspace.root.iterdir()] == ["b"]
    assert "rejected" in model.results(prompt)[0]


def test_an_approval_is_good_once(workspace, model, api):
    run = workspace.run(model.script(write("a"), write("a")))
    api.answer(api.approvals(run)[0])

    assert api.wait(run)["status"] == "waiting"


def test_of_many_answers_at_once_one_side_wins(workspace, model, api):
    run = workspace.run(model.script(write("a")))
    (approval,) = api.approvals(run)

    def answer(allow):
        body = {"allow": allow, "digest": approval["digest"]}
        return allow, api.http.post(f"/approvals/{approval['id']}/decision", json=body).status_code

    with ThreadPoolExecutor(6) as pool:
        outcomes = set(pool.map(answer, [True, False] * 3))

    assert outcomes in ({(True, 200), (False, 409)}, {(True, 409), (False, 200)})
    api.wait(run)
    assert len(api.timeline(run, "answer")) == len(api.timeline(run, "result")) == 1
    assert (workspace.root / "a").exists() == ((True, 200) in outcomes)


def test_cancel_closes_the_approval_and_the_thread_works(workspace, model, api):
    run = workspace.run(model.script(write("a")), thread="t")
    queued = workspace.start(prompt := model.script("Still here."), thread="t")
    (approval,) = api.approvals(run)
    assert queued["status"] == "queued"

    api.post(f"/runs/{run['id']}/cancel")

    assert "closed" in api.answer(approval, expect=409)["detail"]
    assert api.wait(queued)["output"] == "Still here."
    assert "did not run" in model.results(prompt)[0]
    assert not (workspace.root / "a").exists()


def test_policy_decides_again_after_an_approval(workspace, model, api):
    run = workspace.run(model.script(write("a")))
    api.patch(f"{workspace.path}/agents/orchestrator", {"tools": ["read_file"]})

    api.answer(api.approvals(run)[0])

    api.wait(run)
    assert api.timeline(run, "result")[0]["status"] in ("denied", "cancelled")
    assert not (workspace.root / "a").exists()


def test_a_read_after_a_write_in_one_reply_sees_the_write(workspace, model, api):
    prompt = model.script([write("a", "new"), call("read_file", path="a")])

    api.approve_all(workspace.start(prompt))

    assert model.results(prompt)[1] == "new"


def test_an_unanswered_approval_expires(server, workspace, model, api):
    run = workspace.run(prompt := model.script(write("a")))

    server.sql("update policy.approvals set expires_at = now() where run = $1", run["id"])

    eventually(lambda: api.wait(run)["status"] == "succeeded")
    assert "in time" in model.results(prompt)[0]
    assert api.get("/approvals", run_id=run["id"])["items"][0]["status"] == "expired"


def test_an_edit_waits_for_the_write_before_it_in_the_same_reply(workspace, model, api):
    calls = [
        call("write_file", path="n", content="a\n"),
        call("edit_file", path="n", old_text="a", new_text="b"),
    ]

    api.approve_all(workspace.start(model.script(calls)))

    assert (workspace.root / "n").read_text() == "b\n"
