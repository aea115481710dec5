import itertools
import threading
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from harness.api import eventually
from harness.browser import Workbench
from harness.gears import install_gear
from harness.model import Reply, call
from harness.people import make_team, make_user, share

pytestmark = pytest.mark.slow


def test_a_task_waits_for_an_approval_in_place_and_can_be_undone(bench, page, workspace, model):
    bench.open()
    bench.send(model.script(call("write_file", path="a.txt", content="hello\n"), "It is **written**."))
    expect(page.get_by_role("article", name="Approval of write_file")).to_contain_text("+hello")
    expect(bench.panel("Roster")).to_contain_text("waiting")
    assert not (workspace.root / "a.txt").exists()
    bench.press("Approve")
    expect(bench.log.locator(".prose strong")).to_have_text("written")
    assert (workspace.root / "a.txt").read_text() == "hello\n"
    bench.log.get_by_role("button", name="write_file").click()
    expect(bench.log).to_contain_text("Approved by admin")
    expect(bench.log).to_contain_text("succeeded")
    bench.choose("Run actions", "Undo")
    bench.confirm("Undo")
    assert not (workspace.root / "a.txt").exists()


def test_a_rejection_in_the_inbox_reaches_the_agent_with_its_note(page, api, workspace, model):
    prompt = model.script(call("write_file", path="a\u202etxt.sh", content="x"))
    run = workspace.run(prompt)
    page.goto("/approvals")
    card = page.get_by_role("article").filter(has_text=workspace.name)
    expect(card).to_contain_text(r"a\u{202e}txt.sh")
    card.get_by_label("Note for the agent").fill("not that file")
    card.get_by_role("button", name="Reject").click()
    expect(card).to_have_count(0)
    api.wait(run)
    assert "not that file" in model.results(prompt)[0]


def test_the_second_half_of_a_double_click_approves_nothing(page, api, workspace, model):
    run = workspace.run(model.script(call("write_file", path="a.txt", content="x")))
    page.goto("/approvals")
    card = page.get_by_role("article").filter(has_text=workspace.name)
    answers = []
    page.on("request", lambda sent: sent.url.endswith("/decision") and answers.append(sent.post_data_json))

    card.get_by_role("button", name="Approve").dispatch_event("click", {"detail": 2})
    card.get_by_role("button", name="Reject").click()

    expect(card).to_have_count(0)
    api.wait(run)
    assert [answer["allow"] for answer in answers] == [False]


def test_unseen_characters_show_in_nested_arguments_and_their_names(page, api, workspace, model):
    gear = install_gear(workspace, "print(1)", schema={"type": "object"})
    path = f"{workspace.path}/policy"
    api.put(path, {"text": "default_action: PROMPT", "version": api.get(path)["version"]})
    arguments = {"to\u200b": "x", "files": ["a\u202etxt.sh"]}
    run = workspace.run(model.script(call(f"gear_{gear['name']}", **arguments)))

    page.goto("/approvals")

    card = page.get_by_role("article").filter(has_text=workspace.name)
    expect(card).to_contain_text(r"a\u{202e}txt.sh")
    expect(card).to_contain_text(r"to\u{200b}")
    api.post(f"/runs/{run['id']}/cancel")


def test_a_reload_in_mid_run_loses_nothing(bench, page, model):
    gate = threading.Event()
    bench.open()
    bench.send(model.script(call("list_directory", path="."), Reply("Beginning and end.", gate=gate)))
    expect(bench.log).to_contain_text("Beginning")
    page.get_by_role("textbox", name="Message").fill("a draft")
    page.reload()
    expect(bench.log).to_contain_text("list_directory")
    expect(bench.log).to_contain_text("Beginning")
    expect(page.get_by_role("textbox", name="Message")).to_have_value("a draft")
    gate.set()
    expect(bench.log).to_contain_text("succeeded")
    expect(bench.log.get_by_text("Beginning")).to_have_text("Beginning and end.")


def test_stop_ends_a_run_and_the_queued_message_goes_on(bench, model):
    gate = threading.Event()
    bench.open()
    bench.send(model.script(Reply("Slow answer.", gate=gate)))
    expect(bench.log).to_contain_text("Slow")
    bench.send(model.script("Second answer."))
    expect(bench.log).to_contain_text("queued")
    bench.press("Stop")
    expect(bench.log).to_contain_text("cancelled")
    expect(bench.log).to_contain_text("Second answer.")
    gate.set()


def test_a_forgotten_message_leaves_the_page_and_the_prompt(bench, page, workspace, model):
    workspace.run(model.script("The code is 4711."))
    bench.open("Watch one agent")
    expect(bench.panel("Inspector")).to_contain_text("4711")
    bench.log.get_by_role("button", name="Forget this message").last.click()
    bench.confirm("Forget")
    expect(bench.log).to_contain_text("Forgotten.")
    expect(page.locator("body")).not_to_contain_text("4711")


def test_a_fork_shows_only_what_it_inherited(bench, page, workspace, model):
    workspace.run(model.script(Reply("Before.", [call("list_directory", path=".")]), "After."))
    bench.open()
    bench.log.get_by_role("button", name="list_directory").click()
    bench.press("Fork at this result")
    expect(bench.log).to_contain_text("forked")
    bench.send(model.script("Elsewhere."))
    expect(bench.log).to_contain_text("Elsewhere.")
    expect(bench.log).to_contain_text("Before.")
    expect(bench.log).not_to_contain_text("After.")


def test_a_runs_file_changes_are_undone_after_their_diff(bench, page, api, workspace, model):
    file = workspace.root / "a.txt"
    file.write_text("As it was.\n")
    api.approve_all(workspace.start(model.script(call("write_file", path="a.txt", content="Changed.\n"))))
    bench.open()
    bench.choose("Run actions", "Undo")
    expect(page.locator("dialog[open]")).to_contain_text("As it was.")
    assert file.read_text() == "Changed.\n"

    bench.confirm("Undo")

    assert file.read_text() == "As it was.\n"


def test_hostile_output_stays_text(bench, page, workspace, model):
    elsewhere = model.url
    markup = f"<img src='{elsewhere}/a.png' onerror='window.hit=1'><script>window.hit=1</script>"
    reply = f"{markup}\n\n![pixel]({elsewhere}/b.png) [click](javascript:window.hit=1) [out](/api/v1/me)"
    (workspace.root / "<b>.txt").write_text(markup)
    workspace.run(model.script(call("read_file", path="<b>.txt"), reply))
    bench.open()
    bench.log.get_by_role("button", name="read_file").click()
    expect(bench.log.get_by_text(markup)).to_have_count(2)
    expect(bench.log.get_by_role("link")).to_have_text(["[image: pixel]"])
    expect(bench.log.locator("img, script, b")).to_have_count(0)
    assert page.evaluate("window.hit") is None


def test_a_viewer_can_read_but_is_offered_no_change(visit_as, server, workspace, model):
    team = make_team(server)
    share(workspace, team, "view")
    workspace.run(model.script(call("write_file", path="a.txt", content="x")))
    page = visit_as(make_user(server, teams=[team])).page
    page.goto(workspace.path)
    expect(page.get_by_role("log")).to_contain_text("Waiting for")
    expect(page.get_by_role("button", name="Approve")).to_have_count(0)
    expect(page.get_by_role("textbox")).to_have_count(0)


def test_a_thread_of_10000_entries_keeps_only_a_screenful_on_the_page(start_server, visit_as, model):
    server = start_server({"model": {"window": 1_000_000}})
    workspace = server.workspace()
    bench = Workbench(visit_as(server.api).page, workspace)
    looks = [call("list_directory", path=".")] * 30
    prompts = [model.script(*[looks] * 4, f"Answer {n}.") for n in range(28)]
    for prompt in prompts:
        workspace.run(prompt, thread="long")
    bench.open()
    expect(bench.log).to_contain_text("Answer 27.")
    bench.log.hover()
    assert bench.log.locator("[data-index]").count() < 80

    def reached_the_start():
        bench.page.mouse.wheel(0, -100_000)
        return bench.log.get_by_text(prompts[0]).count()

    eventually(reached_the_start)
    assert bench.log.locator("[data-index]").count() < 80
    bench.press("Latest")
    expect(bench.log.get_by_text("Answer 27.")).to_be_in_viewport()


def test_a_giant_run_opens_at_its_end_with_its_whole_totals(bench, page, workspace, model):
    prompt = model.script(*[[call("list_directory", path=".")] * 50] * 10, "The end.")
    workspace.run(prompt)
    asked = []
    page.on("request", lambda request: "/timeline" in request.url and asked.append(request.url))
    bench.open()
    expect(bench.log).to_contain_text("The end.")
    expect(bench.log.locator(".run-end")).to_contain_text("1.2K tokens")
    assert not any("cursor" in url for url in asked)
    bench.log.hover()

    def reached_the_start():
        page.mouse.wheel(0, -100_000)
        return bench.log.get_by_text(prompt).count()

    eventually(reached_the_start)
    assert any("cursor" in url for url in asked)
    bench.press("Latest")
    expect(bench.log.locator(".run-end")).to_have_count(1)


def test_a_long_answer_keeps_its_code_block_whole_while_it_comes(bench, model):
    words, held = itertools.count(), threading.Event()
    text = "Before it.\n\n" * 150 + "```\n" + "in code\n\n" * 200 + "```\n\nAfter it. More."
    gate = SimpleNamespace(wait=lambda _: next(words) == len(text.split()) - 2 and held.wait(60))
    bench.open()
    bench.send(model.script(Reply(text, gate=gate)))
    coming = bench.log.locator("[aria-busy]")
    expect(coming).to_contain_text("After it.")
    expect(coming.locator("p")).to_have_count(151)
    expect(coming.locator("pre")).to_have_count(1)
    held.set()
