"""Calls, results and approvals in words. The command line and the TUI say the same."""

import json
from datetime import UTC, datetime

from cogward_cli.output import safe, when
from cogward_proto.timeline import Entry
from cogward_proto.tools import Json


def one_line(text: object, width: int = 100) -> str:
    line = " ".join(safe(str(text)[: 20 * width]).split())
    return line if len(line) <= width else f"{line[: width - 1]}…"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def in_full(value: object) -> str:
    return safe(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=2))


def arguments_in_brief(arguments: Json | str | None) -> str:
    if not isinstance(arguments, dict):
        return one_line(arguments or "")
    pairs = (
        f"{name}={one_line(json.dumps(value, ensure_ascii=False), 48)}" for name, value in arguments.items()
    )
    return one_line(" ".join(pairs))


def duration(ms: int) -> str:
    return f"{ms} ms" if ms < 1000 else f"{ms / 1000:.1f} s"


def result_in_brief(entry: Entry) -> str:
    if entry.forgotten:
        return "(forgotten)"
    if entry.status != "ok":
        return one_line(f"{entry.status}: {entry.error}", 200)
    lines = (entry.text or "").strip().splitlines()
    said = one_line(lines[0], 70) if len(lines) == 1 else counted(len(lines), "line")
    return f"{said} · {duration(entry.ms or 0)}"


def spent(usage: Json) -> str:
    parts = [counted(usage["model_calls"], "model call")]
    if usage["input_tokens"] is not None:
        parts.append(f"{usage['input_tokens']:,} tokens in, {usage['output_tokens']:,} out")
    if usage["cost"]:
        parts.append(f"cost {usage['cost']:.4f}")
    return " · ".join(parts)


def approval_facts(approval: Json) -> dict[str, str]:
    minutes = int((datetime.fromisoformat(approval["expires_at"]) - datetime.now(UTC)).total_seconds() / 60)
    left = f"in {round(minutes / 60)} h" if minutes >= 120 else f"in {max(minutes, 0)} min"
    facts = {
        "Agent": f"{approval['agent'] or approval['requested_by']} in {approval['workspace']}",
        "Risk": approval["risk"] or "not rated",
        "Rule": f"{approval['rule']}: {approval['reason']}",
    }
    if approval["status"] != "pending":
        return facts | {"Answer": f"{approval['status']} by {approval['answered_by'] or 'cogward'}"}
    if not approval["may_answer"]:
        facts["Needs"] = " and ".join(approval["approvers"]) or "the person who started the run"
    return facts | {"Expires": f"{when(approval['expires_at'])} ({left})"}


def diff_colour(line: str) -> str | None:
    return {"+": "green", "-": "red", "@": "cyan"}.get(line[:1])
