"""A workspace file as YAML."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import msgspec
import yaml
from msgspec import inspect as types

from cogward_proto.blueprints import WorkspaceFile
from cogward_proto.errors import RefusedError
from cogward_proto.policies import PolicyFile
from cogward_settings import documents
from cogward_settings.documents import Document, Where

File = Document[WorkspaceFile]


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:  # noqa: ARG002
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:  # noqa: ARG002
        super().increase_indent(flow, False)

    def represent_text(self, text: str) -> yaml.Node:
        # A block would change them.
        other_breaks = any(character in text for character in "\x85\u2028\u2029")
        looks_typed = documents.scalar(text, types.AnyType()) != text  # As 1e3 does, to our reader.
        style = '"' if other_breaks or looks_typed else "|" if "\n" in text else None
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _Dumper.represent_text)


def _tidy(value: Any) -> Any:
    """A struct with its name first and without its defaults. Plain mappings, such as a schema, stay whole."""
    if isinstance(value, list):
        return [_tidy(item) for item in value]
    if isinstance(value, msgspec.Struct):
        fields = sorted(msgspec.structs.fields(value), key=lambda field: field.name != "name")
        given = ((field, getattr(value, field.name)) for field in fields)
        return {
            field.name: _tidy(item)
            for field, item in given
            if item
            != (field.default if field.default_factory is msgspec.NODEFAULT else field.default_factory())
        }
    return value


def write(value: object) -> str:
    return yaml.dump(_tidy(value), Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=110)


def _is_blank(value: Any, where: Where) -> bool:
    for step in where:
        if not isinstance(value, list | msgspec.Struct):
            return False
        value = (
            value[step] if isinstance(value, list) and isinstance(step, int) else getattr(value, str(step))
        )
    return value is None or (where[-1], value) == ("agent", "")


def _refuse_blanks(file: File) -> None:
    """The reader takes an empty key for one left out. In a section that widens it, as from one agent to all."""
    for where in file.lines:
        if len(where) > 1 and where[0] != "policy" and _is_blank(file.value, where):
            raise file.error(f"{where[-1]} is empty; give it a value, or remove the key", *where)


def _policy_text(source: str, file: File) -> str:
    """Written out again from its nodes, so that the policy service judges what was typed."""
    roots = [
        root for root in yaml.compose_all(source, yaml.CSafeLoader) if isinstance(root, yaml.MappingNode)
    ]
    for key, value in roots[0].value:
        if key.value == "policy":
            return str(yaml.serialize(value, allow_unicode=True))
    raise file.error("write `policy` in this file itself, not behind `<<`", "policy")


def read(source: str, name: str) -> File:
    file = documents.parse(source, WorkspaceFile, name)
    _refuse_blanks(file)
    if isinstance(file.value.policy, PolicyFile):
        return Document(
            msgspec.structs.replace(file.value, policy=_policy_text(source, file)), name, file.lines
        )
    return file


@contextmanager
def at(file: File, *where: str | int) -> Iterator[None]:
    """A refusal inside gets the file's name and the line, where there is a file."""
    try:
        yield
    except RefusedError as error:
        if not file.lines:
            raise
        code = "invalid" if error.code == "not_found" else error.code
        raise RefusedError(code, file.error(error.message, *where).message) from None


def refuse_repeats(file: File, section: str, names: list[str]) -> None:
    seen: dict[str, int] = {}
    for index, name in enumerate(names):
        if (first := seen.setdefault(name, index)) != index:
            raise file.error(
                f"{name!r} is repeated; it is also on line {file.line(section, first)}", section, index
            )
