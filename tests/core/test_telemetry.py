import json
import os
import signal
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from prometheus_client.parser import text_string_to_metric_families

from cogward_cli.embedded.children import free_port
from harness.api import eventually
from harness.model import call


@pytest.fixture(scope="module")
def collector():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.bodies.append(self.rfile.read(int(self.headers["content-length"])))
            self.send_response(200)
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.bodies = []
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def observed(collector, start_server, model):
    listen = f"127.0.0.1:{free_port()}"
    telemetry = {
        "listen": listen,
        "otlp_endpoint": f"http://127.0.0.1:{collector.server_port}",
        "log_format": "json",
    }
    server = start_server({"telemetry": telemetry, "log_level": "DEBUG"})
    prompt = model.script(call("write_file", path="private-name", content="private-text"), "Private answer.")
    server.run = server.api.approve_all(server.workspace().start(prompt))
    server.probes = f"http://{listen}"
    return server


def spans(collector):
    return [
        (next(a.value.string_value for a in group.resource.attributes if a.key == "service.name"), span)
        for body in collector.bodies
        for group in ExportTraceServiceRequest.FromString(body).resource_spans
        for scope in group.scope_spans
        for span in scope.spans
    ]


def test_a_run_is_one_trace_across_services_and_an_approval_with_no_text(observed, collector):
    eventually(lambda: sum(span.name == "invoke_agent" for _, span in spans(collector)) == 2)

    found = spans(collector)
    ids = {span.span_id for _, span in found}
    assert {span.trace_id for _, span in found} == {uuid.UUID(observed.run["id"]).bytes}
    assert [span.name for _, span in found if span.parent_span_id not in ids] == ["start_run"]
    assert {service for service, _ in found} >= {
        f"cogward-{name}" for name in ("gateway", "runner", "policy", "executor")
    }
    assert "execute_tool write_file" in {span.name for _, span in found}
    assert b"rivate" not in b"".join(collector.bodies)


def test_metrics_count_what_happened(observed):
    text = httpx.get(f"{observed.probes}/metrics", trust_env=False).text
    samples = {
        (s.name, *sorted(s.labels.values())): s.value
        for f in text_string_to_metric_families(text)
        for s in f.samples
    }

    assert samples["cogward_runs_ended_total", "succeeded"] == 1
    assert samples["cogward_decisions_total", "PROMPT", "rule"] == 1
    assert samples["cogward_approvals_answered_total", "approved"] == 1
    assert samples["cogward_tokens_total", "input", "scripted"] == 200
    assert samples["cogward_http_request_seconds_count", "201", "start_run"] == 1
    assert samples["cogward_runs", "waiting"] == 0
    assert httpx.get(f"{observed.probes}/readyz", trust_env=False).status_code == 200


def test_a_log_line_is_json_with_its_trace_id(observed):
    lines = [json.loads(line) for line in observed.log.read_text().splitlines() if line.startswith("{")]

    assert uuid.UUID(observed.run["id"]).hex in {line.get("trace_id") for line in lines}


@pytest.mark.slow
def test_a_process_that_nats_has_turned_away_asks_to_be_restarted(start_server):
    listen = f"127.0.0.1:{free_port()}"
    server = start_server({"telemetry": {"listen": listen}})
    assert httpx.get(f"http://{listen}/healthz", trust_env=False).status_code == 200
    config = server.data / "run" / "nats.conf"

    config.write_text(config.read_text().replace('"password": "', '"password": "other'))
    os.kill(server.pid("nats"), signal.SIGHUP)

    eventually(lambda: httpx.get(f"http://{listen}/healthz", trust_env=False).status_code == 503)
