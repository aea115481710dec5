"""Where commands and gears say that they have started. Nothing of it passes through Cogward."""

import os
import threading
import time
from collections import defaultdict
from pathlib import Path

_PROGRAM = """import json, os, sys, time
mark, seconds = sys.argv[1:] or json.load(sys.stdin)["words"]
os.write(os.open({pipe!r}, os.O_WRONLY), mark.encode() + b"\\n")
time.sleep(float(seconds))
"""


class Marks:
    """A named pipe in a folder that the sandboxes show as one of programs, so a gear can reach it too."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.script = folder, folder / "mark.py"
        self.times: defaultdict[str, list[float]] = defaultdict(list)
        folder.mkdir()
        os.mkfifo(pipe := folder / "pipe")
        self.script.write_text(_PROGRAM.format(pipe=str(pipe)))
        for path, mode in ((folder, 0o755), (pipe, 0o666), (self.script, 0o644)):
            path.chmod(mode)
        threading.Thread(target=self._listen, args=(os.open(pipe, os.O_RDWR),), daemon=True).start()

    def _listen(self, pipe: int) -> None:
        with os.fdopen(pipe) as lines:
            for line in lines:
                self.times[line.strip()].append(time.monotonic())
