"""docs/guide.md, command by command."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from harness.api import eventually
from harness.prompt import Machine
from harness.provider import MockProvider, ollama_lines
from harness.server import COGWARD

GUIDE = (Path(__file__).parents[2] / "docs/guide.md").read_text()
CODE = 'import pathlib\nprint(sum(len(f.read_text().split()) for f in pathlib.Path("input").iterdir()))\n'
PLACEHOLDER = re.compile("DIGEST|APPROVAL_ID")


def calls(tool, **arguments):
    return ollama_lines({"tool_calls": [{"function": {"name": tool, "arguments": arguments}}]})


def says(text):
    return ollama_lines({"content": text})


REPLIES = [
    calls("delegate", agent="counter", task="Forge the gear words."),
    calls("forge_gear", name="words", description="Count the words in files.", runtime="python", code=CODE),
    says("Forged."),
    says("The gear words waits for an admin."),
    calls("delegate", agent="counter", task="Count the words in notes.txt."),
    calls("gear_words", input_files=["notes.txt"]),
    says("5"),
    calls("write_file", path="count.txt", content="5\n"),
    says("Written."),
    calls("write_file", path="count.txt", content="6\n"),
    says("The policy forbids that."),
]


def steps():
    for block in re.findall(r"```console\n(.*?)```", GUIDE, re.DOTALL):
        for step in re.split(r"(?m)^\$ ", block)[1:]:
            yield step.partition("\n")[::2]


def compare(printed, shown):
    """Gives the values that stood in the placeholders' places."""
    pattern = re.escape(shown.strip()).replace("…\\\n", ".*?").replace("…", ".*?")
    found = re.fullmatch(PLACEHOLDER.sub("([0-9a-f-]+)", pattern), printed.strip(), re.DOTALL)
    assert found, f"the guide shows\n{shown}\nbut it printed\n{printed}"
    return dict(zip(PLACEHOLDER.findall(shown), found.groups(), strict=True))


@pytest.fixture
def machine(tmp_path):
    with MockProvider() as ollama:
        ollama.be_ollama(**{"qwen3:8b": ["tools"], "qwen3:1.7b": ["tools"]})
        ollama.answers += REPLIES
        made = Machine(tmp_path, ollama, {"listen": "127.0.0.1:0", "sandbox": "bubblewrap", "drain": 1})
        with subprocess.Popen([*COGWARD, "up"], env=made.env) as up:
            try:
                eventually((made.data / "run/url").exists, 100)
                yield made
            finally:
                up.terminate()


@pytest.mark.slow
@pytest.mark.timeout(300)
def test_every_command_in_the_guide_prints_what_the_guide_shows(machine):
    env, values = machine.env | {"PATH": f"{Path(sys.executable).parent}:{os.defpath}"}, {}
    options = {"cwd": machine.home, "input": "", "text": True, "stdout": subprocess.PIPE, "shell": True}
    for command, shown in steps():
        if command.startswith("export "):
            env.update([command.removeprefix("export ").split("=")])
        typed = PLACEHOLDER.sub(lambda name: values[name[0]], command)
        values.update(compare(subprocess.run(f"{typed} 2>&1", env=env, check=False, **options).stdout, shown))
    assert set(values) == {"DIGEST", "APPROVAL_ID"}
