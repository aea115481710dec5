import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from harness.server import clean_environment

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]
ROOT = Path(__file__).parents[2]


def chaos(*options):
    env = clean_environment() | {"PYTHONPATH": os.fspath(ROOT / "tests")}
    done = subprocess.run(
        [sys.executable, ROOT / "tools/faults/main.py", *options],
        env=env,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.stdout, done.stderr
    return json.loads(done.stdout)


def test_every_promise_holds_under_faults():
    report = chaos("--faults", "15", "--clients", "4")

    assert report["violations"] == []
    assert sum(report["faults"].values()) == 15


def test_the_checker_catches_planted_faults():
    found = "\n".join(chaos("--faults", "0", "--clients", "4", "--plant")["violations"])

    for sign in (
        "the command .* started 2 times",
        "the gear .* started 2 times",
        "ran with no approval",
        "ran after its revocation",
        "showed the model the forgotten message",
        "forgotten, yet stored",
    ):
        assert re.search(sign, found), sign
