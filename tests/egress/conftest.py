import pytest

from harness.engines import Engines


@pytest.fixture(scope="module")
def engines():
    with Engines() as running:
        yield running
        running.shutdown()
