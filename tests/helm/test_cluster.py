"""The chart in a real cluster that does not enforce NetworkPolicy. One file, so that one worker runs it."""

import io
import json
import os
import tarfile
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import pytest

from harness import cluster as clusters
from harness.api import eventually, unique
from harness.gears import dry_run, install_gear, results_of, run_command, use_gear, write_gear
from harness.model import Reply, ScriptedModel, call
from harness.server import COGWARD
from sandbox import test_contract

pytestmark = [pytest.mark.slow, pytest.mark.alone, pytest.mark.timeout(900)]
WAIVED = {"sandbox": {"allowUnenforcedNetwork": True}}


@pytest.fixture(scope="module")
def cluster():
    with clusters.cluster() as running:
        yield running


@pytest.fixture(scope="module")
def model(cluster):
    with ScriptedModel(cluster.address) as running:
        yield running
        running.shutdown()


@pytest.fixture(scope="module")
def release(cluster, model, tmp_path_factory):
    before = os.umask(0)  # What a test writes in a workspace is not the pods' user's.
    release = clusters.Release(cluster, tmp_path_factory.mktemp("release"), model)
    services = {"gateway": {"replicas": 2}, "runner": {"replicas": 2}}
    services["executor"] = {"env": [{"name": "SERVER_SECRET", "value": test_contract.SECRET}]}
    config = {"terminal": True, "runs": {"tool_timeout": 5}, "sandboxes": {"gears": test_contract.CEILINGS}}
    source = (Path(__file__).parents[1] / "mcp_servers/awkward_server.py").read_text()
    mcp = {"command": "python3", "args": ["-c", source], "env": {"GIVEN": "$(as written)"}, "timeout": 30}
    config["mcp"] = {"servers": {"one": mcp}}
    try:
        yield release.deploy({"services": services, "config": config, "maintenance": {"enabled": True}})
    finally:
        os.umask(before)
        release.stop()


@pytest.fixture(scope="module")
def server(release):
    return release.deploy(WAIVED)


def names(pods):
    return {pod["metadata"]["name"] for pod in pods}


def test_two_gateways_and_two_runners_complete_a_run(release, model):
    workspace = release.workspace(attached=False)
    prompt = model.script(call("write_file", path="a", content="kept"), call("read_file", path="a"), "Read.")

    run = release.api.approve_all(workspace.start(prompt))

    assert (run["status"], run["output"]) == ("succeeded", "Read.")
    assert "kept" in model.results(prompt)[-1]
    assert [len(release.pods(name)) for name in ("gateway", "runner")] == [2, 2]


@contextmanager
def enforcing(release):
    """Does a network plugin's work for sandboxes with no network, and as late as some do: after they start."""
    if not release.cluster.network:
        pytest.skip("the cluster has no network namespace of its own, in which to set a firewall")
    done, closed = threading.Event(), set()

    def rule(verb, address):
        release.cluster.run("iptables", "-w", verb, "FORWARD", "-s", address, "-j", "DROP")

    def watch():
        while not done.wait(0.3):
            pods = release.get("pods", "-l", "cogward/network=none")["items"]
            for address in {pod["status"].get("podIP") for pod in pods} - closed - {None}:
                rule("-I", address)
                closed.add(address)

    with ThreadPoolExecutor() as threads:
        watching = threads.submit(watch)
        try:
            yield
        finally:
            done.set()
            watching.result()
            for address in closed:
                rule("-D", address)


def test_gears_and_commands_are_refused_where_a_sandbox_has_a_network(release, model):
    workspace = release.deploy({"sandbox": {"allowUnenforcedNetwork": False}}).workspace()

    gear = use_gear(workspace, model, install_gear(workspace, "print('ran')"))
    command = run_command(workspace, model, "touch ran")

    for result in (gear, command):
        assert result["status"] == "error"
        assert "does not enforce NetworkPolicy" in result["text"]
    assert not (workspace.root / "ran").exists()


def test_a_job_runs_only_while_its_own_network_is_blocked(release, model):
    workspace = release.deploy({"sandbox": {"allowUnenforcedNetwork": False}}).workspace()

    with enforcing(release):
        eventually(lambda: release.api.get("/sandbox")["kind"], 90)
        blocked = run_command(workspace, model, "touch blocked")
    opened = run_command(workspace, model, "touch opened")

    assert [path.name for path in workspace.root.iterdir()] == ["blocked"], blocked
    assert "does not enforce NetworkPolicy" in opened["text"]


def test_a_run_survives_the_deletion_of_its_runners_pod(release, model):
    gate = threading.Event()
    prompt = model.script(call("list_directory", path="."), Reply("Went on.", gate=gate))
    run = release.workspace().start(prompt)
    eventually(lambda: len(model.requests(prompt)) == 2)

    release.kubectl("delete", "pod", "--now", *names(release.pods("runner")))
    gate.set()

    run = release.api.wait(run)
    assert (run["status"], run["output"], len(model.requests(prompt))) == ("succeeded", "Went on.", 3)
    assert len(release.api.timeline(run, "result")) == 1


def test_a_rolling_upgrade_under_load_fails_no_run(release, model):
    def serving():
        return {pod["metadata"]["uid"] for pod in release.get("pods", "-l", "cogward/serves")["items"]}

    def load(workspace):
        runs = []
        while not upgraded.wait(0.3):
            write = call("write_file", path=unique("file"), content="x")
            with suppress(httpx.TransportError):  # A stopping gateway closes its idle connections.
                run = workspace.start(model.script(call("list_directory", path="."), write, "Done."))
                runs.append(run)
                workspace.api.approve_all(run)
        return [workspace.api.approve_all(run) for run in runs]

    upgraded, before = threading.Event(), serving()
    with ThreadPoolExecutor() as threads:
        loads = [threads.submit(load, release.workspace(release.client(release.token))) for _ in range(4)]
        try:
            every_pod = {"nats": {"bundled": {"resources": {"limits": {"memory": "400Mi"}}}}, "drain": 29}
            release.deploy(WAIVED | every_pod)
            eventually(lambda: serving().isdisjoint(before), 90)
        finally:
            upgraded.set()
    runs = [run for each in loads for run in each.result()]

    assert len(runs) > 8
    assert [run for run in runs if run["status"] != "succeeded"] == []
    results = [result for run in runs for result in release.api.timeline(run, "result")]
    assert [result for result in results if result["status"] != "ok"] == []


def test_under_the_waiver_a_gear_is_a_job_with_no_token(server, workspace):
    code = "ls /var/run/secrets /run/secrets; env; sleep 1; echo ran"

    result = dry_run(workspace, write_gear(workspace.api, code, "bash"))

    assert result["details"]["stdout"].endswith("ran\n")
    assert not [word for word in ("kubernetes.io", "KUBERNETES") if word in result["details"]["stdout"]]
    assert eventually(lambda: server.get("jobs", "-l", "cogward/sandbox")["items"])
    assert "waived" in server.api.get("/sandbox")["summary"]


def test_what_a_job_is_told_and_says_is_not_kept_by_the_cluster(server, workspace, model):
    word = unique("word")
    run = workspace.start(
        model.script(call("execute_command", command=f"sh -c 'echo {word} | tee said; sleep 3'"))
    )
    server.api.answer(server.api.approvals(server.api.wait(run))[0])
    eventually((workspace.root / "said").exists)

    logs = server.kubectl("logs", "-l", "cogward/sandbox", "--ignore-errors").stdout

    assert word not in logs + json.dumps(server.get("jobs,pods"))
    assert server.api.wait(run)["status"] == "succeeded"


def test_a_stdio_mcp_server_is_a_job_on_its_workspace(server, workspace, model):
    server.api.post("/mcp/servers/one/refresh")
    server.api.post(f"{workspace.path}/mcp", {"server": "one"})

    _, variables = results_of(workspace, model, call("one__put", path="a", text="put"), call("one__env"))

    assert (workspace.root / "a").read_text() == "put"
    assert "$(as written)" in variables["text"]
    assert test_contract.SECRET not in variables["text"]


def test_the_executor_is_held_to_its_sandboxes(server, workspace):
    dry_run(workspace, write_gear(workspace.api, "pass"))
    job = eventually(lambda: server.get("jobs", "-l", "cogward/network=none")["items"])[0]
    spec = job["spec"]["template"]["spec"]
    executor = f"--as=system:serviceaccount:{server.namespace}:cogward-executor"

    def refusal(**more):
        template = {"metadata": {"labels": {"cogward/sandbox": "cogward-sandbox"}}, "spec": spec | more}
        made = job | {"metadata": {"name": "cogward-sandbox-0123456789"}, "spec": {"template": template}}
        return server.kubectl(
            executor, "create", "--dry-run=server", "-f-", input=json.dumps(made), check=False
        ).stderr

    secret = {"name": "secret", "secret": {"secretName": "cogward-secrets"}}
    assert refusal() == ""
    assert "only scratch folders" in refusal(volumes=[*spec["volumes"], secret])
    assert "no service account" in refusal(automountServiceAccountToken=True)
    entering = server.kubectl(executor, "exec", "cogward-executor-0", "--", "true", check=False)
    assert "only its sandboxes" in entering.stderr
    assert server.kubectl(executor, "auth", "can-i", "get", "secrets", check=False).stdout == "no\n"


def test_helm_test_passes(server):
    assert "Every service answers" in server.helm("test", "cogward", "--logs").stdout


# What holds in every sandbox.
globals().update({name: test for name, test in vars(test_contract).items() if name.startswith("test_")})


def external_servers(release, secrets):
    """Starts them, and returns the values that name them."""
    run, folder = release.cluster.run, secrets / "nats"
    release.kubectl("create", "service", "clusterip", "external", "--tcp=5432,4222,4223")
    address = release.get("service", "external")["spec"]["clusterIP"]
    names = ["-subj", "/CN=external", "-addext", f"subjectAltName=IP:{address}"]
    run("openssl", "req", "-x509", "-noenc", *names, "-keyout", folder / "key", "-out", folder / "ca.crt")
    files = [f"--from-file={each}" for each in (folder, secrets / "postgres")]
    release.kubectl("create", "secret", "generic", "external", *files)
    pod = Path(__file__).with_name("external.yaml").read_text()
    for name in ("postgres", "nats"):
        pod = pod.replace(f"{{{name}}}", release.cluster.tags[name])
    release.kubectl("create", "-f-", input=pod)
    return {
        "postgres": {
            "url": f"postgresql://cogward@{address}/cogward?sslmode=verify-full",
            "caSecret": "external",
        },
        "nats": {"urls": [f"tls://{address}:{port}" for port in (4222, 4223)], "caSecret": "external"},
    }


def test_a_backup_is_restored_on_external_servers_with_more_shards(server, cluster, model, tmp_path, request):
    old, main, shard = server.workspace(attached=False), "deploy/cogward-maintenance", "cogward-executor-0"
    server.api.approve_all(old.start(model.script(call("write_file", path="a", content="kept"))))
    database, files = (
        server.kubectl("exec", pod, "--", "cogward", "backup", *parts, "-", text=False).stdout
        for pod, parts in ((main, ["--only=database", "--only=keys"]), (shard, ["--only=files"]))
    )
    new, secrets = clusters.Release(cluster, tmp_path, model), tmp_path / "secrets"
    request.addfinalizer(new.stop)
    with tarfile.open(fileobj=io.BytesIO(database)) as backup:
        (secrets / "all").mkdir(parents=True)
        for key in (member for member in backup if member.name.startswith("keys/")):
            (secrets / "all" / Path(key.name).name).write_bytes(backup.extractfile(key).read())
    cluster.run(*COGWARD, "secrets", "generate", secrets)
    new.kubectl("create", "secret", "generic", "mine", f"--from-file={secrets}/all")
    values = {"secrets": {"existing": "mine"}, "services": {"executor": {"replicas": 2}}}
    values["services"]["gateway"] = {"autoscaling": {"enabled": True, "minReplicas": 1}}
    values["ingress"] = {"enabled": True, "host": "cogward.example.com", "tlsSecret": "tls"}
    values["sandbox"] = WAIVED["sandbox"] | {"namespace": "default", "admissionPolicy": False}

    new.deploy(values | external_servers(new, secrets) | {"maintenance": {"enabled": True, "alone": True}})
    new.kubectl("exec", "-i", main, "--", "cogward", "restore", "-", input=database, text=False)
    new.deploy({"maintenance": {"alone": False}})
    new.kubectl("exec", "-i", shard, "--", "cogward", "restore", "-", input=files, text=False)

    prompt = model.script(call("read_file", path="a"))
    assert new.api.post(f"{old.path}/runs", {"input": prompt}, wait=60)["status"] == "succeeded"
    assert "kept" in model.results(prompt)[0]
    new.helm("test", "cogward")
    workspace = new.workspace()
    assert use_gear(workspace, model, install_gear(workspace, "print('ran')"))["text"] == "ran\n"
    assert "another namespace" in run_command(workspace, model, "true")["text"]
    fewer = ["--reuse-values", "--set=services.executor.replicas=1"]
    assert "would strand" in new.helm("upgrade", "cogward", clusters.CHART, *fewer, check=False).stderr
