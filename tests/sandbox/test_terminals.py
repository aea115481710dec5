import pytest

from harness.api import eventually, unique
from harness.gears import results_of
from harness.model import call
from harness.people import closing_code, make_team, make_user, share
from harness.prompt import prompt_on
from harness.terminals import attached, open_terminal, running_with


def member_of(server, workspace, access="work"):
    share(workspace, team := make_team(server), access)
    return make_user(server, teams=[team]), team


def test_opening_is_a_recorded_call_and_no_agent_can_make_it(workspace, model, api):
    terminal = open_terminal(workspace)
    (run,) = api.get(f"{workspace.path}/runs")["items"]

    assert api.timeline(run, "decision")[0]["tool"] == "open_terminal"
    assert results_of(workspace, model, call("open_terminal"))[0]["status"] == "denied"
    api.delete(f"{workspace.path}/terminals/{terminal['id']}")
    assert api.get(f"{workspace.path}/terminals")["items"] == []


def test_a_terminal_is_its_openers_alone(server, workspace):
    (member, _), (viewer, _) = member_of(server, workspace), member_of(server, workspace, "view")
    terminal = open_terminal(workspace)

    with attached(workspace, terminal, member) as screen:
        assert closing_code(screen.socket) == 4404
    assert member.get(f"{workspace.path}/terminals")["items"] == []
    member.delete(f"{workspace.path}/terminals/{terminal['id']}", expect=404)
    member.post(f"{workspace.path}/terminals", {"scratch": True}, expect=403)
    viewer.post(f"{workspace.path}/terminals", {}, expect=403)
    workspace.api.delete(f"{workspace.path}/terminals/{terminal['id']}")


def test_losing_access_ends_a_terminal_that_nobody_is_attached_to(server, workspace):
    (member, team), mark = member_of(server, workspace), unique("left")
    with attached(workspace, open_terminal(workspace, member), member) as screen:
        screen.run(f"(exec -a {mark} sleep 60 &)")
    eventually(lambda: running_with(mark))

    share(workspace, team, "view")

    eventually(lambda: not running_with(mark), 10)


def test_a_hidden_file_that_appears_in_an_attached_folder_ends_a_members_terminal(server, workspace):
    member, _ = member_of(server, workspace)
    (workspace.root / "old.key").touch()
    with (
        attached(workspace, open_terminal(workspace)) as admins,
        attached(workspace, open_terminal(workspace, member), member) as members,
    ):
        (workspace.root / "prod.key").write_text("secret")

        assert "'prod.key' is hidden" in members.ending()["reason"]
        admins.socket.send(b"exit 3\n")
        assert admins.ending()["status"] == 3


def test_a_hidden_file_that_its_owner_makes_in_a_workspace_ends_a_colleagues_terminal(server):
    workspace = server.workspace(attached=False)
    (owner, _), (colleague, _) = member_of(server, workspace), member_of(server, workspace)
    server.api.put(f"{workspace.path}/owner", {"user": owner.id})
    with (
        attached(workspace, open_terminal(workspace, owner), owner) as owners,
        attached(workspace, open_terminal(workspace, colleague), colleague) as colleagues,
    ):
        owners.run("echo secret > .env")

        assert "'.env' is hidden" in colleagues.ending()["reason"]
        owners.run("true")


def test_a_scratch_terminal_has_no_workspace(workspace):
    with attached(workspace, open_terminal(workspace, scratch=True)) as screen:
        screen.socket.send(f"touch a && ! test -e /workspace -o -e {workspace.root}; exit\n".encode())

        assert screen.ending()["status"] == 0
    assert not list(workspace.root.iterdir())


def test_a_reader_misses_nothing_of_a_flood(workspace):
    with attached(workspace, open_terminal(workspace)) as screen:
        screen.socket.send(b"seq 300000; exit\n")
        screen.ending()

    assert "".join(f"{n}\r\n" for n in range(1, 300001)).encode() in screen.shown


def test_a_person_has_a_bounded_number(server, workspace):
    member, _ = member_of(server, workspace)
    opened = [open_terminal(workspace, member) for _ in range(8)]

    assert "too many" in member.post(f"{workspace.path}/terminals", {}, expect=409)["detail"]
    for terminal in opened:
        member.delete(f"{workspace.path}/terminals/{terminal['id']}")


@pytest.mark.slow
def test_the_cli_detaches_and_comes_back(server, workspace):
    with prompt_on(server, "terminal", "-w", workspace.name) as first:
        first.expect("/workspace $")
        first.type("kept=4; echo $((kept * 111))\r")
        first.expect("444")
        first.type("\x1d")
        assert first.exit_code() == 0
        terminal = first.text.split("--attach ")[1].strip()

    with prompt_on(server, "terminal", "-w", workspace.name, "--attach", terminal) as second:
        second.expect("444")
        second.type("exit $kept\r")
        assert second.exit_code() == 4
