import pytest

from harness.replays import other_model


@pytest.fixture(scope="module")
def server(start_server):
    """These tests add models, so they keep off the shared server."""
    return start_server()


@pytest.fixture(scope="module")
def other(server, model):
    return other_model(server, model, prices={"input": 1000, "output": 10_000})
