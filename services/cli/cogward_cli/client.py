"""The CLI's connection to the API."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import quote

import click
import httpx
import msgspec

from cogward_cli import folder_workspaces, local
from cogward_cli.embedded import private
from cogward_cli.options import given
from cogward_proto.errors import RefusedError
from cogward_settings.settings import Settings


def _workspace_or_usual(_: click.Context, __: click.Parameter, named: str | None) -> str:
    return named or folder_workspaces.usual_workspace()


workspace_option = click.option(
    "-w",
    "--workspace",
    envvar="COGWARD_WORKSPACE",
    callback=_workspace_or_usual,
    help="Its name or id. [default: the one that `cogward run` would use]",
)


def path(*parts: object) -> str:
    """An API path in which each part stays one part, whatever it holds."""
    return "".join(f"/{quote(str(part), safe='')}" for part in parts)


def _refusal(response: httpx.Response) -> RefusedError:
    if response.headers.get("content-type", "").startswith("application/problem+json"):
        problem = msgspec.json.decode(response.read())
        return RefusedError(problem["code"], problem["detail"])
    return RefusedError(
        "unavailable", f"{response.url} answered {response.status_code}; is COGWARD_URL right?"
    )


class Client:
    """Paths are under /api/v1. Replies are plain JSON values; a refusal is a RefusedError."""

    def __init__(self, url: str, token: str, install: Settings | None = None) -> None:
        """`install` is given to the operator of a server on this machine, who holds its data folder."""
        self.url, self.install = url.rstrip("/"), install
        self.headers = {"Authorization": f"Bearer {token}"}
        remote = self.url.startswith("https:")  # A proxy variable never carries a plain request away.
        timeout = httpx.Timeout(120, connect=5)
        self.http = httpx.Client(
            base_url=f"{self.url}/api/v1",
            headers=self.headers,
            timeout=timeout,
            trust_env=remote,
            verify=remote,
        )

    @property
    def is_private(self) -> bool:
        """Whether the server ends with the commands that use it."""
        return self.install is not None and private.is_private(self.install)

    @contextmanager
    def stream(
        self, method: str, where: str, params: dict[str, Any] | None = None, **options: Any
    ) -> Iterator[httpx.Response]:
        try:
            with self.http.stream(method, where, params=given(params or {}), **options) as response:
                if not response.is_success:
                    raise _refusal(response)
                yield response
        except httpx.TransportError as error:
            raise RefusedError(
                "unavailable", f"no answer from {self.url} ({error}); start it with `cogward up`"
            ) from None

    def request(self, method: str, where: str, body: object = None, **params: Any) -> Any:
        content = None if body is None else msgspec.json.encode(body)
        with self.stream(
            method, where, params, content=content, headers={"content-type": "application/json"}
        ) as response:
            return msgspec.json.decode(response.content) if response.read() else None

    def get(self, where: str, **params: Any) -> Any:
        return self.request("GET", where, **params)

    def post(self, where: str, body: object = None, **params: Any) -> Any:
        return self.request("POST", where, body, **params)

    def put(self, where: str, body: object = None, **params: Any) -> Any:
        return self.request("PUT", where, body, **params)

    def patch(self, where: str, body: object, **params: Any) -> Any:
        return self.request("PATCH", where, body, **params)

    def delete(self, where: str, **params: Any) -> Any:
        return self.request("DELETE", where, **params)

    def items(self, where: str, **params: Any) -> Iterator[Any]:
        """Every item of a list, page by page."""
        while True:
            page = self.get(where, **params)
            yield from page["items"]
            if not page.get("next"):
                return
            params["cursor"] = page["next"]


def _local_client(settings: Settings, url: str) -> Client:
    admin_token = settings.needed_secret("admin_token")
    token = os.environ.get("COGWARD_TOKEN") or admin_token
    return Client(url, token, settings if token == admin_token else None)


def find_server() -> Client | None:
    """COGWARD_URL with COGWARD_TOKEN, or else the server that runs on this machine's data folder."""
    url, token = os.environ.get("COGWARD_URL"), os.environ.get("COGWARD_TOKEN")
    if url and token:
        return Client(url, token)
    settings = local.settings()
    own = private.join(settings)
    if url and url.rstrip("/") != own:  # The local admin's token goes to the local server only.
        raise RefusedError("unauthenticated", "COGWARD_URL is set, so set COGWARD_TOKEN too")
    return _local_client(settings, own) if own else None


def connect(*, create: bool = False, anew: bool = False) -> Client:
    """With no server running, a private one serves the data folder for as long as commands use it.

    Only with `create` does it make a new install, so that a mistyped --data is an error. Only a command
    that starts work `anew` leaves the last server's config behind, and its policy with it.
    """
    if client := find_server():
        return client
    settings = local.settings() if anew else local.last_settings()
    if create or private.has_database(settings):
        return _local_client(settings, private.start(settings))
    raise RefusedError("unavailable", "no server is running; start one with `cogward up`, or set COGWARD_URL")
