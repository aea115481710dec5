import json

import pytest

from cogward_boundaries.redaction import Print
from harness.api import next_frame
from harness.model import call
from harness.tables import tables_holding


def test_a_print_finds_its_secret_among_texts_that_start_alike():
    printed = Print.of("aaab-sécret")

    assert printed.found_in("aaaaaab-sécreT aaaab-sécret!") == "aaab-sécret"
    assert printed.found_in("aaab-sécre \ud800") is None
    assert "sécret" not in repr(printed)


@pytest.mark.slow
def test_a_chosen_admin_token_is_redacted_where_services_run_apart(start_server, model):
    server = start_server(flags=["--split"])
    workspace, api = server.workspace(), server.api
    (workspace.root / "notes").write_text(f"TOKEN={server.token};")
    calls = [call("read_file", path="notes"), call("execute_command", command="sh -c 'cat notes; sleep 1'")]
    prompt = model.script(calls, "Read it.")
    run = workspace.run(prompt)

    with api.socket(f"/runs/{run['id']}/stream") as socket:
        frames = [next_frame(socket)]
        api.answer(api.approvals(run)[0])
        while frames[-1].get("channel") != "stdout":
            frames.append(next_frame(socket))

    assert api.wait(run)["status"] == "succeeded"
    assert frames[-1]["text"] == "TOKEN=[REDACTED];"
    assert model.results(prompt) == ["TOKEN=[REDACTED];"] * 2
    assert server.token not in json.dumps(frames)
    assert tables_holding(server, server.token) == []
