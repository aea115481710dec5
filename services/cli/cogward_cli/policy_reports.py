"""What the policy commands print for people."""

from collections.abc import Iterator

from cogward_cli.runs.wording import counted
from cogward_proto.tools import Json

_APART = {
    "boundary": "denied by a hard boundary, whatever the policy",
    "erased": "not decided again, because their text was erased",
    "redacted": "not decided again, because a rule tests an argument that was redacted",
    "outdated": "decided otherwise at the time than the policy in force would; see --against record",
}


def _ruled(ruled: Json) -> str:
    who = f", for {' and '.join(ruled['approvers'])}" if ruled["approvers"] else ""
    return f"{ruled['action']} ({ruled['rule']}{who})"


def explanation(found: Json) -> Iterator[str]:
    yield f"{_ruled(found)}: {found['reason']}. {found['detail']}".rstrip()
    if found["boundary"]:
        yield "No rule or approval can change that."
        return
    yield f"Effects: {', '.join(found['effects']) or 'none'}." + (
        f" Risk: {found['risk']}." if found["risk"] else ""
    )
    scope = None
    for rule in found["tried"]:
        if scope != (scope := rule["scope"]):
            yield f"\nThe {scope}'s policy:"
        line = f"line {rule['line']}" if rule["line"] else ""
        yield f"{'>' if rule['matched'] else ' '} {line:<9} {rule['action']:<6} {rule['rule']}: {rule['why']}"


def cases(results: Json, file: str) -> Iterator[str]:
    for case in results["items"]:
        if not case["passed"]:
            got = f"{case['action']} by {case['rule']} ({case['reason']})"
            yield f"{file}:{case['line']}: {case['name']}: expected {case['expected']}, got {got}"
    yield f"{len(results['items']) - results['failed']} passed, {results['failed']} failed."


def simulation(report: Json) -> Iterator[str]:
    yield f"{report['changed']:,} of {counted(report['calls'], 'recorded call')} would be decided differently."
    for group in report["changes"]:
        yield f"\n{counted(group['calls'], 'call')}: {_ruled(group['before'])} -> {_ruled(group['after'])}"
        yield from (f"  {each['at'][:10]}  {each['tool']} {each['arguments']}" for each in group["examples"])
    if more := report["changed"] - sum(group["calls"] for group in report["changes"]):
        yield f"\n{counted(more, 'more call')}, under other rules."
    if apart := [f"{counted(report[key], 'call')}: {why}." for key, why in _APART.items() if report[key]]:
        yield from ("", *apart)


def suggestions(rules: list[Json]) -> Iterator[str]:
    if not rules:
        yield "Nothing to suggest: no call has been approved that often, with none like it rejected."
        return
    yield "# Nothing is applied. Copy what you want into the policy, and try it with `cogward policy simulate`."
    for rule in rules:
        people = "1 person" if rule["people"] == 1 else f"{rule['people']} people"
        yield f"\n# {counted(rule['approvals'], 'approval')} by {people}. Put it just above {rule['before']}."
        yield from (f"  {line}" for line in rule["text"].splitlines())
