import asyncio
import json
import threading
from contextlib import asynccontextmanager

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from harness.gears import install_gear, write_gear
from harness.model import Reply
from harness.people import make_user


@pytest.fixture(params=["auto", "legacy"])
def door(request, server, workspace):
    @asynccontextmanager
    async def opened(token=server.token, query=""):
        headers, url = {"Authorization": f"Bearer {token}"}, f"{server.url}/mcp/{workspace.name}{query}"
        async with (
            httpx2.AsyncClient(headers=headers, trust_env=False, timeout=60) as http,
            Client(streamable_http_client(url, http_client=http), mode=request.param) as client,
        ):
            yield client

    return opened


def text(result):
    return "\n".join(part.text for part in result.content)


def run_of(result):
    return {"id": result.meta["cogward/run_id"]}


async def test_it_offers_the_orchestrators_tools_and_only_approved_gears(door, workspace, api):
    approved, pending = install_gear(workspace, "print(1)"), write_gear(api, "print(2)")

    async with door() as client:
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        refused = [
            await client.call_tool(name, {}) for name in (f"gear_{pending['name']}", "file_put", "a\x00")
        ]

    assert set(tools) == {
        tool["name"] for tool in api.get(f"{workspace.path}/agents/orchestrator/tools")["items"]
    }
    assert f"gear_{approved['name']}" in tools
    assert [tools[name].annotations.read_only_hint for name in ("read_file", "write_file")] == [True, False]
    assert all(result.is_error and "no such tool" in text(result) for result in refused)


async def test_rules_and_boundaries_decide_and_the_audit_records(door, server, workspace, api):
    for name in ("open", "closed", ".env"):
        (workspace.root / name).write_text(f"text of {name}")
    rules = "default_action: ALLOW\nrules: [{name: shut, tool: read_file, paths: [closed], action: DENY}]"
    api.put(f"{workspace.path}/policy", {"text": rules, "version": 0})

    async with door() as client:
        results = [await client.call_tool("read_file", {"path": name}) for name in ("open", "closed", ".env")]

    assert [(result.is_error, "text of" in text(result)) for result in results] == [
        (False, True),
        *[(True, False)] * 2,
    ]
    assert api.get(f"/runs/{run_of(results[0])['id']}")["source"] == "mcp"
    records = map(json.loads, api.http.get("/audit/export").text.splitlines())
    mine = [r for r in records if r.get("kind") == "call" and r["workspace"]["id"] == workspace.id]
    assert [record["policy_decision"]["action"] for record in mine] == ["ALLOW", "DENY", "DENY"]


async def test_a_call_that_waits_gives_a_link_and_repeating_it_runs_it_once(door, workspace, api):
    write, heard = ("write_file", {"path": "a", "content": "x"}), []

    async def approve_when_told(_, __, message):
        heard.append(message)
        api.approve_all(run_of(first))

    async with door() as client:
        first = await client.call_tool(*write)
        (approval,) = api.approvals(run_of(first))
        assert not (workspace.root / "a").exists()
        second = await client.call_tool(*write, progress_callback=approve_when_told)
        third = await client.call_tool("write_file", {"content": "x", "path": "a"})

    assert first.is_error and f"{api.url}/approvals/{approval['id']}" in text(first)
    assert approval["id"] in heard[0]
    assert not second.is_error and "Nothing ran again" in text(second)
    assert run_of(first) == run_of(second) != run_of(third)
    assert (workspace.root / "a").read_text() == "x"


async def test_an_upstream_servers_tool_is_offered_once_granted_and_waits_for_a_person(door, workspace, api):
    async with door() as client:
        ungranted = await client.call_tool("counter__mark", {})
        api.post(f"{workspace.path}/mcp", {"server": "counter"})
        names = [tool.name for tool in (await client.list_tools()).tools]
        first = await client.call_tool("counter__mark", {})
        assert not (workspace.root / "mcp").exists()
        api.approve_all(run_of(first))
        second = await client.call_tool("counter__mark", {})

    assert ungranted.is_error and "counter__mark" in names
    assert first.is_error and "/approvals/" in text(first)
    assert not second.is_error and "marked" in text(second)
    assert (workspace.root / "mcp").read_text() == "x"


async def test_a_gears_output_comes_with_the_fate_of_its_files(door, workspace, api):
    gear = install_gear(workspace, "open('output/made.txt', 'w').write('x'); print('the output')")

    async with door() as client:
        first = await client.call_tool(f"gear_{gear['name']}", {})
        api.answer(api.approvals(run_of(first))[0], allow=False)
        second = await client.call_tool(f"gear_{gear['name']}", {})

    assert second.is_error and "the output" in second.content[0].text
    assert second.content[1].text.startswith("[write_file: A person rejected")
    assert list(workspace.root.rglob("made.txt")) == []


async def test_a_long_delegation_is_collected_later_and_meets_the_budget(door, workspace, model, api):
    workspace.add_agent("worker")
    gate = threading.Event()
    task = {"agent": "worker", "task": model.script(Reply("Worked hard.", gate=gate))}

    async with door(query="?wait=0") as hasty, door() as client:
        first = await hasty.call_tool("delegate", task)
        gate.set()
        second = await client.call_tool("delegate", task)
        api.put(f"{workspace.path}/budgets/day", {"tokens": 1})
        third = await client.call_tool("delegate", task)

    assert first.is_error and "still running" in text(first)
    assert (second.is_error, second.content[0].text) == (False, "Worked hard.")
    assert third.is_error and "budget" in text(third)
    assert len(model.requests(task["task"])) == 1


async def test_web_results_taint_the_later_calls_of_that_client_alone(door, server, workspace, api):
    api.put(f"{workspace.path}/web/grants/orchestrator", {})
    token, note = make_user(server, "admin").with_token(server).token, ("remember", {"text": "A note."})

    async with door(token) as client, door() as other:
        before = await client.call_tool(*note)
        api.approve_all(run_of(await client.call_tool("web_search", {"query": "cogs"})))
        found = await client.call_tool("web_search", {"query": "cogs"})
        after, elsewhere = await asyncio.gather(client.call_tool(*note), other.call_tool(*note))

    assert "Results from the web" in text(found)
    assert (before.is_error, elsewhere.is_error) == (False, False), text(before)
    assert after.is_error and "untrusted text" in text(after)


def test_it_keeps_no_session_and_opens_no_stream(server, workspace, api):
    url, accept = f"{server.url}/mcp/{workspace.name}", {"accept": "application/json, text/event-stream"}

    cold = api.http.post(url, json={"jsonrpc": "2.0", "id": 1, "method": "tools/list"}, headers=accept)

    assert "read_file" in cold.text and "mcp-session-id" not in cold.headers
    assert api.http.get(url, headers=accept).status_code == 405
    assert (
        api.http.post(url, content=b"{", headers=accept | {"content-type": "application/json"}).status_code
        == 400
    )
