"""A gear's version as a reviewer reads it: whole, or as a change from another."""

import hashlib

import msgspec

from cogward_boundaries.diffs import as_replaced, hunks
from cogward_proto.gears import GearCode, GearFile, GearReview, GearVersion, ShownFile


def _shown(file: GearFile) -> ShownFile:
    data = file.data
    return ShownFile(
        file.path,
        len(data),
        hashlib.sha256(data).hexdigest(),
        file.content if file.encoding == "text" else None,
    )


def review_of(name: str, version: GearVersion, code: GearCode) -> GearReview:
    fields = msgspec.structs.asdict(version) | msgspec.structs.asdict(code)
    fields["files"] = list(map(_shown, code.files))
    return GearReview(name=name, **fields)


def _texts(code: GearCode | None) -> dict[str, str]:
    if code is None:
        return {}
    about = {name: value for name, value in msgspec.structs.asdict(code).items() if name != "files"}
    return {".cogward/gear.json": msgspec.json.format(msgspec.json.encode(about)).decode() + "\n"} | {
        file.path: f"Binary, {file.size} bytes, SHA-256 {file.sha256}\n"
        if file.content is None
        else file.content
        for file in map(_shown, code.files)
    }


def _lines(text: str) -> list[str]:
    """Only a line feed ends a line, so that any other character shows as a change."""
    return text.removesuffix("\n").split("\n") if text else []


def _change(path: str, old: str, new: str) -> str:
    changes = as_replaced(old.encode(), new.encode()) or "".join(
        line.removesuffix("\n") + "\n" for line in hunks(_lines(old), _lines(new))
    )
    return f"--- a/{path}\n+++ b/{path}\n{changes}"


def diff_of(old: GearCode | None, new: GearCode) -> str:
    before, after = _texts(old), _texts(new)
    changed = [path for path in sorted(before | after) if before.get(path) != after.get(path)]
    return "".join(_change(path, before.get(path, ""), after.get(path, "")) for path in changed)
