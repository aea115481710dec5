import os

import pytest

from harness.api import eventually
from harness.provider import add_model
from harness.replays import comparison, reread, start_replay


@pytest.mark.slow
@pytest.mark.alone
@pytest.mark.timeout(900)
def test_a_run_is_replayed_on_a_local_model(server, workspace):
    if not (host := os.environ.get("OLLAMA_HOST")):
        pytest.skip("set OLLAMA_HOST to an Ollama that has the model `smol`")
    local = add_model(server, host, "ollama", {"model": "smol", "window": 512}, timeout=600)["name"]
    changes = {"role": "Be brief.", "tools": [], "sampling": {"max_tokens": 8, "temperature": 0}}
    server.api.patch(f"{workspace.path}/agents/orchestrator", changes)

    started = start_replay(workspace, workspace.run("Say hello."), model=local, wait=0)
    # Ollama reloads for this window, behind whoever else uses it, which takes minutes on a busy machine.
    eventually(lambda: reread(workspace, started)["status"] == "ended", 700)
    replay = reread(workspace, started)

    assert replay["spent"]["output_tokens"], (replay["verdicts"], replay["runs"][0]["error"])
    assert comparison(workspace, replay)["replayed"][0]["text"]
