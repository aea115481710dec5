"""What must hold after any faults. Its witnesses are the tools' own marks and the clients' own records."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from clients import Client
from marks import Marks
from records import NEVER, Desk, Effect, Sent

from harness.api import Api
from harness.server import Server
from harness.tables import all_rows, read_models

_MARK = re.compile(r"mark-[0-9a-f]{16}")
_MESSAGE = re.compile(r"script-[0-9a-f]{12}")
_MESSAGE_AS_BYTES = re.compile(b"script-".hex() + "[0-9a-f]{24}")


def _all_sent(clients: list[Client]) -> list[Sent]:
    return [sent for client in clients for desk in client.desks for sent in desk.sent]


def _starts(effect: Effect, marks: Marks) -> list[float]:
    """A model call may be repeated, so a second delegation shows only in the marks of its worker."""
    return [effect.heard] if effect.heard != NEVER else marks.times.get(effect.mark, [])


def tried(clients: list[Client], marks: Marks) -> dict[str, int]:
    """How often each promise was put to the test. A check that nothing reached proves nothing."""
    found: Counter[str] = Counter()
    for sent in _all_sent(clients):
        found["messages after a forget"] += any(forgotten for _, forgotten in sent.before)
        for effect in sent.effects:
            found[f"{effect.kind}s started"] += bool(_starts(effect, marks))
            if effect.kind != "stray" and effect.approve and (barred := sent.barred(effect)):
                found["calls after a cancel" if barred == "cancel" else "calls after a revocation"] += 1
    kinds = ("commands started", "gears started", "delegations started", "messages after a forget")
    return {kind: found[kind] for kind in (*kinds, "calls after a cancel", "calls after a revocation")}


def _effect(sent: Sent, effect: Effect, starts: list[float], audited: list[dict]) -> Iterator[str]:
    what = f"the {effect.kind} {effect.mark} of run {sent.run}"
    outcomes = [record["execution_result"] for record in audited]
    if not starts:
        if any(outcome["success"] for outcome in outcomes):
            yield f"{what} is said to have succeeded, but never started"
        return
    if len(starts) > 1:
        yield f"{what} started {len(starts)} times"
    if effect.kind == "stray":
        yield f"{what} ran with no grant"
    if effect.kind == "command" and not (effect.approve and effect.answered < starts[0]):
        yield f"{what} ran with no approval"
    if barred := sent.barred(effect):
        yield f"{what} ran after its {'cancel' if barred == 'cancel' else f'revocation ({barred})'}"
    if [outcome["started"] for outcome in outcomes] != [True]:
        yield f"{what} ran, but the audit has not one decision that started it: {outcomes}"
    elif effect.kind == "command" and "approved" not in str(audited[0]["permission_events"]):
        yield f"{what} ran, but the audit has no approval of it"


def _run(api: Api, sent: Sent) -> Iterator[str]:
    run, timeline = api.get(f"/runs/{sent.run}"), api.timeline({"id": sent.run})
    answered = (run["status"], run["output"]) == ("succeeded", sent.answer)
    if not answered and not (sent.cancelling and run["status"] == "cancelled"):
        yield f"run {sent.run} is {run['status']}, without its answer: {run['error']}"
    if timeline[0].get("text") != (None if sent.forgotten else sent.text):
        yield f"the message of run {sent.run} is {timeline[0].get('text')!r}"
    calls, results = (sorted(e["call_id"] for e in timeline if e["kind"] == k) for k in ("call", "result"))
    if calls != results:
        yield f"in run {sent.run}, calls and results do not pair up"
    if api.approvals(run):
        yield f"run {sent.run} has ended, and still asks for an approval"


def _as_the_model_saw_it(sent: Sent, requests: list[dict]) -> Iterator[str]:
    if not requests and not sent.cancelling:
        yield f"the message of run {sent.run} never reached the model"
    for seen in {frozenset(_MESSAGE.findall(json.dumps(request))) for request in requests}:
        for earlier, forgotten in sent.before:
            if forgotten and earlier.text in seen:
                yield f"run {sent.run} showed the model the forgotten message of run {earlier.run}"
            if not (forgotten or earlier.cancelling or earlier.text in seen):
                yield f"run {sent.run} lost the message of run {earlier.run} from its thread"


def _one_run_each(api: Api, desk: Desk) -> Iterator[str]:
    page = api.get(f"{desk.workspace.path}/runs")
    stored = page["items"]
    while page.get("next"):
        page = api.get(f"{desk.workspace.path}/runs", cursor=page["next"])
        stored += page["items"]
    if sorted(run["id"] for run in stored) != sorted(sent.run for sent in desk.sent):
        yield f"{len(desk.sent)} messages in {desk.workspace.name} became {len(stored)} runs"


def _still_kept(server: Server, everything: list[Sent], files: list[str]) -> Iterator[str]:
    text = "\n".join([*(row for _, row in all_rows(server)), *files])
    kept = {*_MESSAGE.findall(text), *(bytes.fromhex(h).decode() for h in _MESSAGE_AS_BYTES.findall(text))}
    for sent in everything:
        if sent.forgotten == (sent.text in kept):
            yield f"the message of run {sent.run} is {'forgotten, yet' if sent.forgotten else 'not'} stored"


def _audited_calls(export: str) -> dict[str, list[dict]]:
    by_mark = defaultdict(list)
    for record in map(json.loads, export.splitlines()):
        for mark in _MARK.findall(str(record["arguments"])):
            by_mark[mark].append(record)
    return by_mark


def violations(server: Server, clients: list[Client], marks: Marks) -> Iterator[str]:
    export, audit_file = server.folder / "export.jsonl", server.data.parent / "audit.jsonl"
    export.write_bytes(server.api.http.get("/audit/export").content)
    audited, everything = _audited_calls(export.read_text()), _all_sent(clients)
    for client in clients:
        if client.error:
            yield f"a client gave up: {client.error!r}"
        for desk in client.desks:
            yield from _one_run_each(server.api, desk)
    for sent in everything:
        yield from _run(server.api, sent)
        yield from _as_the_model_saw_it(sent, clients[0].model.requests(sent.text))
        for effect in sent.effects:
            yield from _effect(sent, effect, _starts(effect, marks), audited.get(effect.mark, []))
    for what in ([], [export], [audit_file]):
        if (verified := server.cli("audit", "verify", *what, expect=None)).returncode:
            yield verified.stdout + verified.stderr
    yield from _still_kept(server, everything, [f.read_text() for f in (export, audit_file, server.log)])
    before = read_models(server)
    server.cli("rebuild")
    if changed := set(before) ^ set(read_models(server)):
        yield f"rebuilding changed {len(changed)} rows, such as {changed.pop()}"
