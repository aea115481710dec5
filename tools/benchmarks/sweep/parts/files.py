"""Large trees and large files, for agents and for people."""

from sweep.trial import Trial

_TOUCH = """import pathlib
for path in pathlib.Path("src").rglob("*.*"):
    path.write_text(path.read_text().replace("\\n", " edited\\n", 3))
"""


def tree(t: Trial) -> None:
    workspace = t.workspace()
    files = t.inputs.tree(workspace.root, t.sized(2000, "files in a tree"))
    t.tool("`search_files` for rare text", workspace, "search_files", pattern=files[-1].stem)
    t.tool(
        "`search_files` for common text", workspace, "search_files", pattern=f"(?i){t.inputs.words(1)} \\w+"
    )
    t.tool("`search_files` by name", workspace, "search_files", glob=files[-1].name)
    command = t.inputs.steps(1, "execute_command", command="true")
    t.once("The first `execute_command`, approved", lambda: t.finish(workspace, command))
    for _ in range(3):  # Each saves more of the tree for undo.
        t.finish(workspace, command)
    t.tool("A later one", workspace, "execute_command", command="true")
    t.page("Open the files panel", workspace.path, "note.txt", layout="Build")
    t.tool("`write_file`, approved", workspace, "write_file", path="new.txt", content=t.inputs.prose(200))

    (workspace.root / "flat").mkdir()
    for _ in range(t.sized(500, "files in one folder")):
        (workspace.root / "flat" / t.inputs.name()).touch()
    t.tool("`list_directory`", workspace, "list_directory", path="flat")
    t.get("List a page", f"{workspace.path}/files", path="flat")
    t.cli("files list", "flat", "-w", workspace.name)
    t.once("Delete the folder", lambda: t.api.delete(f"{workspace.path}/files", path="flat", recursive=True))
    t.api.delete(workspace.path)


def large_file(t: Trial) -> None:
    workspace = t.workspace()
    lines = t.inputs.lines(t.sized(5000, "lines in a file")).splitlines(True)
    lines.insert(t.inputs.randrange(len(lines)), "THE MARK\n")
    (workspace.root / "large.txt").write_text("".join(lines))
    path = f"{workspace.path}/files"
    t.tool("`read_file` near the end", workspace, "read_file", path="large.txt", offset=len(lines) - 50)
    t.tool(
        "`edit_file`, approved", workspace, "edit_file", path="large.txt", old_text="MARK", new_text="MARKS"
    )
    common = {"old_text": f" {t.inputs.words(1)}", "new_text": " swapped", "replace_all": True}
    t.once(
        "`edit_file` throughout, approved",
        lambda: t.finish(workspace, t.inputs.steps(1, "edit_file", path="large.txt", **common)),
    )
    t.time("Open and save it", lambda: _save(t, f"{path}/text"))
    t.cli("files upload", workspace.root / "large.txt", "copy.txt", "-w", workspace.name)
    t.get("Download it", f"{path}/bytes", path="large.txt")


def _save(t: Trial, path: str) -> None:
    opened = t.api.get(path, path="large.txt")
    t.api.put(path, {"text": f"{opened['text']}more\n", "version": opened["version"]}, path="large.txt")


def undo(t: Trial) -> None:
    workspace = t.workspace()
    (workspace.root / "src").mkdir()
    (workspace.root / "touch.py").write_text(_TOUCH)
    files = t.inputs.tree(workspace.root / "src", t.sized(100, "files changed by a run"))
    before = files[0].read_text()
    task = t.inputs.steps(1, "execute_command", command="python3 touch.py")
    run = t.once("Run it", lambda: t.finish(workspace, task))
    path = f"/runs/{run['id']}/undo"
    t.get("Plan the undo", path)
    t.cli("undo", run["id"], "--dry-run")
    digest = t.api.get(path)["digest"]
    t.once("Undo it", lambda: t.api.post(path, {"digest": digest}))
    assert files[0].read_text() == before
