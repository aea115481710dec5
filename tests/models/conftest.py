import pytest

from harness.provider import MockProvider, add_model, self_signed


@pytest.fixture
def mock():
    with MockProvider() as running:
        yield running


@pytest.fixture(scope="module")
def trusted(tmp_path_factory):
    return self_signed(tmp_path_factory.mktemp("tls") / "trusted.pem")


@pytest.fixture(scope="module")
def own(start_server, trusted):
    """These tests fill the catalog, so they keep off the shared server."""
    return start_server(env={"TEST_MODEL_KEY": "sk-from-the-environment", "SSL_CERT_FILE": str(trusted)})


@pytest.fixture
def served(own, mock):
    """A workspace whose model is at the mock."""

    def serve(kind="openai-compatible", *answers, **fields):
        mock.answers += answers
        return own.workspace(model=add_model(own, mock.url, kind, **fields)["name"])

    return serve
