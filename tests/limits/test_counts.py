"""How many things are kept, and how much of each."""

import pytest

from cogward_proto import context, credentials, gears, models, replays, terminals, triggers, undo
from cogward_proto.limits import KIB
from harness.gears import install_gear, results_of, write_gear
from harness.memory import bind, save
from harness.model import call
from harness.people import make_user
from harness.replays import comparison, start_replay
from harness.terminals import open_terminal

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("unharmed")]


def fill(api, path, count, body):
    """The refusal of one more."""
    for n in range(count):
        api.post(path, body(n))
    return api.post(path, body(count), expect=409)["detail"]


def test_a_workspace_has_only_so_many_triggers(workspace, api):
    most = triggers.MAX_TRIGGERS

    assert str(most) in fill(
        api, f"{workspace.path}/triggers", most, lambda n: {"name": f"t{n}", "message": "m"}
    )


def test_a_user_has_only_so_many_tokens(server):
    most = credentials.MAX_TOKENS

    assert str(most) in fill(make_user(server), "/tokens", most, lambda n: {"name": f"t{n}"})


def test_the_catalog_has_only_so_many_models(api):
    (first,), most = api.get("/models")["items"], models.MAX_MODELS

    assert str(most) in fill(
        api, "/models", most - 1, lambda n: {"provider": first["provider"], "model": f"m{n}"}
    )


def test_a_gear_has_only_so_many_versions(api):
    path, most = f"/gears/{write_gear(api, 'pass')['name']}/versions", gears.MAX_GEAR_VERSIONS

    fill(api, path, most - 1, lambda n: {"description": "d", "runtime": "python", "code": f"print({n})"})

    assert api.get(path.removesuffix("/versions"))["version"] == most


def test_a_person_has_only_so_many_terminals(workspace, api):
    for _ in range(terminals.MAX_OWN_TERMINALS):
        open_terminal(workspace)

    assert "too many terminals" in api.post(f"{workspace.path}/terminals", {}, expect=409)["detail"]


def test_an_agent_is_shown_only_so_many_gears(workspace, model):
    for _ in range(gears.MAX_LISTED_GEARS + 1):
        install_gear(workspace, "pass")

    *listed, note = results_of(workspace, model, call("list_gears"))[0]["text"].splitlines()

    assert (len(listed), note) == (gears.MAX_LISTED_GEARS, "There are more; give a query.")


def test_a_comparison_shows_the_start_of_a_result(workspace, model):
    (workspace.root / "a").write_text("a" * (replays.MAX_COMPARED + 1))
    run = workspace.run(model.script(call("read_file", path="a")))

    steps = comparison(workspace, start_replay(workspace, run))["original"]

    assert steps[0]["calls"][0]["result"] == "a" * replays.MAX_COMPARED


def plan_after(workspace, model, command):
    run = workspace.api.approve_all(workspace.start(model.script(call("execute_command", command=command))))
    assert workspace.api.timeline(run, "result")[0]["status"] == "ok"
    return workspace.api.get(f"/runs/{run['id']}/undo")


def test_a_command_runs_where_there_are_too_many_files_to_undo_it(workspace, model):
    for n in range(undo.MAX_WATCHED + 1):
        (workspace.root / str(n)).touch()

    plan = plan_after(workspace, model, "rm 0")

    assert plan["files"] == []
    assert plan["cannot_undo"]


def test_undo_says_which_files_it_had_no_room_to_save(workspace, model):
    names = [f"f{n:02}" for n in range(undo.MAX_SAVED // undo.MAX_SAVED_FILE + 1)]
    for name in names:
        with (workspace.root / name).open("wb") as file:
            file.truncate(undo.MAX_SAVED_FILE)

    last = plan_after(workspace, model, f"rm {' '.join(names)}")["files"][-1]

    assert (last["path"], last["state"]) == (names[-1], "unsaved")


def test_the_plan_of_an_undo_shows_only_so_much(workspace, model):
    names = [f"f{n:02}" for n in range(undo.MAX_UNDO_DIFFS // (200 * KIB) + 2)]
    for name in names:
        (workspace.root / name).write_text("a" * 200 * KIB)

    first, *_, last = plan_after(workspace, model, f"rm {' '.join(names)}")["files"]

    assert first["diff"]
    assert (last["state"], last.get("diff")) == ("ready", None)


def test_an_agent_that_is_bound_to_too_many_documents_is_told_so(workspace, api, model):
    for n in range(context.MAX_READ + 1):
        save(api, f"shelf/{n}.md", "a")
    bind(workspace, "shelf")

    assert f"{context.MAX_READ:,} documents" in workspace.run(model.script("No."))["error"]
