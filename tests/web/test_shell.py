import re

import pytest
from playwright.sync_api import expect

from harness.api import eventually, unique
from harness.browser import AXE, Workbench
from harness.model import call
from harness.people import make_team, make_user

pytestmark = pytest.mark.slow
_INJECT = """src => new Promise(done => {
  const blocked = [];
  addEventListener("securitypolicyviolation", event => blocked.push(event.effectiveDirective) > 1 && done(blocked));
  document.body.append(Object.assign(document.createElement("script"), { text: "window.hit = 1" }));
  document.body.append(Object.assign(new Image(), { src }));
  setTimeout(done, 10000, blocked);
})"""


def test_first_run_goes_from_the_link_to_an_answer_in_three_steps(start_server, visit_as, model):
    config = {"model": None, "workspace": None}
    server = start_server(config, env={"COGWARD_MODEL_DISCOVER": model.url})
    visit = visit_as(server.api, signed_in=False)
    page = visit.page
    page.goto("/sign-in#" + server.api.post("/sign-in-links")["url"].partition("#")[2])
    for button in ("Look on this machine", "Use OpenAI-compatible", "Use this model", "Open the example"):
        page.get_by_role("button", name=button).click()
    expect(page.get_by_role("log")).to_contain_text("No script.")
    expect(page.get_by_role("region", name="Roster")).to_contain_text("reviewer")


def test_a_password_leads_to_the_view_that_was_asked_for(server, visit_as):
    user = make_user(server, password="correct horse battery")
    visit = visit_as(server.api, signed_in=False)
    page = visit.page
    page.goto("/runs?status=failed")
    page.get_by_label("Name").fill(user.name)
    page.get_by_label("Password").fill("correct horse battery")
    page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_text("No failed runs")).to_be_visible()
    page.get_by_role("button", name=user.name).click()
    page.get_by_role("menuitem", name="Sign out").click()
    expect(page.get_by_role("heading", name="Sign in to Cogward")).to_be_visible()
    assert page.request.get("/api/v1/me").status == 401
    visit.expect_refusal(401)


def test_a_workspace_is_made_shared_and_found_in_the_palette(page, api, server):
    name, team = unique("made"), make_team(server)
    page.goto("/workspaces")
    page.get_by_role("button", name="New workspace").click()
    page.get_by_label("Name").fill(name)
    page.get_by_role("button", name="Create").click()
    page.get_by_role("link", name="Settings").click()
    page.get_by_role("button", name="Sharing").click()
    page.get_by_label(f"Access of {team}").select_option("view")
    expect(page.get_by_text("Saved")).to_be_visible()
    assert [share["team"] for share in api.get(f"/workspaces/{name}/shares")["shares"]] == [team]
    page.keyboard.press("Control+k")
    page.keyboard.type(name)
    page.get_by_role("option", name=name).wait_for()
    page.keyboard.press("Enter")
    expect(page).to_have_url(re.compile(f"/workspaces/{name}\\?thread=new"))


def test_a_workspace_is_made_from_a_file_once_its_plan_is_accepted(bench, page, api):
    name = unique("filed")
    text = f"name: {name}\nagents:\n- {{name: orchestrator, role: You lead., model: scripted}}\n"
    page.goto("/workspaces")
    with page.expect_file_chooser() as choosing:
        bench.press("From a file")
    choosing.value.set_files({"name": "a.yaml", "mimeType": "text/yaml", "buffer": text.encode()})
    expect(page.locator("dialog[open]")).to_contain_text("You lead.")
    api.get(f"/workspaces/{name}", expect=404)
    bench.confirm("Apply")
    expect(page.get_by_role("heading", name=name)).to_be_visible()


def test_a_plan_that_has_changed_since_it_was_shown_is_not_applied(bench, visit, page, api, workspace):
    text = (
        f"name: {workspace.name}\nagents:\n- {{name: orchestrator, role: From the file., model: scripted}}\n"
    )
    page.goto("/workspaces")
    with page.expect_file_chooser() as choosing:
        bench.press("From a file")
    choosing.value.set_files({"name": "a.yaml", "mimeType": "text/yaml", "buffer": text.encode()})
    expect(page.locator("dialog[open]")).to_contain_text("From the file.")
    workspace.add_agent("newcomer")

    with page.expect_response("**/apply") as answer:
        bench.press("Apply")

    assert answer.value.status == 409
    api.get(f"{workspace.path}/agents/newcomer")
    eventually(lambda: visit.faults or page.wait_for_timeout(20))
    visit.expect_refusal(409)


def test_a_workspace_file_that_is_not_utf8_is_refused_rather_than_damaged(bench, page):
    text = "name: cafe\nagents:\n- {name: orchestrator, role: Café, model: scripted}\n"
    page.goto("/workspaces")
    with page.expect_file_chooser() as choosing:
        bench.press("From a file")
    choosing.value.set_files({"name": "a.yaml", "mimeType": "text/yaml", "buffer": text.encode("latin-1")})
    expect(page.get_by_text("a.yaml is not UTF-8 text")).to_be_visible()


def test_signing_out_everywhere_ends_the_session(server, visit_as):
    member = make_user(server)
    visit = visit_as(member)
    visit.page.goto("/account")
    ui = Workbench(visit.page, None)
    ui.press("Sign out everywhere")
    ui.confirm("Sign out")
    expect(visit.page).to_have_url(re.compile("/sign-in"))
    member.get("/me", expect=401)
    visit.faults = [fault for fault in visit.faults if "status of 401" not in fault]


def test_appearance_stays_on_the_device_and_a_look_brings_its_layout(bench, page):
    bench.open()
    expect(bench.panel("Roster")).to_be_visible()
    page.goto("/appearance")
    sent = []
    page.on("request", lambda request: request.method != "GET" and sent.append(request))
    page.get_by_role("button", name="Canvas-first").click()
    picture = {"name": "a.png", "mimeType": "image/png", "buffer": page.screenshot()}
    page.get_by_label("Your own picture or clip").set_input_files(picture)
    expect(page.get_by_label("Scrim")).to_be_visible()
    bench.open()
    expect(bench.panel("Blueprint")).to_be_visible()
    expect(page.locator(".backdrop img")).to_have_js_property("naturalWidth", 1440)
    page.emulate_media(color_scheme="dark")
    expect(page.locator("html")).to_have_css("color-scheme", "dark")
    assert not sent


def test_the_page_runs_no_injected_script_and_loads_nothing_from_elsewhere(visit, page, model):
    page.goto("/")
    blocked = page.evaluate(_INJECT, f"{model.url}/pixel.png")
    assert sorted(blocked) == ["img-src", "script-src-elem"]
    assert page.evaluate("window.hit") is None
    visit.faults = [fault for fault in visit.faults if "Content Security Policy" not in fault]


def test_a_waived_sandbox_is_announced(start_server, visit_as):
    page = visit_as(start_server({"sandbox": "subprocess"}).api).page
    for path in ("/", "/workspaces/default"):
        page.goto(path)
        expect(page.get_by_text("No sandbox")).to_be_visible()


@pytest.mark.timeout(300)
@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("look", ["instrument", "canvas"])
def test_axe_finds_nothing_serious(visit, page, api, workspace, model, look, scheme):
    if not AXE.exists():
        pytest.skip("run `npm ci` in services/web")
    workspace.add_agent("helper")
    (workspace.root / "a.py").write_text("def f():\n    return 'a', 1  # b\n")
    run = workspace.run(
        model.script(call("read_file", path=".env"), call("write_file", path="a.py", content="x"))
    )
    visit.wear(look=look, scheme=scheme)
    bench, found = Workbench(page, workspace), {}

    def check(name, shown):
        expect(shown).to_be_visible()
        expect(page.get_by_role("status", name="Loading")).to_have_count(0)
        found[name] = visit.serious_violations()

    for path in ("/", "/approvals", "/appearance", "/welcome", f"{workspace.path}/settings"):
        page.goto(path)
        check(path, page.get_by_role("heading", level=1))
    bench.open("Watch one agent", "?file=a.py")
    check("chat", page.get_by_role("button", name="Approve"))
    bench.choose("Layout", "Canvas-first")
    check("blueprint", page.get_by_text("Shared memory"))
    bench.choose("Layout", "Build")
    check("editor", page.get_by_label("Text of a.py"))
    page.keyboard.press("Control+k")
    check("palette", page.locator("dialog[open]"))
    api.post(f"/runs/{run['id']}/cancel")
    assert not {name: violations for name, violations in found.items() if violations}


def test_a_provider_that_is_typed_in_leads_to_a_first_answer(start_server, visit_as, model):
    page = visit_as(start_server({"model": None, "workspace": None}).api).page
    page.goto("/")
    page.get_by_role("button", name="Add a provider").click()
    page.get_by_label("Address").fill(model.url)
    page.get_by_label("API key").fill("key-0123456789")
    for button in ("Connect", "Use this model", "Open the example"):
        page.get_by_role("button", name=button).click()

    expect(page.get_by_role("log")).to_contain_text("No script.")


def test_the_light_drifts(page):
    page.goto("/appearance")
    page.get_by_label("Strength").fill("1")
    page.get_by_label("Drift slowly").check()

    light = page.locator(".backdrop .light")
    expect(light).not_to_have_css("transform", light.evaluate("light => getComputedStyle(light).transform"))
