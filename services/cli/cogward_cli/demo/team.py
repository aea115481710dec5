"""The second example: the orchestrator builds a team, a worker forges a gear, and an admin approves it."""

import json
from collections.abc import Generator

import click

from cogward_cli.client import path
from cogward_cli.demo.scripted import Say
from cogward_cli.demo.stage import NO_PERSON, Example, Stage
from cogward_cli.output import at_terminal, note
from cogward_proto.tools import Json

_BUILD = (
    "We need our sales totalled every week. Create the workers toolsmith and clerk, on different models if "
    "you can, and wire yourself to both. Have toolsmith forge a Python gear with no arguments that prints "
    "the cents of each item in input/sales.csv, and have clerk say what the columns of sales.csv are."
)
_USE = "The gear is approved. Have toolsmith run it on sales.csv, and tell me our best seller."
_FORGE = "Forge a gear that totals the cents of each item in sales.csv."
_DESCRIBE = "Say what the columns of sales.csv are."
_TOTAL = "Run your gear on sales.csv, and give me its output."
_CODE = """\
import collections, csv, json

totals = collections.Counter()
with open("input/sales.csv", newline="") as sales:
    for sale in csv.DictReader(sales):
        totals[sale["item"]] += int(sale["cents"])
print(json.dumps(totals))
"""
_Replies = Generator[Say, list[str], None]


def _build() -> _Replies:
    yield Say("First, the models that I can use.", (("models_list", {}),))
    toolsmith = {"name": "toolsmith", "role": "You write small, tested tools.", "model": "script"}
    clerk = {"name": "clerk", "role": "You read files and describe them.", "model": "script-small"}
    yield Say("I will make two workers.", (("agent_create", toolsmith), ("agent_create", clerk)))
    tasks = {"toolsmith": _FORGE, "clerk": _DESCRIBE}
    yield Say(
        "Now the wires.", tuple(("wire_create", {"source": "orchestrator", "target": name}) for name in tasks)
    )
    handed_out = tuple(("delegate", {"agent": name, "task": task}) for name, task in tasks.items())
    forged, described = yield Say("Both can work at once.", handed_out)
    yield Say(f"From clerk: {described}\nFrom toolsmith: {forged}")


def _forge() -> _Replies:
    gear = {
        "name": "item_totals",
        "description": "Total the cents of each item in sales.csv.",
        "runtime": "python",
    }
    [forged] = yield Say("", (("forge_gear", gear | {"code": _CODE}),))
    yield Say(forged)


def _describe() -> _Replies:
    [sales] = yield Say("", (("read_file", {"path": "sales.csv"}),))
    columns, *rows = sales.splitlines()
    yield Say(f"It has {len(rows)} sales, with the columns {columns.replace(',', ', ')}.")


def _use() -> _Replies:
    [output] = yield Say("", (("delegate", {"agent": "toolsmith", "task": _TOTAL}),))
    totals: dict[str, int] = json.loads(output)
    best = max(totals, key=totals.__getitem__)
    yield Say(f"The best seller is {best}, with {totals[best]} of {sum(totals.values())} cents.")


def _total() -> _Replies:
    [output] = yield Say("", (("gear_item_totals", {"input_files": ["sales.csv"]}),))
    yield Say(output)


def _review(stage: Stage, gear: Json) -> tuple[bool, bool]:
    """Read, dry-run and approve, as an admin does. Gives whether the dry run worked, and whether it is approved."""
    client, name = stage.client, gear["name"]
    version = client.get(path("gears", name, "versions", gear["version"]))
    note(f"\nThe gear {name} is pending. An admin reads it first:", bold=True)
    for file in version["files"]:
        note(
            "\n".join(f"│ {line}" for line in [f"--- {file['path']}", *(file["content"] or "").splitlines()])
        )
    where = path("workspaces", stage.workspace, "gears", name, "dry-run")
    tried = client.post(where, {"input_files": ["sales.csv"]}, wait=90)
    note(f"A dry run in the sandbox {tried['status']}: {(tried['output'] or tried['error'] or '').strip()}")
    if tried["status"] != "succeeded":
        return False, False
    if not at_terminal():
        note(f"Approving digest {version['digest'][:12]}: {NO_PERSON}.", fg="yellow")
    elif not click.confirm(f"Approve digest {version['digest'][:12]}?", default=None, err=True):
        stage.declined = True
        return True, False
    client.post(path("gears", name, "approve"), {"digest": version["digest"]})
    return True, True


def _play(stage: Stage) -> dict[str, bool]:
    stage.run(_BUILD, lambda approval: approval["tool"] == "wire_create")
    gears = (
        gear
        for gear in stage.client.items("/gears", status="pending")
        if gear["workspace"] == stage.workspace
    )
    gear = next(gears, None)
    tried, approved = _review(stage, gear) if gear else (False, False)
    if approved:
        stage.run(_USE, lambda _: False)
    return {
        "created workers": stage.saw("result", tool="agent_create", status="ok"),
        "asked before drawing wires": stage.saw("approval", tool="wire_create"),
        "delegated along them": stage.saw("delegation"),
        "had a worker forge a gear": gear is not None,
        "dry-ran it in the sandbox": tried,
        "approved the digest that was read": approved,
        "used it from the catalog": gear is not None
        and stage.saw("result", tool=f"gear_{gear['name']}", status="ok"),
    }


EXAMPLE = Example({_BUILD: _build, _FORGE: _forge, _DESCRIBE: _describe, _USE: _use, _TOTAL: _total}, _play)
