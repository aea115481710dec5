"""`cogward up` in processes of its own."""

import asyncio
import os
import secrets
import signal
import subprocess
import sys
from contextlib import suppress

import asyncpg
import httpx
import yaml

from cogward_proto.subjects import SERVICES
from cogward_settings.keys import POSTGRES_LOGINS
from harness.api import Api, Workspace, eventually, unique

COGWARD = [sys.executable, "-P", "-m", "cogward_cli"]


def clean_environment():
    """Without the developer's own Cogward, and without proxies."""
    return {
        k: v
        for k, v in os.environ.items()
        if not k.startswith("COGWARD_") and not k.lower().endswith("_proxy")
    }


def merged(base, more):
    both = {
        k: merged(base[k], v)
        for k, v in more.items()
        if isinstance(v, dict) and isinstance(base.get(k), dict)
    }
    return base | more | both


class Server:
    """`config` is laid over a config.yaml with the scripted model, a `default` workspace and bubblewrap."""

    def __init__(self, folder, model, config=None, flags=(), env=None):
        self.folder, self.data, self.roots = folder, folder / "data", folder / "roots"
        self.log, self.config = folder / "server.log", folder / "config.yaml"
        self.flags, self.token = flags, f"admin-{secrets.token_hex(16)}"
        self.env = clean_environment() | {"COGWARD_ADMIN_TOKEN": self.token} | (env or {})
        if os.environ.get("TEST_SPLIT") and "--split" not in flags:
            self.flags = (*flags, "--split")
        if "--split" in self.flags:  # As in compose and Helm, each service has a database role of its own.
            self.env |= {
                f"COGWARD_{name.upper()}": secrets.token_hex(16) for name in POSTGRES_LOGINS.values()
            }
        self.process, self.url, self._clients = None, None, []
        (self.roots / "default").mkdir(parents=True, exist_ok=True)
        base = {
            "model": {
                "provider": "openai-compatible",
                "model": "scripted",
                "endpoint": model.url,
                "discover": [model.url],
            },
            "workspace": {"root": str(self.roots / "default"), "allowed_roots": [str(self.roots)]},
            "sandbox": "bubblewrap",
            "drain": 1,
        }
        self.config.write_text(yaml.safe_dump(merged(base, config or {})))

    def start(self):
        listen = self.url.removeprefix("http://") if self.url else "127.0.0.1:0"
        command = [
            *COGWARD,
            "up",
            "--data",
            self.data,
            "--config",
            self.config,
            "--listen",
            listen,
            *self.flags,
        ]
        ready = self.data / "run" / "url"
        ready.unlink(missing_ok=True)
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                command, env=self.env, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
        eventually(lambda: ready.exists() or self.process.poll() is not None, 100)
        assert self.process.poll() is None, self.log.read_text()
        self.url = ready.read_text()
        self.api = self.client(self.token)
        return self

    def stop(self):
        while self._clients:
            self._clients.pop().http.close()
        if self.process:
            self.process.terminate()
            self.process.wait(60)

    def client(self, token):
        self._clients.append(Api(self.url, token))
        return self._clients[-1]

    def workspace(self, api=None, attached=True, **fields):
        """A new workspace. An attached one has a folder, `root`, that the test can reach."""
        name, api = unique("ws"), api or self.api
        root = self.roots / name if attached else None
        if root:
            root.mkdir()
        made = api.post(
            "/workspaces", {"name": name, "model": "scripted", "root": root and str(root), **fields}
        )
        return Workspace(api, made["id"], made["name"], root)

    def cli(self, *arguments, expect=0, env=None, **options):
        """Run `cogward` as this install's admin, with no terminal."""
        local = {"COGWARD_DATA": str(self.data), "COGWARD_CONFIG": str(self.config)}
        options = {"input": "", "text": True, "timeout": 100, "capture_output": True} | options
        done = subprocess.run(
            [*COGWARD, *map(str, arguments)], env=self.env | local | (env or {}), check=False, **options
        )
        assert expect in (None, done.returncode), (done.returncode, done.stdout, done.stderr)
        return done

    @property
    def database_url(self):
        return (self.data / "run" / "database_url").read_text()

    def sql(self, query, *arguments):
        async def fetch():
            connection = await asyncpg.connect(self.database_url)
            try:
                return await connection.fetch(query, *arguments)
            finally:
                await connection.close()

        return asyncio.run(fetch())

    def pid(self, name):
        """Of `postgres`, `nats`, `services` or, with --split, one service."""
        return int((self.data / "run" / f"{name}.pid").read_text().split()[0])

    def kill(self, name):
        """`kill -9` a child. The supervisor starts it again."""
        for each in SERVICES if name == "services" and "--split" in self.flags else [name]:
            os.kill(self.pid(each), signal.SIGKILL)

    def await_ready(self):
        def ready():
            with suppress(httpx.TransportError):
                return self.api.http.get(f"{self.url}/readyz").is_success

        eventually(ready, 60)
