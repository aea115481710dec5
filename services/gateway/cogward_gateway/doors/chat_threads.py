"""A chat client sends its whole history each time. This finds the thread that holds it, so only news is stored."""

from itertools import accumulate
from uuid import UUID

import asyncpg

from cogward_gateway.doors.attempts import Attempt, keyed_digest
from cogward_gateway.doors.chat_requests import Conversation, Turn, input_of
from cogward_proto.errors import RefusedError
from cogward_proto.runs import MAX_INPUT, StartRun
from cogward_proto.threads import FORK_THREAD, ForkThread

_DISTINCTIVE = 200  # Characters of replies, past which a history is not met by chance or by a guess.
_KNOWN = """select c.digest, c.run, c.instructions, r.thread, r.turn
    from gateway_private.chats c join runner.runs r on r.id = c.run join runner.threads t on t.id = r.thread
    where c.digest = $1 order by c.instructions = $2 desc, c.continued, c.run desc limit 2"""
_LONGEST = """select n from unnest($1::bytea[]) with ordinality given(digest, n)
    where exists (select from gateway_private.chats c where c.digest = given.digest) order by n desc limit 1"""
# The conversation has moved on, so its earlier request no longer waits to be collected.
_CONTINUE = """with moved as (update gateway_private.door_requests set answered = true where run = $2 and not answered)
    update gateway_private.chats set continued = true where digest = $1 and run = $2 and not continued
        and not exists (select from runner.runs where thread = $3 and turn > $4)
    returning true"""


class History:
    def __init__(self, attempt: Attempt, conversation: Conversation) -> None:
        self._attempt, self._node, self._turns = attempt, attempt.node, conversation.turns
        self._instructions, self._sampling = conversation.instructions, conversation.sampling
        self._instructions_digest = keyed_digest(self._node, conversation.instructions)
        first = keyed_digest(self._node, attempt.caller.reader, attempt.caller.here, conversation.user)
        self._digests = list(accumulate(self._turns, self._chained, initial=first))[1:]

    def _chained(self, before: bytes, turn: Turn) -> bytes:
        return keyed_digest(self._node, before, turn.role, turn.text.strip())

    async def _known(self) -> tuple[int, asyncpg.Record | None]:
        """How many of the turns a thread holds, and the run that gave the last of them."""
        held = len(self._turns) > 2 and await self._node.db.fetchval(_LONGEST, self._digests[:-1])
        if not held:
            return 0, None
        found = await self._node.db.fetch(_KNOWN, self._digests[held - 1], self._instructions_digest)
        # Instructions may hold one user's data, so a greeting that two chats share must not lead to them.
        replied = sum(len(turn.text) for turn in self._turns[:held] if turn.role == "assistant")
        unmistakable = len(found) == 1 and replied >= _DISTINCTIVE
        if found and (unmistakable or found[0]["instructions"] == self._instructions_digest):
            return held, found[0]
        return 0, None

    async def _thread_after(self, known: asyncpg.Record) -> UUID:
        """A fork, where the thread has gone on: the client has edited a message, or wants another answer."""
        db = self._node.db
        if await db.fetchval(_CONTINUE, known["digest"], known["run"], known["thread"], known["turn"]):
            return UUID(str(known["thread"]))
        entry = await db.fetchval("select max(id) from log.events where stream = $1", known["run"])
        return (await self._node.bus.ask(FORK_THREAD, self._attempt.caller, ForkThread(entry, None))).id

    async def command(self) -> StartRun:
        held, known = await self._known()
        told = known["instructions"] == self._instructions_digest if known else not self._instructions
        news = self._turns[held:]
        text = input_of(None if told else self._instructions, news)
        if len(text) > MAX_INPUT:
            raise RefusedError("invalid", f"the new messages are longer than {MAX_INPUT:,} characters in all")
        return StartRun(
            run=self._attempt.run,
            input=text,
            thread=str(await self._thread_after(known)) if known else None,
            source="openai",
            sampling=self._sampling,
            untrusted=self._attempt.tainted and any(turn.role == "assistant" for turn in news),
        )

    async def remember(self, reply: str) -> None:
        digest = self._chained(self._digests[-1], Turn("assistant", reply))
        query = "insert into gateway_private.chats values ($1, $2, $3) on conflict do nothing"
        await self._node.db.execute(query, digest, self._attempt.run, self._instructions_digest)
