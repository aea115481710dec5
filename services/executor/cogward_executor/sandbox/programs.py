"""What a program that the operator named needs to see of the machine, wherever it is installed."""

import os
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

_SCRIPTS = (".py", ".js", ".mjs", ".cjs", ".ts", ".sh", ".rb", ".jar")
_PARTS = ("bin", "lib", "lib64", "libexec")  # A prefix such as ~/.local or ~/.cargo also holds secrets.


def needed_by(argv: Sequence[str], search: str) -> list[Path]:
    """`search` is the PATH that finds the program and its interpreter."""
    found = list(_of_program(argv[0], search, depth=4))
    for script in map(Path, argv[1:]):
        if script.suffix in _SCRIPTS and script.is_absolute() and os.path.isfile(script):  # noqa: PTH113
            found += (_project(script), _project(script.resolve()))
    return [path for path in dict.fromkeys(found) if path.exists()]


def _of_program(name: str, search: str, depth: int) -> Iterator[Path]:
    if not depth or not (which := shutil.which(name, path=search)) or not which.startswith("/"):
        return
    path = Path(which)
    yield from _install(path)
    while path.is_symlink():
        path = Path(os.path.normpath(path.parent.resolve() / path.readlink()))
        yield from _install(path)
    with path.open("rb") as file:
        first = file.readline(1024)
    if first.startswith(b"#!"):
        words = [word for word in os.fsdecode(first[2:]).split() if not word.startswith("-")]
        for word in [*words[:2], str(Path(which).with_name("python"))]:
            yield from _of_program(word, search, depth - 1)


def _install(program: Path) -> Iterator[Path]:
    prefix = program.parent.parent
    whole = program.parent.name == "shims" or any((prefix / n).exists() for n in ("pyvenv.cfg", "conda-meta"))
    if whole:
        yield prefix
        for editable in prefix.glob("lib/python*/site-packages/*.pth"):
            yield from (
                Path(line) for line in editable.read_text("utf-8", "replace").splitlines() if line[:1] == "/"
            )
    elif program.parent.name == "bin" and "node_modules" not in program.parts:
        yield from (prefix / part for part in _PARTS)
    else:
        yield _project(program)


def _project(file: Path) -> Path:
    """The package that a file belongs to, else its folder; never a folder as wide as a home."""
    if "node_modules" in file.parts:
        return Path(*file.parts[: file.parts.index("node_modules") + 1])
    narrow = [
        above for above in file.parents if len(above.parts) > 2 and not Path.home().is_relative_to(above)
    ]
    marked = [a for a in narrow[:3] if (a / "package.json").exists() or (a / "pyproject.toml").exists()]
    return next(iter(marked + narrow[:1]), file)
