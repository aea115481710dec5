"""Ceilings for a whole process tree, where the executor may make cgroups."""

import asyncio
import errno
import os
import signal
from contextlib import suppress
from pathlib import Path

from cogward_proto.limits import MIB
from cogward_settings.sandbox import GearCeilings

_ROOT = Path("/sys/fs/cgroup")
_USED = ("memory", "pids", "cpu")
_PERIOD = 100_000
_OPTIONAL = ("memory.memsw.limit_in_bytes", "memory.swap.max")  # Absent where swap is not counted.

Parents = dict[str, Path]  # For each controller, the cgroup below which ours are made.


def writable_parents() -> Parents:
    """Empty unless memory and processes can both be bounded."""
    parents: Parents = {}
    with suppress(OSError):
        for line in Path("/proc/self/cgroup").read_text("utf-8").splitlines():
            _, names, path = line.split(":", 2)
            if names:
                parents |= dict.fromkeys(names.split(","), _ROOT / names / path[1:])
            elif (_ROOT / "cgroup.controllers").exists():
                # In version 2 a cgroup that holds processes has no children, so ours go beside it.
                above = _ROOT / os.path.dirname(path)[1:]  # noqa: PTH120
                parents |= dict.fromkeys((above / "cgroup.subtree_control").read_text().split(), above)
    usable = {name: path for name, path in parents.items() if name in _USED and os.access(path, os.W_OK)}
    return usable if usable.keys() >= {"memory", "pids"} else {}


def _files(ceilings: GearCeilings, unified: bool) -> dict[str, dict[str, object]]:
    memory, quota = ceilings.memory_mb * MIB, int(ceilings.cpus * _PERIOD)
    pids: dict[str, object] = {"pids.max": ceilings.processes}
    if unified:
        cpu: dict[str, object] = {"cpu.max": f"{quota} {_PERIOD}"}
        return {"memory": {"memory.max": memory, "memory.swap.max": 0}, "pids": pids, "cpu": cpu}
    both: dict[str, object] = {"memory.limit_in_bytes": memory, "memory.memsw.limit_in_bytes": memory}
    return {"memory": both, "pids": pids, "cpu": {"cpu.cfs_quota_us": quota}}


def confine(parents: Parents, name: str, ceilings: GearCeilings, pid: int) -> None:
    """Moving a process waits for the kernel, so call this in a thread."""
    files = _files(ceilings, unified=parents["memory"] == parents["pids"])
    for controller, parent in parents.items():
        (parent / name).mkdir(exist_ok=True)
        for file, value in files[controller].items():
            if file not in _OPTIONAL or (parent / name / file).exists():
                (parent / name / file).write_text(str(value))
    for parent in set(parents.values()):
        (parent / name / "cgroup.procs").write_text(str(pid))


def _removed(group: Path) -> bool:
    try:
        group.rmdir()
    except OSError as error:
        if error.errno == errno.EBUSY:
            with suppress(OSError):
                # A process that is not in our namespace is listed as 0.
                for pid in filter(None, map(int, (group / "cgroup.procs").read_text().split())):
                    os.kill(pid, signal.SIGKILL)
            return False
    return True


async def remove(parents: Parents, pattern: str) -> None:
    """Returns once all that was in them has died."""
    for parent in set(parents.values()):
        for group in parent.glob(pattern):
            for pause in (0.002, 0.005, 0.01, 0.03, 0.1, 0.3, 1, 3):
                if _removed(group):
                    break
                await asyncio.sleep(pause)
