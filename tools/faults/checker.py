"""What must hold after any faults. Its witnesses are the tools' own marks and the clients' own records."""

import json
from collections import Counter
from collections.abc import Iterator

from clients import Client

from harness.server import Server
from harness.tables import read_models


def marks_of(client: Client) -> Counter[str]:
    file = client.workspace.root / "marks"
    return Counter(file.read_text().split() if file.exists() else [])


def _side_effects(client: Client, started: str) -> Iterator[str]:
    for mark, times in marks_of(client).items():
        if times > 1:
            yield f"the side effect {mark} started {times} times"
        if mark not in client.allowed:
            yield f"{mark} ran {'after its refusal or revocation' if mark in client.revoked else 'with no approval'}"
        if mark not in started:
            yield f"{mark} ran, but the audit has no decision that started it"


def _messages(client: Client) -> Iterator[str]:
    api = client.workspace.api
    for sent in client.sent:
        run, timeline = api.get(f"/runs/{sent.run}"), api.timeline({"id": sent.run})
        if run["status"] not in ("succeeded", "failed", "cancelled" if sent.cancelled else ""):
            yield f"run {sent.run} is {run['status']}"
        if timeline[0].get("text") != (None if sent.forgotten else sent.text):
            yield f"the message of run {sent.run} is {timeline[0].get('text')!r}"
        if not sent.cancelled and not client.model.requests(sent.text):
            yield f"the message of run {sent.run} never reached the model: {run['error']}"
        if "invalid request" in (run["error"] or ""):
            yield f"run {sent.run} sent the model an invalid history"
        calls, results = (
            sorted(e["call_id"] for e in timeline if e["kind"] == kind) for kind in ("call", "result")
        )
        if calls != results:
            yield f"in run {sent.run}, calls and results do not pair up"
    if (stored := api.get(f"{client.workspace.path}/runs", limit=1000)).get("next") is None and len(
        stored["items"]
    ) != len(client.sent):
        yield f"{len(client.sent)} messages became {len(stored['items'])} runs"


def violations(server: Server, clients: list[Client]) -> Iterator[str]:
    export = server.folder / "export.jsonl"
    export.write_bytes(server.api.http.get("/audit/export").content)
    records = map(json.loads, export.read_text().splitlines())
    started = " ".join(str(r["arguments"]) for r in records if (r["execution_result"] or {}).get("started"))
    for client in clients:
        if client.error:
            yield f"a client gave up: {client.error!r}"
        yield from _side_effects(client, started)
        yield from _messages(client)
    for what in ([], [export], [server.data.parent / "audit.jsonl"]):
        if (verified := server.cli("audit", "verify", *what, expect=None)).returncode:
            yield verified.stdout + verified.stderr
    before = read_models(server)
    server.cli("rebuild")
    if changed := set(before) ^ set(read_models(server)):
        yield f"rebuilding changed {len(changed)} rows, such as {changed.pop()}"
