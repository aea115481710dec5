"""One container for each job."""

import os
import socket
import stat
from pathlib import Path
from typing import Any

from docker.types import LogConfig, Mount, Ulimit

from cogward_executor.sandbox.container import Container, Engine
from cogward_executor.sandbox.environment import environment
from cogward_executor.sandbox.interface import HOME, NOBODY, Job, Process, Sandbox
from cogward_executor.sandbox.masks import Folder
from cogward_executor.sandbox.owners import Owner
from cogward_executor.sandbox.seccomp import no_setuid_files
from cogward_proto.errors import RefusedError
from cogward_proto.limits import MIB
from cogward_proto.sandboxes import Ceilings
from cogward_settings.settings import Settings

LABEL = "cogward.sandbox"
_PINS = "/.pins"


class Docker(Sandbox):
    kind = "docker"
    enforced_by = "cgroups"

    def __init__(self, settings: Settings, owner: Owner) -> None:
        super().__init__(settings, owner)
        self._engine = Engine()
        self._info: dict[str, Any] = {}
        self._volumes: dict[Path, Path] | None = None  # In a container: where the engine has our mounts.

    async def prepare(self) -> None:
        self._info = await self._engine.call(lambda api: api.info())
        if await self._engine.call(lambda api: api.base_url.startswith("https:") or "ssh" in api.base_url):
            raise RefusedError("unavailable", "the Docker sandbox needs a local engine; set DOCKER_HOST")
        image = self.settings.sandboxes.image
        try:
            await self._engine.call(lambda api: api.inspect_image(image))
        except RefusedError:
            text = f"Docker has no image {image}; `cogward setup --sandbox-image` builds it"
            raise RefusedError("unavailable", text) from None
        await self._find_volumes()

    async def _find_volumes(self) -> None:
        named = self.settings.sandboxes.container
        if named or Path("/.dockerenv").exists():
            try:
                own = await self._engine.call(
                    lambda api: api.inspect_container(named or socket.gethostname())
                )
            except RefusedError:
                if named:
                    raise
                return  # The engine runs in this container too, and sees the same paths.
            self._volumes = {Path(m["Destination"]): Path(m["Source"]) for m in own["Mounts"] if m["Source"]}

    def _on_engine(self, path: Path) -> str:
        if self._volumes is None:
            return str(path)
        for above in (path, *path.parents):
            if above in self._volumes:
                return str(self._volumes[above] / path.relative_to(above))
        raise RefusedError("conflict", f"Docker cannot reach {path}; put it on a volume of the executor")

    def in_force(self, gear: bool) -> Ceilings:
        asked, can = self.asked(gear), self._info.get
        return Ceilings(
            memory_mb=asked.memory_mb if can("MemoryLimit") else None,
            processes=asked.processes if can("PidsLimit") else None,
            cpus=min(asked.cpus, self._info["NCPU"]) if can("CpuCfsQuota") else None,
            scratch_mb=asked.scratch_mb,
        )

    async def start(self, job: Job, folder: Folder | None) -> Process:
        user = self._user(job, folder)
        host, argv = self._isolation(job) | self._mounts(job, folder, user), list(job.argv)
        if user[0] == 0 and not self._rootless:
            first = Path(__file__).with_name("docker_init.py").read_text("utf-8")
            host["init"], argv = False, ["python3", "-ISc", first, no_setuid_files().hex(), *argv]

        def create(api: Any) -> str:
            # Not `create_container`, which would let the client's proxy settings into the environment.
            config = api.create_container_config(
                self.settings.sandboxes.image, None, entrypoint=argv, hostname="sandbox",
                user="{}:{}".format(*user), stdin_open=True, tty=job.terminal is not None,
                environment=environment(job, self.settings, None), labels={LABEL: self.owner.name},
                working_dir=job.starts_in(folder),
                host_config=api.create_host_config(**host), healthcheck={"test": ["NONE"]},
            )  # fmt: skip
            return str(api.create_container_from_config(config)["Id"])

        container = Container(self._engine, await self._engine.call(create), job.terminal is not None)
        try:
            await container.begin()
            if job.terminal:
                await container.resize(*job.terminal)
        except BaseException:
            await container.close()
            raise
        return container

    @property
    def _rootless(self) -> bool:
        return "name=rootless" in self._info.get("SecurityOptions", ())

    def _user(self, job: Job, folder: Folder | None) -> tuple[int, int]:
        """A job with files runs as their owner, without whom it could not write them."""
        if not (mounted := folder.root if folder else job.home):
            return NOBODY, NOBODY
        if self._rootless and self._volumes is None:
            return 0, 0  # Which is the engine's own, ordinary user. A container sees owners as a job does.
        owner = mounted.stat()
        if job.home and os.geteuid() == 0:
            os.chown(job.home, owner.st_uid, owner.st_gid)
        return owner.st_uid, owner.st_gid

    def _isolation(self, job: Job) -> dict[str, Any]:
        ceilings = self.in_force(job.gear)
        memory = ceilings.memory_mb and ceilings.memory_mb * MIB
        return {
            "network_mode": "bridge" if job.network else "none",
            "cap_drop": ["ALL"],
            "security_opt": ["no-new-privileges"],
            "read_only": True,
            "init": True,
            "mem_limit": memory,
            "memswap_limit": memory if self._info.get("SwapLimit") else None,
            "pids_limit": ceilings.processes,
            "nano_cpus": ceilings.cpus and int(ceilings.cpus * 1e9),
            "ulimits": [Ulimit(name="core", soft=0, hard=0)],
            "log_config": LogConfig(type="none"),
        }

    def _mounts(self, job: Job, folder: Folder | None, user: tuple[int, int]) -> dict[str, Any]:
        options = f"exec,size={self.asked(job.gear).scratch_mb}m,uid={user[0]},gid={user[1]}"
        tmpfs = dict.fromkeys(job.in_memory(folder), options)
        binds = [Mount(HOME, self._on_engine(job.home), "bind")] if job.home else []
        if folder:
            source = self._on_engine(folder.root)
            for place in folder.places:
                binds.append(Mount(place, source, "bind"))
                for path, status in folder.masks.items():
                    if stat.S_ISDIR(status.st_mode):
                        tmpfs[f"{place}/{path}"] = "ro"
                    else:
                        binds.append(Mount(f"{place}/{path}", os.devnull, "bind", read_only=True))
            # Docker mounts parents first, so the pins of each depth get a copy of their own. No one can enter them.
            binds += [
                Mount(f"{_PINS}/{depth}", source, "bind") for depth in {p.count("/") for p in folder.pins}
            ]
            tmpfs |= {f"{_PINS}/{pin.count('/')}/{pin}": "ro" for pin in folder.pins}
            tmpfs |= {_PINS: "ro,mode=0"} if folder.pins else {}
        return {"tmpfs": tmpfs, "mounts": binds}

    async def reap(self, dead: Owner) -> None:
        filters = {"label": f"{LABEL}={dead.name}"}
        for found in await self._engine.call(
            lambda api: api.containers(all=True, quiet=True, filters=filters)
        ):
            await self._engine.remove(found["Id"])
