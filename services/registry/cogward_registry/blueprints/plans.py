"""What differs between two states of a workspace."""

from collections.abc import Iterator
from typing import get_args

from msgspec.json import encode

from cogward_boundaries.diffs import hunks
from cogward_proto.blueprints import PlannedChange, WorkspaceFile
from cogward_proto.budgets import BudgetPeriod
from cogward_registry.blueprints.text import write


def _things(file: WorkspaceFile) -> Iterator[tuple[str, str, object]]:
    """Each thing's kind, its name, and what else there is to say of it."""
    if file.name:
        own = {"description": file.description, "hidden": file.hidden}
        yield "workspace", file.name, {key: value for key, value in own.items() if value not in (None, "")}
    for index, agent in enumerate(file.agents or ()):
        yield ("agent", agent.name.lower(), agent) if index else ("orchestrator", "", agent)
    for wire in file.wires or ():
        yield "wire", f"{wire.source} -> {wire.target}", ""
    for gear in file.gears or ():
        yield "gear", gear.name, gear
    for grant in file.gear_grants or ():
        yield "gear grant", f"{grant.gear} for {grant.agent or 'all agents'}", ""
    for server in file.mcp_grants or ():
        yield "MCP grant", f"{server.server} for {server.agent or 'all agents'}", ""
    for name, text in (file.instructions or {}).items():
        yield "instruction", name, text
    for binding in file.bindings or ():
        yield "binding", f"{binding.path} for {binding.agent or 'all agents'}", ""
    for period in get_args(BudgetPeriod):
        if amount := getattr(file.budgets, period, None):
            yield "budget", period, amount
    if file.policy:
        yield "policy", "", file.policy


def _texts(file: WorkspaceFile, other: WorkspaceFile) -> dict[tuple[str, str], str]:
    """Of the things that the other file lacks or has otherwise. Writing YAML is slow."""
    others = {(kind, name): encode(more) for kind, name, more in _things(other)}
    return {
        (kind, name): more if isinstance(more, str) else write(more)
        for kind, name, more in _things(file)
        if others.get((kind, name)) != encode(more)
    }


def _diff(old: str, new: str) -> str:
    lines = hunks(old.splitlines(), new.splitlines(), context=1)
    return "\n".join(line for line in lines if not line.startswith("@@") and line != "+{}")


def changes(before: WorkspaceFile, after: WorkspaceFile) -> list[PlannedChange]:
    old, new = _texts(before, after), _texts(after, before)
    return [
        PlannedChange(
            "add" if key not in old else "change" if key in new else "remove",
            *key,
            _diff(old.get(key, ""), new.get(key, "")),
        )
        for key in new | old
        if old.get(key) != new.get(key)
    ]
