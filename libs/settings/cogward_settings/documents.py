"""Reads a YAML file as people save it into a struct. Every error names the file and line.

The struct's types decide what a scalar means, so `version: 0.1` and `name: no` are text where text
is wanted. An unknown or repeated key is an error: a typo must never widen a rule.
"""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO, Generic, TypeVar

import msgspec
import yaml
from msgspec import inspect as types

from cogward_proto.errors import RefusedError, did_you_mean
from cogward_proto.limits import MAX_NESTING, MAX_YAML, MAX_YAML_VALUES, MIB
from cogward_proto.messages import explained

T = TypeVar("T")
Where = tuple[str | int, ...]

_NULL, _MERGE = "tag:yaml.org,2002:null", "tag:yaml.org,2002:merge"
_TOO_DEEP = f"this is nested more than {MAX_NESTING} deep"
_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}
_NUMBER = re.compile(r"-?(0|[1-9]\d{0,30})(\.\d+)?([eE][-+]?\d{1,2})?")
_CURLY = re.compile("[“”„‘’«][^“”‘’«»]*[“”‘’»]")
_UNSEEN = re.compile("(^|:)[\xa0\u200b\ufeff]|[\xa0\u200b\ufeff]$")
_CAUSES = {
    r"^\W?```": "remove the ``` lines around it",
    "\xa0": "this line or the one above has a no-break space; retype it",
    r"^ *\t": "indent with spaces, not tabs",
    r"[:\[,-] *\*": 'put a value that starts with * in quotes, as in "*.md"',
    r'"[^"]*\\': "a backslash is an escape in double quotes; use single ones",
}
_MAPS = (types.StructType, types.DictType)
_LISTS = (types.ListType, types.VarTupleType, types.SetType, types.FrozenSetType)
_ANYTHING = types.AnyType()


@dataclass(frozen=True)
class Document(Generic[T]):
    value: T
    name: str
    lines: dict[Where, int]

    def line(self, *where: str | int) -> int:
        """The line of a key, such as `line("rules", 2, "tool")`, or of the nearest thing above it."""
        return next((self.lines[where[:n]] for n in range(len(where), 0, -1) if where[:n] in self.lines), 1)

    def error(self, message: str, *where: str | int) -> RefusedError:
        return RefusedError("invalid", f"{self.name}:{self.line(*where)}: {message}")


def _choices(kind: types.Type) -> tuple[types.Type, ...]:
    if isinstance(kind, types.Metadata):
        return _choices(kind.type)
    if isinstance(kind, types.UnionType):
        return tuple(choice for part in kind.types for choice in _choices(part))
    return (kind,)


def _untyped(text: str, plain: bool) -> object:
    if plain and text.lower() in ("true", "false"):
        return text.lower() == "true"
    return msgspec.json.decode(text) if plain and _NUMBER.fullmatch(text) else text


def scalar(text: str, kind: types.Type, *, plain: bool = True) -> object:
    """What a scalar means where `kind` is wanted. Raises ValueError with what was expected."""
    choices = _choices(kind)
    wanted = []
    for choice in choices:
        if isinstance(choice, types.LiteralType | types.EnumType):
            values = choice.values if isinstance(choice, types.LiteralType) else [m.value for m in choice.cls]
            if found := [value for value in values if str(value).lower() == text.strip().lower()]:
                return found[0]
            names = [str(value) for value in values]
            wanted.append(f"one of {', '.join(names)}{did_you_mean(text, names)}")
        elif isinstance(choice, types.BoolType):
            if text.strip().lower() in _BOOLEANS and len(choices) <= 2:
                return _BOOLEANS[text.strip().lower()]
            wanted.append("true or false")
        elif isinstance(choice, types.IntType | types.FloatType):
            if _NUMBER.fullmatch(text.strip()) and (plain or len(choices) <= 2):
                return msgspec.json.decode(text)
            wanted.append("a plain number, such as 1500 or 0.5")
        elif isinstance(choice, _MAPS + _LISTS):
            wanted.append("keys and values" if isinstance(choice, _MAPS) else "a list")
    if any(isinstance(choice, types.AnyType | types.BoolType) for choice in choices) and (
        len(choices) > 2 or not wanted
    ):
        return _untyped(text, plain)
    if any(
        isinstance(c, types.StrType | types.UUIDType | types.DateType | types.DateTimeType) for c in choices
    ):
        return text
    raise ValueError(f"{text[:60]!r} should be {' or '.join(wanted)}")


@dataclass
class _Reader:
    name: str
    lines: dict[Where, int] = field(default_factory=dict)

    def error(self, node: yaml.Node, message: str) -> RefusedError:
        return RefusedError("invalid", f"{self.name}:{node.start_mark.line + 1}: {message}")

    def read(self, node: yaml.Node, kind: types.Type, where: Where) -> object:
        if len(where) > MAX_NESTING:
            raise self.error(node, "this is nested or repeated too much")
        if not node.tag.startswith("tag:yaml.org,2002:"):
            raise self.error(node, "YAML takes a leading ! for a tag; put this value in quotes")
        self.lines.setdefault(where, node.start_mark.line + 1)
        if isinstance(node, yaml.MappingNode):
            return self.mapping(node, next((c for c in _choices(kind) if isinstance(c, _MAPS)), None), where)
        if isinstance(node, yaml.SequenceNode):
            item = next((c.item_type for c in _choices(kind) if isinstance(c, _LISTS)), _ANYTHING)
            return [self.read(child, item, (*where, n)) for n, child in enumerate(node.value)]
        if node.tag == _NULL:
            return None
        plain = not getattr(node, "style", None)
        if plain and _CURLY.fullmatch(node.value):
            raise self.error(node, 'this value is in curly quotes; use straight ones, as in "text"')
        if plain and _UNSEEN.search(node.value):
            raise self.error(node, f"{node.value[:60]!a} has a no-break or zero-width space; retype it")
        try:
            return scalar(node.value, kind, plain=plain)
        except ValueError as error:
            raise self.error(node, f"{where[-1]}: {error}" if where else str(error)) from None

    def pairs(self, node: yaml.Node, depth: int = 0) -> dict[str, tuple[yaml.Node, yaml.Node]]:
        """A mapping's own keys, over those that it merges in with `<<`."""
        if not isinstance(node, yaml.MappingNode) or depth > MAX_NESTING:
            raise self.error(node, "`<<` needs a mapping that does not merge itself")
        merged: dict[str, tuple[yaml.Node, yaml.Node]] = {}
        own: dict[str, tuple[yaml.Node, yaml.Node]] = {}
        for key, value in node.value:
            if key.tag == _MERGE:
                for source in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                    merged |= {
                        k: pair for k, pair in self.pairs(source, depth + 1).items() if k not in merged
                    }
            elif not isinstance(key, yaml.ScalarNode):
                raise self.error(key, "a key must be plain text")
            elif key.value in own:
                first = own[key.value][0].start_mark.line + 1
                raise self.error(key, f"{key.value!r} is repeated; it is also on line {first}")
            else:
                own[key.value] = (key, value)
        return merged | own

    def mapping(self, node: yaml.Node, kind: types.Type | None, where: Where) -> dict[str, object]:
        fields = {f.encode_name: f for f in kind.fields} if isinstance(kind, types.StructType) else None
        result = {}
        for name, (key, value) in self.pairs(node).items():
            self.lines[*where, name] = key.start_mark.line + 1
            if fields is None:
                inner = kind.value_type if isinstance(kind, types.DictType) else _ANYTHING
            elif name in fields:
                inner = fields[name].type
            else:
                hint = did_you_mean(name, fields) or f"; the keys here are {', '.join(fields)}"
                raise self.error(key, f"unknown key {name[:60]!r}{hint}")
            if value.tag == _NULL and fields is not None:
                continue  # An empty section is one left out.
            result[name] = self.read(value, inner, (*where, name))
        return result


def _likely_cause(source: str | bytes, line: int) -> str:
    text = source if isinstance(source, str) else source.decode(errors="replace")
    near = "\n".join(text.splitlines()[max(line - 2, 0) : line])
    found = (cause for sign, cause in _CAUSES.items() if re.search(sign, near, re.MULTILINE))
    return next(found, "check the indentation, and quote a value that holds ': ' or starts with a symbol")


def _measure(source: str | bytes, name: str) -> None:
    """Before any node is made: the composer recurses without a bound, and an alias repeats all that it names."""
    values = size = 0
    opened: list[tuple[str | None, int, int]] = []
    anchors: dict[str | None, tuple[int, int]] = {}
    for event in yaml.parse(source, yaml.CSafeLoader):
        fault = None
        if isinstance(event, yaml.AliasEvent):
            more = anchors.get(event.anchor, (0, 0))
            values, size = values + more[0], size + more[1]
            if any(anchor == event.anchor for anchor, _, _ in opened):
                fault = "an alias stands inside what it names"
        elif isinstance(event, yaml.ScalarEvent):
            anchors[event.anchor] = (1, len(event.value))
            values, size = values + 1, size + len(event.value)
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, values, size))
            values += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, values_before, size_before = opened.pop()
            anchors[anchor] = (values - values_before, size - size_before)
        if len(opened) > MAX_NESTING:
            fault = _TOO_DEEP
        elif values > MAX_YAML_VALUES or size > MAX_YAML:
            most = f"{MAX_YAML // MIB} MiB" if size > MAX_YAML else f"{MAX_YAML_VALUES:,} keys and values"
            fault = f"with any aliases written out, this has more than {most}"
        if fault:
            assert event.start_mark
            raise RefusedError("invalid", f"{name}:{event.start_mark.line + 1}: {fault}")


def _compose(source: str | bytes, name: str) -> yaml.Node | None:
    if len(source) > MAX_YAML:
        raise RefusedError("too_large", f"{name} is larger than {MAX_YAML // MIB} MiB")
    try:
        _measure(source, name)
        roots = [root for root in yaml.compose_all(source, yaml.CSafeLoader) if root.tag != _NULL]
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        if "nesting depth" in str(error.problem):  # libyaml looks ahead, and may meet its own bound first.
            raise RefusedError("invalid", f"{name}:{line}: {_TOO_DEEP}") from None
        raise RefusedError(
            "invalid", f"{name}:{line}: not valid YAML: {error.problem}; {_likely_cause(source, line)}"
        ) from None
    except (yaml.YAMLError, UnicodeError):
        raise RefusedError("invalid", f"{name} holds a control character, or is not UTF-8 text") from None
    if len(roots) > 1:
        raise _Reader(name).error(roots[1], "a second document starts here; remove the `---` above it")
    return roots[0] if roots else None


def parse(source: str | bytes, kind: type[T], name: str) -> Document[T]:
    reader, root = _Reader(name), _compose(source, name)
    plain: Any = {} if root is None else reader.read(root, types.type_info(kind), ())
    try:
        return Document(msgspec.convert(plain, kind), name, reader.lines)
    except msgspec.ValidationError as error:
        message, _, path = explained(str(error)).partition(" - at `$")
        where = [int(index) if index else key for key, index in re.findall(r"\.(\w+)|\[(\d+)\]", path)]
        label = f"{path.strip('.`')}: " if path else ""
        raise Document(None, name, reader.lines).error(label + message, *where) from None


def read_from(file: BinaryIO, name: str) -> str:
    """A file's text, in UTF-8 or, as Windows programs also save it, UTF-16."""
    if len(data := file.read(MAX_YAML + 1)) > MAX_YAML:
        raise RefusedError("too_large", f"{name} is larger than {MAX_YAML // MIB} MiB")
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise RefusedError(
            "invalid", f"{name}:{line}: this is not UTF-8 text; save the file as UTF-8"
        ) from None


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return read_from(file, str(path))
    except OSError as error:
        raise RefusedError("not_found", f"cannot read {path}: {error.strerror}") from None


def load(path: Path, kind: type[T]) -> Document[T]:
    return parse(read_text(path), kind, str(path))
