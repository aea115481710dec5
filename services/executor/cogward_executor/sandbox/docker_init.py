"""Process 1 of a container whose job runs as user 0: `python3 -c THIS FILTER PROGRAM ARGS...`.

It adds a system call filter to Docker's own, which a profile would replace. It takes the place of
Docker's init too, since a job could steer an init that has no filter.
"""

import ctypes
import os
import signal
import struct
import sys

_PR_SET_SECCOMP, _MODE_FILTER = 22, 2


def _become(argv: list[str]) -> None:
    with open("/proc/self/environ", "rb") as file:  # noqa: PTH123  Python adds to os.environ.
        pairs = [entry.partition(b"=") for entry in file.read().split(b"\0") if entry]
    try:
        os.execvpe(argv[0], argv, {name: value for name, _, value in pairs})  # noqa: S606
    except OSError as error:
        os.write(2, os.fsencode(f"{argv[0]}: {error.strerror}\n"))
        os._exit(127 if isinstance(error, FileNotFoundError) else 126)


def main() -> int:
    steps = bytes.fromhex(sys.argv[1])
    held = ctypes.create_string_buffer(steps)
    program = struct.pack("HP", len(steps) // 8, ctypes.addressof(held))
    if ctypes.CDLL(None).prctl(_PR_SET_SECCOMP, ctypes.c_ulong(_MODE_FILTER), program):
        sys.exit("the system call filter was refused")
    for number in (signal.SIGINT, signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    if not (job := os.fork()):
        _become(sys.argv[2:])
    while (ended := os.wait())[0] != job:
        pass
    status = os.waitstatus_to_exitcode(ended[1])
    return status if status >= 0 else 128 - status


if __name__ == "__main__":
    sys.exit(main())
