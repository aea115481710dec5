import pytest

from harness.replays import other_model


@pytest.fixture(scope="module")
def other(server, model):
    return other_model(server, model, prices={"input": 1000, "output": 10_000})
