import os

import pytest

from harness.provider import add_model
from harness.replays import comparison, start_replay


@pytest.mark.slow
def test_a_run_is_replayed_on_a_local_model(server, workspace):
    if not (host := os.environ.get("OLLAMA_HOST")):
        pytest.skip("set OLLAMA_HOST to an Ollama that has the model `smol`")
    local = add_model(server, host, "ollama", {"model": "smol", "window": 512})["name"]
    changes = {"role": "Be brief.", "tools": [], "sampling": {"max_tokens": 8, "temperature": 0}}
    server.api.patch(f"{workspace.path}/agents/orchestrator", changes)

    replay = start_replay(workspace, workspace.run("Say hello."), model=local)

    assert replay["spent"]["output_tokens"], (replay["verdicts"], replay["runs"][0]["error"])
    assert comparison(workspace, replay)["replayed"][0]["text"]
