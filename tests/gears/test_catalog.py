import base64

import pytest

from harness.api import unique
from harness.gears import approve, dry_run, install_gear, results_of, use_gear, write_gear
from harness.model import call
from harness.people import make_user


def forge(name, code="print(1)", **more):
    return call("forge_gear", name=name, description="Forged.", runtime="python", code=code, **more)


def test_only_an_approved_and_granted_gear_can_be_called(workspace, model, api):
    gear = write_gear(api, "print('ran')")
    api.post(f"{workspace.path}/gears", {"gear": gear["name"]})
    statuses = [use_gear(workspace, model, gear)["status"]]
    for step in (
        lambda: approve(api, gear),
        lambda: api.post(f"/gears/{gear['name']}/disable"),
        lambda: api.post(f"/gears/{gear['name']}/enable"),
        lambda: api.delete(f"{workspace.path}/gears/{gear['name']}"),
    ):
        step()
        statuses.append(use_gear(workspace, model, gear)["status"])

    assert statuses == ["denied", "ok", "denied", "ok", "denied"]


def test_code_that_changed_during_a_review_is_not_approved(api):
    read = write_gear(api, "print('read')")
    write_gear(api, "print('unread')", name=read["name"])

    refusal = api.post(f"/gears/{read['name']}/approve", {"digest": read["digest"]}, expect=409)

    assert "not the code you reviewed" in refusal["detail"]
    assert api.get(f"/gears/{read['name']}")["status"] == "pending"


def test_the_digest_covers_what_the_model_is_told(api):
    first = write_gear(api, "")
    changes = [{}, {"description": "Other."}, {"schema": {"required": ["a"]}}]

    digests = [write_gear(api, "", name=first["name"], **change)["digest"] for change in changes]

    assert digests[0] == first["digest"] and len(set(digests)) == 3


def test_the_approved_version_serves_until_the_next_is_and_can_come_back(workspace, model, api):
    old = install_gear(workspace, "print('one')")
    path = f"/gears/{old['name']}"
    new = write_gear(api, "print('two')", name=old["name"])
    api.post(f"{path}/rollback", {"version": 2}, expect=409)

    assert (new["status"], new["approved_version"], new["pending_version"]) == ("approved", 1, 2)
    assert [g["name"] for g in api.get("/gears", status="pending", q=old["name"])["items"]] == [old["name"]]
    assert "-print('one')\n+print('two')" in api.get(f"{path}/diff")["diff"]
    assert (use_gear(workspace, model, old)["text"], dry_run(workspace, old)["text"]) == ("one\n", "two\n")
    approve(api, new)
    assert use_gear(workspace, model, old)["text"] == "two\n"
    api.post(f"{path}/rollback", {})
    assert use_gear(workspace, model, old)["text"] == "one\n"
    assert [v["state"] for v in api.get(f"{path}/versions")["items"]] == ["approved_before", "in_service"]


def test_nobody_takes_anothers_name_and_only_admins_review(server, workspace, model, api):
    name, member = unique("gear"), make_user(server)
    results_of(workspace, model, forge(name))
    gear = api.get(f"/gears/{name}")
    source = {"description": "Mine.", "runtime": "bash", "code": "true"}

    assert "another's gear" in results_of(server.workspace(), model, forge(name.upper(), "2"))[0]["text"]
    api.post("/gears", source | {"name": name}, expect=409)
    member.post("/gears", source | {"name": name}, expect=409)
    member.post(f"/gears/{name}/versions", source, expect=403)
    member.post(f"/gears/{name}/approve", {"digest": gear["digest"]}, expect=403)
    member.delete(f"/gears/{name}", expect=403)
    assert api.get(f"/gears/{name}") == gear
    assert (gear["workspace"], api.post(f"/gears/{name}/versions", source)["version"]) == (workspace.name, 2)


def test_forging_again_undoes_nothing_that_a_person_decided(workspace, model, api):
    name = unique("gear")
    results_of(workspace, model, forge(name, timeout=5))
    approve(api, api.get(f"/gears/{name}"))
    api.delete(f"{workspace.path}/gears/{name}", agent="orchestrator")
    api.post(f"/gears/{name}/disable")

    results = results_of(workspace, model, forge(name, "print(2)"), forge(name, "print(3)", timeout=3000))

    assert [result["status"] for result in results] == ["ok", "error"]
    assert api.get(f"{workspace.path}/gears")["items"] == []
    gear = api.get(f"/gears/{name}")
    assert (gear["status"], gear["timeout"]) == ("disabled", 5)


def test_a_worker_can_grant_only_what_it_forged(workspace, model, api):
    workspace.add_agent("smith")
    own, foreign = unique("gear"), write_gear(api, "")["name"]
    task = model.script(forge(own), *(call("grant_gear", gear=name) for name in (foreign, f"gear_{own}")))

    results_of(workspace, model, call("delegate", agent="smith", task=task))

    offered = [{tool["function"]["name"] for tool in request["tools"]} for request in model.requests(task)]
    assert ["grant_gear" in tools for tools in offered[:2]] == [False, True]
    assert "only its forger" in model.results(task)[1]
    assert {grant["gear"] for grant in api.get(f"{workspace.path}/gears")["items"]} == {own}
    assert f"Every agent here has {own}" in model.results(task)[2]


def test_an_agent_is_not_shown_what_is_pending_elsewhere(server, workspace, model, api):
    tag = unique("tag")
    approved, pending = approve(api, write_gear(api, "", tags=[tag])), write_gear(api, "", tags=[tag])

    listed = results_of(workspace, model, call("list_gears", query=tag))[0]["text"]

    assert approved["name"] in listed and pending["name"] not in listed
    assert len(api.get("/gears", tag=tag)["items"]) == 2


def test_code_sent_as_base64_is_still_shown_as_text(api):
    files = {"main.py": b"print('plain')", "lib/data.bin": b"\xff"}
    sent = [
        {"path": p, "content": base64.b64encode(d).decode(), "encoding": "base64"} for p, d in files.items()
    ]
    gear = api.post("/gears", {"name": unique("g"), "description": "d", "runtime": "python", "files": sent})
    path = f"/gears/{gear['name']}/versions/1"

    assert [file["content"] for file in api.get(path)["files"]] == [None, "print('plain')"]
    assert api.http.get(f"{path}/file", params={"path": "lib/data.bin"}).content == b"\xff"


@pytest.mark.parametrize(
    "wrong",
    [
        {"name": "a b"},
        {"code": None},
        {"runtime": "binary", "code": "not base64!"},
        {"files": [{"path": "../x", "content": ""}]},
        {"files": [{"path": "/x", "content": ""}]},
        {"files": [{"path": ".cogward/run", "content": ""}]},
        {"files": [{"path": "./main.py", "content": ""}]},
        {"files": [{"path": "main.py/x", "content": ""}]},
        {"schema": {"type": "array"}},
        {"schema": {"properties": 3}},
        {"schema": {"text": {"type": "string"}}},
        {"schema": {"type": "object", "propertys": {"text": {"type": "string"}}}},
        {"schema": {"properties": {"input_files": {"type": "string"}}}},
        {"timeout": 0},
    ],
    ids=str,
)
def test_a_gear_that_could_not_work_is_refused(api, wrong):
    api.post(
        "/gears",
        {"name": unique("g"), "description": "d", "runtime": "python", "code": ""} | wrong,
        expect=400,
    )


def test_odd_names_and_numbers_are_not_found(api):
    name = write_gear(api, "")["name"]

    for path in ("%00", "%00/versions", f"{name}/versions/{10**30}", f"{name}/versions/1/file?path=%00"):
        assert api.http.get(f"/gears/{path}").status_code in (400, 404)
    api.delete(f"/gears/{name}")
    api.get(f"/gears/{name}", expect=404)
