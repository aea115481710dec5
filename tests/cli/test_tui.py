import asyncio
import shlex
import shutil
import subprocess
import threading
from contextlib import asynccontextmanager

import pytest
from textual.widgets import Static

from cogward_cli.client import Client
from cogward_cli.tui.activity import CallView
from cogward_cli.tui.app import Workbench
from cogward_cli.tui.dialogs import PermissionDialog, Picker
from cogward_cli.tui.said import Said
from harness.api import eventually
from harness.model import Reply, call
from harness.server import COGWARD


class Person:
    def __init__(self, pilot):
        self.app, self.press, self.click = pilot.app, pilot.press, pilot.click

    @property
    def reads(self):
        return "\n".join(str(widget.render()) for widget in self.app.screen.query(Static))

    async def until(self, check):
        for _ in range(1000):
            if check():
                return
            await asyncio.sleep(0.03)
        raise AssertionError(self.reads)

    async def sees(self, words):
        await self.until(lambda: words in self.reads)

    async def sends(self, words):
        self.app.focused.insert(words)
        await self.press("enter")

    async def picks(self, key, words):
        await self.press(key)
        await self.until(lambda: isinstance(self.app.screen, Picker) and self.app.focused)
        await self.press(*words, "enter")


@asynccontextmanager
async def opened(server, workspace):
    client = Client(server.url, server.token)
    with client.http:
        async with Workbench(client, client.get(workspace.path)).run_test(size=(120, 50)) as pilot:
            yield Person(pilot)


async def test_a_write_is_shown_with_its_diff_and_only_a_deliberate_key_approves_it(server, workspace, model):
    (workspace.root / "a.txt").write_text("old\n")
    prompt = model.script(call("write_file", path="a.txt", content="[red]new[/]\n"), "[b]Done[/b] \x1b[2J")
    async with opened(server, workspace) as person:
        await person.sends(prompt)
        await person.sees("Allow write_file?")
        for shown in ("MEDIUM RISK", "ask_before_writes", "-old\n+[red]new[/]", "path     a.txt"):
            assert shown in person.reads
        await person.press("y", "enter")
        assert isinstance(person.app.screen, PermissionDialog)
        await person.press("ctrl+y")
        await person.sees("[b]Done[/b] \\x1b[2J")
    assert (workspace.root / "a.txt").read_text() == "[red]new[/]\n"


async def test_an_approval_that_was_put_off_can_be_rejected_with_a_note(server, workspace, model):
    prompt = model.script(call("write_file", path="a.txt", content="a"), "As you wish.")
    async with opened(server, workspace) as person:
        await person.sends(prompt)
        await person.sees("Allow write_file?")
        await person.press("escape")
        await person.sees("Waiting for an approval")
        await person.press("ctrl+r")
        await person.until(lambda: len(person.app.screen_stack) > 1 and person.app.focused)
        if isinstance(person.app.screen, Picker):  # Other tests leave approvals waiting.
            await person.press(*workspace.name, "enter")
        await person.sees("Allow write_file?")
        await person.press(*"nope", "ctrl+n")
        await person.sees("As you wish.")
    assert "nope" in model.results(prompt)[0] and not (workspace.root / "a.txt").exists()


async def test_the_dialog_closes_when_someone_else_answers(server, workspace, model):
    async with opened(server, workspace) as person:
        await person.sends(model.script(call("write_file", path="a.txt", content="a")))
        await person.sees("Allow write_file?")
        workspace.api.answer(person.app.screen.approval)
        await person.sees("approved by admin")


async def test_text_streams_and_a_run_can_be_stopped(server, workspace, model):
    gate = threading.Event()
    async with opened(server, workspace) as person:
        await person.sends(model.script(Reply("Pondering deeply", gate=gate)))
        await person.sees("Pondering")
        await person.press("ctrl+s")
        await person.sees("Stopped")
    gate.set()


async def test_another_workspaces_thread_opens_with_its_results_laid_out(server, workspace, model):
    other = server.workspace()
    (other.root / "a.json").write_text('[{"item": "tea", "cents": 450}, {"item": "bread", "cents": 320}]')
    other.run(model.script(call("read_file", path="a.json"), "Two items."), thread="prices")
    other.run(model.script("Something else."))
    async with opened(server, workspace) as person:
        await person.picks("ctrl+o", other.name[3:])
        await person.sees(str(other.root))
        await person.picks("ctrl+t", "pri")
        await person.sees("Two items.")
        person.app.query_one(CallView).focus()
        await person.press("enter")
        await person.sees("item   cents\ntea    450\nbread  320")
        assert "Something else." not in person.reads
        other.run(model.script("From the web page."), thread="prices")
        await person.sees("From the web page.")


async def test_a_long_answer_reads_as_it_was_written(server, workspace, model):
    answer = "".join(f"Line {n} of it.\n" + "\n" * (n % 3) for n in range(300)).strip()
    async with opened(server, workspace) as person:
        await person.sends(model.script(answer))
        await person.sees("✓ Done")
        assert answer in person.reads
        assert person.app.query_one(Said).size.height == answer.count("\n") + 1


async def test_a_giant_run_shows_its_latest_calls_and_counts_the_rest(server, workspace, model):
    replies = [[call("read_file", path=f"file-{n}-{m}") for m in range(40)] for n in range(3)]
    async with opened(server, workspace) as person:
        await person.sends(model.script(*replies))
        await person.sees("✓ Done")
        live = person.app.conversation
        assert "20 earlier calls" in person.reads
        await person.picks("ctrl+t", "script")
        await person.until(lambda: person.app.conversation is not live and "✓ Done" in person.reads)
        assert "20 earlier calls" in person.reads and "file-2-39" in person.reads
        assert len(person.app.query(CallView)) == 100


def test_it_refuses_to_start_without_a_terminal(server):
    assert "cogward run" in server.cli("--tui", expect=2).stderr


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("tmux"), reason="needs tmux")
def test_bare_cogward_opens_it_in_a_real_terminal(server, model, tmp_path):
    env = server.env | {"COGWARD_URL": server.url, "COGWARD_TOKEN": server.token}

    def tmux(*words):
        command = ["tmux", "-u", "-f", "/dev/null", "-S", tmp_path / "tmux", *words]
        return subprocess.run(command, env=env, capture_output=True, text=True, check=False).stdout

    tmux("new", "-d", "-x", "80", "-y", "24", f"{shlex.join(COGWARD)}; echo ended with $?; sleep 60")
    try:
        eventually(lambda: "What should the agents do?" in tmux("capture-pane", "-p"))
        tmux("send-keys", model.script("Hello, terminal."), "Enter")
        eventually(lambda: "Hello, terminal." in tmux("capture-pane", "-p"))
        tmux("send-keys", "C-q")
        eventually(lambda: "ended with 0" in tmux("capture-pane", "-p"))
    finally:
        tmux("kill-server")
