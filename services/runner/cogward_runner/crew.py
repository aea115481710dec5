"""The run trees at work in this runner, and the claiming of more."""

import asyncio
import logging
import time
from collections import Counter
from contextlib import suppress
from uuid import UUID

import asyncpg

from cogward_log import commits
from cogward_log.commits import Head
from cogward_log.records import read_stream
from cogward_node.handlers import every, handles, on_start
from cogward_node.node import Node
from cogward_proto.callers import Caller
from cogward_proto.messages import Nothing
from cogward_proto.run_events import RunClaimed
from cogward_proto.runs import RUN_MOVED, RUN_SETTLED, WAKE_RUN, RunRef
from cogward_runner.dispatch import Owners
from cogward_runner.lease import Lease, LeaseLostError, shared_commits
from cogward_runner.live_tools import LiveTools
from cogward_runner.loop import Loop
from cogward_runner.prompting import Conversation
from cogward_runner.replays.conversation import PastConversation
from cogward_runner.replays.recorded_tools import RecordedTools
from cogward_runner.sampling import SampledConversation
from cogward_runner.thinking import Thinker
from cogward_telemetry import tracing
from cogward_views.trees import Tree, fold

log = logging.getLogger(__name__)
# A runner that has not renewed its one heartbeat for this long loses all its leases.
_LEASE = "interval '4 seconds'"
_CLAIMABLE = f"""
    select l.run, l.version from runner.leases l
    where not l.parked and (l.owner is null or l.owner = $1 or now() > greatest(l.claimed_at + {_LEASE},
            (select alive_until from runner_private.runners r where r.id = l.owner)))
        and l.run <> all($2) and l.workspace <> all($3) and runner.is_next(l)
    order by l.turn limit $4"""
_HEARTBEAT = f"""
    with gone as (delete from runner_private.runners where alive_until < now() - interval '1 hour' and id <> $1),
    beat as (insert into runner_private.runners values ($1, now() + {_LEASE})
        on conflict (id) do update set alive_until = excluded.alive_until)
    select t.run, (select version from runner.leases l where l.run = t.run), log.revision(t.workspace)
    from unnest($2::uuid[], $3::uuid[]) t(run, workspace)"""


def _described(tree: Tree) -> tracing.Attributes:
    return {
        "gen_ai.operation.name": "invoke_agent",
        "gen_ai.agent.id": str(tree.queued.agent or ""),
        "gen_ai.conversation.id": str(tree.queued.thread),
        "cogward.workspace.id": str(tree.workspace),
        "error.type": "failed" if tree.ending == "failed" else None,
    }


def _loop(lease: Lease, attachment: bytes | None) -> Loop:
    if lease.tree.queued.kind == "replay":
        return Loop(lease, Thinker(lease, PastConversation), RecordedTools(lease))
    kind = SampledConversation if lease.tree.queued.sampling else Conversation
    return Loop(lease, Thinker(lease, kind), LiveTools(lease, attachment))


class Crew:
    def __init__(self, node: Node) -> None:
        self._node = node
        self.loops: dict[UUID, Loop] = {}
        self._claiming: set[UUID] = set()
        self._in_workspace: Counter[UUID] = Counter()
        self._leaving = False
        self._backlog = False

    def has_room(self, workspace: UUID) -> bool:
        """One workspace gets at most four fifths of the places that the others leave."""
        free = self._node.settings.runs.active - len(self.loops) - len(self._claiming)
        room = not self._leaving and free > 0 and self._in_workspace[workspace] < 4 * free
        self._backlog |= not room
        return room

    def drive(self, tree: Tree, revision: int, attachment: bytes | None = None) -> None:
        loop = self.loops[tree.id] = _loop(Lease(self._node, tree, revision), attachment)
        self._in_workspace[tree.workspace] += 1
        if self._leaving:
            loop.leave()
        self._node.spawn(self._drive(loop))

    async def _drive(self, loop: Loop) -> None:
        tree = loop.tree
        try:
            with suppress(LeaseLostError), tracing.run_span("runner", "invoke_agent", tree.id):
                await loop.drive()
                if tracing.is_on():
                    tracing.note(_described(tree))
                log.log(
                    logging.INFO if tree.ending == "failed" else logging.DEBUG,
                    "run %s: %s",
                    tree.id,
                    tree.ending or "put down",
                )
        finally:
            del self.loops[tree.id]
            self._in_workspace -= {tree.workspace: 1}
        await self._node.bus.tell(RUN_SETTLED, "run", RunRef(tree.id))
        if self._backlog:
            await self.claim_more()
        elif tree.ending and tree.queued.thread != tree.id:
            await self.claim_next_in(tree.queued.thread)

    async def claim_next_in(self, thread: UUID) -> None:
        query = "select run from runner.leases l where thread = $1 and not started and runner.is_next(l)"
        if run := await self._node.db.fetchval(query, thread):
            await self.claim(run)

    async def claim_more(self) -> None:
        free = self._node.settings.runs.active - len(self.loops)
        full = [workspace for workspace in self._in_workspace if not self.has_room(workspace)]
        if free > 0 and not self._leaving:
            ours = [*self.loops, *self._claiming]
            rows = await self._node.db.fetch(_CLAIMABLE, self._node.bus.process, ours, full, min(free, 256))
            self._backlog = bool(full or rows)  # While more may wait, each run that ends looks for the next.
            await asyncio.gather(*(self.claim(row["run"], row["version"]) for row in rows))

    async def claim(self, run: UUID, abandoned_at: int | None = None) -> None:
        """A tree that has an owner is taken only at the version at which it was found abandoned."""
        if run in self.loops or run in self._claiming:
            return
        found = await read_stream(self._node.db, run)
        assert found[0].workspace
        tree = fold(run, found[0].workspace, [record.event for record in found])
        if tree.ending is None and (tree.owner is None or tree.version == abandoned_at):
            await self.claim_tree(tree)

    async def claim_tree(self, tree: Tree, attachment: bytes | None = None) -> None:
        if tree.id in self.loops or tree.id in self._claiming or not self.has_room(tree.workspace):
            return
        claimed = RunClaimed(runner=self._node.bus.process)
        new = commits.drafts([claimed], tree.id, Caller(user=tree.queued.user, workspace=tree.workspace))
        self._claiming.add(tree.id)
        try:
            head = Head(tree.id, tree.workspace, tree.version, claims=True)
            accepted, revision = await self._node.part(shared_commits).commit(head, new)
        except asyncpg.UniqueViolationError:
            return  # Another runner started a run of this thread at the same moment.
        finally:
            self._claiming.discard(tree.id)
        if accepted:
            tree.apply(claimed)
            self.drive(tree, revision, attachment)

    async def renew(self) -> None:
        """Renew every lease at once, and notice any news whose hint was lost."""
        if not self.loops:
            return
        trees = [loop.tree for loop in self.loops.values()]
        ids, homes = [tree.id for tree in trees], [tree.workspace for tree in trees]
        for run, version, revision in await self._node.db.fetch(
            _HEARTBEAT, self._node.bus.process, ids, homes
        ):
            if loop := self.loops.get(run):
                loop.notice(version, revision)

    async def leave(self) -> None:
        self._leaving = True
        for loop in self.loops.values():
            loop.leave()
        deadline = time.monotonic() + self._node.settings.drain
        while self.loops and time.monotonic() < deadline:  # noqa: ASYNC110
            await asyncio.sleep(0.02)
        await self._node.part(Owners).send_releases()


@on_start()
async def listen(node: Node) -> None:
    crew = node.part(Crew)

    def moved(news: RunRef) -> None:
        if loop := crew.loops.get(news.run):
            loop.nudge()

    await node.bus.hear(RUN_MOVED, "*", moved)
    node.exits.push_async_callback(crew.leave)


@handles(WAKE_RUN)
async def wake(node: Node, _: Caller, command: RunRef) -> Nothing:
    await node.part(Crew).claim(command.run)
    return Nothing()


@every(1)
async def renew_leases(node: Node) -> None:
    await node.part(Crew).renew()


@every(0.5)
async def claim_more(node: Node) -> None:
    await node.part(Crew).claim_more()
