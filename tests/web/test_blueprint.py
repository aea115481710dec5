import re

import pytest
from playwright.sync_api import expect

from harness.api import eventually
from harness.browser import Workbench
from harness.model import call

pytestmark = pytest.mark.slow


def node(page, id_):
    return page.locator(f".react-flow__node[data-id='{id_}']")


def edge(page, label):
    return page.locator(f".react-flow__edge[aria-label='{label}']")


def move_onto(page, target):
    box = node(page, target).bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, steps=8)


def drag(page, agent, target):
    node(page, f"agent:{agent}").get_by_title("Drag to grant").hover()
    page.mouse.down()
    move_onto(page, target)
    page.mouse.up()


def test_cutting_a_wire_stops_a_delegation(bench, page, workspace, model):
    workspace.add_agent("helper")
    before, after = (
        model.script(call("delegate", agent="helper", task=model.script("Helped."))) for _ in range(2)
    )
    bench.open("Canvas-first")
    bench.send(before)
    expect(bench.log.get_by_text("Helped.")).to_have_count(1)
    wire = edge(page, "orchestrator may delegate to helper")
    wire.click(force=True)
    page.keyboard.press("Delete")
    expect(wire).to_have_count(0)
    bench.send(after)
    expect(bench.log.get_by_text("succeeded")).to_have_count(2)
    expect(bench.log.get_by_role("button", name="delegate").last).to_contain_text("deny")
    assert "Helped." not in model.results(after)[-1]


def test_dragging_makes_wires_and_gear_and_web_grants(start_server, visit_as, model):
    server = start_server({"egress": True, "search": {"engines": ["searxng"], "searxng": {"url": model.url}}})
    api, workspace, page = server.api, server.workspace(), visit_as(server.api).page
    bench = Workbench(page, workspace)
    workspace.add_agent("helper", wired_from=None)
    gear = "one"
    made = api.post("/gears", {"name": gear, "description": "One.", "runtime": "python", "code": "print(1)"})
    api.post(f"/gears/{gear}/approve", {"digest": made["digest"]})
    bench.open("Wire up")
    for agent, target, label in [
        ("orchestrator", "agent:helper", "orchestrator may delegate to helper"),
        ("helper", f"gear:{gear}", f"helper may call {gear}"),
        ("helper", "internet", "helper may search Internet"),
    ]:
        drag(page, agent, target)
        expect(edge(page, label)).to_be_attached()
    assert [grant["agent"] for grant in api.get(f"{workspace.path}/gears")["items"]] == ["helper"]

    node(page, f"gear:{gear}").hover()
    page.mouse.down()
    move_onto(page, "agent:orchestrator")
    expect(node(page, "agent:orchestrator")).to_have_class(re.compile("taker"))
    page.mouse.up()
    expect(edge(page, f"orchestrator may call {gear}")).to_be_attached()
    assert (
        node(page, f"gear:{gear}").bounding_box()["x"]
        > node(page, "agent:orchestrator").bounding_box()["x"] + 50
    )

    page.get_by_role("group", name="Layers").get_by_role("button", name="Tools").click()
    expect(node(page, f"gear:{gear}")).to_have_count(0)
    expect(node(page, "internet")).to_be_visible()


def test_grants_can_be_edited_by_keyboard(bench, page, api, workspace):
    workspace.add_agent("helper", wired_from=None)
    bench.open("Wire up")
    page.get_by_role("button", name="Access", exact=True).press("Enter")
    page.get_by_role("button", name="Grant access").press("Enter")
    page.locator("dialog[open]").get_by_role("button", name="Grant").press("Enter")
    expect(edge(page, "orchestrator may delegate to helper")).to_be_attached()
    page.get_by_role("button", name="Revoke helper").press("Enter")
    expect(edge(page, "orchestrator may delegate to helper")).to_have_count(0)
    assert api.get(f"{workspace.path}/wires")["items"] == []


def test_it_lights_up_where_a_run_is_and_a_double_click_inspects(bench, page, api, workspace, model):
    workspace.add_agent("helper")
    bench.open("Wire up")
    task = model.script(call("write_file", path="a.txt", content="x"))
    run = workspace.run(model.script(call("delegate", agent="helper", task=task)))
    expect(node(page, "agent:helper")).to_contain_text("waiting")
    expect(edge(page, "orchestrator may delegate to helper")).to_have_class(re.compile("animated"))
    api.approve_all(run)
    expect(node(page, "agent:helper")).to_contain_text("scripted")
    node(page, "agent:helper").dblclick()
    expect(bench.panel("Inspector")).to_contain_text("You are helper.")
    bench.press("Setup")
    page.get_by_label("Role").fill("You check things.")
    bench.press("Save")
    expect(page.get_by_text("Saved")).to_be_visible()
    assert api.get(f"{workspace.path}/agents/helper")["role"] == "You check things."


def test_one_of_100_agents_can_be_found(bench, page, workspace):
    for n in range(99):
        workspace.add_agent(f"worker-{n}", wired_from=f"worker-{n % 9}" if n > 8 else "orchestrator")
    bench.open("Wire up")
    expect(page.locator(".react-flow__node[data-id^='agent:']")).to_have_count(100)
    bench.press("Roster")
    page.get_by_label("Find an agent").fill("worker-97")
    bench.panel("Roster").get_by_role("button", name="worker-97").click()
    expect(node(page, "agent:worker-97")).to_be_in_viewport()
    eventually(lambda: node(page, "agent:worker-97").bounding_box()["width"] > 120)
