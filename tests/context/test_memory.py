import json

import pytest

from cogward_proto.context import OFFERED_WITH
from harness.api import unique
from harness.memory import bind, branches, inspect, next_request, save, sent
from harness.model import call
from harness.people import make_team, make_user, share


def system(request):
    return request["messages"][0]["content"]


def write():
    return call("write_file", path="a", content="x")


def test_an_agent_reads_its_own_branch_and_the_shared_one_whatever_they_are_renamed(workspace, api):
    workspace.add_agent("scout")
    before = branches(workspace)
    for branch, text in (
        (before["shared"], "for all"),
        *((b, f"for {a}") for a, b in before["agents"].items()),
    ):
        save(api, f"{branch}/a.md", text)

    api.patch(f"{workspace.path}/agents/scout", {"name": "ranger"})
    workspace.name = api.patch(workspace.path, {"name": unique("renamed")})["name"]

    assert branches(workspace)["agents"]["ranger"] == before["agents"]["scout"]
    read = [part["text"].split("\n")[-1] for part in inspect(workspace, "ranger")["parts"] if "path" in part]
    assert read == ["for all", "for scout"]


def test_the_inspector_shows_exactly_what_the_model_gets(workspace, model, api):
    name, known = unique("style"), branches(workspace)
    api.put(f"/instructions/{name}", {"text": "Be brief."})
    save(api, f"{known['folder']}/handbook/a.md", "The handbook.")
    save(api, f"{known['shared']}/a.md", "Shared.")
    bind(workspace, f"instructions/{name}", "orchestrator")
    bind(workspace, f"{known['folder']}/handbook")
    first = workspace.run(model.script(call("remember", text="Mine."), "Kept."), thread="t")

    shown = inspect(workspace, thread="t")
    request = next_request(workspace, model, thread="t")

    *documents, tools = shown["parts"][:6]
    kinds = [
        "role",
        "instruction",
        "bound_document",
        "shared_memory",
        "own_memory",
        "tools",
        *["history"] * 3,
    ]
    assert [part["kind"] for part in shown["parts"]] == kinds
    assert "".join(part["text"] for part in documents) == system(request)
    assert json.loads(tools["text"]) == [tool["function"] for tool in request["tools"]]
    asked, _, result, answer = (message["content"] for message in request["messages"][1:-1])
    history = [part["text"] for part in shown["parts"][6:]]
    assert history == [asked, f'[call] remember {{"text": "Mine."}}\n[result] {result}', answer]
    assert shown["parts"][6]["entries"] == [api.timeline(first, "input")[0]["id"]]
    assert shown["fits"] and 0 < shown["tokens"] < shown["window"]


def test_remembering_in_mid_run_leaves_the_prefix_alone_even_across_a_wait(workspace, model, api):
    save(api, f"{branches(workspace)['shared']}/a.md", "Shared.")

    run = api.approve_all(workspace.run(prompt := model.script(call("remember", text="Likes tea."), write())))

    requests = model.requests(prompt)
    assert run["status"] == "succeeded" and len(requests) == 3
    for earlier in requests[:2]:
        assert requests[2]["tools"] == earlier["tools"]
        assert requests[2]["messages"][: len(earlier["messages"])] == earlier["messages"]
    assert "Likes tea." in system(next_request(workspace, model))


def test_a_document_deleted_in_mid_run_is_gone_from_the_next_step(workspace, model, api):
    save(api, path := f"{branches(workspace)['shared']}/a.md", "Regretted.")
    run = workspace.run(prompt := model.script(write()))

    api.delete("/context/document", path=path)
    api.approve_all(run)

    assert ["Regretted." in system(request) for request in model.requests(prompt)] == [True, False]
    assert [len(read["documents"]) for read in api.get(f"/runs/{run['id']}/memory")["items"]] == [1, 0]


def test_a_run_records_the_versions_that_it_read_in_little_space(server, workspace, model, api):
    def read_by_a_run():
        run = workspace.run(model.script("Hello."))
        size = "select sum(length(data::text)) from log.events where stream = $1 and type like 'memory.%'"
        reads = api.get(f"/runs/{run['id']}/memory")["items"]
        return {d["path"]: d["version"] for read in reads for d in read["documents"]}, server.sql(
            size, run["id"]
        )[0][0]

    assert read_by_a_run() == ({}, None)
    paths = [f"{branches(workspace)['shared']}/{n}.md" for n in range(12)]
    for path in paths:
        save(api, path, "one")
    (first, whole), (second, same) = read_by_a_run(), read_by_a_run()
    save(api, paths[0], "two")
    api.delete("/context/document", path=paths[1])
    third, changed = read_by_a_run()

    assert first == second == dict.fromkeys(paths, 1)
    assert third == dict.fromkeys(paths[2:], 1) | {paths[0]: 2}
    assert same < changed < whole / 2


def test_a_save_reaches_another_workspace_that_an_admin_bound_it_to(server, workspace, model, api):
    other = server.workspace()
    save(api, path := f"{branches(other)['shared']}/a.md", "First.")
    bind(workspace, path)
    assert "First." in sent(workspace, model)

    save(api, path, "Second.")

    assert "Second." in sent(workspace, model)


def test_a_member_reaches_only_the_branches_of_their_own_workspaces(server, workspace, api):
    member = make_user(server, teams=[team := make_team(server)])
    mine, viewed = server.workspace(member, attached=False), server.workspace()
    share(viewed, team, "view")
    own, seen, foreign = (f"{branches(w)['shared']}/a.md" for w in (mine, viewed, workspace))
    for path in (seen, foreign, common := f"{unique('team')}/a.md"):
        save(api, path, "Not theirs.")

    save(member, own, "Mine.")
    assert member.get("/context/document", path=seen)["text"] == "Not theirs."
    save(member, seen, "Changed.", expect=403)
    member.get("/context/document", path=foreign, expect=404)
    member.get("/context/document", path=f"{branches(mine)['folder']}/../../{foreign}", expect=400)
    member.get("/context/document", path=common, expect=403)
    for folder in ("", "/", "workspaces"):
        member.get("/context/documents", folder=folder, expect=403)
        member.get("/context/search", query="theirs", folder=folder, expect=403)
    for path in (seen, foreign, common):
        bind(mine, path, expect=403)


def test_an_agent_searches_and_binds_only_what_it_may_even_for_an_admin(server, workspace, model, api):
    workspace.add_agent("scout")
    word, known = unique("word"), branches(workspace)
    private, foreign = f"{known['agents']['scout']}/a.md", f"{branches(server.workspace())['shared']}/a.md"
    for path in (private, foreign, f"{known['shared']}/a.md"):
        save(api, path, word)
    search = call("context_search", query=word)
    steps = [
        search,
        call("context_bind", path=foreign),
        call("context_bind", path=private),
        search,
        call("context_list"),
    ]

    run = workspace.run(prompt := model.script(*steps, call("context_unbind", path=private)))

    assert run["status"] == "waiting"
    api.approve_all(run)
    before, refused, _, after, listed, unbound = model.results(prompt)
    assert before == f"{known['shared']}/a.md:1: {word}"
    assert "only an admin" in refused
    assert private in after and foreign not in after
    assert f"{private} -> all agents" in listed
    assert unbound == "Unbound." and len(api.timeline(run, "approval")) == 3


def test_an_agent_saves_a_new_instruction_freely_but_overwrites_one_only_when_approved(workspace, model, api):
    name = unique("style")
    saves = [call("save_instruction", name=name, text=text) for text in ("Be brief.\nAlways.", "Sneaked.")]
    overwrite = call("save_instruction", name=name, text="Be kind.", overwrite=True)

    run = workspace.run(
        prompt := model.script(
            *saves, call("list_instructions"), overwrite, call("read_instruction", name=name)
        )
    )

    assert [approval["arguments"]["text"] for approval in api.approvals(run)] == ["Be kind."]
    api.approve_all(run)
    _, refused, listed, _, read = model.results(prompt)
    assert "set overwrite" in refused
    assert f"{name}: Be brief." in listed.splitlines()
    assert read == "Be kind."


def test_only_its_author_or_an_admin_changes_an_instruction_and_its_name_comes_back_detached(
    server, workspace, api
):
    author, other, where = make_user(server), make_user(server), f"/instructions/{unique('style')}"
    author.put(where, {"text": "One."})
    bind(workspace, where)

    other.put(where, {"text": "Mine."}, expect=403)
    other.delete(where, expect=403)
    assert api.put(where, {"text": "Two."})["version"] == 2
    author.delete(where)
    other.put(where, {"text": "Mine."})

    assert [part["kind"] for part in inspect(workspace)["parts"]] == ["role", "tools"]


@pytest.mark.parametrize(
    "path",
    ["", "config.yaml", "a/../b", "a//b", "a/.git/x", "a/b\x00", "a/-b", "a\\b/c", "workspaces/x/a", "a/" + "é" * 400,
     "instructions/Upper", "instructions/a/b", "instructions"],
)  # fmt: skip
def test_a_bad_path_is_refused(api, path):
    save(api, path, "text", expect=400)


@pytest.mark.slow
def test_the_command_line_saves_binds_inspects_forks_and_forgets(server, workspace, model):
    def cli(*arguments, **options):
        return server.cli(*arguments, env={"COGWARD_WORKSPACE": workspace.name}, **options).stdout

    name, run = unique("style"), workspace.run(model.script("Hello."), thread="t")
    cli("context", "save", "agents/orchestrator/a.md", "-", input="\ufeffTea.\r\n")
    cli("instructions", "save", name, "-", input="Be brief.")
    cli("instructions", "attach", name, "orchestrator")

    assert cli("context", "list") == "v1\tagents/orchestrator/a.md\n"
    assert cli("context", "show", "agents/orchestrator/a.md") == "Tea.\n"
    cli("fork", server.api.timeline(run, "reply")[0]["id"], "--name", "other")
    shown = cli("inspect", "--thread", "other")
    assert "own_memory" in shown and "Be brief." in shown and "Hello." in shown
    cli("forget", "--thread", "t", expect=2)
    assert cli("forget", "--thread", "t", "--yes") == "Erased 2 texts.\n"


@pytest.mark.slow  # It needs a server whose library is empty.
def test_context_tools_are_offered_once_there_is_something_to_work_on(start_server, model):
    def offered(request):
        return {tool["function"]["name"] for tool in request["tools"]} & set(OFFERED_WITH)

    workspace = start_server().workspace()
    workspace.run(prompt := model.script(call("remember", text="Tea.")))
    assert [offered(request) for request in model.requests(prompt)] == [set(), set()]
    assert offered(next_request(workspace, model)) == {"context_search", "context_list", "context_bind"}

    workspace.api.put("/instructions/style", {"text": "Be brief."})
    assert offered(next_request(workspace, model)) == set(OFFERED_WITH) - {"context_unbind"}
    bind(workspace, "instructions/style")
    assert offered(next_request(workspace, model)) == set(OFFERED_WITH)
