"""Documents, and the prompt that they make."""

import json


def branches(workspace):
    return workspace.api.get(f"{workspace.path}/branches")


def save(api, path, text, expect=None, **fields):
    return api.put("/context/document", {"path": path, "text": text, **fields}, expect=expect)


def bind(workspace, path, agent=None, **options):
    return workspace.api.post(f"{workspace.path}/bindings", {"path": path, "agent": agent}, **options)


def inspect(workspace, agent="orchestrator", **params):
    return workspace.api.get(f"{workspace.path}/agents/{agent}/prompt", **params)


def next_request(workspace, model, **fields):
    """The request that the model gets for a new message."""
    run = workspace.run(prompt := model.script("Noted."), **fields)
    assert run["status"] == "succeeded", run
    return model.requests(prompt)[-1]


def sent(workspace, model, **fields):
    return json.dumps(next_request(workspace, model, **fields)["messages"], ensure_ascii=False)
