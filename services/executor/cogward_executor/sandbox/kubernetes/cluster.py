"""The API server, as this pod's service account reaches it."""

import os
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import aiohttp
from yarl import URL

from cogward_proto.errors import RefusedError

_ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")
_STREAMS = "v5.channel.k8s.io"  # The first that can close stdin.


@contextmanager
def _reaching() -> Iterator[None]:
    try:
        yield
    except aiohttp.WSServerHandshakeError as error:
        raise RefusedError("conflict", f"Kubernetes refused to enter a sandbox ({error.status})") from None
    except (aiohttp.ClientError, TimeoutError) as error:
        text = f"the Kubernetes API does not answer ({type(error).__name__})"
        raise RefusedError("conflict", text) from None


class Cluster:
    def __init__(self) -> None:
        if not (host := os.environ.get("KUBERNETES_SERVICE_HOST")) or not (_ACCOUNT / "token").exists():
            raise RefusedError(
                "unavailable", "the Kubernetes sandbox needs an executor in a pod; install the Helm chart"
            )
        self.namespace = (_ACCOUNT / "namespace").read_text("utf-8")
        self._url = URL.build(scheme="https", host=host, port=int(os.environ["KUBERNETES_SERVICE_PORT"]))
        trust = ssl.create_default_context(cafile=_ACCOUNT / "ca.crt")
        self._http = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(ssl=trust, limit=0), timeout=aiohttp.ClientTimeout(30)
        )

    @staticmethod
    def _login() -> dict[str, str]:
        """Read each time, since the kubelet replaces the token."""
        return {"authorization": f"Bearer {(_ACCOUNT / 'token').read_text('utf-8')}"}

    async def ask(self, method: str, path: str, body: object = None, **query: str) -> Any:
        url = self._url.with_path(path).with_query(query)
        with _reaching():
            async with self._http.request(method, url, json=body, headers=self._login()) as response:
                answer = await response.json()
        if not response.ok:
            raise RefusedError("conflict", f"Kubernetes refused: {answer.get('message')}")
        return answer

    async def enter(self, pod: str, argv: list[str], terminal: bool) -> aiohttp.ClientWebSocketResponse:
        """Run a program in the pod at that path. Unlike a container's own output, this goes to no log."""
        streams = dict.fromkeys(("stdin", "stdout", "tty" if terminal else "stderr"), "true")
        url = self._url.with_path(f"{pod}/exec").with_query(streams | {"command": argv})
        with _reaching():
            return await self._http.ws_connect(url, protocols=[_STREAMS], headers=self._login())

    async def close(self) -> None:
        await self._http.close()
