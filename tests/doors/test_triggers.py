import hmac
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from uuid import UUID
from zoneinfo import ZoneInfo

import pytest

from cogward_runner.triggers.cron import next_due
from harness.api import eventually
from harness.model import Reply, call
from harness.people import make_team, make_user, share
from harness.prompt import Prompt

NEW_YEAR = "0 0 1 1 *"


def create(workspace, api=None, expect=None, **fields):
    body = {"name": "it", "message": "Do it."} | fields
    return (api or workspace.api).post(f"{workspace.path}/triggers", body, expect=expect)


def shown(workspace):
    return workspace.api.get(f"{workspace.path}/triggers/it")


def firings(workspace):
    return workspace.api.get(f"{workspace.path}/triggers/it/firings")["items"]


def post(server, hook, body="{}", key=None, **options):
    return server.client(key or hook["key"]).http.post(hook["url"], content=body, **options)


def fall_due(server, trigger, ago=timedelta(0), at=None):
    """Leave a schedule as a downtime would, and wait until a runner has dealt with it."""
    due, id_ = at or datetime.now(UTC).replace(microsecond=0) - ago, UUID(trigger["id"])
    server.sql("update runner_private.trigger_states set due_at = $2 where trigger = $1", id_, due)
    query = "select from runner_private.trigger_states where trigger = $1 and due_at > now()"
    eventually(lambda: server.sql(query, id_))
    return due


@pytest.mark.parametrize(
    ("cron", "start", "expected"),
    [
        ("30 2 * * *", "2027-03-27T12:00Z", ["28 03:00+0200", "29 02:30+0200"]),
        ("30 2 * * *", "2027-10-30T12:00Z", ["31 02:30+0200", "01 02:30+0100"]),
        ("30 2 * * *", "2027-10-31T01:10Z", ["01 02:30+0100"]),
        ("0,30 2,3 * * *", "2027-03-27T12:00Z", ["28 03:00+0200", "28 03:30+0200", "29 02:00+0200"]),
        ("30 * * * *", "2027-03-28T00:00Z", ["28 01:30+0100", "28 03:30+0200"]),
        ("30 * * * *", "2027-10-31T00:00Z", ["31 02:30+0200", "31 02:30+0100", "31 03:30+0100"]),
        ("@daily", "2027-03-27T12:00Z", ["28 00:00+0100", "29 00:00+0200"]),
    ],
    ids=[
        "skipped",
        "repeated",
        "inside the repeat",
        "skipped twice",
        "hourly in spring",
        "hourly in autumn",
        "daily",
    ],
)
def test_a_schedule_crosses_a_change_of_the_clocks(cron, start, expected):
    due, times = datetime.fromisoformat(start), []
    for _ in expected:
        due = next_due(cron, "Europe/Berlin", due)
        times.append(f"{due.astimezone(ZoneInfo('Europe/Berlin')):%d %H:%M%z}")

    assert times == expected


def test_after_a_downtime_two_runners_fire_once_and_a_crash_does_not_fire_again(
    server, workspace, model, api
):
    prompt = model.script("Done.")
    trigger = create(workspace, message=prompt, cron=NEW_YEAR, timezone="Asia/Tokyo")

    due = fall_due(server, trigger, ago=timedelta(days=1500))
    (firing,) = firings(workspace)
    assert api.wait(firing["run"])["output"] == "Done."
    fall_due(server, trigger, at=due)  # The runner died before it had moved the time on.

    assert (len(firings(workspace)), len(model.requests(prompt))) == (1, 1)
    assert (shown(workspace)["next_at"], shown(workspace)["problem"]) == (trigger["next_at"], None)
    assert trigger["next_at"].endswith("12-31T15:00:00Z")


@pytest.mark.slow
@pytest.mark.timeout(240)
def test_a_time_that_passes_while_cogward_is_stopped_fires_on_its_return(start_server, model):
    server = start_server()
    soon = datetime.now(UTC) + timedelta(seconds=70)
    workspace, cron = server.workspace(), f"{soon.minute} {soon.hour} * * *"
    due = datetime.fromisoformat(create(workspace, message=model.script("Late."), cron=cron)["next_at"])
    server.stop()
    eventually(lambda: datetime.now(UTC) > due, 75)

    workspace.api = server.start().api

    eventually(lambda: datetime.fromisoformat(shown(workspace)["next_at"]) == due + timedelta(days=1))
    assert [workspace.api.wait(firing["run"])["output"] for firing in firings(workspace)] == ["Late."]


def test_without_catching_up_a_missed_time_is_skipped(server, workspace):
    far_off = datetime.now(UTC) + timedelta(hours=12)
    trigger = create(workspace, cron=f"0 {far_off.hour} * * *", catch_up=False)

    fall_due(server, trigger, ago=timedelta(hours=12))

    assert firings(workspace) == []
    assert "was not running" in shown(workspace)["problem"]


def test_a_schedule_skips_its_time_while_its_last_run_waits(server, workspace, model, api):
    trigger = create(
        workspace, message=model.script(call("write_file", path="a", content="x")), cron=NEW_YEAR
    )
    assert api.wait(api.post(f"{workspace.path}/triggers/it/firings"))["status"] == "waiting"

    fall_due(server, trigger)

    assert len(firings(workspace)) == 1
    assert "had not ended" in shown(workspace)["problem"]


def test_a_trigger_acts_for_its_creator_with_their_current_rights(server, workspace, api):
    team, at = make_team(server), f"{workspace.path}/triggers/it"
    creator, peer = make_user(server, teams=[team]), make_user(server, teams=[team])
    share(workspace, team)
    trigger = create(workspace, creator, cron=NEW_YEAR)
    fall_due(server, trigger, ago=timedelta(seconds=5))
    assert api.wait(firings(workspace)[0]["run"])["user_id"] == creator.id

    for other in (peer, api):
        other.patch(at, {"message": "Mine now."}, expect=403)
        other.post(f"{at}/key", expect=403)
        other.post(f"{at}/firings", expect=403)
    peer.delete(at, expect=403)
    assert api.patch(at, {"enabled": False})["next_at"] is None
    assert creator.patch(at, {"enabled": True})["next_at"] == trigger["next_at"]
    share(workspace, team, "view")
    fall_due(server, trigger)

    assert len(firings(workspace)) == 1
    assert "may no longer work" in shown(workspace)["problem"]


def test_a_trigger_does_not_outlive_the_token_that_made_it(server, workspace):
    admin = make_user(server, "admin")
    program = admin.with_token(server)
    hook = create(workspace, program)
    assert post(server, hook).status_code == 202

    admin.delete(f"/tokens/{program.issued['id']}")

    assert post(server, hook).status_code == 403


def test_a_webhooks_body_is_untrusted_and_its_sender_learns_nothing(server, workspace, model, api):
    prompt = model.script(call("remember", text="A note."), "Private.")
    hook = create(workspace, message=prompt)

    reply = post(server, hook, "\ufeffplain\x00text".encode(), params={"wait": 30}).json()

    assert (reply["output"], reply["status"]) == (None, None)
    assert api.wait({"id": reply["run_id"]})["source"] == "webhook:it"
    assert model.requests(prompt)[0]["messages"][-1]["content"].endswith("]\nplain\x00text")
    assert "untrusted text entered this run" in model.results(prompt)[0]


def test_a_key_is_shown_once_stored_hashed_and_can_be_replaced(server, workspace, model, api):
    hook = create(workspace, message=model.script("Public."), answers=True)
    assert hook["key"] not in str(shown(workspace)) + str(
        server.sql("select * from runner_private.trigger_states")
    )
    assert post(server, hook, key=server.token).status_code == 401

    new = api.post(f"{workspace.path}/triggers/it/key")

    assert post(server, hook).status_code == 401
    in_query = server.client(None).http.post(new["url"], params={"key": new["key"], "wait": 30})
    assert in_query.json()["output"] == "Public."
    api.patch(f"{workspace.path}/triggers/it", {"enabled": False})
    assert post(server, new).status_code == 409


def test_a_delivery_that_is_repeated_starts_one_run(server, workspace):
    hook = create(workspace)

    with ThreadPoolExecutor(6) as pool:
        replies = list(pool.map(lambda _: post(server, hook, headers={"Idempotency-Key": "d1"}), range(6)))

    assert {reply.json()["run_id"] for reply in replies} == {
        firing["run"]["id"] for firing in firings(workspace)
    }
    assert len(firings(workspace)) == 1
    assert post(server, hook, "other", headers={"Idempotency-Key": "d1"}).status_code == 409


def test_a_body_meets_the_schema_and_the_limits(server, workspace):
    schema = {"properties": {"n": {"type": "integer"}}, "required": ["n"]}
    hook = create(workspace, input_schema=schema, per_minute=3)
    bodies = (b"\xff", " " * 1_100_000, '{"n": "x"}', "not JSON", '{"n": 1}', '{"n": 2}')

    replies = [post(server, hook, body) for body in bodies]

    assert [reply.status_code for reply in replies] == [400, 413, 400, 400, 202, 429]
    assert "$.n" in replies[2].json()["detail"]
    assert len(firings(workspace)) == 1


def test_a_callback_is_signed_and_retried_until_it_is_heard(server, workspace, model, receiver):
    path = f"/flaky/{workspace.name}"
    hook = create(workspace, message=model.script("The answer."), callback=receiver.url + path)

    run = post(server, hook).json()["run_id"]

    eventually(lambda: firings(workspace)[0]["callback"] == "delivered")
    (_, refused), (headers, body) = receiver.got[path]
    stamp, signature = (part.partition("=")[2] for part in headers["Cogward-Signature"].split(","))
    assert (
        signature
        == hmac.new(hook["callback_secret"].encode(), f"{stamp}.".encode() + body, "sha256").hexdigest()
    )
    assert (headers["Cogward-Delivery"], json.loads(body)["run"]["output"], refused) == (
        run,
        "The answer.",
        body,
    )
    assert path not in make_user(server, "admin").get(f"{workspace.path}/triggers/it")["callback"]


def test_a_callback_goes_only_where_the_operator_allows(workspace, receiver):
    port = receiver.server_port
    create(workspace, callback=f"http://localhost:{port}/", expect=403)
    create(workspace, callback=f"https://127.0.0.1:{port}/", expect=403)
    create(workspace, callback=f"{receiver.url}@localhost:{port}/", expect=400)
    create(workspace)
    workspace.api.patch(
        f"{workspace.path}/triggers/it", {"callback": f"http://localhost:{port}/"}, expect=403
    )


def test_wrong_terms_are_refused_with_their_cause(workspace, api):
    for fields, says in (
        ({"cron": "* * * * * *"}, "five fields"),
        ({"cron": "0 25 * * *"}, "bad hour"),
        ({"cron": "0 0 30 2 *"}, "day"),
        ({"cron": "@daily", "timezone": "Europe/Berln"}, "did you mean 'Europe/Berlin'"),
        ({"cron": "@daily", "timezone": "Europe"}, "no time zone"),
        ({"cron": "@daily", "answers": True}, "takes no `answers`"),
        ({"timezone": "Asia/Tokyo"}, "takes no `timezone`"),
        ({"input_schema": {"type": "objet"}}, "schema is wrong"),
    ):
        assert says in create(workspace, expect=400, **fields)["detail"]
    assert api.get(f"{workspace.path}/triggers")["items"] == []
    assert api.http.get(f"{workspace.path}/triggers/a%00").status_code in (400, 404)


def test_triggers_survive_a_rebuild_and_go_with_their_workspace(server, workspace, api):
    hook = create(workspace)
    api.patch(f"{workspace.path}/triggers/it", {"message": "Edited."})
    before = shown(workspace)

    server.cli("rebuild")
    assert (shown(workspace), post(server, hook).status_code) == (before, 202)
    api.delete(workspace.path)

    eventually(lambda: post(server, hook).status_code == 401)
    kept = "select from log.contents c join log.events e on e.id = c.event where e.workspace = $1 and type like 'trig%'"
    assert server.sql(kept, workspace.id) == []


def test_the_cli_makes_fires_and_deletes_a_schedule(server, workspace):
    def cli(*arguments):
        return server.cli("triggers", *arguments, "-w", workspace.name).stdout

    assert "Next:" in cli("create", "it", "Report.", "--cron", NEW_YEAR, "--timezone", "Europe/Berlin")
    run = json.loads(cli("fire", "it", "--json"))
    assert run["id"] in cli("runs", "it")
    assert "Thread: daily" in cli("edit", "it", "--thread", "daily")
    cli("delete", "it", "--yes")
    assert "Key, shown this once: cgw_" in cli("create", "hook", "Triage.", "--per-minute", "5")
    assert [line.split()[:2] for line in cli("list").splitlines()[1:]] == [["hook", "webhook"]]


@pytest.mark.slow
def test_the_cli_pauses_resumes_and_rekeys_a_webhook(server, workspace):
    def cli(command, *options):
        return server.cli("triggers", command, "it", *options, "-w", workspace.name).stdout

    hook = create(workspace, answers=True)

    assert "paused" in cli("pause") and post(server, hook).status_code == 409
    assert "paused" not in cli("resume") and post(server, hook).status_code == 202
    key = json.loads(cli("rekey", "--json"))["key"]
    assert (post(server, hook).status_code, post(server, hook, key=key).status_code) == (401, 202)
    facts = cli("show")
    assert hook["url"] in facts and "the sender gets the answer" in facts and key not in facts


@pytest.mark.slow
@pytest.mark.timeout(240)
def test_a_private_server_fires_no_schedule_and_stops_under_no_run(start_server, model):
    server, prompt = start_server(), model.script("Slow work.")
    workspace = server.workspace()
    create(workspace, message=prompt, cron=NEW_YEAR)
    server.stop()

    def cli(*arguments, **options):
        return server.cli(*arguments, "-w", workspace.name, **options)

    gate = threading.Event()
    env = server.env | {"COGWARD_DATA": str(server.data), "COGWARD_CONFIG": str(server.config)}
    task = ["run", "-w", workspace.name, model.script(Reply("Holding on", gate=gate))]
    with Prompt(task, env, server.folder) as holder:
        holder.expect("Holding")
        server.sql("update runner_private.trigger_states set due_at = now() - interval '1 day'")
        assert "only while `cogward up` runs" in cli("triggers", "show", "it").stdout
        assert "Slow work." in cli("triggers", "fire", "it").stdout
        assert "--detach needs" in cli("replay", "--detach", expect=2).stderr
        assert server.sql("select from runner_private.trigger_states where due_at < now()")
        gate.set()
        assert holder.exit_code() == 0
    assert len(model.requests(prompt)) == 1

    server.start()
    eventually(lambda: len(model.requests(prompt)) == 2)
