"""`mcp:` in config.yaml."""

import os
import re
import shlex
from collections.abc import Iterator
from functools import cached_property
from typing import Literal

from cogward_proto.errors import RefusedError
from cogward_settings.section import Count, Seconds, Section

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9 ._-]{0,63}")
_VARIABLE = re.compile(r"\$\{([A-Za-z_]\w*)\}")
_SECRET_NAME = re.compile(
    r"^(?!--no-).*(key|token|secret|pass|passwd|password|passphrase|auth|credentials?|cookie|dsn|(?<![a-z])pat)"
    r"(?![a-z])(?!.*(path|file|dir|url|mode|type|method)$)",
    re.IGNORECASE,
)
_SECRET_SHAPE = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[\w+=-]{20,}")
_IN_URL = re.compile(r"://[^/:@]*:([^/@]+)@|[?&][^=&]+=([^&]{16,})")
_PLAIN_HEADER = re.compile(r"accept.*|content-.*|user-agent|.*version", re.IGNORECASE)


def expanded(text: str) -> str:
    """With each `${NAME}` replaced by that variable of this process."""
    try:
        return _VARIABLE.sub(lambda found: os.environ[found[1]], text)
    except KeyError as error:
        raise RefusedError("invalid", f"the variable {error.args[0]} is not set") from None


class McpServerSettings(Section, frozen=True):
    name: str | None = None  # Its key, unless given.
    transport: Literal["stdio", "http", "streamable-http", "streamable_http"] | None = None
    command: str | None = None
    args: list[str] = []
    env: dict[str, str] = {}
    cwd: str = "."  # In the workspace.
    url: str | None = None
    headers: dict[str, str] = {}
    enabled: bool = True
    network: bool = True
    untrusted: bool = False
    paths: list[str] | None = None  # The arguments that are workspace paths; by default told by their names.
    timeout: Seconds | None = None
    start_timeout: Seconds = 60

    def __post_init__(self) -> None:
        if bool(self.command) == bool(self.url):
            raise ValueError("an MCP server needs either a command or a url")
        if self.transport and (self.transport == "stdio") != bool(self.command):
            raise ValueError("the transport stdio goes with a command, and http with a url")
        if self.url and not self.url.startswith(("http://", "https://", "${")):
            raise ValueError("an MCP server's url starts with http:// or https://")
        if self.url and (self.args or self.env or not self.network):
            raise ValueError("args, env and `network: false` are for a server with a command")
        if self.command and self.headers:
            raise ValueError("headers are for a server with a url")

    def secrets(self) -> Iterator[str]:
        """Not every value is one: blanking NODE_ENV's "production" would damage files that agents read."""
        flags = zip(["", *self.args], self.args, strict=False)
        named = [*self.env.items(), *self.headers.items(), ("", self.url or "")]
        named += [(flag, value) for flag, value in flags if flag.startswith("-") and "=" not in flag]
        named += [arg.partition("=")[::2] if arg.startswith("-") else ("", arg) for arg in self.args]
        for name, text in named:
            value = _VARIABLE.sub(lambda found: os.environ.get(found[1], ""), text)
            in_header = name in self.headers and not _PLAIN_HEADER.fullmatch(name)
            if (
                in_header
                or _SECRET_NAME.search(name)
                or (name in self.env and _SECRET_SHAPE.fullmatch(value))
            ):
                yield from (value, *value.split()[-1:])  # Also what follows "Bearer".
            yield from (
                os.environ.get(each, "") for each in _VARIABLE.findall(text) if _SECRET_NAME.search(each)
            )
            yield from map("".join, _IN_URL.findall(value))

    @property
    def runs(self) -> str:
        """Its command line or its address, fit to be shown."""
        text = self.url or shlex.join([self.command or "", *self.args])
        for secret in filter(None, self.secrets()):
            text = text.replace(secret, "***")
        return text


class McpSettings(Section, frozen=True, dict=True):
    servers: dict[str, McpServerSettings] = {}
    wait: Seconds = 20  # How long runs wait for a server's first list of tools.
    idle: Seconds = 600  # A server that is not called for this long is closed.
    connections: Count = 64  # In one executor. Past it, the one that has been idle longest is closed.

    def __post_init__(self) -> None:
        names = [server.name or key for key, server in self.servers.items()]
        if wrong := [name for name in names if not _NAME.fullmatch(name) or names.count(name) > 1]:
            raise ValueError(
                f"{wrong[0]!r}: an MCP server needs a name of its own, of letters, digits and ._-"
            )

    @cached_property
    def named(self) -> dict[str, McpServerSettings]:
        return {server.name or key: server for key, server in self.servers.items()}

    @cached_property
    def enabled(self) -> dict[str, McpServerSettings]:
        return {name: server for name, server in self.named.items() if server.enabled}
