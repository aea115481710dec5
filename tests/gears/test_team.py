import pytest

from harness.api import unique
from harness.gears import approve, dry_run
from harness.model import call
from harness.tables import read_models

COUNT = "import json, sys\nprint(len(json.load(sys.stdin)['text'].split()))"
SCHEMA = {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]}


def offered(model, prompt):
    return {tool["function"]["name"] for tool in model.requests(prompt)[0]["tools"]}


def play_story(workspace, model, models):
    api, gear = workspace.api, unique("words")
    provider = next(each["provider"] for each in api.get("/models")["items"] if each["name"] == "scripted")
    for name in models:
        api.post("/models", {"provider": provider, "model": name})
    forging = model.script(
        call(
            "forge_gear",
            name=gear,
            description="Count words.",
            runtime="python",
            code=COUNT,
            schema=SCHEMA,
        ),
        call(f"gear_{gear}", text="too soon"),
        "It waits for an admin.",
    )
    building = model.script(
        [
            call("agent_create", name=name, role="Work.", model=on)
            for name, on in zip(("smith", "writer"), models, strict=True)
        ],
        [call("wire_create", source="orchestrator", target=name) for name in ("smith", "writer")],
        call("delegate", agent="smith", task=forging),
    )
    assert api.approve_all(workspace.start(building))["status"] == "succeeded"
    assert model.results(forging)[1].startswith("Denied")

    (pending,) = api.get("/gears", status="pending", q=gear)["items"]
    read = api.get(f"/gears/{gear}/versions/{pending['version']}")
    assert (pending["workspace"], read["files"][0]["content"]) == (workspace.name, COUNT)
    assert dry_run(workspace, pending, arguments={"text": "one two"})["text"] == "2\n"
    approve(api, read)

    grabbing = model.script(call("grant_gear", gear=gear, agent="writer"))
    sharing = model.script(call(f"gear_{gear}", text="a"), call("grant_gear", gear=gear, agent="writer"))
    writing = model.script(call(f"gear_{gear}", text="one two three"))
    tasks = [("writer", grabbing), ("smith", sharing), ("writer", writing)]
    run = workspace.run(
        last := model.script(*(call("delegate", agent=agent, task=task) for agent, task in tasks))
    )
    assert [approval["tool"] for approval in api.approvals(run)] == ["grant_gear"]
    assert api.approve_all(run)["status"] == "succeeded"

    assert "no such tool" in model.results(grabbing)[0]
    assert (model.results(sharing)[0], model.results(writing)) == ("1\n", ["3\n"])
    assert [model.requests(task)[0]["model"] for task in (forging, writing)] == models
    assert [f"gear_{gear}" in offered(model, task) for task in (last, grabbing, writing)] == [
        False,
        False,
        True,
    ]


def test_a_team_forges_a_gear_that_an_admin_approves_and_others_then_use(workspace, model, api):
    models = [unique("coder"), unique("prose")]

    play_story(workspace, model, models)

    api.delete(workspace.path)
    for name in models:
        api.delete(f"/models/{name}")


@pytest.mark.slow
def test_a_team_and_its_gears_are_the_same_after_a_rebuild(start_server, model):
    server = start_server()
    play_story(workspace := server.workspace(), model, ["coder", "prose"])
    server.api.delete(f"{workspace.path}/agents/smith")
    before = read_models(server)
    server.cli("rebuild")
    assert read_models(server) == before
