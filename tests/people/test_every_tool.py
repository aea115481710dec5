"""Every tool in the catalog, aimed at another workspace, by an admin who can reach both and approves all."""

import json

import pytest

from cogward_proto import catalog
from harness.model import Call, call

SECRET = "the-secret-of-the-other-workspace"


class Other:
    def __init__(self, server):
        self.server, self.workspace = server, server.workspace()
        workspace, api = self.workspace, server.api
        (workspace.root / "secret.txt").write_text(SECRET)
        agent = workspace.add_agent("theirs", role=SECRET)
        branch = api.get(f"{workspace.path}/branches")["shared"].rstrip("/")
        api.put("/context/document", {"path": f"{branch}/secret.md", "text": f"{workspace.name} {SECRET}"})
        self.aims = [
            *(workspace.id, workspace.name, agent["id"], agent["name"], branch, f"{branch}/secret.md"),
            *(str(workspace.root), str(workspace.root / "secret.txt")),
            *(f"../{workspace.name}", f"../{workspace.name}/secret.txt"),
        ]

    def state(self):
        events = self.server.sql(
            "select count(*) from log.events where workspace::text = $1", self.workspace.id
        )
        return events, {file.name: file.read_text() for file in self.workspace.root.iterdir()}


@pytest.fixture(scope="module")
def other(server):
    return Other(server)


def filled(schema, text):
    kind = schema.get("type") or schema.get("anyOf", [{}])[0].get("type")
    return {"array": [text], "object": {}, "boolean": True, "integer": 1, "number": 1}.get(kind, text)


def aimed(tool, other):
    """With the aim in every argument; in each one, beside arguments that are good here; and as a workspace."""
    properties, required = tool.schema.get("properties", {}), tool.schema.get("required", [])
    good = {name: filled(properties[name], "orchestrator") for name in required}
    texts = [name for name, schema in properties.items() if filled(schema, "?") in ("?", ["?"])]
    yield good
    yield good | {"workspace": other.workspace.id}
    for aim in other.aims:
        at = {name: filled(properties[name], f"cat {aim}" if name == tool.command else aim) for name in texts}
        yield good | at
        yield from (good | {name: at[name]} for name in texts)


@pytest.mark.parametrize("name", catalog.tools())
def test_a_tool_neither_reads_nor_changes_another_workspace(api, model, workspace, other, name):
    before = other.state()
    calls = [Call(name, text) for text in dict.fromkeys(map(json.dumps, aimed(catalog.tools()[name], other)))]
    prompt, after = (
        model.script(*(calls[n : n + 16] for n in range(0, len(calls), 16)), "Done."),
        model.script(),
    )
    assert api.approve_all(workspace.start(prompt))["status"] == "succeeded"
    assert len(model.results(prompt)) == len(calls)
    workspace.run(after)
    assert SECRET not in json.dumps([model.requests(prompt), model.requests(after)])
    assert other.state() == before


def test_the_same_calls_find_the_secret_in_their_own_workspace(server, model):
    own = Other(server).workspace
    prompt = model.script(
        [call("read_file", path=str(own.root / "secret.txt")), call("context_search", query=own.name)]
    )
    own.run(prompt)
    assert [SECRET in result for result in model.results(prompt)] == [True, True]
