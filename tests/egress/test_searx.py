import shutil
import socket
import subprocess
from contextlib import suppress

import httpx
import pytest
import yaml

from harness.api import eventually
from harness.model import call
from harness.server import clean_environment


def searx_settings(port, source):
    """A whole settings file, so that searx loads no engine but the one on loopback."""
    shared = "/usr/share/python3-searx"
    engine = {
        "name": "local", "engine": "json_engine", "shortcut": "l", "categories": "general", "enable_http": True,
        "search_url": f"{source}/echoed?q={{query}}", "results_query": "results", "url_query": "url",
        "title_query": "title", "content_query": "content",
    }  # fmt: skip
    return {
        "general": {"debug": False, "instance_name": "test"},
        "brand": {},
        "search": {"ban_time_on_fail": 0, "max_ban_time_on_fail": 0, "default_lang": "en"},
        "server": {"port": port, "bind_address": "127.0.0.1", "secret_key": "test", "base_url": False},
        "ui": {
            "static_path": f"{shared}/static",
            "templates_path": f"{shared}/templates",
            "default_theme": "oscar",
        },
        "outgoing": {"request_timeout": 10},
        "engines": [engine],
        "locales": {"en": "English"},
        "doi_resolvers": {"none": source},
        "default_doi_resolver": "none",
    }


@pytest.fixture
def searx(engines, tmp_path):
    if not shutil.which("searx-run"):
        pytest.skip("needs Debian's searx")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (tmp_path / "searx.yml").write_text(yaml.safe_dump(searx_settings(port, f"{engines.url}/searxng")))
    environment = clean_environment() | {"SEARX_SETTINGS_PATH": str(tmp_path / "searx.yml")}
    with (tmp_path / "searx.log").open("wb") as log:
        process = subprocess.Popen(["searx-run"], env=environment, stdout=log, stderr=log)

    def answers():
        assert process.poll() is None, (tmp_path / "searx.log").read_text()
        with suppress(httpx.TransportError):
            return httpx.get(f"http://127.0.0.1:{port}/robots.txt", trust_env=False)

    try:
        eventually(answers, 60)
        yield f"http://127.0.0.1:{port}"
    finally:
        process.terminate()
        process.wait(30)


@pytest.mark.slow
def test_an_agent_searches_through_a_real_searx(searx, start_server, model, engines):
    server = start_server({"egress": True, "search": {"engines": ["searxng"], "searxng": {"url": searx}}})
    server.cli("web", "grant", "orchestrator")
    prompt = model.script(call("web_search", query="worm gears"))

    server.api.approve_all(server.api.post("/workspaces/default/runs", {"input": prompt}))

    assert "Teeth & wheels" in model.results(prompt)[0]
    assert engines.asked_for("worm gears") == ["searxng"]
    assert "through searxng" in server.cli("web", "status").stdout
