"""From a gear as it was sent to the one form that is stored, reviewed and run."""

import base64
import binascii
import posixpath
import re
from pathlib import PurePosixPath

from cogward_boundaries.arguments import check_schema
from cogward_boundaries.redaction import redact, redact_json
from cogward_proto.errors import RefusedError
from cogward_proto.gears import INPUT_FILES, MAX_GEAR, GearCode, GearFile, GearSource, Runtime
from cogward_proto.tools import Json

_ENTRIES: dict[Runtime, str] = {"python": "main.py", "node": "main.js", "bash": "main.sh", "binary": "main"}
_CRLF_SCRIPT = re.compile(r"#!.*\r\n")
_KEYWORDS = {
    "type", "title", "description", "default", "examples", "deprecated", "definitions", "properties", "required",
    "additionalProperties", "patternProperties", "unevaluatedProperties", "propertyNames", "minProperties",
    "maxProperties", "dependencies", "dependentRequired", "dependentSchemas", "allOf", "anyOf", "oneOf", "not",
    "if", "then", "else", "const", "enum",
}  # fmt: skip
_RESERVED = ("input", "output", ".cogward")


def _path(given: str) -> str:
    path = posixpath.normpath(given)
    parts = path.split("/")
    if parts[0] in ("", ".", "..") or any(len(part.encode()) > 255 for part in parts):
        raise RefusedError("invalid", f"{given!r} must be a file's path inside the gear, such as lib/a.py")
    if parts[0].lower() in _RESERVED:
        raise RefusedError("invalid", f"the name {parts[0]!r} is kept for the gear's runs; rename it")
    return path


def _file(file: GearFile) -> GearFile:
    """Text is stored as text however it was sent, so that base64 hides no code from a reviewer."""
    try:
        data = file.data
    except (binascii.Error, ValueError):
        raise RefusedError("invalid", f"the content of {file.path!r} is not base64") from None
    try:
        return GearFile(_path(file.path), redact(data.decode()))
    except UnicodeDecodeError:
        return GearFile(_path(file.path), base64.b64encode(data).decode(), "base64")


def _runnable(file: GearFile, runtime: Runtime | None) -> GearFile:
    """`runtime` is given for the entry. bash, and a `#!` line, take a carriage return for part of a word."""
    if file.encoding != "text":
        if runtime not in (None, "binary"):
            raise RefusedError("invalid", f"{file.path} is not UTF-8 text; save it as such")
        return file
    text = file.content.removeprefix("\ufeff")
    if runtime == "bash" or file.path.endswith(".sh") or _CRLF_SCRIPT.match(text):
        return GearFile(file.path, text.replace("\r\n", "\n"))
    return GearFile(file.path, text) if runtime else file


def _files(source: GearSource) -> tuple[str, list[GearFile]]:
    only = source.files[0].path if len(source.files) == 1 and source.code is None else None
    entry = _path(source.entry or only or _ENTRIES[source.runtime])
    files = list(source.files)
    if source.code is not None:
        files.append(GearFile(entry, source.code, "base64" if source.runtime == "binary" else "text"))
    by_path = {file.path: file for file in map(_file, files)}
    folders = {str(folder) for path in by_path for folder in PurePosixPath(path).parents}
    if len(by_path) < len(files) or not folders.isdisjoint(by_path):
        raise RefusedError("invalid", "two of the gear's files or folders have the same path")
    if entry not in by_path:
        raise RefusedError("invalid", f"the gear has no {entry}; give `code`, or name a file as `entry`")
    if sum(len(file.data) for file in by_path.values()) > MAX_GEAR:
        raise RefusedError("too_large", f"a gear's files are limited to {MAX_GEAR:,} bytes together")
    return entry, [
        _runnable(by_path[path], source.runtime if path == entry else None) for path in sorted(by_path)
    ]


def _schema(given: Json | None) -> Json:
    schema: Json = {"type": "object", "properties": {}} | redact_json(given or {})
    check_schema(schema)
    stray = [key for key in given or () if key not in _KEYWORDS and not key.startswith(("$", "x-"))]
    if stray and not schema["properties"]:  # JSON Schema ignores such a key, and would check nothing.
        raise RefusedError(
            "invalid",
            f"{stray[0][:60]!r} is not a JSON Schema keyword; "
            'list the arguments as in {"properties": {"text": {"type": "string"}}}',
        )
    files = schema["properties"].get(INPUT_FILES, {"type": "array"})
    if not isinstance(files, dict) or files.get("type") != "array":
        raise RefusedError("invalid", f"the argument {INPUT_FILES} is the array of files to copy in")
    return schema


def code_of(source: GearSource) -> GearCode:
    entry, files = _files(source)
    return GearCode(
        description=redact(source.description),
        tags=sorted({redact(tag.strip()) for tag in source.tags} - {""}),
        runtime=source.runtime,
        entry=entry,
        schema=_schema(source.schema),
        files=files,
    )
