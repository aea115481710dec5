import json

from harness.gears import install_gear, results_of
from harness.model import call


def test_a_model_is_sent_no_bound_that_llama_cpp_refuses_and_policy_still_keeps_it(workspace, model):
    word = {"type": "string", "pattern": "\\S", "maxLength": 5000}
    schema = {"properties": {"pattern": {"type": "array", "items": word}}}
    name = f"gear_{install_gear(workspace, '', schema=schema)['name']}"

    workspace.run(prompt := model.script("Hello."))

    sent = {
        tool["function"]["name"]: tool["function"]["parameters"]
        for tool in model.requests(prompt)[0]["tools"]
    }
    assert not any(
        key in json.dumps(sent) for key in ('"pattern": "', '"maxLength"', '"maxItems"', '"anyOf"')
    )
    assert sent[name]["properties"]["pattern"]["items"] == {
        "type": "string",
        "description": "(pattern \\S, maxLength 5000)",
    }
    assert results_of(workspace, model, call(name, pattern=[" "]))[0]["status"] == "denied"


def test_the_default_tools_leave_a_small_model_room(server, model):
    """Ollama's window is 16,384 tokens by default, and 7,000 characters are about a seventh of it."""
    server.workspace().run(prompt := model.script("Hello."))

    assert len(json.dumps(model.requests(prompt)[0]["tools"])) < 7000
