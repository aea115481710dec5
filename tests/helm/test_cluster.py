"""The chart in a real cluster that does not enforce NetworkPolicy. One file, so that one worker runs it."""

import json
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import pytest

from harness import cluster as clusters
from harness.api import eventually, unique
from harness.gears import dry_run, install_gear, run_command, use_gear, write_gear
from harness.model import Reply, ScriptedModel, call
from sandbox import test_contract

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]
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
    try:
        yield release.deploy({"services": services, "config": config})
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


def test_gears_and_commands_are_refused_where_a_sandbox_has_a_network(release, model):
    workspace = release.deploy({"sandbox": {"allowUnenforcedNetwork": False}}).workspace()

    gear = use_gear(workspace, model, install_gear(workspace, "print('ran')"))
    command = run_command(workspace, model, "touch ran")

    for result in (gear, command):
        assert result["status"] == "error"
        assert "does not enforce NetworkPolicy" in result["text"]
    assert not (workspace.root / "ran").exists()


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
    upgraded = threading.Event()
    before = names(release.get("pods")["items"])

    def load(workspace):
        runs = []
        while not upgraded.wait(0.3):
            write = call("write_file", path=unique("file"), content="x")
            with suppress(httpx.TransportError):  # A stopping gateway closes its idle connections.
                run = workspace.start(model.script(call("list_directory", path="."), write, "Done."))
                runs.append(run)
                workspace.api.approve_all(run)
        return [workspace.api.approve_all(run) for run in runs]

    with ThreadPoolExecutor() as threads:
        loads = [threads.submit(load, release.workspace(release.client(release.token))) for _ in range(4)]
        try:
            every_pod = {"nats": {"bundled": {"resources": {"limits": {"memory": "400Mi"}}}}, "drain": 29}
            release.deploy(WAIVED | every_pod)
            eventually(
                lambda: (
                    names(release.get("pods")["items"]) & before
                    == {"cogward-postgres-0", "cogward-executor-0"}
                ),
                90,
            )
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


def test_the_executor_is_held_to_its_sandboxes(server, workspace):
    dry_run(workspace, write_gear(workspace.api, "pass"))
    job = eventually(lambda: server.get("jobs", "-l", "cogward/sandbox")["items"])[0]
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
