import pytest


@pytest.fixture
def results(model):
    """Make calls one after another in a workspace, approve what asks, and give their results."""

    def make(workspace, *steps):
        prompt = model.script(*steps)
        run = workspace.api.approve_all(workspace.start(prompt))
        assert run["status"] == "succeeded", run
        return model.results(prompt)

    return make
