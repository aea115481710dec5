"""The metrics, alerts and dashboards, on a real Prometheus."""

import json
import math
import re
import shutil
import subprocess

import httpx
import pytest
import yaml

from cogward_cli.embedded.children import free_port
from harness.api import eventually
from harness.engines import Engines
from harness.gears import install_gear
from harness.images import ROOT
from harness.model import Reply, call

pytestmark = pytest.mark.slow
RULES = ROOT / "deploy/prometheus/alerts.yaml"
ALERTS = yaml.safe_load(RULES.read_text())["groups"][0]["rules"]


@pytest.fixture(scope="module", autouse=True)
def _installed():
    if not shutil.which("prometheus") or not shutil.which("promtool"):
        pytest.skip("Prometheus is not installed")


def promtool(*arguments, given=""):
    done = subprocess.run(["promtool", *arguments], input=given, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture(scope="module")
def observed(start_server):
    with Engines() as engines:
        listen = f"127.0.0.1:{free_port()}"
        server = start_server(engines.config("echopage") | {"telemetry": {"listen": listen}}, env=engines.env)
        server.probes = listen
        yield server
        engines.shutdown()


@pytest.fixture(scope="module")
def ask(observed, tmp_path_factory):
    """Prometheus's answer to a query, as numbers."""
    folder, listen = tmp_path_factory.mktemp("prometheus"), f"127.0.0.1:{free_port()}"
    scrape = {"job_name": "cogward", "static_configs": [{"targets": [observed.probes]}]}
    config = {"global": {"scrape_interval": "1s"}, "scrape_configs": [scrape]}
    (folder / "prometheus.yml").write_text(yaml.safe_dump(config))
    flags = ["--config.file=prometheus.yml", "--storage.tsdb.path=data", f"--web.listen-address={listen}"]

    def query(expression):
        try:
            reply = http.get("/api/v1/query", params={"query": expression})
        except httpx.ConnectError:
            return []
        assert reply.status_code in (200, 503), reply.text
        found = reply.json()["data"]["result"] if reply.is_success else []
        return [value for series in found if not math.isnan(value := float(series["value"][1]))]

    with (
        subprocess.Popen(["prometheus", *flags], cwd=folder, stderr=subprocess.DEVNULL) as prometheus,
        httpx.Client(base_url=f"http://{listen}", trust_env=False) as http,
    ):
        yield query
        prometheus.terminate()


@pytest.fixture(scope="module")
def loaded(observed, ask, model):
    """Twice, with a scrape between, so that every counter is seen to rise."""
    observed.api.patch("/models/scripted", {"prices": {"input": 1, "output": 10}})
    for done in (1, 2):
        workspace = observed.workspace()
        observed.api.put(f"{workspace.path}/web/grants/orchestrator", {})
        prompt = model.script(
            call("write_file", path="a", content="x"),
            call("read_file", path="../outside"),
            call(f"gear_{install_gear(workspace, 'print(1)')['name']}"),
            call("web_search", query="gears"),
            Reply("Done.", usage=None),
        )
        assert observed.api.approve_all(workspace.start(prompt))["status"] == "succeeded"
        eventually(lambda done=done: ask('cogward_runs_ended_total{status="succeeded"}') == [done])
    return observed


def test_promtool_passes_the_config_and_the_alert_tests():
    promtool("check", "config", RULES.with_name("prometheus.yml"))
    promtool("test", "rules", RULES.with_name("alerts.test.yaml"))

    tested = RULES.with_name("alerts.test.yaml").read_text()
    for rule in ALERTS:
        assert f'"{rule["alert"]}"' in tested
        assert rule["annotations"]["action"]


def test_promtool_passes_the_metrics(loaded):
    promtool("check", "metrics", given=httpx.get(f"http://{loaded.probes}/metrics", trust_env=False).text)


@pytest.mark.parametrize("name", ["operations", "governance", "spend"])
def test_every_query_of_a_dashboard_returns_data(loaded, ask, name):
    text = (ROOT / f"deploy/grafana/dashboards/{name}.json").read_text()
    for variable, value in {"$namespace": ".*", "$__rate_interval": "5m", "$__range": "1h"}.items():
        text = text.replace(variable, value)
    queries = [target["expr"] for panel in json.loads(text)["panels"] for target in panel["targets"]]

    assert queries
    assert [query for query in queries if not ask(query.removesuffix(" or vector(0)"))] == []


def test_alerts_name_metrics_that_exist(loaded, ask):
    names = {name for rule in ALERTS for name in re.findall(r"cogward_\w+", rule["expr"])}

    assert [name for name in names if not ask(name)] == []


def test_searches_sandboxes_and_the_database_are_measured(loaded, ask):
    assert ask('cogward_searches_total{engine="echopage"}') == [2]
    assert ask("cogward_sandbox_start_seconds_count")[0] >= 2
    assert ask('cogward_decisions_total{action="DENY", by="boundary"}') == [2]
    assert ask("cogward_database_connected") == [1] * 6
