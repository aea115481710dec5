import json
from contextlib import aclosing

import pytest

from cogward_proto.agents import Sampling
from cogward_proto.messages import new_id
from cogward_proto.models import Model, Provider
from cogward_proto.prompts import AgentTurn, CallMade, Prompt, UserTurn
from cogward_runner.models import request_body
from cogward_runner.models.connections import Connections, RemoteModelError, is_local
from cogward_runner.models.probing import discover
from cogward_runner.models.servers import FORMATS, ModelServer
from cogward_settings.models import ModelSettings
from cogward_views.providers import base_url, clean_url
from harness.provider import MockProvider

OPENAI = "openai-compatible"


def request(kind, turns, model="m", endpoint="http://models", **sampling):
    provider = Provider(name="p", kind=kind, endpoint=endpoint)
    to = Model(name="m", provider="p", model=model)
    return json.loads(request_body(provider, to, Sampling(**sampling), Prompt("", [], turns)))


@pytest.mark.parametrize("kind", FORMATS)
def test_nothing_empty_and_no_sampling_default_is_sent(kind):
    sent = request(kind, [UserTurn("a"), AgentTurn("", [], "m"), UserTurn('b"')])
    assert not {"tools", "system", "temperature", "top_p", "top_k"} & {*sent, *sent.get("options", ())}
    assert {message["role"] for message in sent["messages"]} == {"user"}


def test_two_messages_in_a_row_become_one():
    assert request(OPENAI, [UserTurn('a"'), UserTurn("b")])["messages"] == [
        {"role": "user", "content": 'a"\n\nb'}
    ]


def test_anthropic_gets_turns_that_alternate_and_are_never_blank():
    failed = CallMade(new_id(), "t", "{}", "", True)
    turns = [AgentTurn(" ", [failed], "m"), UserTurn(""), AgentTurn("a", [], "m"), AgentTurn("b", [], "m")]
    sent = request("anthropic", turns)
    assert [message["role"] for message in sent["messages"]] == ["user", "assistant"] * 2 + ["user"]
    blocks = [block for message in sent["messages"] for block in message["content"]]
    assert all(block.get("text", block.get("content", "x")).strip() for block in blocks)
    assert sent["tools"] and sent["tool_choice"] == {"type": "none"}


def test_reasoning_goes_back_only_to_the_model_that_made_it():
    state = {"by": "p/m", "message": {"reasoning_content": "hm"}}
    turns = [UserTurn("a"), AgentTurn("", [CallMade(new_id(), "t", "{}", "r", False)], "m", state)]
    assert request(OPENAI, turns)["messages"][1]["reasoning_content"] == "hm"
    assert "reasoning_content" not in request(OPENAI, turns, model="another")["messages"][1]


def test_the_bound_on_a_reply_has_each_servers_name_for_it():
    assert request("ollama", [], max_tokens=5)["options"]["num_predict"] == 5
    assert request(OPENAI, [], max_tokens=5)["max_tokens"] == 5
    assert (
        request(OPENAI, [], endpoint="https://api.openai.com/v1", max_tokens=5)["max_completion_tokens"] == 5
    )


@pytest.mark.parametrize(
    ("kind", "typed", "base"),
    [
        ("ollama", "localhost:11434/", "http://localhost:11434"),
        ("ollama", " http://localhost:11434/v1/ ", "http://localhost:11434"),
        ("ollama", "http://[::1]:11434/api/chat", "http://[::1]:11434"),
        (OPENAI, "HTTP://Box:8080", "http://box:8080/v1"),
        (OPENAI, "http://box:8080/v1/", "http://box:8080/v1"),
        (OPENAI, "https://box/api", "https://box/api/v1"),
        (OPENAI, "https://box/v1beta/openai/", "https://box/v1beta/openai"),
        (OPENAI, "http://box/api/chat/completions", "http://box/api"),
        ("anthropic", "box.example/v1", "https://box.example"),
    ],
)
def test_an_endpoint_works_as_people_type_it(kind, typed, base):
    assert base_url(kind, clean_url(typed, "endpoint")) == base


def test_only_loopback_and_private_addresses_are_local():
    assert all(map(is_local, ["127.0.0.2", "::1", "10.1.2.3", "172.31.0.1", "fd00::1", "::ffff:192.168.0.1"]))
    assert not any(
        map(is_local, ["203.0.113.5", "172.32.0.1", "2001:db8::1", "::ffff:203.0.113.5", "fe80::1"])
    )


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
async def test_locality_is_judged_on_the_address_that_is_connected_to(mock, host):
    mock.pages["/v1/models"] = {"data": []}
    fields = {"name": "p", "kind": OPENAI, "endpoint": mock.url.replace("127.0.0.1", host)}
    async with aclosing(Connections(local=lambda _: False)) as connections:  # The mock stands for a far host.
        assert await ModelServer(connections, Provider(**fields, allow_remote=True), None).fetch("/models")
        with pytest.raises(RemoteModelError, match="allow_remote"):
            await ModelServer(connections, Provider(**fields), None).fetch("/models")
    assert len(mock.seen) == 1


async def test_discovery_tells_servers_apart_and_leaves_out_remote_models(mock):
    mock.pages["/api/tags"] = {
        "models": [{"name": "near"}, {"name": "far", "remote_host": "https://far.example"}]
    }
    with MockProvider() as other, MockProvider() as stranger:
        other.pages["/v1/models"] = {"data": [{"id": "gguf"}]}
        stranger.pages["/api/tags"] = stranger.pages["/v1/models"] = {"hello": 1}
        found = await discover(ModelSettings(discover=[mock.url, other.url, stranger.url]))
    assert [(one.kind, one.endpoint, one.models) for one in found] == [
        ("ollama", mock.url, ["near"]),
        (OPENAI, f"{other.url}/v1", ["gguf"]),
    ]


async def test_discovery_sets_apart_the_models_that_cannot_call_tools(mock):
    mock.be_ollama(chatty=["completion"], minilm=["embedding"], able=["completion", "tools"], unknown=None)

    [found] = await discover(ModelSettings(discover=[mock.url]))

    assert (found.models, found.without_tools) == (["able", "unknown"], ["chatty", "minilm"])
