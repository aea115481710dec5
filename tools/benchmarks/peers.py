"""Runs a peer's driver in its own environment, on a private Postgres."""

import json
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from workloads import Json

from cogward_cli.embedded.postgres import private_postgres
from cogward_settings.settings import Settings
from harness.api import eventually

_HERE = Path(__file__).parent
WORKLOADS = {"langgraph": ("w1", "w2", "w3", "w4", "w5"), "agno": ("w1",)}


def _python(peer: str) -> Path:
    venv, pins = Path(sys.prefix) / "peers" / peer, _HERE / "requirements" / f"{peer}.txt"
    installed = venv / "installed.txt"
    if not installed.exists() or installed.read_text() != pins.read_text():
        print(f"Installing {peer} into {venv}", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", venv], check=True)
        subprocess.run([venv / "bin" / "pip", "install", "-qq", "-r", pins], check=True)
        installed.write_text(pins.read_text())
    return venv / "bin" / "python"


def measure(peer: str, workload: str, model_url: str, postgres_settings: Json) -> Json:
    python = _python(peer)
    with tempfile.TemporaryDirectory() as data:
        settings = Settings(data=data)
        for folder in ("run", "logs"):
            Path(data, folder).mkdir()
        postgres, dsn = private_postgres(settings)
        chosen = {"shared_buffers": "512MB"} | postgres_settings
        postgres.command += [f"--{name}={value}" for name, value in chosen.items()]
        postgres.start()
        try:
            eventually(lambda: _accepts(postgres.log))
            command = [python, _HERE / f"{peer}_peer.py", workload, model_url, dsn]
            return json.loads(subprocess.check_output(command, timeout=900).splitlines()[-1])
        finally:
            postgres.stop(30)


def _accepts(log: Path) -> bool:
    with suppress(FileNotFoundError):
        return "ready to accept connections" in log.read_text()
    return False
