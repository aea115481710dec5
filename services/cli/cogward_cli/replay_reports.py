"""Replays, as people read them."""

import shutil
import textwrap
from collections.abc import Callable, Iterator
from itertools import zip_longest

import click

from cogward_cli.amounts import figure, money, tokens
from cogward_cli.client import Client, path
from cogward_cli.main import OPTIONS
from cogward_cli.output import Column, print_json, safe, say, table
from cogward_cli.runs.wording import counted, duration
from cogward_proto.tools import Json

_MOST_LINES = 12  # Of one reply or call. --json has all of it.
_FORGOTTEN = "(forgotten)"


_FIGURES: dict[str, Callable[[Json], str]] = {
    "model calls": lambda effort: tokens(effort["model_calls"]),
    "tool calls": lambda effort: tokens(effort["tool_calls"]),
    "input": figure("input_tokens", "unreported_calls", tokens),
    "output": figure("output_tokens", "unreported_calls", tokens),
    "cost": figure("cost", "unpriced_calls", money),
    "model time": lambda effort: duration(effort["model_ms"]),
}


def verdict(run: Json) -> str:
    made = f"{run['matched_calls']} of {counted(run['original']['effort']['tool_calls'], 'call')}"
    answer = {True: ", same answer", False: ", other answer", None: ""}[run["same_answer"]]
    return {
        "same": f"same calls{answer}",
        "fewer": f"only {made}{answer}",
        "parted": f"parted on {run['parted_on']}, after {made}",
        "failed": f"failed: {run['error'] or _FORGOTTEN}",
    }.get(run["verdict"], str(run["verdict"]))


def tally(replay: Json) -> str:
    return ", ".join(f"{count} {name}" for name, count in replay["verdicts"].items())


def _efforts(original: Json, replayed: Json) -> None:
    sides = [original | {"side": "original"}, replayed | {"side": "replay"}]
    table(sides, {"": "side", **_FIGURES})


def _texts(step: Json | None, unshared: str) -> Iterator[str]:
    if step is None:
        return
    if step["text"] != "":
        yield step["text"] or _FORGOTTEN
    for call in step["calls"]:
        mark = f"[{unshared}] " if not call["shared"] else "[out of order] " if call["reordered"] else ""
        yield f"> {mark}{call['tool']} {_FORGOTTEN if call['arguments'] is None else call['arguments']}"


def _lines(step: Json | None, unshared: str, width: int) -> Iterator[str]:
    for text in _texts(step, unshared):
        start = safe(text[: 2 * _MOST_LINES * width])
        lines = [line for part in start.splitlines() for line in textwrap.wrap(part, width)]
        yield from lines[:_MOST_LINES]
        if len(lines) > _MOST_LINES or len(text) > 2 * _MOST_LINES * width:
            yield "…"


def show_comparison(found: Json) -> None:
    if OPTIONS.json:
        print_json(found)
        return
    run, width = found["run"], max(20, (shutil.get_terminal_size((120, 0)).columns - 7) // 2)
    original = run["original"]
    say(f"{original['agent']} in run {original['tree_id']}: {run['input'] or _FORGOTTEN}\n")
    left, right = f"original, {original['model']}", f"replay, {run['model']}"
    click.secho(safe(f"    {left:<{width}} | {right}{', new role' * (found['role'] is not None)}"), bold=True)
    for number, (theirs, ours) in enumerate(zip_longest(found["original"], found["replayed"]), 1):
        sides = _lines(theirs, "not replayed", width), _lines(ours, "not in the record", width)
        for n, (left, right) in enumerate(zip_longest(*sides, fillvalue="")):
            say(f"{'' if n else number:>3} {left:<{width}} | {right}".rstrip())
    say("")
    _efforts(original["effort"], run["effort"])
    say("\n".join(["", f"Verdict: {verdict(run)}", *found["caveats"]]))


def _both(name: str) -> Column:
    return lambda run: f"{_FIGURES[name](run['original']['effort'])} / {_FIGURES[name](run['effort'])}"


def show_replay(client: Client, replay: Json) -> None:
    """A replay of one run is shown step by step."""
    if OPTIONS.json:
        print_json(replay)
        return
    if replay["total"] == 1:
        show_comparison(client.get(path("runs", replay["runs"][0]["id"], "comparison")))
        return
    figures = {name: _both(name) for name in ("input", "output", "cost", "model time")}
    table(
        replay["runs"],
        {"id": "id", "task": lambda run: (run["input"] or "")[:24], **figures, "verdict": verdict},
    )
    say("Each figure is original / replay. `cogward replays show ID` shows a run step by step.\n")
    on = ", ".join(replay["models"]) + " with a new role" * replay["new_role"]
    say(f"{counted(replay['total'], 'run')} of {replay['agent']} on {on}: {tally(replay)}.")
    if replay["compared"]:
        say(f"Both answered in {replay['compared']}, and in {replay['same_answers']} with the same words:\n")
        _efforts(replay["original"], replay["replayed"])
    if replay["spent"]["model_calls"]:
        spent = ", ".join(f"{name} {_FIGURES[name](replay['spent'])}" for name in ("input", "output", "cost"))
        say(f"\nThe whole replay: {spent}.")
