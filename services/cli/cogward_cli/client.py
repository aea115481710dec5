"""The CLI's connection to the API."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import quote

import click
import httpx
import msgspec

from cogward_cli import local
from cogward_proto.errors import RefusedError

workspace_option = click.option(
    "-w",
    "--workspace",
    default="default",
    envvar="COGWARD_WORKSPACE",
    show_default=True,
    help="Its name or id.",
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

    def __init__(self, url: str, token: str) -> None:
        self.url = url.rstrip("/")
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

    @contextmanager
    def stream(
        self, method: str, where: str, params: dict[str, Any] | None = None, **options: Any
    ) -> Iterator[httpx.Response]:
        given = {name: value for name, value in (params or {}).items() if value is not None}
        try:
            with self.http.stream(method, where, params=given, **options) as response:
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


def find_server() -> Client | None:
    """COGWARD_URL with COGWARD_TOKEN, or else the server that runs on this machine's data folder."""
    url, token = os.environ.get("COGWARD_URL"), os.environ.get("COGWARD_TOKEN")
    if url and token:
        return Client(url, token)
    from cogward_cli.embedded.folder import running_url  # noqa: PLC0415

    settings = local.settings()
    own = running_url(settings)
    if url and url.rstrip("/") != own:  # The local admin's token goes to the local server only.
        raise RefusedError("unauthenticated", "COGWARD_URL is set, so set COGWARD_TOKEN too")
    return Client(own, token or settings.needed_secret("admin_token")) if own else None


def connect() -> Client:
    if client := find_server():
        return client
    raise RefusedError("unavailable", "no server is running; start one with `cogward up`, or set COGWARD_URL")
