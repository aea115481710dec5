"""Puts flags, variables, config.yaml and defaults together."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
from msgspec import inspect as types

from cogward_proto.errors import RefusedError
from cogward_settings import documents
from cogward_settings.settings import Settings

_FILE_ONLY = {("sandbox", "subprocess")}  # Waiving the sandbox takes a deliberate edit of the file.


def _is_path(kind: types.Type) -> bool:
    if isinstance(kind, types.UnionType):
        return any(map(_is_path, kind.types))
    if isinstance(kind, types.ListType):
        return _is_path(kind.item_type)
    return isinstance(kind, types.Metadata) and bool((kind.extra or {}).get("path"))


def _absolute(value: Any, base: Path) -> Any:
    if isinstance(value, list):
        return [_absolute(item, base) for item in value]
    return value and os.path.realpath(base / Path(value).expanduser())


def _from_text(text: str, kind: types.Type, source: str) -> object:
    try:
        if isinstance(kind, types.ListType):
            return [
                documents.scalar(part.strip(), kind.item_type) for part in text.split(",") if part.strip()
            ]
        return documents.scalar(text, kind)
    except ValueError as error:
        raise RefusedError("invalid", f"{source}: {error}") from None


def _override(
    values: dict[str, Any], kind: types.StructType, prefix: str, given: Mapping[str, str], base: Path
) -> None:
    for field in kind.fields:
        name, key = f"{prefix}_{field.name.upper()}", field.encode_name
        if isinstance(field.type, types.StructType):
            _override(values[key], field.type, name, given, base)
            continue
        if text := given.get(name):
            values[key] = _from_text(text, field.type, name)
            if (key, str(values[key])) in _FILE_ONLY:
                raise RefusedError("invalid", f"{name}={text} is refused; only config.yaml can set that")
        if _is_path(field.type):
            values[key] = _absolute(values[key], Path.cwd() if text else base)


def load_settings(**flags: object) -> Settings:
    """A flag is named as its setting is, such as `listen` or `model_model`. None means not given."""
    given = dict(os.environ) | {f"COGWARD_{k.upper()}": str(v) for k, v in flags.items() if v is not None}
    data = Path(given.get("COGWARD_DATA") or Settings().data).expanduser()
    path = Path(given.get("COGWARD_CONFIG") or data / "config.yaml").expanduser().absolute()
    found = bool(given.get("COGWARD_CONFIG")) or path.exists()
    values = msgspec.to_builtins(documents.load(path, Settings).value if found else Settings())
    kind = types.type_info(Settings)
    assert isinstance(kind, types.StructType)
    _override(values, kind, "COGWARD", given, path.parent)
    try:
        return msgspec.convert(values | {"config": str(path) if found else None}, Settings)
    except msgspec.ValidationError as error:
        raise RefusedError("invalid", f"a flag or COGWARD_* variable is wrong: {error}") from None
