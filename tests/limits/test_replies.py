"""What models, MCP servers, search engines and an OIDC provider send back."""

import gzip
import json

import pytest

from cogward_proto import calls, credentials, limits, mcp, models, web
from cogward_proto.limits import KIB, MIB
from harness.floods import IN_TRANSIT, Flood
from harness.gears import results_of
from harness.memory import next_request
from harness.model import call
from harness.provider import add_model, delta, events

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("unharmed")]
EVENTS = {"content-type": "text/event-stream"}
PACKED = {"content-type": "application/json", "content-encoding": "gzip"}
TEXT, SWELLING = "a" * 4 * KIB, b"{}," * (10 * MIB)


def packed(start):
    """Each kilobyte of it unpacks to a megabyte."""
    return Flood(gzip.compress(start), gzip.compress(b"a" * 16 * MIB), headers=PACKED)


def arguments(text, name=None):
    return events(delta(tool_calls=[{"index": 0, "function": {"name": name, "arguments": text}}]))


def anthropic(kind, **fields):
    return events({"type": f"content_block_{kind}", "index": 0, **fields})


def thinking(index):
    return anthropic("start", index=index, content_block={"type": "thinking", "thinking": ""})


OPENAI, EVENT, REPLY = "openai-compatible", models.MAX_REPLY_EVENT, 2 * models.MAX_REPLY
MANY_BLOCKS = b"".join(map(thinking, range(models.MAX_REPLY_BLOCKS + 1)))
STREAMS = {
    "line": (OPENAI, Flood(b"data: ", b"a"), EVENT, "too long"),
    "event": (OPENAI, Flood(b"", f"data: [{TEXT}\n".encode()), EVENT, "too long"),
    "packed line": (OPENAI, packed(b"data: "), 2 * EVENT, "too long"),
    "error": (OPENAI, Flood(b"", b"a", 400), EVENT, "answered 400"),
    "text": (OPENAI, Flood(b"", events(delta(content=TEXT))), REPLY, "too long"),
    "reasoning": (OPENAI, Flood(b"", events(delta(reasoning_content=TEXT))), REPLY, "too long"),
    "arguments": (OPENAI, Flood(arguments('{"a": "', "f"), arguments(TEXT)), REPLY, "too long"),
    "name": (
        OPENAI,
        Flood(b"", arguments("", TEXT) + arguments("", f"{TEXT}b")),
        REPLY,
        "calls at once|too long",
    ),
    "calls": (OPENAI, Flood(b"", arguments("{}", "f") + arguments("{}", "g")), 0, "calls at once"),
    "values": (OPENAI, Flood(b'data: {"choices": [%b{}]}\n\n' % SWELLING), 0, "JSON keys and values"),
    "nesting": (OPENAI, Flood(b'data: {"a": %b\n\n' % (b"[" * 500_000)), 0, "not understood"),
    "ollama text": (
        "ollama",
        Flood(b"", b'{"message": {"content": "%b"}}\n' % TEXT.encode()),
        REPLY,
        "too long",
    ),
    "anthropic blocks": ("anthropic", Flood(MANY_BLOCKS), 0, "too many parts"),
    "anthropic signature": (
        "anthropic",
        Flood(thinking(0), anthropic("delta", delta={"type": "signature_delta", "signature": TEXT})),
        REPLY,
        "too long",
    ),
}


@pytest.mark.parametrize("case", STREAMS)
def test_a_model_that_sends_too_much_fails_its_step_and_the_thread_goes_on(server, flooder, model, case):
    kind, flood, most, says = STREAMS[case]
    workspace = server.workspace(model=add_model(server, flooder.url, kind, retries=0)["name"])
    flooder.answer = lambda asked: flood if asked and "messages" in asked else Flood(b"{}")

    run = workspace.run("Hello.", thread="t")

    assert run["status"] == "failed"
    assert any(words in run["error"] for words in says.split("|")), run["error"]
    assert flood.sent < most + IN_TRANSIT
    server.api.patch(f"{workspace.path}/agents/orchestrator", {"model": "scripted"})
    assert workspace.run(prompt := model.script("Fine."), thread="t")["output"] == "Fine."
    assert "Hello." in json.dumps(model.requests(prompt))


def test_a_reply_just_past_its_limits_runs_none_of_its_calls(workspace, model, api):
    long = workspace.run(model.script("a" * (models.MAX_REPLY + 1)))
    many = workspace.run(model.script([call("list_directory", path=".")] * (calls.MAX_CALLS + 1)))

    assert "too long" in long["error"]
    assert f"the limit is {calls.MAX_CALLS}" in many["error"]
    assert api.timeline(many, "result") == []


CONTENT = '{"content": [{"type": "text", "text": "'
MESSAGES = {
    "endless": ({"start": CONTENT, "block": TEXT}, f"{mcp.MAX_MCP_MESSAGE:,} bytes"),
    "just past": (
        {"start": CONTENT, "block": "a" * KIB, "times": mcp.MAX_MCP_MESSAGE // KIB, "end": '"}]}'},
        f"{mcp.MAX_MCP_MESSAGE:,} bytes",
    ),
    "values": (
        {"start": '{"content": [], "a": [', "block": "[]," * KIB, "times": 10 * KIB, "end": "0]}"},
        f"{limits.MAX_JSON_VALUES:,} JSON",
    ),
    "long text": ({"start": CONTENT, "block": TEXT, "times": 4 * KIB, "end": '"}]}'}, "[cut: the output had"),
}
SMALL = {"start": CONTENT, "block": "ok", "times": 1, "end": '"}]}'}


@pytest.mark.parametrize("case", MESSAGES)
def test_a_stdio_server_that_sends_too_much_fails_that_call_alone(workspace, model, case):
    sent, says = MESSAGES[case]
    workspace.api.post(f"{workspace.path}/mcp", {"server": "program"})

    first, second = results_of(
        workspace, model, call("program__send", **sent), call("program__send", **SMALL)
    )

    assert says in first["text"][-1000:]
    assert second["text"] == "ok"


@pytest.mark.parametrize(("each_page", "description"), [(0, 0), (mcp.MAX_MCP_TOOLS, 0), (1, MIB)])
def test_a_list_of_tools_that_never_ends_is_given_up(workspace, model, each_page, description):
    workspace.api.post(f"{workspace.path}/mcp", {"server": "program"})
    (workspace.root / "listing").write_text(json.dumps({"each_page": each_page, "description": description}))

    (result,) = results_of(workspace, model, call("program__send", **SMALL))

    assert f"more than {mcp.MAX_MCP_TOOLS} tools or pages, or {mcp.MAX_MCP_LISTING:,} bytes" in result["text"]


REMOTE_TOOLS = [{"name": "send", "description": "a" * MIB}, {"name": "a" * (mcp.MAX_MCP_NAME + 1)}]


def remote_server(on_call):
    def answer(asked):
        info = {"name": "remote", "version": "1"}
        results = {
            "initialize": {
                "protocolVersion": "2025-06-18",
                "capabilities": {"tools": {}},
                "serverInfo": info,
            },
            "tools/list": {"tools": [{"inputSchema": {"type": "object"}} | tool for tool in REMOTE_TOOLS]},
            "tools/call": {"content": [{"type": "text", "text": "ok"}]},
        }
        if not asked or "id" not in asked:
            return Flood(status=202 if asked else 405)
        if asked["method"] == "tools/call" and on_call:
            return on_call.pop()
        reply = {"jsonrpc": "2.0", "id": asked["id"], "result": results[asked["method"]]}
        return Flood(json.dumps(reply).encode())

    return answer


REMOTE = {
    "json": (Flood(b'"', b"a"), f"{mcp.MAX_MCP_MESSAGE:,} bytes"),
    "error": (Flood(b'"', b"a", 500), f"{mcp.MAX_MCP_MESSAGE:,} bytes"),
    "event": (Flood(b"data: ", b"a", headers=EVENTS), f"{mcp.MAX_MCP_MESSAGE:,} bytes"),
    "packed": (packed(b'"'), "compressed"),
    "json values": (Flood(b'{"result": {"a": [%b0]}}' % SWELLING), "JSON keys and values"),
    "event values": (Flood(b'data: {"result": {"a": [%b0]}}\n\n' % SWELLING, headers=EVENTS), "JSON keys"),
}


@pytest.mark.parametrize("case", REMOTE)
def test_a_remote_server_that_sends_too_much_fails_that_call_alone(workspace, model, flooder, case):
    flood, says = REMOTE[case]
    flooder.answer = remote_server([flood])
    workspace.api.post(f"{workspace.path}/mcp", {"server": "remote"})

    first, second = results_of(workspace, model, call("remote__send"), call("remote__send"))

    assert says in first["text"]
    assert flood.sent < mcp.MAX_MCP_MESSAGE + IN_TRANSIT
    assert second["text"] == "ok"


def test_a_model_is_offered_no_tool_with_a_long_name_nor_all_of_a_long_description(workspace, model, flooder):
    flooder.answer = remote_server([])
    workspace.api.post(f"{workspace.path}/mcp", {"server": "remote"})

    tools = [tool["function"] for tool in next_request(workspace, model)["tools"]]

    assert [t["description"] for t in tools if "remote" in t["name"]] == ["a" * mcp.MAX_MCP_DESCRIPTION]


def search(workspace, model, query="gears"):
    workspace.api.put(f"{workspace.path}/web/grants/orchestrator", {})
    return results_of(workspace, model, call("web_search", query=query))[0]["text"]


@pytest.mark.parametrize("flood", [Flood(b'"', b"a"), packed(b'"'), Flood(b" " * (web.MAX_ENGINE_REPLY + 1))])
def test_a_search_engine_that_sends_too_much_is_given_up(workspace, model, flooder, flood):
    flooder.always(flood)

    assert "too large" in search(workspace, model)
    assert flood.sent < web.MAX_ENGINE_REPLY + IN_TRANSIT


def test_a_search_gives_few_results_and_takes_a_short_query(workspace, model, flooder):
    hits = [{"title": TEXT, "url": f"https://example.com/{n}", "content": TEXT} for n in range(400)]
    flooder.always(Flood(json.dumps({"results": hits}).encode()))

    found = search(workspace, model)

    assert found.count("https://example.com/") == web.MAX_HITS
    assert len(found) < 16 * KIB
    assert str(web.MAX_QUERY) in search(workspace, model, "a" * (web.MAX_QUERY + 1))


@pytest.mark.parametrize("flood", [Flood(b'"', b"a"), packed(b'"'), Flood(b'{"a": ' + b"[" * 500_000)])
def test_an_oidc_provider_that_sends_too_much_fails_the_sign_in(server, flooder, flood):
    flooder.always(flood)

    reply = server.client(None).http.get("/oidc/start")

    assert "provider" in reply.headers["location"]
    assert flood.sent < credentials.MAX_OIDC_REPLY + IN_TRANSIT
