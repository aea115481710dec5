"""Globs, as regular expressions for RE2."""

import re

_PIECE = re.compile(r"(?:^|(?<=/))\*\*/|\*\*+|\[[!^]?[^\]]+\]|.", re.DOTALL)
_MAGIC = re.compile(r"[*?\[{]")


def _literal(text: str) -> str:
    return "".join(c if c.isalnum() else f"\\x{{{ord(c):x}}}" for c in text)


def _character_class(piece: str) -> str:
    negated = piece[1] in "!^" and len(piece) > 3
    return f"[{'^' * negated}{'-'.join(map(_literal, piece[1 + negated : -1].split('-')))}]"


def translate(glob: str, *, of_paths: bool) -> str:
    """In a path, `*` and `?` stay within one name and `**` crosses folders. `{a,b}` offers alternatives."""
    one = "[^/]" if of_paths else "."
    fixed = {"**/": "(?:.*/)?", "*": f"{one}*", "?": one}
    parts, depth = [], 0
    for piece in _PIECE.findall(glob):
        if piece in fixed:
            parts.append(fixed[piece])
        elif len(piece) > 1:
            parts.append(".*" if piece[0] == "*" else _character_class(piece))
        elif piece == "{" or (depth and piece in ",}"):
            depth += {"{": 1, ",": 0, "}": -1}[piece]
            parts.append({"{": "(?:", ",": "|", "}": ")"}[piece])
        else:
            parts.append(_literal(piece))
    if depth:
        raise ValueError("a { is not closed; write [{] for the character itself")
    return "".join(parts)


def literals(glob: str) -> list[str]:
    """Runs of text that every match holds."""
    runs, depth = [""], 0
    for piece in _PIECE.findall(glob):
        if depth or len(piece) > 1 or piece in "*?{":
            depth += (piece == "{") - (piece == "}")
            runs.append("")
        else:
            runs[-1] += piece
    return runs


def fixed_folder(glob: str) -> str:
    """The deepest folder that holds everything that a glob can match."""
    magic = _MAGIC.search(glob)
    return glob if magic is None else glob[: magic.start()].rpartition("/")[0] or "."
