import shutil
import subprocess

import pytest

from harness.images import ROOT

pytestmark = pytest.mark.slow


def test_actionlint_passes_the_workflows():
    if not shutil.which("actionlint"):
        pytest.skip("actionlint is not on PATH")
    workflows = list((ROOT / ".github/workflows").iterdir())

    done = subprocess.run(["actionlint", *workflows], capture_output=True, text=True, check=False)

    assert workflows
    assert done.returncode == 0, done.stdout
