import pytest

from harness.provider import add_model


@pytest.fixture(scope="module")
def own(start_server):
    return start_server(flags=["--runners", "2"])


@pytest.fixture(scope="module")
def priced(own, model):
    """A scripted reply of 100 tokens in and 10 out costs 0.0002."""
    return add_model(own, model.url, model={"prices": {"input": 1, "output": 10}})["name"]
