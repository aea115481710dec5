"""Changing and removing what a workspace has: its grants, documents, threads, owner and itself."""

import pytest
from playwright.sync_api import expect

from harness import furnished
from harness.api import unique
from harness.browser import Workbench
from harness.engines import Engines
from harness.people import make_team, make_user, share

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def server(start_server):
    with Engines() as engines:
        yield start_server(furnished.config(engines), env=engines.env)
        engines.shutdown()


def test_an_mcp_server_is_granted_and_revoked(bench, page, api, workspace):
    bench.open("Wire up")
    bench.press("Access")
    bench.press("Grant access")
    page.get_by_label("May reach").select_option("mcp:notes")
    bench.confirm("Grant")
    assert [grant["agent"] for grant in api.get(f"{workspace.path}/mcp")["items"]] == ["orchestrator"]
    expect(page.get_by_label("orchestrator may call notes")).to_be_attached()

    bench.press("Revoke notes")

    expect(page.get_by_label("orchestrator may call notes")).to_have_count(0)
    assert api.get(f"{workspace.path}/mcp")["items"] == []


def test_a_web_grant_lapses_with_a_new_role_and_is_renewed(bench, page, api, workspace):
    api.put(f"{workspace.path}/web/grants/orchestrator", {})
    bench.open("Wire up")
    bench.press("Setup")
    page.get_by_label("Role").fill("You look things up.")
    bench.press("Save")
    bench.press("Access")
    outward = page.get_by_role("group", name="Outward")
    expect(outward).to_contain_text("lapsed")

    bench.press("Renew")

    expect(outward).not_to_contain_text("lapsed")
    assert api.get(f"{workspace.path}/web/grants")["items"][0]["state"] not in ("none", "void")


def test_a_document_is_edited_from_the_prompt(bench, page, api, workspace):
    path = f"team/{unique('plan')}.md"
    api.put("/context/document", {"path": path, "text": "Release on Friday."})
    api.post(f"{workspace.path}/bindings", {"path": path})
    bench.open("Wire up")
    part = bench.panel("Inspector").locator(".parts[data-part=bound_document]")
    part.locator("summary").click()
    bench.press("Edit")
    page.get_by_label("Text", exact=True).fill("Release on Tuesday.")
    bench.confirm("Save")

    expect(part).to_contain_text("Tuesday")
    assert api.get("/context/document", path=path)["text"] == "Release on Tuesday."


def test_a_thread_is_forgotten(bench, page, api, workspace):
    workspace.run("Keep this one.")
    workspace.run("Forget this one.")
    bench.open()
    bench.choose("Forget this one.", "Forget this thread")
    bench.confirm("Forget")

    assert [thread["title"] for thread in api.get(f"{workspace.path}/threads")["items"]] == ["Keep this one."]
    bench.choose("New thread", "Keep this one.")
    expect(bench.log).to_contain_text("Keep this one.")


def test_a_workspace_is_cloned_and_the_clone_deleted(bench, page, api, workspace):
    workspace.add_agent("helper")
    copy = f"{workspace.name}-copy"
    bench.open(query="/settings?tab=definition")
    bench.press("Clone")
    bench.confirm("Clone")
    expect(bench.panel("Roster")).to_contain_text("helper")

    page.get_by_role("link", name="Settings").click()
    bench.press(f"Delete {copy}")
    bench.confirm("Delete")

    expect(page.get_by_role("heading", name="Workspaces")).to_be_visible()
    expect(page.get_by_text(copy)).to_have_count(0)
    api.get(f"/workspaces/{copy}", expect=404)


def test_an_owner_gives_a_workspace_away(server, visit_as, api):
    giver, taker = make_user(server), make_user(server)
    workspace = server.workspace(giver, attached=False)
    page = visit_as(giver).page
    bench = Workbench(page, workspace)
    bench.open(query="/settings?tab=sharing")
    bench.press("Change the owner")
    page.get_by_label("New owner").fill(taker.name)
    bench.confirm("Transfer")

    assert api.get(f"{workspace.path}/shares")["owner"] == taker.name
    expect(page.get_by_role("heading", name="Workspaces")).to_be_visible()


def test_only_what_a_member_may_grant_is_offered(server, visit_as, workspace):
    share(workspace, team := make_team(server), "work")
    page = visit_as(make_user(server, teams=[team])).page
    bench = Workbench(page, workspace)
    bench.open("Wire up")
    expect(bench.panel("Blueprint")).to_contain_text("notes")

    bench.press("Grant")

    expect(page.get_by_label("May reach")).to_contain_text("Internet")
    expect(page.get_by_label("May reach")).not_to_contain_text("notes")


def test_an_open_workspace_outlives_a_new_name_but_not_its_deletion(bench, visit, page, api, workspace):
    bench.open()
    bench.send("Hello.")
    expect(bench.log).to_contain_text("No script.")
    with page.expect_response(lambda response: response.url.endswith(workspace.id)):
        api.patch(workspace.path, {"name": unique("renamed")})
    bench.send("Still here.")
    expect(bench.log.get_by_text("No script.")).to_have_count(2)

    api.delete(f"/workspaces/{workspace.id}")

    expect(page.get_by_role("link", name="All workspaces")).to_be_visible()
    visit.expect_refusal(404)
