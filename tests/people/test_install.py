"""What needs an install of its own: its last admin, its restart and its webhook."""

import hmac
import json
import shlex
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import yaml

from harness.api import eventually
from harness.model import call
from harness.people import make_user, sign_in
from harness.server import COGWARD
from harness.tables import read_models

SECRET = "a secret for the webhook"


class Receiver(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        self.server.got.append(
            (self.path, self.headers, self.rfile.read(int(self.headers["content-length"])))
        )
        self.send_response(307 if len(self.server.got) == 1 else 204)
        self.send_header("location", "/elsewhere")
        self.end_headers()


@pytest.fixture(scope="module")
def receiver():
    with HTTPServer(("127.0.0.1", 0), Receiver) as running:
        running.got = []
        threading.Thread(target=running.serve_forever, args=(0.05,), daemon=True).start()
        yield running
        running.shutdown()


@pytest.fixture(scope="module")
def server(start_server, receiver):
    config = {"approvals": {"webhook": f"http://127.0.0.1:{receiver.server_port}/private-path"}}
    return start_server(
        config, env={"COGWARD_APPROVALS_WEBHOOK_SECRET": SECRET, "COGWARD_POSTGRES_POLICY": "for a replica"}
    )


def test_a_waiting_approval_reaches_the_webhook_signed_and_a_redirect_is_retried_not_followed(
    server, model, workspace, receiver
):
    run = workspace.run(model.script(call("write_file", path="a.txt", content="private words")))
    eventually(lambda: server.sql("select from policy_private.notices where due_at = 'infinity'"))
    assert [path for path, _, _ in receiver.got] == ["/private-path"] * 2
    _, headers, body = receiver.got[-1]
    signed = dict(part.split("=") for part in headers["Cogward-Signature"].split(","))
    assert signed["v1"] == hmac.new(SECRET.encode(), f"{signed['t']}.".encode() + body, "sha256").hexdigest()
    assert (
        json.loads(body)["approval"]["id"]
        == headers["Cogward-Delivery"]
        == server.api.approvals(run)[0]["id"]
    )
    assert b"private words" not in body
    assert "private-path" not in server.log.read_text()


@pytest.mark.slow
def test_two_replicas_tell_of_each_approval_once(server, model, workspace, receiver):
    local = ["--data", server.data, "--config", server.config, "--listen", "127.0.0.1:0"]
    connected = "select from pg_stat_activity where usename = 'cogward_policy' and query like '%notices%'"
    with subprocess.Popen([*COGWARD, "serve", "policy", *local], env=server.env) as replica:
        try:
            eventually(lambda: server.sql(connected))
            receiver.got[:] = [None]  # Past the first answer, which is a redirect.
            for _ in range(20):
                workspace.run(model.script(call("write_file", path="a.txt", content="a")))
            eventually(lambda: len(receiver.got) > 20)
        finally:
            replica.terminate()
    eventually(lambda: not server.sql("select from policy_private.notices where due_at <> 'infinity'"))
    assert (
        len({headers["Cogward-Delivery"] for _, headers, _ in receiver.got[1:]})
        == len(receiver.got[1:])
        == 20
    )


def test_the_last_admin_stays_and_the_machine_can_recover_another(server):
    for change in ({"role": "member"}, {"disabled": True}):
        server.api.patch("/users/admin", change, expect=409)
    server.api.delete("/users/admin", expect=409)

    pair = [make_user(server, "admin"), make_user(server, "admin")]
    pair[0].delete("/users/admin")
    server.api.get("/me", expect=401)
    with ThreadPoolExecutor() as threads:
        answers = threads.map(
            lambda admin: admin.http.patch(f"/users/{admin.id}", json={"role": "member"}), pair
        )
    assert sorted(answer.status_code for answer in answers) == [200, 409]

    link = json.loads(server.cli("recover", "--json").stdout)["url"]
    assert link.startswith(server.url)
    assert server.client(sign_in(server, code=link.partition("#")[2])).get("/me")["role"] == "admin"
    assert server.api.get("/me")["name"] == "admin"


@pytest.mark.slow
def test_the_commands_for_people(server):
    server.cli("teams", "create", "ops")
    server.cli(
        "users",
        "add",
        "lead@example.test",
        "--role",
        "team-lead",
        "--team",
        "ops",
        "--password",
        input="a long password\n",
    )
    assert "ops may view" in server.cli("share", "ops", "--view").stdout
    assert "ops (view)" in server.cli("teams", "map").stdout
    exported = server.cli("login", server.url, "lead@example.test", input="a long password\n").stdout
    env = dict(word.split("=", 1) for word in shlex.split(exported)[1:])
    token = server.client(server.cli("tokens", "create", "job", "-w", "default", env=env).stdout.strip())
    assert token.get("/workspaces/default")["access"] == 1
    server.cli("tokens", "revoke", "job", env=env)
    token.get("/me", expect=401)
    for removal in (("teams", "delete", "ops"), ("users", "remove", "lead@example.test")):
        assert "--yes" in server.cli(*removal, expect=2).stderr
        server.cli(*removal, "--yes")


@pytest.mark.slow
def test_a_restart_writes_nothing_for_the_admin_token_and_a_rebuild_keeps_every_login(server):
    token = make_user(server).with_token(server, scope="view")
    before = read_models(server)
    server.cli("rebuild")
    assert read_models(server) == before
    written = "select xmin::text from gateway_private.credentials where kind = 'admin-token'"
    row, secret = server.sql(written), token.token
    server.stop()
    server.start()
    assert server.sql(written) == row
    server.client(secret).get("/me")


@pytest.mark.slow
def test_a_member_who_takes_the_name_default_does_not_get_the_configured_folder(server):
    server.api.patch("/workspaces/default", {"name": "earlier"})
    member = make_user(server)
    member.post("/workspaces", {"name": "default", "model": "scripted"})
    config = yaml.safe_load(server.config.read_text())
    config["workspace"]["hidden"] = ["*.bak"]
    server.config.write_text(yaml.safe_dump(config))
    server.stop()
    server.start()
    assert server.api.get("/workspaces/default")["root"] is None
    assert "config.yaml leaves it alone" in server.log.read_text()
