"""Cogward as it is installed: from a wheel built from a git URL, outside the checkout, and used by an ordinary user."""

import json
import os
import pwd
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import httpx
import pytest

from harness.api import eventually
from harness.model import call
from harness.prompt import Machine, family_of, living

ROOT = Path(__file__).parents[2]
INSTALLER = ROOT / "services/cli/cogward_cli/embedded/install-packages.sh"
IS_ROOT = os.geteuid() == 0


def slow(test):
    return pytest.mark.slow(pytest.mark.timeout(900)(test))


def git_url(folder):
    """Of a repository with the working tree as its one commit, so without what git ignores."""
    subprocess.run(["git", "init", "-q", folder], check=True)
    git = [
        "git",
        "--git-dir",
        folder / ".git",
        "--work-tree",
        ROOT,
        "-c",
        "user.name=test",
        "-c",
        "user.email=",
    ]
    subprocess.run([*git, "add", "-A"], cwd=ROOT, check=True)
    subprocess.run([*git, "commit", "-qm", "The working tree", "--no-gpg-sign"], check=True)
    return f"git+{folder.as_uri()}"


@pytest.fixture(scope="module")
def installed():
    """A folder that anyone may enter, with the wheel installed on a Python that anyone may run."""
    python = "/usr/bin/python3" if IS_ROOT else sys.executable
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        folder.chmod(0o755)
        subprocess.run([python, "-m", "venv", folder / "venv"], check=True, umask=0o022)
        pip = [folder / "venv/bin/pip", "-q"]
        subprocess.run([*pip, "wheel", "--no-deps", "-w", folder, git_url(folder / "clone")], check=True)
        wheel = next(folder.glob("*.whl"))
        subprocess.run(
            [*pip, "install", "--no-compile", "-c", ROOT / "requirements.txt", wheel], check=True, umask=0o022
        )
        yield folder


class User(Machine):
    """Whoever runs the tests or, if that is root, `nobody`."""

    def __init__(self, installed, model):
        super().__init__(Path(tempfile.mkdtemp(dir=installed)), model)
        self.project = self.folder("project", **{"a.txt": "from a wheel"})
        self.env = {name: self.env[name] for name in ("HOME", "COGWARD_MODEL_DISCOVER")}
        self.env |= {"PATH": os.defpath, "COGWARD_SANDBOX": "bubblewrap", "TMPDIR": str(self.home)}
        self._program, self._as = installed / "venv/bin/cogward", {}
        if IS_ROOT:
            nobody = pwd.getpwnam("nobody")
            self._as = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            for path in (self.home, *self.home.rglob("*")):
                os.chown(path, nobody.pw_uid, nobody.pw_gid)

    def start(self, *arguments):
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "text": True}
        return subprocess.Popen(
            [self._program, *arguments], env=self.env, cwd=self.project, **streams, **self._as
        )

    def does(self, *arguments, expect=0):
        process = self.start(*arguments)
        said, _ = process.communicate(timeout=300)
        assert process.returncode == expect, said
        return said


@slow
def test_from_a_wheel_it_finds_a_local_model_and_does_its_main_job(installed, model):
    user = User(installed, model)
    prompt = model.script(
        call("read_file", path="a.txt"), call("execute_command", command="cp a.txt b.txt"), "Copied."
    )
    [approval] = json.loads(user.does("run", "--json", prompt, expect=3))["approvals"]
    assert "Copied." in user.does("approvals", "approve", approval["id"])
    assert (user.project / "b.txt").read_text() == "from a wheel"
    assert "The audit verifies" in user.does("audit", "verify")
    assert "✓ The audit verifies" in user.does("demo", "--scripted")


@slow
def test_an_ordinary_user_starts_it_signs_in_and_stops_it(installed, model):
    user = User(installed, model)
    with user.start("up", "--listen", "127.0.0.1:0") as up:
        try:
            assert "Cogward is ready" in up.stdout.readline()
            url, _, code = up.stdout.readline().split()[-1].partition("/sign-in#")
            with httpx.Client(base_url=url, trust_env=False) as browser:
                assert browser.post("/api/v1/session", json={"code": code}).status_code == 204
                assert "<script" in browser.get("/").text
            family = eventually(lambda: family_of(user.data))
        finally:
            up.terminate()
    assert up.returncode == 0 and not living(family)


def machine_with(folder, **programs):
    """A PATH with the given shell scripts, and no package manager of the real machine."""
    for name in ("sh", "bash", "env", "dirname", "basename", "cksum", "cut", "cat"):
        (folder / name).symlink_to(shutil.which(name))
    for name, script in programs.items():
        (folder / name.replace("_", "-")).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name.replace("_", "-")).chmod(0o755)
    return {
        "env": {"PATH": str(folder), "HOME": str(folder)},
        "stdin": subprocess.DEVNULL,
        "capture_output": True,
        "text": True,
    }


def test_homebrew_is_asked_only_for_what_is_missing(tmp_path):
    options = machine_with(
        tmp_path, brew='if [ "$1" = list ]; then [ "$3" = nats-server ]; else echo "brew $*"; fi'
    )
    done = subprocess.run(["/bin/sh", INSTALLER, "postgresql@17", "nats-server"], check=True, **options)
    assert done.stderr.splitlines()[-1] == "brew install postgresql@17"


def test_with_no_rights_the_exact_command_is_printed(tmp_path):
    options = machine_with(tmp_path, apt_get="echo ran", dpkg_query="exit 1", id="echo 1000", sudo="exit 1")
    done = subprocess.run(["/bin/sh", INSTALLER, "nats-server"], check=False, **options)
    assert done.returncode == 1 and "ran" not in done.stderr
    assert done.stderr.splitlines()[-1] == f"  sh '{INSTALLER}' nats-server"


def test_too_old_a_python_is_explained(tmp_path):
    shutil.copytree(ROOT / "tools", tmp_path / "tools")
    options = machine_with(tmp_path, old='[ "$1" = -V ] && echo Python 3.9.2')
    options["env"]["PYTHON"] = "old"
    done = subprocess.run([tmp_path / "tools/run"], check=False, **options)
    assert done.returncode == 1 and "needs Python 3.11 or newer, and found Python 3.9.2" in done.stderr
