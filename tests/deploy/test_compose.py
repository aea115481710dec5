"""compose.yaml on a real engine, by the commands in docs/compose.md."""

import json
import shutil
import subprocess
from contextlib import closing

import docker
import httpx
import pytest
import yaml

from cogward_cli.embedded.children import free_port
from cogward_proto.subjects import SERVICES
from harness import images
from harness.api import Api, Workspace, eventually, unique
from harness.gears import install_gear, results_of, run_command
from harness.model import ScriptedModel, call
from harness.networks import on_the_engines_host
from harness.server import clean_environment

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]
MCP_SERVER = images.ROOT / "tests/deploy/notes_server.py"


class ModelOnTheHost(ScriptedModel):
    def __init__(self, address):
        self._address = address
        super().__init__()

    def server_bind(self):
        self.server_address = (self._address, 0)
        super().server_bind()


class Stack:
    def __init__(self, engine, model, config):
        self.engine, self.name, self.api = engine, unique("cogward-test"), None
        self.program = ["docker-compose"] if shutil.which("docker-compose") else ["docker", "compose"]
        self.env = clean_environment() | {
            "COMPOSE_PROJECT_NAME": self.name,
            "COGWARD_IMAGE": images.cogward(),
            "COGWARD_SANDBOXES_IMAGE": images.sandbox(),
            "POSTGRES_IMAGE": images.postgres(),
            "NATS_IMAGE": images.nats(),
            "COGWARD_PORT": str(free_port()),
            "COGWARD_CONFIG_DIR": str(config),
            "COGWARD_MODEL_MODEL": "scripted",
            "COGWARD_MODEL_ENDPOINT": f"http://host.docker.internal:{model.server_port}/v1",
        }
        self.env["DOCKER_SOCKET"] = self.env["DOCKER_HOST"].removeprefix("unix://")
        self.url = f"http://127.0.0.1:{self.env['COGWARD_PORT']}"

    def compose(self, *arguments, given=b"", fails=False):
        command = [*self.program, "-f", images.ROOT / "compose.yaml", "--env-file", "/dev/null", *arguments]
        done = subprocess.run(command, env=self.env, input=given, capture_output=True, check=False)
        assert bool(done.returncode) == fails, (done.stderr.decode()[-3000:], self.last_words())
        return done.stderr if fails else done.stdout

    def containers(self, service=None):
        labels = [f"com.docker.compose.project={self.name}"]
        labels += [f"com.docker.compose.service={service}"] if service else []
        return self.engine.containers.list(all=True, filters={"label": labels}, ignore_removed=True)

    def last_words(self):
        return {each.name: each.logs(tail=5) for each in self.containers() if "admin" not in each.name}

    def inside(self, service, *command):
        return self.containers(service)[0].exec_run(command, user="10001").output.decode()

    def up(self, *flags):
        self.compose("up", "-d", "--wait", "--no-build", *flags)
        self._hang_up()
        self.api = Api(self.url, self.inside("gateway", "cat", "/run/cogward/admin_token"))

    def cli(self, *arguments):
        return self.compose("run", "--rm", "-T", "cli", *arguments).decode()

    def workspace(self):
        made = self.api.post("/workspaces", {"name": unique("ws"), "model": "scripted"})
        return Workspace(self.api, made["id"], made["name"], None)

    def _hang_up(self):
        if self.api:
            self.api.http.close()

    def down(self):
        self._hang_up()
        self.compose("--profile", "tools", "down", "--volumes")


@pytest.fixture(scope="module")
def engine():
    images.cogward()  # First: its wheels are downloaded, and the engine's host may have no route out.
    with on_the_engines_host(), closing(docker.from_env()) as client:
        yield client


@pytest.fixture(scope="module")
def model(engine):
    (bridge,) = engine.networks.get("bridge").attrs["IPAM"]["Config"]
    with ModelOnTheHost(bridge.get("Gateway") or bridge["Subnet"].partition("/")[0][:-1] + "1") as running:
        yield running
        running.shutdown()


@pytest.fixture(scope="module")
def stack(engine, model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("config")
    config = yaml.safe_load((images.ROOT / "deploy/compose/config.yaml").read_text())
    config["model"]["provider"] = "openai-compatible"
    config["mcp"] = {"servers": {"notes": {"command": "python3", "args": ["-c", MCP_SERVER.read_text()]}}}
    (folder / "config.yaml").write_text(yaml.safe_dump(config))
    folder.chmod(0o755)
    made = Stack(engine, model, folder)
    try:
        made.up()
        yield made
    finally:
        made.down()


def test_a_run_completes_with_an_approval_and_a_gear(stack, model):
    workspace = stack.workspace()
    gear = install_gear(
        workspace, "import os; print(6 * 7, os.getuid(), os.path.exists('/var/run/docker.sock'))"
    )
    prompt = model.script(
        call("write_file", path="a.txt", content="x"), call(f"gear_{gear['name']}"), "Done."
    )

    run = workspace.run(prompt)
    assert run["status"] == "waiting", run

    assert stack.api.approve_all(run)["status"] == "succeeded"
    assert "42 65534 False" in model.results(prompt)[1]
    assert stack.api.get("/sandbox")["kind"] == "docker"


def test_commands_and_mcp_servers_see_one_workspace_of_the_volume(stack, model):
    workspace = stack.workspace()
    stack.api.post(f"{workspace.path}/mcp", {"server": "notes"})
    tools = eventually(lambda: stack.api.get("/mcp/servers/notes")["tools"], 60)

    (noted,) = results_of(workspace, model, call(tools[0]["alias"], text="from a server"))
    seen = run_command(workspace, model, "sh -c 'cat note; touch made; ls -A . /data /run/cogward'")["text"]

    assert noted["text"] == "kept"
    assert "from a server" in seen and "made" in seen and seen.count("No such file") == 2


def test_the_link_signs_in_on_the_published_port(stack):
    assert stack.cli("link").startswith(f"{stack.url}/")
    assert "<html" in httpx.get(stack.url, trust_env=False).text


def test_each_container_has_only_what_it_needs(stack):
    found = {each.labels["com.docker.compose.service"]: each.attrs for each in stack.containers()}
    published = {name: ports for name, each in found.items() if (ports := each["HostConfig"]["PortBindings"])}
    sockets = [name for name, each in found.items() if "docker.sock" in json.dumps(each["Mounts"])]

    assert published == {
        "gateway": {"8710/tcp": [{"HostIp": "127.0.0.1", "HostPort": stack.env["COGWARD_PORT"]}]}
    }
    assert sockets == ["executor"]
    assert stack.inside("executor", "ls", "/run/cogward").split() == ["nats_executor"]
    assert stack.inside("runner", "ls", "/run/cogward").split() == [
        "nats_runner",
        "postgres_runner",
        "sealing_key",
    ]
    assert list(found["executor"]["NetworkSettings"]["Networks"]) == [f"{stack.name}_default"]
    for service in SERVICES:
        status = stack.inside(service, "cat", "/proc/1/status")
        assert "Uid:\t10001\t10001" in status and "CapPrm:\t0000000000000000" in status, service


def test_three_runners_share_the_runs_and_the_executor_cannot_be_scaled(stack, model):
    stack.up("--scale", "runner=3")
    workspace = stack.workspace()

    runs = [workspace.start(model.script(call("list_directory", path="."), "Done.")) for _ in range(30)]

    assert {stack.api.wait(run)["status"] for run in runs} == {"succeeded"}
    addresses = [
        each.attrs["NetworkSettings"]["Networks"][f"{stack.name}_default"]["IPAddress"]
        for each in stack.containers("runner")
    ]
    scraped = [httpx.get(f"http://{address}:9464/metrics", trust_env=False).text for address in addresses]
    assert len(scraped) == 3
    assert sum("cogward_model_call_seconds_count" in text for text in scraped) > 1
    assert b"container name" in stack.compose(
        "up", "--no-start", "--no-deps", "--scale", "executor=2", "executor", fails=True
    )


def test_an_upgrade_keeps_the_secrets_and_a_waiting_run_and_restarts_nats(stack, engine, model):
    run = stack.workspace().run(model.script(call("write_file", path="a.txt", content="x"), "Done."))
    token, newer = stack.api.token, f"localhost/{stack.name}:newer"
    engine.images.get(images.cogward()).tag(newer)
    try:
        stack.env["COGWARD_IMAGE"] = newer
        stack.up()
    finally:
        stack.env["COGWARD_IMAGE"] = images.cogward()
        engine.images.remove(newer)

    (nats,), (logins,) = stack.containers("nats"), stack.containers("logins")
    assert nats.attrs["State"]["StartedAt"] > logins.attrs["State"]["FinishedAt"]
    assert stack.api.token == token
    assert stack.api.approve_all(run)["status"] == "succeeded"


def test_a_backup_brings_back_the_log_the_files_and_the_keys(stack, model):
    workspace = stack.workspace()
    results_of(workspace, model, call("write_file", path="kept.txt", content="kept text"))
    waiting = workspace.run(model.script(call("write_file", path="never.txt", content="x")))
    token, key = stack.api.token, stack.api.post("/audit/verify")["key"]

    backup = stack.compose("run", "--rm", "-T", "admin", "backup", "-")
    stack.down()
    stack.compose("run", "--rm", "-T", "admin", "restore", "-", given=backup)
    stack.up()

    verified = json.loads(stack.cli("audit", "verify", "--json"))
    assert (verified["ok"], verified["key"], stack.api.token) == (True, key, token)
    assert verified["checkpoints"] > 1
    assert stack.api.wait(waiting)["status"] == "cancelled"
    workspace.api = stack.api
    assert "kept text" in results_of(workspace, model, call("read_file", path="kept.txt"))[0]["text"]


def test_the_profiles_publish_on_loopback_alone(stack):
    services = json.loads(stack.compose("--profile", "*", "config", "--format", "json"))["services"]

    assert {"ollama", "prometheus", "grafana", "jaeger"} <= services.keys()
    assert {port["host_ip"] for each in services.values() for port in each.get("ports", ())} == {"127.0.0.1"}
