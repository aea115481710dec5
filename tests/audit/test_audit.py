import json

import pytest

from harness.api import eventually
from harness.model import call


@pytest.fixture(scope="module")
def own(start_server):
    return start_server({"audit": {"path": "audit.jsonl"}})


@pytest.fixture(scope="module")
def story(own, model):
    workspace = own.workspace()
    (workspace.root / "a").write_text("text")
    steps = [
        call("read_file", path="a"),
        call("write_file", path="b", content="1e400 é"),
        call("read_file", path="../x"),
    ]
    run = own.api.approve_all(workspace.start(model.script(*steps)))
    return workspace, run


@pytest.fixture(scope="module")
def exported(own, story):
    return own.api.http.get("/audit/export").text.splitlines()


def verify(own, tmp_path, lines, *options, expect=1):
    (tmp_path / "export").write_text("".join(f"{line}\n" for line in lines))
    return own.cli("audit", "verify", tmp_path / "export", *options, expect=expect).stdout


def test_an_export_has_the_cognis_fields_and_who_acted(own, story):
    records = [
        json.loads(line)
        for line in own.cli("audit", "export", "--run", story[1]["id"], "--kind", "call").stdout.splitlines()
    ]

    read, written, denied = records
    assert [record["tool_name"] for record in records] == ["read_file", "write_file", "read_file"]
    assert [record["policy_decision"]["action"] for record in records] == ["ALLOW", "PROMPT", "DENY"]
    assert [record["execution_result"]["success"] for record in records] == [True, True, False]
    assert [(e["event"], e.get("by", {}).get("name")) for e in written["permission_events"]] == [
        ("requested", None),
        ("approved", "admin"),
    ]
    assert (read["run_id"], read["actor"]["name"], read["agent"]["name"]) == (
        story[1]["id"],
        "admin",
        "orchestrator",
    )
    assert read["timestamp"].endswith("+00:00") and read["timeout_events"] == []
    assert denied["execution_result"]["started"] is False


def test_records_can_be_filtered_and_paged(own, story):
    def tools(**filters):
        return [
            r["tool_name"] or r["event"] for r in own.api.get(f"{story[0].path}/audit", **filters)["items"]
        ]

    assert tools(decision="PROMPT") == tools(tool="write_file") == ["write_file"]
    assert tools(kind="change") == ["agent.saved", "workspace.saved"]
    assert tools(since="2999-01-01T00:00:00") == []
    first = own.api.get(f"{story[0].path}/audit", limit=2)
    assert tools()[2:] == tools(cursor=first["next"])


def test_the_live_log_an_export_and_the_audit_file_verify(own, exported, tmp_path):
    assert "verifies" in own.cli("audit", "verify").stdout
    assert "verifies" in verify(own, tmp_path, exported, "--key", own.data / "audit.pub", expect=0)
    file = own.folder / "audit.jsonl"
    eventually(lambda: len(file.read_text().splitlines()) >= len(exported))
    assert "verifies" in own.cli("audit", "verify", file).stdout


def _edit(lines, n, old, new):
    assert old in lines[n]
    return [*lines[:n], lines[n].replace(old, new), *lines[n + 1 :]]


def _hide(lines, n):
    gone, following = json.loads(lines[n]), json.loads(lines[n + 1])
    following["proof"]["links"][:0] = gone["proof"]["links"]
    return [*lines[:n], json.dumps(following), *lines[n + 2 :]]


def _strip_text(lines, n):
    record = json.loads(lines[n]) | {"arguments": None, "erased": True}
    del record["proof"]["salt"]
    return [*lines[:n], json.dumps(record), *lines[n + 1 :]]


TAMPERING = {
    "a field": lambda lines, n: _edit(lines, n, '"action":"PROMPT"', '"action":"ALLOW"'),
    "the arguments": lambda lines, n: _edit(lines, n, '"path":"b"', '"path":"c"'),
    "an event with its record": lambda lines, n: _edit(lines, n, "write_file", "other_tool"),
    "a removal": lambda lines, n: lines[:n] + lines[n + 1 :],
    "a removal that keeps the chain": _hide,
    "a swap": lambda lines, n: [*lines[:n], lines[n + 1], lines[n], *lines[n + 2 :]],
    "an unrecorded erasure": _strip_text,
    "a cut": lambda lines, n: lines[: n + 1],
}


@pytest.mark.parametrize("tamper", TAMPERING.values(), ids=TAMPERING)
def test_verifying_offline_names_the_first_bad_line(own, exported, tamper):
    from cogward_views.audit.offline import verify_lines  # noqa: PLC0415

    n = next(n for n, line in enumerate(exported) if json.loads(line)["tool_name"] == "write_file")

    found = verify_lines([line.encode() for line in tamper(exported, n)], None, [], complete=False)

    assert not found.ok
    assert f"line {n + 1}" in found.problem


def test_an_export_signed_by_another_key_is_refused(own, exported, tmp_path):
    assert "not signed by" in verify(own, tmp_path, exported, "--key", "ab" * 32)


def test_erasing_audit_text_is_recorded_and_all_still_verifies(own, model, tmp_path):
    workspace, file = own.workspace(), own.folder / "audit.jsonl"
    run = workspace.run(model.script(call("read_file", path="very-private-name")))
    eventually(lambda: "very-private-name" in file.read_text())

    own.cli("audit", "erase", own.api.timeline(run, "call")[0]["call_id"])

    lines = own.api.http.get("/audit/export").text.splitlines()
    assert "very-private-name" not in file.read_text() + "".join(lines)
    assert (json.loads(lines[-1])["event"], json.loads(lines[-1])["actor"]["name"]) == (
        "audit.erased",
        "admin",
    )
    assert own.api.post("/audit/verify")["ok"]
    verify(own, tmp_path, lines, expect=0)
    own.cli("audit", "verify", file)


def test_the_audit_file_goes_on_after_a_crash_in_mid_line(own, model):
    workspace, file = own.workspace(), own.folder / "audit.jsonl"
    run = workspace.run(model.script(call("write_file", path="late", content="x")))
    workspace.run(model.script("Puts the open call's first events in the file."))
    eventually(lambda: run["id"] in file.read_text())
    with file.open("a") as torn:
        torn.write('{"run_id": "half a li')

    own.api.approve_all(run)

    eventually(lambda: '"path":"late"' in file.read_text())
    own.cli("audit", "verify", file)
    assert list(own.folder.glob("audit.jsonl.d/*")) == []


def test_secrets_are_redacted_by_value_and_by_field_name(own, model):
    # Apart, the runner knows its own secrets, and tokens only by the shape that Cogward gives them.
    secret = (own.data / "secrets/sealing_key").read_text() if "--split" in own.flags else own.token
    workspace = own.workspace()
    (workspace.root / "leak").write_text(f"the token is {secret}")
    prompt = model.script(call("read_file", path="leak"), call("read_file", path="a", password="hunter2"))

    run = workspace.run(f"{secret} {prompt}")

    assert secret not in json.dumps(model.requests(prompt))
    assert not own.sql("select from log.contents where position($1 in body) > 0", secret.encode())
    assert "hunter2" not in json.dumps(own.api.get("/audit", run_id=run["id"]))
