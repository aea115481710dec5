"""Starts a program as an unprivileged user who can still reach the given folders. Root runs it:

    python -IS _unprivileged.py UID GID [w:PATH | r:PATH]... -- PROGRAM...

In a mount namespace of its own, each PATH appears at /dev/shm/<its number>, past any closed folder
above it. An id-mapped mount shows its owner as UID, and stores what UID makes as its owner's.
"""

# ruff: noqa: PTH116, PTH123, S108, S606
import ctypes
import os
import sys

STAGE = "/dev/shm"
_NEW_MOUNTS, _NEW_USERS = 0x20000, 0x10000000
_OPEN_TREE, _MOVE_MOUNT, _MOUNT_SETATTR = 428, 429, 442  # The same on every architecture.
_HERE, _EMPTY_PATH, _RECURSIVE, _ID_MAPPED, _PRIVATE_TREE = -100, 0x1000, 0x8000, 0x100000, 0x44000
_libc = ctypes.CDLL(None, use_errno=True)


def _checked(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def _syscall(*arguments: object) -> int:
    return _checked(_libc.syscall(*(ctypes.c_long(a) if isinstance(a, int) else a for a in arguments)))


def _mapping(owner: os.stat_result, uid: int, gid: int) -> int:
    """A user namespace that only serves to hold the map."""
    if not (child := os.fork()):
        _libc.unshare(_NEW_USERS)
        os.kill(os.getpid(), 19)
        os._exit(0)
    try:
        os.waitpid(child, os.WUNTRACED)
        for name, line in (("uid_map", f"{owner.st_uid} {uid} 1"), ("gid_map", f"{owner.st_gid} {gid} 1")):
            with open(f"/proc/{child}/{name}", "w", encoding="ascii") as file:
                file.write(line)
        return os.open(f"/proc/{child}/ns/user", os.O_RDONLY)
    finally:
        os.kill(child, 9)
        os.waitpid(child, 0)


def _copy(entry: str, uid: int, gid: int) -> int:
    writable, path = entry[0] == "w", entry[2:]
    tree = _syscall(_OPEN_TREE, _HERE, os.fsencode(path), 1 | os.O_CLOEXEC | _RECURSIVE)
    owner = os.stat(tree)
    if owner.st_uid != uid and (writable or not owner.st_mode & 0o004):
        try:
            change = (ctypes.c_uint64 * 4)(_ID_MAPPED, 0, 0, _mapping(owner, uid, gid))
            _syscall(_MOUNT_SETATTR, tree, b"", _EMPTY_PATH, change, ctypes.sizeof(change))
        except OSError as error:
            sys.exit(
                f"the sandbox cannot map the owner of {path} ({error.strerror}); "
                "give the folder to an ordinary user, or run Cogward as one"
            )
    return tree


def main(uid: int, gid: int, entries: list[str], program: list[str]) -> None:
    _checked(_libc.unshare(_NEW_MOUNTS))
    _checked(_libc.mount(None, b"/", None, ctypes.c_ulong(_PRIVATE_TREE), None))
    trees = [_copy(entry, uid, gid) for entry in entries]
    _checked(_libc.mount(b"tmpfs", STAGE.encode(), b"tmpfs", ctypes.c_ulong(0), b"mode=755"))
    for number, tree in enumerate(trees):
        target = f"{STAGE}/{number}"
        (os.mkdir if os.stat(tree).st_mode & 0o170000 == 0o040000 else os.mknod)(target)
        _syscall(_MOVE_MOUNT, tree, b"", _HERE, target.encode(), 4)
    os.setgroups([])
    os.setgid(gid)
    os.setuid(uid)
    _libc.signal(13, None)  # Python ignores SIGPIPE and SIGXFSZ, and a program would inherit that.
    _libc.signal(25, None)
    os.execv(program[0], program)


if __name__ == "__main__":
    _split = sys.argv.index("--")
    try:
        main(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3:_split], sys.argv[_split + 1 :])
    except OSError as failure:
        sys.exit(f"the sandbox could not be set up: {failure.strerror}")
