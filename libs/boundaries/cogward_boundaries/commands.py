"""One command line as the words of one program. Quoting is a shell's; nothing else is."""

import re

from cogward_proto.commands import MAX_COMMAND
from cogward_proto.errors import RefusedError

_PIECE = re.compile(
    r"""(?P<gap>[ \t]+)
      | '(?P<single>[^']*)'
      | "(?P<double>(?:[^"\\]|\\.)*+)"
      | \\(?P<escaped>.)
      | (?P<bare>[^ \t\r\n'"\\;&|<>()`]+)
      | (?P<other>.)""",
    re.VERBOSE | re.DOTALL,
)
_IN_DOUBLE_QUOTES = re.compile(r'\\([$`"\\\n])|`|\$\(')
_ASSIGNMENT = re.compile(r"[A-Za-z_][A-Za-z0-9_]*=")
_NO_SHELL = (
    "there is no shell, so pipes, redirection, chaining, substitution and line breaks are refused; "
    "run one program a call, and put special characters in single quotes"
)


def parse(command: str) -> list[str]:
    """The program and its arguments. A refusal quotes none of the command, since it is logged."""
    if len(command.encode(errors="replace")) > MAX_COMMAND:
        raise RefusedError("too_large", f"a command is limited to {MAX_COMMAND:,} bytes; use a script file")
    if re.search(r"[\x00\ud800-\udfff]", command):
        raise RefusedError("invalid", "a command must be plain text")
    command = command.lstrip(" \t\r\n")
    if _ASSIGNMENT.match(command):
        raise RefusedError("invalid", "a command starts with a program; to set a variable, start with env")
    words = _words(command)
    if not words or not words[0]:
        raise RefusedError("invalid", "the command names no program")
    return words


def _words(command: str) -> list[str]:
    words: list[list[str]] = [[]]
    for piece in _PIECE.finditer(command):
        kind = str(piece.lastgroup)
        text = piece[kind]
        if kind == "gap":
            words.append([])
        elif kind == "double":
            words[-1].append(_IN_DOUBLE_QUOTES.sub(_unescaped, text))
        elif kind == "other":
            if text in "'\"\\":
                raise RefusedError("invalid", "a quote is not closed, or the command ends in a backslash")
            if command[piece.start() :].strip(" \t\r\n"):
                raise RefusedError("forbidden", _NO_SHELL)
            break
        elif piece[0] != "\\\n":
            words[-1].append(text)
    return ["".join(word) for word in words if word]


def _unescaped(found: re.Match[str]) -> str:
    if found[1] is None:
        raise RefusedError("forbidden", _NO_SHELL)
    return found[1].replace("\n", "")
