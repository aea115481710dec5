import pytest


@pytest.fixture
def results(workspace, model, api):
    """Make calls in one reply, approve what asks, and give their results."""

    def make(*calls, where=workspace):
        prompt = model.script(list(calls))
        assert where.api.approve_all(where.start(prompt))["status"] == "succeeded"
        return model.results(prompt)

    return make


@pytest.fixture
def fill(workspace):
    def write(files, root=workspace.root):
        for name, content in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(content.encode() if isinstance(content, str) else content)

    return write
