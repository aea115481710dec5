"""Starts everything, keeps it running, and stops it in order."""

import http.client
import json
import os
import shutil
import signal
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from typing import Any
from urllib.parse import urlsplit

import click
import msgspec

from cogward_cli.embedded import logs, private
from cogward_cli.embedded.children import Child, end_leftovers, free_port
from cogward_cli.embedded.folder import owning
from cogward_cli.embedded.nats import private_nats
from cogward_cli.embedded.postgres import private_postgres
from cogward_proto.errors import RefusedError
from cogward_proto.subjects import SERVICES
from cogward_settings.keys import KEYS, ensure_secret, write_private
from cogward_settings.settings import Settings

_START_WITHIN = 300  # Postgres may have a crash to recover from.
_SLOW_START = 20


class Supervisor:
    def __init__(
        self, settings: Settings, *, split: bool = False, runners: int = 1, while_used: bool = False
    ) -> None:
        host, _, port = settings.listen.rpartition(":")
        self.settings = msgspec.structs.replace(settings, listen=f"{host}:{int(port) or free_port()}")
        self._groups: dict[str, list[str]] = (
            {name: [name] for name in SERVICES} if split else {"services": list(SERVICES)}
        )
        self._groups |= {f"runner-{n}": ["runner"] for n in range(2, runners + 1)}
        self._children: list[Child] = []
        self._stopping = False
        self._unused = private.when_unused(settings) if while_used else None

    def run(self, on_ready: Callable[["Supervisor"], None]) -> None:
        """Until SIGINT, SIGTERM or SIGHUP, or until a private server is unused."""
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda *_: setattr(self, "_stopping", True))
        with owning(self.settings), ExitStack() as stops:
            self._start(stops)
            if self._await_ready() and not self._unused:
                on_ready(self)
            while self._wanted():
                for child in self._children:
                    if child.revive():
                        click.echo(f"cogward: {child.name} stopped, and was started again", err=True)
                logs.trim(self.settings)
                time.sleep(0.1)

    def _wanted(self) -> bool:
        return not self._stopping and not (self._unused and self._unused())

    def _start(self, stops: ExitStack) -> None:
        settings = self.settings
        end_leftovers(settings.run_folder)
        settings.listener().close()  # Or the admin token would be sent to whoever has the port.
        shutil.rmtree(settings.run_folder, ignore_errors=True)
        for folder in (settings.run_folder, logs.folder(settings)):
            folder.mkdir(mode=0o700, exist_ok=True)
        if self._unused:
            write_private(settings.run_folder / "private", str(os.getpid()))
        for name in (name for names in KEYS.values() for name in names):
            ensure_secret(settings, name)
        for name, make in (("database_url", private_postgres), ("nats_url", private_nats)):
            if not (url := settings.secret(name)):
                child, url = make(settings)
                self._launch(child, stops)
            write_private(settings.run_folder / name, url)
        write_private(settings.data_folder / "last-config", settings.config or "")
        self._start_services(stops)

    def _start_services(self, stops: ExitStack) -> None:
        settings = self.settings
        given = {
            "COGWARD_DATABASE_URL": settings.database_url or "",
            "COGWARD_NATS_URL": settings.nats_url or "",
            "COGWARD_DATA": settings.data,
            "COGWARD_LISTEN": settings.listen,
            "COGWARD_LOG_LEVEL": settings.log_level,
        }
        env = os.environ | given | {"COGWARD_CONFIG": settings.config or ""}
        for name, services in self._groups.items():
            # -P: the current folder may be a workspace, whose files must never be imported.
            command = [sys.executable, "-P", "-m", "cogward_cli", "serve", *services]
            self._launch(Child(name, command, settings.run_folder, options={"env": env}), stops)

    def _launch(self, child: Child, stops: ExitStack) -> None:
        child.start()
        self._children.append(child)
        stops.callback(child.stop, 2 * self.settings.drain + 10)

    def _await_ready(self) -> bool:
        began, told = time.monotonic(), False
        while self._wanted():
            for child in self._children:
                # Postgres refuses to start while a killed server's backends are still ending.
                if child.dead and (child.log is None or child.quick_deaths > 3):
                    raise RefusedError("unavailable", f"{child.name} could not start: {child.last_words()}")
                child.revive()
            with suppress(OSError, http.client.HTTPException):
                # The token shows that this is our server, and not another on the same port.
                if (
                    self.request("GET", "/readyz") is not None
                    and self.request("GET", "/api/v1/me") is not None
                ):
                    write_private(self.settings.run_folder / "url", self.settings.local_url)
                    return True
            if not told and (told := time.monotonic() - began > _SLOW_START):
                click.echo("cogward: still starting; `cogward doctor` says what does not answer", err=True)
            if time.monotonic() - began > _START_WITHIN:
                raise RefusedError("unavailable", "the services did not become ready; run `cogward doctor`")
            time.sleep(0.03)
        return False

    def request(self, method: str, path: str) -> Any:
        """None unless it succeeds. The standard library's client keeps this process small."""
        with closing(
            http.client.HTTPConnection(urlsplit(self.settings.local_url).netloc, timeout=5)
        ) as connection:
            connection.request(
                method, path, headers={"Authorization": f"Bearer {self.settings.secret('admin_token')}"}
            )
            response = connection.getresponse()
            if response.status >= 300:
                return None
            return json.load(response) if "json" in response.getheader("content-type", "") else ""
