"""What every benchmark needs: a stopwatch, and a model that takes no time."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path


def stopwatch(work: Callable[[], object]) -> float:
    """In milliseconds."""
    began = time.perf_counter()
    work()
    return (time.perf_counter() - began) * 1000


@contextmanager
def quick_model() -> Iterator[str]:
    """The URL of scripted_model.py. It has a process of its own, so that it holds up no client."""
    command = [sys.executable, Path(__file__).with_name("scripted_model.py"), "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as model:
        try:
            yield model.stdout.readline().strip()
        finally:
            model.terminate()
