"""Changing and removing things from the pages beside the workbench."""

import pytest
from playwright.sync_api import expect

from harness.api import eventually, unique
from harness.browser import Workbench
from harness.gears import approve, write_gear
from harness.people import make_user

pytestmark = pytest.mark.slow


@pytest.fixture
def ui(page):
    return Workbench(page, None)


def test_a_gear_is_granted_timed_disabled_and_enabled(ui, page, api, workspace):
    name = approve(api, write_gear(api, "print(1)"))["name"]
    page.goto(f"/gears/{name}?workspace={workspace.name}")
    ui.choose("Grant", "Every agent")
    expect(page.get_by_role("button", name="Take from every agent")).to_be_visible()
    ui.choose("Gear actions", "Change the timeout")
    page.get_by_label("Seconds").fill("7")
    ui.confirm("Save")
    ui.choose("Gear actions", "Disable")
    ui.confirm("Disable")
    assert [api.get(f"/gears/{name}")[field] for field in ("status", "timeout")] == ["disabled", 7]

    ui.choose("Gear actions", "Enable")

    eventually(lambda: api.get(f"/gears/{name}")["status"] == "approved")
    api.delete(f"/gears/{name}")


def test_a_folder_is_uploaded_without_its_secrets(ui, page, tmp_path):
    for name in ("main.py", "helper.py", ".env", "prod.env", "store.jks", "putty.ppk"):
        (tmp_path / name).write_text("print(1)")
    page.goto("/gears?show=new")

    page.get_by_label("Upload a folder").set_input_files(tmp_path)

    expect(page.get_by_text("Left out 4 hidden files")).to_be_visible()
    expect(page.locator("main")).to_contain_text("helper.py")
    expect(page.locator("main")).not_to_contain_text(".env")


def test_a_team_is_made_limited_and_deleted(ui, page, api):
    team = unique("a-team")
    page.goto("/people?show=teams")
    ui.press("New team")
    page.get_by_label("Name", exact=True).fill(team)
    ui.confirm("Save")
    page.get_by_role("link", name="Models").click()
    ui.press(f"Limit {team}")
    page.get_by_label("Only the models that I choose").check()
    page.get_by_label("scripted", exact=True).check()
    ui.confirm("Save")
    assert api.get(f"/teams/{team}/models")["models"] == ["scripted"]

    page.go_back()
    ui.choose(f"Actions for {team}", "Delete")
    ui.confirm("Delete")

    expect(page.get_by_role("region", name=team)).to_have_count(0)


def test_a_person_is_disabled_and_then_removed_leaving_an_heir(ui, page, server, api):
    user = make_user(server)
    workspace = server.workspace(user, attached=False)
    page.goto(f"/people?q={user.name}")
    ui.choose(f"Actions for {user.name}", "Disable")
    ui.confirm("Disable")
    user.get("/me", expect=401)

    ui.choose(f"Actions for {user.name}", "Remove")
    ui.confirm("Remove")

    assert api.get(f"{workspace.path}/shares")["owner"] == "admin"


def test_a_token_is_revoked(ui, page, server, api):
    name = unique("token")
    client = server.client(api.post("/tokens", {"name": name})["token"])
    page.goto("/account")

    ui.press(f"Revoke {name}")
    ui.confirm("Revoke")

    client.get("/me", expect=401)


def test_a_document_is_found_by_its_text_and_erased(ui, page, api, workspace):
    path = api.get(f"{workspace.path}/branches")["shared"] + "/plan.md"
    api.put("/context/document", {"path": path, "text": "Ship the zebra."})
    page.goto(f"/context?workspace={workspace.name}&q=zebra")
    page.get_by_role("button", name="Ship the zebra.").click()

    ui.press("Delete")
    ui.confirm("Delete")

    expect(page.get_by_text("No document holds that")).to_be_visible()
    api.get("/context/document", path=path, expect=404)


def test_an_earlier_policy_becomes_the_draft(ui, page, api, workspace):
    for action in ("DENY", "PROMPT"):
        version = api.get(f"{workspace.path}/policy")["version"]
        api.put(f"{workspace.path}/policy", {"text": f"default_action: {action}", "version": version})
    page.goto(f"/policy?workspace={workspace.name}")
    ui.press("History")

    ui.press("Compare")
    ui.confirm(f"Make version {version} my draft")

    expect(page.get_by_role("textbox", name="Policy")).to_contain_text("DENY")


def test_the_spend_file_follows_the_filters(page, server, workspace):
    for each in (workspace, server.workspace()):
        each.run("Hello.")
    page.goto("/spend?by=workspace")
    page.get_by_label("Workspace", exact=True).select_option(workspace.name)
    expect(page.get_by_role("table", name="Spend").get_by_role("row")).to_have_count(2)

    with page.expect_download() as download:
        page.get_by_role("link", name="Download CSV").click()

    _, row = download.value.path().read_text().splitlines()
    assert workspace.name in row


def test_a_webhook_is_edited_paused_and_given_a_new_key(ui, page, api, workspace):
    old = api.post(f"{workspace.path}/triggers", {"name": "builds", "message": "Look."})["key"]
    page.goto(f"/triggers?workspace={workspace.name}")
    ui.choose("Actions for builds", "Edit")
    page.get_by_label("Message to the orchestrator").fill("Look again.")
    ui.confirm("Save")
    ui.choose("Actions for builds", "Pause")
    expect(page.get_by_role("row").last).to_contain_text("paused")
    ui.choose("Actions for builds", "Replace its secrets")
    ui.press("Replace")

    expect(page.locator("dialog .secret pre")).not_to_contain_text(old)
    assert api.get(f"{workspace.path}/triggers/builds")["message"] == "Look again."


def test_a_set_of_runs_is_replayed_on_another_role(ui, page, workspace):
    for text in ("The first task.", "The second task."):
        workspace.run(text)
    page.goto(f"/replays?workspace={workspace.name}")
    ui.press("New replay")
    page.get_by_label("Try another role text").check()
    page.get_by_label("Role", exact=True).fill("Be brief.")

    ui.confirm("Replay")

    for text in ("The first task.", "The second task."):
        expect(page.locator("main")).to_contain_text(text)
