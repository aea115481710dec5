import subprocess
import time
from dataclasses import replace

import msgspec
import pytest
import yaml

from cogward_boundaries.addresses import is_public
from cogward_egress.asking import EngineError, ask
from cogward_egress.starting import checked_engines
from cogward_proto.errors import RefusedError
from cogward_settings.settings import Settings
from harness.engines import ANSWERS, EMPTY, KEYS, PAGE
from harness.server import COGWARD, clean_environment


@pytest.fixture
def settings(engines, tmp_path):
    (tmp_path / "secrets").mkdir()
    for name, key in KEYS.items():
        (tmp_path / "secrets" / f"{name}_api_key").write_text(key + "\n")
    return lambda *order, **more: msgspec.convert(
        engines.config(*order) | {"data": str(tmp_path)} | more, Settings
    )


@pytest.mark.parametrize("name", ANSWERS)
async def test_each_engine_gets_the_query_as_it_is_and_gives_plain_results(engines, settings, name):
    (engine,), query = checked_engines(settings(name), {}), "c++ & 齿轮 #1 100%25 &format=x"
    engines.replies[name, "nothing"] = EMPTY[name]

    assert (await ask(engine, query, 10))[0] == ("Gears", PAGE, "Teeth & wheels")
    assert engines.asked[-1] == (name, query)
    assert await ask(engine, "nothing", 10) == []


@pytest.mark.parametrize(
    ("reply", "says"),
    [(302, "no redirect"), (429, "429"), (b"<html>", "not the JSON"), (b"[" * 99_999, "not the JSON"),
     (b" " * 5_000_000, "too large"), (lambda: time.sleep(1.5), "in time")],
    ids=range(6),
)  # fmt: skip
async def test_an_engine_that_misbehaves_is_an_error(engines, settings, reply, says):
    (engine,) = checked_engines(settings("searxng"), {})
    engines.replies["searxng", "q"] = reply

    with pytest.raises(EngineError, match=says):
        await ask(engine, "q", 0.2 if callable(reply) else 10)
    assert not engines.asked_for("redirected")


async def test_odd_results_become_one_line_of_text_each(engines, settings):
    (engine,) = checked_engines(settings("searxng"), {})
    odd = [5, {"title": None}, {"title": "a\n2. b\x00\ud800", "url": "javascript:x", "content": "c"}]
    engines.replies["searxng", "odd"] = {"results": odd}

    assert await ask(engine, "odd", 10) == [("a 2. b", "", "c")]


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
async def test_a_private_address_is_refused_unless_the_operator_named_it(engines, settings, host):
    (named,) = checked_engines(settings("searxng"), {})
    before = engines.connections

    with pytest.raises(EngineError, match="private"):
        await ask(replace(named, url=named.url.with_host(host), named=False), "q", 10)
    assert engines.connections == before


def test_only_a_url_from_the_config_counts_as_named(settings):
    (engine,) = checked_engines(settings(search={"engines": ["echopage"]}), {})
    assert (str(engine.address("a b")), engine.named) == ("https://echo-page.com/api/search?q=a+b", False)


def test_no_way_of_writing_a_private_address_makes_it_public():
    private = "10.0.0.1 100.64.0.1 169.254.0.1 0.0.0.0 224.0.0.1"
    private += " ::1 fd00::1 fec0::1 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1::"
    assert [address for address in private.split() if is_public(address)] == []
    assert all(map(is_public, ["11.0.0.1", "2a00::1", "64:ff9b::b00:1"]))


@pytest.mark.parametrize(
    ("more", "environment", "says"),
    [
        ({"sandbox": "subprocess"}, {}, "sandbox is waived"),
        ({}, {"https_proxy": "http://proxy.invalid"}, "https_proxy is set"),
        ({"secrets_dir": "/nonexistent"}, {}, "COGWARD_BRAVE_API_KEY"),
        ({"search": {}}, {}, "list search.engines"),
        ({"search": {"engines": ["searxng"]}}, {}, "search.searxng.url"),
    ],
)
def test_egress_is_refused_where_its_checks_could_not_hold(settings, more, environment, says):
    assert checked_engines(settings("brave"), {"NO_PROXY": "*", "HTTP_PROXY": ""})
    with pytest.raises(RefusedError, match=says):
        checked_engines(settings("brave", **more), environment)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("config", "says"),
    [({"sandbox": "subprocess"}, "sandbox is waived"), ({"sandbox": "docker"}, "no sandbox works")],
)
def test_the_server_does_not_start_with_egress_and_no_sandbox(engines, tmp_path, config, says):
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(engines.config("searxng") | config))
    command = [
        *COGWARD,
        "up",
        "--data",
        tmp_path / "d",
        "--config",
        tmp_path / "config.yaml",
        "--listen",
        "127.0.0.1:0",
    ]
    environment = clean_environment() | {"DOCKER_HOST": f"unix://{tmp_path}/none"}

    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=100, check=False)

    assert done.returncode != 0
    assert "egress is on" in done.stderr
    assert says in done.stderr
