import json
import signal
import subprocess
import threading

import psutil
import pytest

from harness.api import eventually
from harness.model import Reply, call
from harness.prompt import Machine, Prompt, family_of, living, prompt_on
from harness.server import Server

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def own(start_server):
    return start_server()


def pid_has_changed(server, name, old):
    words = (server.data / "run" / f"{name}.pid").read_text().split()
    return words and int(words[0]) != old


@pytest.mark.parametrize("child", ["nats", "postgres"])
def test_a_dead_child_is_started_again(own, model, child):
    old = own.pid(child)
    own.kill(child)
    eventually(lambda: pid_has_changed(own, child, old))
    own.await_ready()
    assert own.workspace().run(model.script("Back."))["output"] == "Back."


def test_a_watcher_picks_up_from_its_cursor_when_the_services_die(own, model):
    workspace, gate = own.workspace(), threading.Event()
    (workspace.root / "a.txt").write_text("a")
    prompt = model.script(call("read_file", path="a.txt"), Reply("Nearly there.", gate=gate))
    with prompt_on(own, "run", "-w", workspace.name, prompt) as screen:
        screen.expect("Nearly")
        own.kill("services")
        gate.set()
        assert screen.exit_code() == 0
        assert screen.text.count("ALLOW  read_file") == 1 and screen.text.count("Nearly") == 1
        assert "Nearly there." in screen.text


def test_a_full_log_is_cut_and_its_end_kept(own):
    log = own.data / "logs" / "nats.log"
    with log.open("ab") as file:
        file.write(b"x" * 9_000_000 + b"the end")
    kept = log.with_suffix(".log.1")
    eventually(
        lambda: log.stat().st_size < 4 * 2**20 and kept.exists() and kept.read_bytes().endswith(b"the end")
    )
    assert kept.stat().st_size <= 4 * 2**20


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_however_it_ends_no_process_is_left_and_it_starts_again_with_its_data(own, model, ending):
    run = own.workspace().run(model.script("Kept."))
    family = family_of(own.data)
    own.process.send_signal(ending)
    if own.process.wait(60) == 0:
        assert not living(family)
    assert own.process.returncode == (0 if ending == signal.SIGINT else -ending)
    eventually(lambda: not living(family))
    assert own.start().api.get(f"/runs/{run['id']}")["output"] == "Kept."


def test_given_a_database_and_a_nats_it_starts_neither(own, model, tmp_path):
    own.sql("create database given")
    database = own.database_url.replace("/postgres?", "/given?")
    flags = ["-a", "127.0.0.1", "-p", "-1", "--user", "ops", "--pass", "sesame", "--ports_file_dir", tmp_path]
    program = psutil.Process(own.pid("nats")).exe()
    with subprocess.Popen([program, *flags], stderr=subprocess.DEVNULL) as nats:
        given = None
        try:
            ports = eventually(lambda: "".join(file.read_text() for file in tmp_path.glob("*.ports")))
            url = json.loads(ports)["nats"][0].replace("//", "//ops:sesame@")
            given = Server(tmp_path, model, flags=["--database-url", database, "--nats-url", url])
            assert given.start().workspace().run(model.script("Given."))["output"] == "Given."
            assert [file.stem for file in (given.data / "run").glob("*.pid")] == ["services"]
            checked = given.cli(
                "doctor", env={"COGWARD_DATABASE_URL": database, "COGWARD_NATS_URL": url}, expect=None
            )
            assert "answers at database_url" in checked.stdout and "answers at nats_url" in checked.stdout
        finally:
            if given:
                given.stop()
            nats.terminate()


def test_a_port_that_is_taken_is_named_and_nothing_is_left(tmp_path, model):
    machine = Machine(tmp_path, model, {"sandbox": "bubblewrap"})
    done = machine.cli("up", "--listen", f"127.0.0.1:{model.server_port}", expect=6)
    assert "choose another with --listen" in done.stderr
    assert not (machine.data / "run").exists()


def test_it_offers_to_install_what_is_missing_only_at_a_terminal(tmp_path, model):
    """The data folder is from a Postgres that no machine has."""
    machine = Machine(tmp_path, model, {"sandbox": "bubblewrap", "listen": "127.0.0.1:0"})
    (machine.data / "postgres" / "data").mkdir(parents=True)
    (machine.data / "postgres" / "data" / "PG_VERSION").write_text("99\n")
    assert "Postgres 99 is not installed; run `cogward setup`" in machine.cli("up", expect=7).stderr
    with Prompt(["up"], machine.env) as screen:
        screen.expect("Install the missing packages (postgresql")
        screen.type("n\n")
        assert screen.exit_code() == 7
