"""Everything that this package declares, found by looking rather than listed by hand."""

import importlib
import pkgutil
from collections.abc import Iterator
from functools import cache
from types import ModuleType
from typing import Any

from cogward_proto.messages import Event
from cogward_proto.subjects import Endpoint, Topic
from cogward_proto.tools import Tool


@cache
def modules_of(package: str) -> list[ModuleType]:
    """Import a package's own modules. A folder's `__init__` imports what it declares."""
    path = importlib.import_module(package).__path__
    names = sorted(found.name for found in pkgutil.iter_modules(path))
    return [importlib.import_module(f"{package}.{name}") for name in names if not name.startswith("_")]


def _declared() -> Iterator[object]:
    for module in modules_of("cogward_proto"):
        for name, value in vars(module).items():
            if not name.startswith("_"):
                yield from value.values() if isinstance(value, dict) else (value,)


def tag_of(kind: type[Event]) -> str:
    return str(kind.__struct_config__.tag)


@cache
def events() -> dict[str, type[Event]]:
    kinds = (found for found in _declared() if isinstance(found, type) and issubclass(found, Event))
    return {tag_of(kind): kind for kind in kinds if tag_of(kind) != kind.__name__}


@cache
def endpoints() -> dict[str, Endpoint[Any, Any]]:
    return {found.subject: found for found in _declared() if isinstance(found, Endpoint)}


@cache
def topics() -> dict[str, Topic[Any]]:
    return {found.subject: found for found in _declared() if isinstance(found, Topic)}


@cache
def tools() -> dict[str, Tool[Any]]:
    return {found.name: found for found in _declared() if isinstance(found, Tool)}
