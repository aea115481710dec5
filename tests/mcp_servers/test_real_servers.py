import shutil
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from harness.api import Workspace, eventually
from harness.model import call

pytestmark = [pytest.mark.slow, pytest.mark.timeout(300)]

GIT_SERVER = "mcp-server-git==2026.10.19"
FILESYSTEM = {  # As Cognis configures it, with the version pinned.
    "transport": "stdio",
    "command": "npx",
    "args": ["-y", "@modelcontextprotocol/server-filesystem@2026.8.31", "."],
    "env": {"NODE_ENV": "production"},
    "cwd": ".",
    "enabled": True,
}


@pytest.fixture(scope="module")
def git_server():
    folder = Path(sys.prefix, "cache", GIT_SERVER.replace("==", "-"))
    if not (program := folder / "bin" / "mcp-server-git").exists():
        subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
        subprocess.run([folder / "bin" / "pip", "install", "--quiet", GIT_SERVER], check=True)
    return str(program)


def test_the_filesystem_server_works_from_the_first_run(start_server, results):
    if not shutil.which("npx"):
        pytest.skip("npx is not installed")
    server = start_server(
        {"mcp": {"wait": 90, "servers": {"filesystem": FILESYSTEM | {"start_timeout": 90}}}}
    )
    root = server.roots / "default"
    (root / ".env").write_text("hidden-text")
    (root / ".ssh").mkdir()
    (root / ".ssh" / "config").write_text("hidden-text")

    _, _, read, both, tree = results(
        Workspace(server.api, "", "default", root),
        call("filesystem__write_file", path="a.txt", content="hello"),
        call("filesystem__move_file", source=str(root / "a.txt"), destination="b.txt"),
        call("filesystem__read_text_file", path="b.txt"),
        call("filesystem__read_multiple_files", paths=["b.txt", ".env"]),
        call("filesystem__directory_tree", path="."),
    )

    assert read == (root / "b.txt").read_text() == "hello"
    assert "hidden in this workspace" in both
    assert "b.txt" in tree and "config" not in tree


def test_the_git_server_commits_without_the_network_and_is_closed_when_idle(
    start_server, results, git_server
):
    git = {"command": git_server, "args": ["--repository", "."], "network": False}
    server = start_server({"mcp": {"servers": {"git": git}, "idle": 2}})
    workspace = server.workspace()
    subprocess.run(["git", "init", "--quiet", workspace.root], check=True)
    (workspace.root / "a.txt").write_text("hello")
    server.api.post(f"{workspace.path}/mcp", {"server": "git"})

    *_, log, outside = results(
        workspace,
        call("git__git_add", repo_path=str(workspace.root), files=["a.txt"]),
        call("git__git_commit", repo_path=".", message="Say hello"),
        call("git__git_log", repo_path="."),
        call("git__git_status", repo_path=str(server.roots / "default")),
    )

    assert "Say hello" in log
    assert "leads out" in outside
    eventually(
        lambda: not any(git_server in (p.info["cmdline"] or ()) for p in psutil.process_iter(["cmdline"]))
    )
