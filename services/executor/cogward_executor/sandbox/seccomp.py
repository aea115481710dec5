"""A system call filter that refuses set-user-id and set-group-id files.

What a command makes belongs to the workspace's owner, who may be root. Such a file would hand that
owner's rights to any other user of the machine.
"""

import errno
import platform
import struct
from functools import cache

from cogward_proto.errors import RefusedError

# The audit number, and for each call that takes a file mode, which argument it is.
_MACHINES = {
    "x86_64": (0xC000003E, {2: 2, 85: 1, 90: 1, 91: 1, 133: 1, 257: 3, 259: 2, 268: 2, 452: 2}),
    "aarch64": (0xC00000B7, {33: 2, 52: 1, 53: 2, 56: 3, 452: 2}),
}
_OPAQUE = (425, 437)  # io_uring_setup and openat2 keep the mode where a filter cannot read it.
_LOAD, _IF_EQUAL, _IF_ANY_BIT, _RETURN = 0x20, 0x15, 0x45, 0x06
_ALLOW, _ERROR, _X32 = 0x7FFF0000, 0x50000, 0x40000000


@cache
def no_setuid_files() -> bytes:
    if platform.machine() not in _MACHINES:
        raise RefusedError("unavailable", "on this processor, run Cogward as an ordinary user")
    audit, modes = _MACHINES[platform.machine()]
    absent, allow = (_RETURN, 0, 0, _ERROR | errno.ENOSYS), (_RETURN, 0, 0, _ALLOW)
    steps = [(_LOAD, 0, 0, 4), (_IF_EQUAL, 1, 0, audit), absent]
    steps += [(_LOAD, 0, 0, 0), (_IF_ANY_BIT, 0, 1, _X32), absent]
    for call in _OPAQUE:
        steps += [(_IF_EQUAL, 0, 1, call), absent]
    for call, argument in modes.items():
        steps += [(_IF_EQUAL, 0, 4, call), (_LOAD, 0, 0, 16 + 8 * argument), (_IF_ANY_BIT, 0, 1, 0o6000)]
        steps += [(_RETURN, 0, 0, _ERROR | errno.EPERM), allow]
    return b"".join(struct.pack("HBBI", *step) for step in (*steps, allow))
