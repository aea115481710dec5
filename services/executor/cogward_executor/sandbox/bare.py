"""`sandbox: subprocess`: no isolation, only a minimal environment and a process group."""

import os
import shutil
import signal
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil

from cogward_executor.sandbox.environment import SYSTEM_PATH, environment
from cogward_executor.sandbox.interface import Job, Process, Sandbox
from cogward_executor.sandbox.local import Child
from cogward_executor.sandbox.masks import Folder
from cogward_executor.sandbox.owners import Owner
from cogward_proto.sandboxes import Ceilings


class Bare(Sandbox):
    kind = "subprocess"
    isolates = False

    async def prepare(self) -> None:
        pass

    def in_force(self, gear: bool) -> Ceilings:  # noqa: ARG002
        return Ceilings()

    async def start(self, job: Job, folder: Folder | None) -> Process:
        child, own = Child(), Path(tempfile.mkdtemp(dir=self.owner.folder))
        child.exits.callback(shutil.rmtree, own, ignore_errors=True)
        (scratch := own / "scratch").mkdir()
        env = environment(job, self.settings, os.environ.get("PATH", SYSTEM_PATH))
        env |= {"HOME": str(job.home or own), "TMPDIR": str(own), **job.env}
        try:
            await child.spawn(job.argv, env, None, cwd=folder.root / job.cwd if folder else scratch)
            with suppress(psutil.Error):
                (own / "group").write_text(f"{child.pid} {psutil.Process(child.pid).create_time()}")
        except BaseException:
            await child.close()
            raise
        return child

    async def reap(self, dead: Owner) -> None:
        for record in dead.folder.glob("*/group"):
            with suppress(psutil.Error, OSError, ValueError):
                pid, born = record.read_text().split()
                if psutil.Process(int(pid)).create_time() == float(born):  # Else the number was used again.
                    os.killpg(int(pid), signal.SIGKILL)
