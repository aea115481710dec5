"""Starts each job in a Job of its own, once that has shown that its network is blocked."""

import asyncio
import os
import secrets
import socket
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from cogward_executor.sandbox.environment import environment
from cogward_executor.sandbox.interface import Job, Process, Sandbox
from cogward_executor.sandbox.kubernetes import manifest, scripts
from cogward_executor.sandbox.kubernetes.cluster import Cluster
from cogward_executor.sandbox.kubernetes.pod import Pod, jobs_in
from cogward_executor.sandbox.kubernetes.volumes import Volumes, claims_of, make_covers
from cogward_executor.sandbox.masks import Folder
from cogward_executor.sandbox.owners import Owner
from cogward_proto.errors import RefusedError
from cogward_proto.sandboxes import Ceilings
from cogward_settings.settings import Settings

_GEAR_USERS = range(1_000_000_000, 2_000_000_000)
_ANSWER_WITHIN = 30
_WAIVER = "or waive the check with sandbox.allowUnenforcedNetwork in the chart's values"
_OPEN = (
    "a sandbox pod reached the executor, so this cluster does not enforce NetworkPolicy; "
    f"install a network plugin that does, {_WAIVER}"
)
_BLIND = (
    "the network probe proves nothing, since a pod that is allowed to reach the executor could not; "
    f"look for another policy or a mesh in the way, {_WAIVER}"
)


class Kubernetes(Sandbox):
    kind = "kubernetes"
    enforced_by = "cgroups"

    def __init__(self, settings: Settings, owner: Owner) -> None:
        super().__init__(settings, owner)
        self._own = settings.sandboxes.kubernetes
        self._cluster = Cluster()
        self.exits.push_async_callback(self._cluster.close)
        self._namespace = self._own.namespace or self._cluster.namespace
        self._beside = self._namespace == self._cluster.namespace
        self._covers = settings.data_folder.resolve() / "covers"
        self._executor: Any = None  # The pod that this runs in.
        self._listener: tuple[str, int] | None = None

    async def prepare(self) -> None:
        name = self.settings.sandboxes.container or socket.gethostname()
        self._executor = await self._cluster.ask(
            "GET", f"/api/v1/namespaces/{self._cluster.namespace}/pods/{name}"
        )
        make_covers(self._covers)
        if self._own.allow_unenforced_network:
            self.caveat = "the network check is waived, so jobs may reach whatever a pod can"
        else:
            await self._prove_blocked()

    async def _prove_blocked(self) -> None:
        """One pod may reach a listener of ours and must; the next may not and must not."""
        if not (address := self._executor["status"].get("podIP")):
            raise RefusedError("conflict", "the executor's pod has no address yet; try again shortly")
        self._listener = address, self._own.probe_port
        server = await asyncio.start_server(lambda _, peer: peer.close(), *self._listener)
        self.exits.enter_context(closing(server))
        nothing = Job(argv=["true"], gear=True)
        await (await self._begin(nothing, None, "probe", scripts.control(self._listener))).close()
        await (await self.start(nothing, None)).close()

    def in_force(self, gear: bool) -> Ceilings:
        """A pod has no ceiling on processes of its own. A gear has one as the only job of its user."""
        asked = self.asked(gear)
        return Ceilings(
            memory_mb=asked.memory_mb, processes=asked.processes if gear else None, cpus=asked.cpus,
            scratch_mb=asked.scratch_mb,
        )  # fmt: skip

    async def start(self, job: Job, folder: Folder | None) -> Process:
        if (folder or job.home) and not self._beside:
            raise RefusedError(
                "forbidden",
                "commands, terminals and stdio MCP servers need the workspace's volume, which a pod in "
                "another namespace cannot mount; unset sandbox.namespace in the chart's values",
            )
        cwd = job.starts_in(folder)
        line = scripts.line(
            job, cwd, environment(job, self.settings, None), self.in_force(job.gear).processes
        )
        launcher = scripts.launcher(None if job.network else self._listener)
        pod = await self._begin(job, folder, "open" if job.network else "none", launcher)
        await pod.write(line)
        return pod

    async def _begin(self, job: Job, folder: Folder | None, network: manifest.Network, script: str) -> Pod:
        """A pod whose script has said READY."""
        asked, volumes = self.asked(job.gear), Volumes(claims_of(self._executor), self._covers)
        volumes.add(job, folder, asked.scratch_mb)
        spec = manifest.pod_spec(self.settings.sandboxes, asked, _user(job, folder), volumes, self._executor)
        name = f"{self._own.name}-{secrets.token_hex(5)}"
        labels = {
            "cogward/sandbox": self._own.name,
            "cogward/network": network,
            manifest.OWNER: self.owner.name,
        }
        made = manifest.job_of(name, labels, spec, self._executor if self._beside else None)
        pod = Pod(self._cluster, self._namespace, name)
        try:
            await pod.begin(made, script, job.terminal is not None, self._own.start_timeout)
            await _await_ready(pod, network)
        except BaseException:
            await pod.close()
            raise
        return pod

    async def reap(self, dead: Owner) -> None:
        chosen = f"{manifest.OWNER}={dead.name}"
        await self._cluster.ask(
            "DELETE", jobs_in(self._namespace), labelSelector=chosen, propagationPolicy="Background"
        )


async def _await_ready(pod: Pod, network: manifest.Network) -> None:
    said = None
    with suppress(TimeoutError):
        while (chunk := await asyncio.wait_for(pod.read(), _ANSWER_WITHIN)) and chunk[0] == "stderr":
            pass
        said = chunk and chunk[1]
    if said == scripts.REACHES:
        raise RefusedError("forbidden", _OPEN)
    if said and said != scripts.READY and network == "probe":
        raise RefusedError("conflict", _BLIND)
    if said != scripts.READY:
        raise RefusedError(
            "conflict", f"the sandbox pod did not answer ({pod.stopped_for or 'it needs bash'})"
        )


def _user(job: Job, folder: Folder | None) -> tuple[int, int]:
    """A job with files runs as their owner, without whom it could not write them, but never as root."""
    mounted: Path | None = job.home or (folder.root if folder else None)
    if not mounted:
        return (own := secrets.choice(_GEAR_USERS)), own
    owner = mounted.stat()
    return owner.st_uid or os.geteuid(), owner.st_gid or os.getegid()
