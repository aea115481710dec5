"""The bash that runs in a sandbox pod around the job's own program."""

import shlex
from collections.abc import Mapping

from cogward_executor.sandbox.interface import Job

READY, REACHES = b"+", b"!"
_TRIES = 5

# The pod's first process. It adopts orphans, and its end kills the rest.
KEEPER = "exec &>/dev/null; trap exit TERM; while :; do sleep 3600 & wait; done"

# The clock starts when the child is about to connect, so that a busy node does not pass for a blocked
# network. It allows for one lost packet.
_REACHES = """
reaches() {
  local answer
  { read -r; read -rt 1.2 answer; kill $!; } < <(echo; : 3<>"/dev/tcp/$1/$2" && echo yes)
  [ "$answer" ]
} 2>/dev/null
"""

# The job arrives on stdin, since a Job's spec and an exec's arguments are stored and audited.
_LAUNCH = f"""
[ -t 0 ] && modes=$(stty -g) && stty raw -echo
printf {READY.decode()}
IFS= read -rd '' job || exit
[ -t 0 ] && stty "$modes"
trap : INT TERM
exec 3>&2 2>/dev/null
(eval "$job") 2>&3 3>&-
status=$?
kill -KILL -1
exit $status
"""


def probe(listener: tuple[str, int], tries: int = _TRIES) -> str:
    """Says REACHES and ends, unless the listener is out of reach. Some networks close only after a pod starts."""
    return f"""{_REACHES}
for ((try = 1; ; try++)); do
  reaches {shlex.join(map(str, listener))} || break
  ((try < {tries})) || {{ printf '{REACHES.decode()}'; exit; }}
  sleep 1
done"""


def control(listener: tuple[str, int]) -> str:
    """Says READY once it has reached the listener. Some networks open only after a pod starts."""
    attempt = f"reaches {shlex.join(map(str, listener))} && {{ printf {READY.decode()}; exit; }}"
    return f"{_REACHES}\nfor _ in {{1..{_TRIES}}}; do {attempt}; sleep 1; done; printf -- -"


def launcher(listener: tuple[str, int] | None) -> str:
    """Says READY, runs the line that it is sent, and kills whatever that leaves in the pod."""
    return (probe(listener) if listener else "") + _LAUNCH


def line(job: Job, cwd: str, variables: Mapping[str, str], processes: int | None) -> bytes:
    """`sh` is there since `env` would take a program with = in its name for a variable."""
    program = [*(f"{name}={value}" for name, value in variables.items()), "sh", "-c", 'exec "$@"', "sh"]
    steps = [
        "ulimit -c 0" + (f" -u {processes}" if processes else ""),
        *(["stty rows {} cols {}".format(*job.terminal)] if job.terminal else []),
        f"cd {shlex.quote(cwd)}",
        f'exec env -i PATH="$PATH" {shlex.join([*program, *job.argv])}',
    ]
    return " && ".join(steps).encode(errors="surrogateescape") + b"\0"
