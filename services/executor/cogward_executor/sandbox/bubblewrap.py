"""Linux namespaces, set up by bubblewrap."""

import asyncio
import itertools
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from cogward_executor.sandbox import _unprivileged, cgroups
from cogward_executor.sandbox.environment import SYSTEM_PATH, environment
from cogward_executor.sandbox.interface import HOME, NOBODY, Job, Process, Sandbox
from cogward_executor.sandbox.layout import Layout, within
from cogward_executor.sandbox.local import Child
from cogward_executor.sandbox.masks import Folder
from cogward_executor.sandbox.owners import Owner
from cogward_executor.sandbox.programs import needed_by
from cogward_executor.sandbox.seccomp import no_setuid_files
from cogward_proto.errors import RefusedError
from cogward_proto.limits import MIB
from cogward_proto.sandboxes import Ceilings
from cogward_settings.settings import Settings

_ISOLATION = (
    "--unshare-all", "--unshare-user", "--disable-userns", "--die-with-parent",
    "--uid", str(NOBODY), "--gid", str(NOBODY), "--hostname", "sandbox",
)  # fmt: skip
_FILES = {
    "/etc/passwd": f"sandbox:x:{NOBODY}:{NOBODY}::{HOME}:/bin/bash\n",
    "/etc/group": f"sandbox:x:{NOBODY}:\n",
    "/etc/hosts": "127.0.0.1 localhost sandbox\n::1 localhost\n",
}


@contextmanager
def _in_memory(data: bytes) -> Iterator[int]:
    with os.fdopen(os.memfd_create("sandbox"), "w+b") as file:
        file.write(data)
        file.seek(0)
        yield file.fileno()


class Bubblewrap(Sandbox):
    kind = "bubblewrap"

    def __init__(self, settings: Settings, owner: Owner) -> None:
        super().__init__(settings, owner)
        self._program = shutil.which("bwrap") or ""
        self._root = os.geteuid() == 0
        self._cgroups = cgroups.writable_parents()
        self._numbers = itertools.count()

    async def prepare(self) -> None:
        if not self._program:
            raise RefusedError("unavailable", "bubblewrap is not installed; run `cogward setup`")
        try:
            await self._probe()
        except OSError:
            self._cgroups = {}
            await self._probe()
        self.enforced_by = "cgroups" if self._cgroups else "rlimits"

    async def _probe(self) -> None:
        async with await self.start(Job(argv=["true"]), None) as process:
            said = await process.read()
            if await process.wait():
                why = said[1].decode(errors="replace").strip().partition("\n")[0] if said else "it failed"
                text = f"bubblewrap does not work here ({why}); it needs version 0.8 and user namespaces"
                raise RefusedError("unavailable", text)

    def in_force(self, gear: bool) -> Ceilings:
        asked = self.asked(gear)
        return Ceilings(
            memory_mb=asked.memory_mb, processes=asked.processes, scratch_mb=asked.scratch_mb,
            cpus=asked.cpus if "cpu" in self._cgroups else None,
        )  # fmt: skip

    async def start(self, job: Job, folder: Folder | None) -> Process:
        child = Child()
        try:
            await self._launch(child, job, folder)
        except BaseException:
            await child.close()
            raise
        return child

    async def _launch(self, child: Child, job: Job, folder: Folder | None) -> None:
        layout, name = self._layout(job, folder), f"cogward-{self.owner.name}-{next(self._numbers)}"
        child.exits.push_async_callback(cgroups.remove, self._cgroups, name)
        with ExitStack() as stack:
            options, passed = self._options(job, folder, layout, stack)
            # bubblewrap does nothing until this pipe is closed, so all that it starts is in the cgroup.
            held, gate = os.pipe()
            stack.callback(os.close, held)
            stack.callback(os.close, gate)
            argv = [*self._dropping_root(layout, folder), self._program, "--args", str(held), *options]
            await child.spawn([*argv, "--", *self._inside(job)], {}, job.terminal, pass_fds=[held, *passed])
            if self._cgroups:
                await self._confine(child, name, job)

    async def _confine(self, child: Child, name: str, job: Job) -> None:
        try:
            await asyncio.to_thread(cgroups.confine, self._cgroups, name, self.asked(job.gear), child.pid)
        except ProcessLookupError:
            pass  # It has failed already, and its output says why.
        except BaseException:
            await child.close()  # Before the gate opens.
            raise

    def _layout(self, job: Job, folder: Folder | None) -> Layout:
        programs = [path for path in map(Path, self.settings.sandboxes.programs) if path.exists()]
        if job.operators:
            programs += needed_by(job.argv, job.env.get("PATH") or os.environ.get("PATH", SYSTEM_PATH))
        layout = Layout(self.settings, staged=self._root)
        layout.build(job, folder, programs, self.asked(job.gear).scratch_mb)
        return layout

    def _options(
        self, job: Job, folder: Folder | None, layout: Layout, stack: ExitStack
    ) -> tuple[list[str], list[int]]:
        """They go in a file, since a command line is there for every user of the machine to read."""
        passed: list[int] = []

        def file(data: bytes) -> str:
            passed.append(stack.enter_context(_in_memory(data)))
            return str(passed[-1])

        words = [*_ISOLATION, *(["--share-net"] if job.network else []), *layout.arguments]
        for place, text in _FILES.items():
            if not (job.network and place == "/etc/hosts"):
                words += ["--perms", "0444", "--file", file(text.encode()), place]
        if self._root and (folder or job.home):
            words += ["--seccomp", file(no_setuid_files())]
        for name, value in environment(job, self.settings, self._path(job, layout)).items():
            words += ["--setenv", name, value]
        words += [*layout.seal(), "--chdir", job.starts_in(folder)]
        if any("\0" in word for word in words):
            raise RefusedError("invalid", "a variable or folder name holds a NUL character")
        return ["--args", file(b"".join(os.fsencode(word) + b"\0" for word in words))], passed

    def _path(self, job: Job, layout: Layout) -> str:
        own = os.environ.get("PATH", "").split(":") if job.operators else []
        named = [f"{folder}/bin" for folder in self.settings.sandboxes.programs]
        return ":".join([*(part for part in own if within(Path(part), layout.shown)), *named, SYSTEM_PATH])

    def _dropping_root(self, layout: Layout, folder: Folder | None) -> list[str]:
        """Started by root, bubblewrap would make its user real root in all but name."""
        if not self._root:
            return []
        if not layout.staged:
            setpriv = shutil.which("setpriv", path=SYSTEM_PATH) or "setpriv"
            return [setpriv, f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
        owner = folder.root.stat() if folder else None
        uid, gid = (owner.st_uid, owner.st_gid or NOBODY) if owner and owner.st_uid else (NOBODY, NOBODY)
        return [sys.executable, "-IS", _unprivileged.__file__, str(uid), str(gid), *layout.staged, "--"]

    def _inside(self, job: Job) -> list[str]:
        """Set inside the user namespace, the limit on processes counts this sandbox's alone.

        Only the job gets a session of its own. The sandbox's first process stays in the group that
        closing kills, and takes all others with it, however early that happens.
        """
        asked = self.asked(job.gear)
        limits = [] if self._cgroups else [f"--nproc={asked.processes}", f"--data={asked.memory_mb * MIB}"]
        session = ["setsid", *(["--ctty"] if job.terminal else []), "--"]
        return ["prlimit", "--core=0", *limits, "--", *session, *job.argv]

    async def reap(self, dead: Owner) -> None:
        """Its processes die with it, unless one was just starting."""
        await cgroups.remove(self._cgroups, f"cogward-{dead.name}-*")
