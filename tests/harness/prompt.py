"""`cogward` as a person runs it: at a terminal, or on a machine where no server runs."""

import os
import pty
import re
import select
import signal
import subprocess
from contextlib import suppress

import psutil
import yaml

from harness.api import eventually
from harness.server import COGWARD, clean_environment


class Prompt:
    """A command on a pseudo-terminal. `text` is what it has shown, without colours."""

    def __init__(self, arguments, env, cwd=None):
        self._keyboard, screen = pty.openpty()
        self._shown = b""
        self.process = subprocess.Popen(
            [*COGWARD, *map(str, arguments)],
            env=env,
            cwd=cwd,
            stdin=screen,
            stdout=screen,
            stderr=screen,
            # Tests that were started in the background would hand down an ignored Ctrl-C.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # noqa: PLW1509
        )
        os.close(screen)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self._keyboard)

    @property
    def text(self):
        with suppress(OSError):  # Linux's way of saying that the command has ended.
            while select.select([self._keyboard], [], [], 0)[0] and (more := os.read(self._keyboard, 65536)):
                self._shown += more
        return re.sub(r"\x1b\[[0-9;]*m|\r", "", self._shown.decode(errors="replace"))

    def expect(self, words, times=1):
        eventually(lambda: self.text.count(words) >= times or self.process.poll() is not None, 90)
        assert self.text.count(words) >= times, self.text

    def type(self, keys):
        os.write(self._keyboard, keys.encode())

    def exit_code(self):
        eventually(lambda: self.text is None or self.process.poll() is not None, 90)
        return self.process.returncode


def prompt_on(server, *arguments):
    return Prompt(arguments, server.env | {"COGWARD_URL": server.url, "COGWARD_TOKEN": server.token})


class Machine:
    """A home folder with no server running. Local models are looked for only at the scripted one."""

    def __init__(self, home, model, config=None):
        self.home, self.data = home, home / ".cogward"
        self.env = clean_environment() | {"HOME": str(home), "COGWARD_MODEL_DISCOVER": model.url}
        self.env.pop("OLLAMA_HOST", None)
        if config:
            self.data.mkdir(mode=0o700)
            (self.data / "config.yaml").write_text(yaml.safe_dump(config))

    def folder(self, name, **files):
        folder = self.home / name
        folder.mkdir(parents=True)
        for file, text in files.items():
            (folder / file).write_text(text)
        return folder

    def cli(self, *arguments, cwd=None, expect=0, env=None):
        options = {"input": "", "text": True, "timeout": 110, "capture_output": True, "cwd": cwd or self.home}
        done = subprocess.run(
            [*COGWARD, *map(str, arguments)], env=self.env | (env or {}), check=False, **options
        )
        assert done.returncode == expect, (done.returncode, done.stdout, done.stderr)
        return done


def family_of(data):
    """The children that the server on a data folder started, with theirs."""
    children = [psutil.Process(int(file.read_text().split()[0])) for file in (data / "run").glob("*.pid")]
    return [*children, *(process for child in children for process in child.children(recursive=True))]


def living(processes):
    def lives(process):
        with suppress(psutil.NoSuchProcess):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE

    return list(filter(lives, processes))
