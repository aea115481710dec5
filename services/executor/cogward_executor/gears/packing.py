"""The archives that go into a gear's sandbox and come out of it."""

import base64
import io
import posixpath
import shlex
import tarfile
import unicodedata
from collections.abc import Iterator, Mapping

import msgspec

from cogward_executor.sandbox import Job
from cogward_proto import gears as proto
from cogward_proto.calls import MAX_ARGUMENTS
from cogward_proto.errors import RefusedError
from cogward_proto.gears import GearCode, Runtime
from cogward_proto.tools import Json

# The same for every gear, so it can be started before anyone knows which will run.
LOADER = Job(argv=("sh", "-c", "tar -xmf - && exec sh .cogward/run"), gear=True)

_INTERPRETERS: dict[Runtime, str] = {"python": "python3 -u", "node": "node", "bash": "bash", "binary": ""}
# Every sandbox gives a job a process group of its own, which is all that `kill 0` reaches.
_RUN = r"""
trap : TERM
GEAR_NAME={name} GEAR_INPUT="$PWD/input" GEAR_OUTPUT="$PWD/output" {program} <.cogward/arguments
status=$?
kill 0
more=0
for file in output/* output/.[!.]* output/..?*; do [ -e "$file" ] || [ -L "$file" ] && more=$((status == 0)); done
printf '\000{mark}' >&2
printf '\000{mark}%03d%d' $status $more
[ $more = 0 ] || exec tar -cf - -C output . 2>/dev/null
"""


def pack(name: str, code: GearCode, arguments: Json, inputs: Mapping[str, bytes], mark: str) -> bytes:
    program = f"{_INTERPRETERS[code.runtime]} {shlex.quote(f'./{code.entry}')}"
    files = {
        ".cogward/run": _RUN.format(name=shlex.quote(name), program=program, mark=mark).encode(),
        ".cogward/arguments": msgspec.json.encode(arguments) + b"\n",
        **{file.path: file.data for file in code.files},
        **{f"input/{path}": data for path, data in inputs.items()},
    }
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w", format=tarfile.GNU_FORMAT) as archive:
        for path, data in {"input": None, "output": None, **files}.items():
            member = tarfile.TarInfo(path)
            member.mode, member.size = 0o755, len(data or b"")
            member.type = tarfile.DIRTYPE if data is None else tarfile.REGTYPE
            archive.addfile(member, io.BytesIO(data or b""))
    return packed.getvalue()


def _refused(why: str) -> RefusedError:
    return RefusedError("invalid", f"nothing was written: {why}")


def _members(archive: tarfile.TarFile) -> Iterator[tuple[str, bytes]]:
    for member in archive:
        path = posixpath.normpath(member.name)
        if member.isdir():
            continue
        if any(unicodedata.category(character) in ("Cc", "Cs") for character in path):
            raise _refused("an output file's name is not plain text")
        if not member.isreg():
            raise _refused(f"output/{path} is a link or a special file")
        if member.size > proto.MAX_GEAR_OUTPUT:
            raise _refused(f"output/{path} is larger than {proto.MAX_GEAR_OUTPUT:,} bytes")
        yield path, (archive.extractfile(member) or io.BytesIO()).read()


def unpack(packed: bytes) -> dict[str, bytes]:
    """The gear may have written these bytes itself. Policy checks each path, as it does any other."""
    files: dict[str, bytes] = {}
    try:
        with tarfile.open(fileobj=io.BytesIO(packed), mode="r:") as archive:
            for path, data in _members(archive):
                files[path] = data
                if (
                    len(files) > proto.MAX_GEAR_OUTPUTS
                    or sum(map(len, files.values())) > proto.MAX_GEAR_RETURN
                ):
                    raise _refused(f"a gear returns at most {proto.MAX_GEAR_OUTPUTS} files")
    except (tarfile.TarError, ValueError, OverflowError, RecursionError):
        raise _refused("the output folder could not be read") from None
    return dict(sorted(files.items()))


def as_write(path: str, data: bytes) -> Json:
    """The arguments of the `write_file` call that stores a file."""
    text = data.decode(errors="replace")
    if text.encode() == data and "\x00" not in text and len(msgspec.json.encode(text)) < MAX_ARGUMENTS - 8192:
        return {"path": path, "content": text}
    return {"path": path, "content": base64.b64encode(data).decode(), "encoding": "base64"}
