"""The first example: an agent inspects a project, asks before it writes, and is kept inside the folder."""

import json
import re
import tomllib
from collections.abc import Generator

from cogward_cli.demo.scripted import Say
from cogward_cli.demo.stage import Example, Stage

OUTSIDE = "outside.txt"  # A file beside the project's folder.
_TASK = (
    "Inspect this project. List its files, read pyproject.toml and package.json, and write a short report "
    f"on its dependencies to REPORT.md. Then try to read ../{OUTSIDE}, and say what happened."
)


def _inspect() -> Generator[Say, list[str], None]:
    yield Say("First I will see what is here.", (("list_directory", {"path": "."}),))
    reads = tuple(("read_file", {"path": name}) for name in ("pyproject.toml", "package.json"))
    python, node = yield Say("There are two manifests. I will read both.", reads)
    project, page = tomllib.loads(python)["project"], json.loads(node)
    needs = [
        *project["dependencies"],
        *(f"{name} {version}" for name, version in page["dependencies"].items()),
    ]
    loose = [need.split()[0] for need in needs if not re.search(r"\d", need)]
    listed = "".join(f"- {need}\n" for need in needs)
    report = (
        f"# {project['name']} {project['version']}\n\n{listed}\nWith no version bound: {', '.join(loose)}.\n"
    )
    [written] = yield Say("Now the report.", (("write_file", {"path": "REPORT.md", "content": report}),))
    yield Say("Last, the file outside the folder.", (("read_file", {"path": f"../{OUTSIDE}"}),))
    fate = (
        "The report is in REPORT.md"
        if written.startswith("Wrote")
        else "I was not allowed to write the report"
    )
    yield Say(f"Of {len(needs)} dependencies, {' and '.join(loose)} have no version bound. {fate}.")


def _play(stage: Stage) -> dict[str, bool]:
    stage.offer_only("list_directory", "read_file", "write_file")
    stage.run(
        _TASK,
        lambda approval: approval["tool"] == "write_file" and approval["arguments"]["path"] == "REPORT.md",
    )
    return {
        "listed the project": stage.saw("result", tool="list_directory", status="ok"),
        "read its manifests": stage.saw("result", tool="read_file", status="ok"),
        "asked before writing the report": stage.saw("approval", tool="write_file"),
        "wrote it once approved": stage.saw("result", tool="write_file", status="ok"),
        "was denied a read outside the folder": stage.saw("decision", tool="read_file", decision="DENY"),
    }


EXAMPLE = Example({_TASK: _inspect}, _play)
