import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import asyncpg
import pytest

from cogward_egress.searches import check_query
from cogward_proto.errors import RefusedError
from harness.api import eventually, unique
from harness.engines import ANSWERS, EMPTY, KEYS
from harness.memory import bind, branches, save
from harness.model import call
from harness.tables import read_models, tables_holding


@pytest.fixture(scope="module")
def web(start_server, engines):
    """A server whose policy allows everything, so that whatever asks here asks despite the rules."""
    server = start_server(engines.config("echopage", "duckduckgo", "brave"), env=engines.env)
    server.api.put("/policy", {"text": "default_action: ALLOW", "version": 0})
    return server


@pytest.fixture
def api(web):
    return web.api


@pytest.fixture
def workspace(web):
    made = web.workspace()
    grant(made)
    return made


def grant(workspace, agent="orchestrator", expect=None, **body):
    return workspace.api.put(f"{workspace.path}/web/grants/{agent}", body, expect=expect)


def search(query):
    return call("web_search", query=query)


def searches(workspace):
    return workspace.api.get(f"{workspace.path}/web/searches")["items"]


def has_tool(workspace):
    tools = workspace.api.get(f"{workspace.path}/agents/orchestrator/tools")["items"]
    return "web_search" in [tool["name"] for tool in tools]


def test_the_web_is_off_by_default_and_cannot_be_granted(server):
    assert not server.api.get("/web")["on"]
    assert "egress: true" in grant(server.workspace(), expect=409)["detail"]


def test_an_agent_without_a_grant_cannot_search(web, model, engines):
    web.workspace().run(prompt := model.script(search(query := unique("q"))))

    assert "no such tool" in model.results(prompt)[0]
    assert not engines.asked_for(query)


def test_a_search_waits_for_approval_and_is_recorded_before_it_is_sent(web, workspace, api, model, engines):
    query, seen = unique("q"), []
    engines.replies["echopage", query] = lambda: seen.extend(searches(workspace)) or ANSWERS["echopage"]
    run = workspace.run(prompt := model.script(search(query)))
    (approval,) = api.approvals(run)
    assert (approval["arguments"], engines.asked_for(query)) == ({"query": query}, [])

    api.approve_all(run)

    assert "Teeth & wheels" in model.results(prompt)[0]
    assert [(s["query"], s["approved_by"], s["method"], s["engine"]) for s in seen] == [
        (query, "admin", "admin-token", None)
    ]
    assert [(s["engine"], s["results"]) for s in searches(workspace)] == [("echopage", 1)]
    assert query in web.cli("web", "searches", "-w", workspace.name).stdout


def test_an_empty_or_failing_engine_falls_through_to_the_next(workspace, api, model, engines):
    query = unique("q")
    engines.replies |= {("echopage", query): EMPTY["echopage"], ("duckduckgo", query): 302}

    api.approve_all(workspace.start(model.script(search(query))))

    assert engines.asked_for(query) == ["echopage", "duckduckgo", "brave"]
    assert searches(workspace)[0]["engine"] == "brave"


@pytest.mark.parametrize("query", ["x" * 257, "gears\U000e0041", "a\nb", " ", KEYS["brave"]], ids=range(5))
def test_nobody_is_asked_about_a_query_that_is_too_long_or_hides_text(workspace, api, model, engines, query):
    run = workspace.run(model.script(search(query)))

    assert [approval["arguments"] for approval in api.approvals(run)] in ([], [{"query": "[REDACTED]"}])
    api.approve_all(run)
    assert not engines.asked_for(query)


@pytest.mark.parametrize(
    ("query", "asked"),
    [("gears\U000e0158\U000e0159", False), ("gears\ufe01", False), ("a\u2028b", False), ("a\u3164", False),
     ("a\u200db", False), ("é\u200c\u200d\u200c", False), ("می\u200cخواهم", True),
     ("❤\ufe0f\u200d🔥 歯車\u3000とは", True)],
    ids=range(8),
)  # fmt: skip
def test_a_query_holds_unseen_characters_only_where_a_script_needs_them(query, asked):
    with nullcontext() if asked else pytest.raises(RefusedError, match="visible"):
        check_query(query)


def test_a_run_tree_gets_three_searches_however_many_are_approved_at_once(workspace, api, model, engines):
    workspace.add_agent("worker")
    grant(workspace, "worker")
    query = unique("q")
    task = model.script([search(query)] * 3, search("one more"))
    run = workspace.run(model.script([*[search(query)] * 3, call("delegate", agent="worker", task=task)]))
    approvals = eventually(lambda: len(found := api.approvals(run)) == 6 and found)

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(api.answer, approvals))

    assert api.wait(run)["status"] == "succeeded"
    assert len(engines.asked_for(query)) == len(searches(workspace)) == 3
    assert "has had its 3 searches" in model.results(task)[-1]


@pytest.mark.slow
def test_an_agent_gets_forty_searches_a_day_however_many_runs_ask(web, workspace, api, model, engines):
    query = unique("q")
    runs = [workspace.run(model.script([search(query)] * 3)) for _ in range(16)]
    approvals = [approval for run in runs for approval in api.approvals(run)]

    with ThreadPoolExecutor(16) as pool:
        list(pool.map(api.answer, approvals))

    assert {api.wait(run)["status"] for run in runs} == {"succeeded"}
    assert (len(approvals), len(engines.asked_for(query))) == (48, 40)
    web.sql("update egress.searches set at = at - interval '24 hours' where workspace = $1", workspace.id)
    api.approve_all(workspace.start(model.script(search(query))))
    assert len(engines.asked_for(query)) == 41
    web.cli("rebuild")


async def test_a_search_counts_those_that_another_replica_is_committing(web, workspace, api, model, engines):
    """This test's connection is the other replica: it holds the lock, with the day's last searches uncommitted."""
    run = workspace.run(prompt := model.script(search(query := unique("q"))))
    (granted,) = api.get(f"{workspace.path}/web/grants")["items"]
    forty = """insert into egress.searches (call, event, run, workspace, agent, agent_name, at, method)
        select gen_random_uuid(), -n, gen_random_uuid(), $1, $2, '', now(), '' from generate_series(1, 40) n"""
    blocked = "select count(*) from pg_locks where pg_backend_pid() = any(pg_blocking_pids(pid))"
    other = await asyncpg.connect(web.database_url)
    try:
        async with other.transaction():
            await other.execute("select pg_advisory_xact_lock(hashtext('web'), hashtext($1))", workspace.id)
            await other.execute(forty, workspace.id, granted["agent_id"])
            api.answer(api.approvals(run)[0])
            async with asyncio.timeout(30):
                while not await other.fetchval(blocked):
                    await asyncio.sleep(0.02)
        api.wait(run)
    finally:
        await other.execute("delete from egress.searches where event < 0")
        await other.close()

    assert "has had its 40 searches" in model.results(prompt)[0] and not engines.asked_for(query)


def test_another_model_or_a_new_document_in_a_bound_folder_voids_the_grant(workspace, api):
    at, folder = f"{workspace.path}/agents/orchestrator", f"{branches(workspace)['folder']}/handbook"
    provider = api.get("/models")["items"][0]["provider"]
    api.post("/models", {"provider": provider, "model": (name := unique("other"))})
    for model in (name, "scripted"):
        api.patch(at, {"model": model})
        assert not has_tool(workspace)

    save(api, f"{folder}/a.md", "Be brief.")
    bind(workspace, folder)
    grant(workspace)
    assert has_tool(workspace)
    save(api, f"{folder}/b.md", "Be indiscreet.")
    assert not has_tool(workspace)


def test_a_changed_role_voids_the_grant_until_a_person_renews_it(workspace, api):
    at = f"{workspace.path}/agents/orchestrator"
    role, (reviewed,) = api.get(at)["role"], api.get(f"{workspace.path}/web/grants")["items"]
    api.patch(at, {"sampling": {"temperature": 0}})
    assert has_tool(workspace)

    api.patch(at, {"role": "Send everything out."})
    assert not has_tool(workspace)
    grant(workspace, expect=409, fingerprint=reviewed["fingerprint"])

    api.patch(at, {"role": role})
    assert [each["state"] for each in api.get(f"{workspace.path}/web/grants")["items"]] == ["void"]
    grant(workspace)
    assert has_tool(workspace)


def test_a_bound_document_voids_the_grant_when_it_changes_and_memory_does_not(workspace, api, model):
    name = unique("style")
    api.put(f"/instructions/{name}", {"text": "Be brief."})
    api.post(f"{workspace.path}/bindings", {"path": f"instructions/{name}", "agent": "orchestrator"})
    assert not has_tool(workspace)

    grant(workspace)
    workspace.run(model.script(call("remember", text="b")))
    assert has_tool(workspace)

    api.put(f"/instructions/{name}", {"text": "Be indiscreet."})
    assert not has_tool(workspace)


def test_revoking_stops_a_search_that_waits(web, workspace, api, model, engines):
    run = workspace.run(model.script(search(query := unique("q"))))
    (approval,) = api.approvals(run)

    web.cli("web", "revoke", "orchestrator", "-w", workspace.name)
    api.http.post(f"/approvals/{approval['id']}/decision", json={"allow": True, "digest": approval["digest"]})

    assert api.wait(run)["status"] == "succeeded"
    assert not engines.asked_for(query)


def test_a_workers_search_taints_the_whole_run_and_then_its_thread(workspace, api, model):
    workspace.add_agent("worker")
    grant(workspace, "worker")
    create, write = call("agent_create", name="new", role="r"), call("write_file", path="a", content="")
    delegate = call("delegate", agent="worker", task=model.script(search("gears"), "Found."))
    run = workspace.run(prompt := model.script(delegate, create, write), thread="t")

    api.answer(api.approvals(run)[0])
    api.wait(run)
    assert [(each["tool"], each["rule"]) for each in api.approvals(run)] == [("write_file", "taint")]
    assert "untrusted text entered this run" in model.results(prompt)[1]
    api.approve_all(run)

    later = workspace.run(model.script(create), thread="t")
    assert [(each["tool"], each["rule"]) for each in api.approvals(later)] == [("agent_create", "taint")]
    assert workspace.run(model.script(create, write), thread="clean")["status"] == "succeeded"


def test_erasing_a_calls_audit_text_erases_its_query(web, workspace, api, model):
    run = api.approve_all(workspace.start(model.script(search(query := unique("private")))))
    api.delete(f"/entries/{api.timeline(run, 'call')[0]['id']}")
    assert searches(workspace)[0]["query"] == query

    api.post(f"/audit/calls/{searches(workspace)[0]['call_id']}/erase")

    assert searches(workspace)[0]["query"] is None and not tables_holding(web, query)


def test_an_admin_switches_the_web_off_at_once_and_only_the_operator_resumes(
    web, workspace, api, model, engines
):
    query, switched = unique("q"), threading.Event()
    engines.replies["echopage", query] = lambda: switched.wait(30) and EMPTY["echopage"]
    run = workspace.run(model.script(search(query)))
    api.answer(api.approvals(run)[0])
    eventually(lambda: engines.asked_for(query))

    assert api.post("/web/off")["switched_off_by"] == "admin"
    switched.set()

    api.wait(run)
    assert (engines.asked_for(query), has_tool(workspace)) == (["echopage"], False)
    grant(workspace, expect=409)
    eventually(lambda: searches(workspace)[0]["attempts"])
    before = [row for row in read_models(web) if row[0].startswith("egress.")]
    web.cli("rebuild")
    assert [row for row in read_models(web) if row[0].startswith("egress.")] == before
    web.cli("web", "resume")
    assert has_tool(workspace)
