"""The base of every part of config.yaml."""

from typing import Annotated

from msgspec import Meta, Struct

Seconds = Annotated[float, Meta(gt=0, le=31_536_000)]
Count = Annotated[int, Meta(ge=1, le=1_000_000)]
Address = Annotated[str, Meta(pattern=r"^(\[[0-9a-fA-F:]+\]|[^:\s]+):\d{1,5}$")]
# Made absolute as it is loaded: from the config file's folder or, in a variable, the current one.
FilePath = Annotated[str, Meta(extra={"path": True})]


class Section(Struct, frozen=True, forbid_unknown_fields=True):
    pass


def host_and_port(address: str) -> tuple[str, int]:
    host, _, port = address.rpartition(":")
    return host.strip("[]"), int(port)
