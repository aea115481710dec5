"""A run as a chat completion, whole or streamed."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing
from uuid import UUID

import msgspec

from cogward_gateway.doors.attempts import Attempt, Awaited, awaited, notice_of
from cogward_gateway.doors.chat_requests import ChatRequest
from cogward_gateway.doors.chat_threads import History
from cogward_gateway.problems import Problem, problem, problem_of
from cogward_gateway.waiting import Waiters
from cogward_gateway.watching import watch_run
from cogward_log import records
from cogward_proto.catalog import tag_of
from cogward_proto.errors import RefusedError
from cogward_proto.run_events import CallRequested, ModelReplied
from cogward_proto.runs import Run
from cogward_proto.timeline import EntryFrame, Frame, TextFrame
from cogward_proto.tools import Json

_QUIET = 10  # Seconds, after which a comment keeps proxies from closing a stream.
_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}
_LAST_STEP = (
    "where e.stream = $1 and e.type = any($2) and e.data->>'run' = $1::text order by e.id desc limit 1"
)
_GO_ON = "Once that is answered, send this message again for the result, or write the next one."


class RunEndedError(Exception):
    """It failed or was cancelled. Its status is one that no client retries, since calls may have run."""

    def __init__(self, run: Run) -> None:
        self.problem = problem(422, run.error or f"the run was {run.status}")
        self.code = f"run_{run.status}"


def error_of(error: Exception) -> tuple[Problem, Json]:
    """With the member that OpenAI clients read."""
    found = error.problem if isinstance(error, RunEndedError) else problem_of(error)
    kind = _TYPES.get(found.status, "server_error" if found.status >= 500 else "invalid_request_error")
    code = error.code if isinstance(error, RunEndedError) else found.code
    return found, {"error": {"message": found.detail, "type": kind, "param": None, "code": code}}


def _event(data: Json) -> bytes:
    return b"data: %s\n\n" % msgspec.json.encode(data)


def _usage(run: Run) -> Json | None:
    spent = run.usage
    if spent.input_tokens is None or spent.output_tokens is None:
        return None
    return {
        "prompt_tokens": spent.input_tokens,
        "completion_tokens": spent.output_tokens,
        "total_tokens": spent.input_tokens + spent.output_tokens,
        "prompt_tokens_details": {"cached_tokens": spent.cached_tokens or 0},
    }


class Speech:
    """The orchestrator's replies as one text that only grows."""

    def __init__(self, run: UUID) -> None:
        self._run = run
        self._said: list[str] = []
        self._sent = self._heard = ""  # Of the reply under way. They differ while a retry repeats its start.

    @property
    def text(self) -> str:
        return "".join(self._said)

    def news_in(self, frame: Frame) -> str:
        if isinstance(frame, TextFrame) and frame.run_id == self._run and frame.channel == "tokens":
            return self._up_to(frame.text if frame.reset else self._heard + frame.text)
        if isinstance(frame, EntryFrame) and frame.entry.run_id == self._run and frame.entry.kind == "reply":
            return self.whole(frame.entry.text or "")
        return ""

    def whole(self, reply: str) -> str:
        news = self._up_to(reply)
        self._sent = self._heard = ""
        return news

    def _up_to(self, heard: str) -> str:
        self._heard = heard
        if self._sent.startswith(heard):
            return ""
        goes_on = self._sent and heard.startswith(self._sent)
        news = heard[len(self._sent) :] if goes_on else ("\n\n" if self._said else "") + heard
        self._sent = heard
        self._said.append(news)
        return news


class Chat:
    def __init__(self, attempt: Attempt, history: History, asked: ChatRequest) -> None:
        self._attempt, self._history, self._asked = attempt, history, asked
        self._node = attempt.node

    async def _settled(self) -> tuple[Run, list[Awaited]]:
        """Until it ends or waits for a person, as it also does behind an earlier run that does."""
        waiters = self._node.part(Waiters)
        while True:
            run = await waiters.wait(self._attempt.run, 1)
            if run.finished_at:
                return run, []
            if approvals := await awaited(self._node, run.thread_id):
                return run, approvals
            if waiters.closing:
                raise RefusedError("unavailable", "this gateway is stopping; the run goes on, so ask again")
            await self._attempt.keep_waiting()

    async def _cut_answer(self, run: Run) -> str | None:
        """The answer so far, of a run that failed because it met the output limit."""
        if run.status == "failed":
            steps = [tag_of(ModelReplied), tag_of(CallRequested)]
            for last in await records.read(self._node.db, _LAST_STEP, run.id, steps):
                if isinstance(last.event, ModelReplied) and last.event.truncated and last.event.content:
                    return last.event.content.text
        return None

    async def _conclude(self, run: Run, told: str | None) -> tuple[str, str]:
        """The reply, which is the run's answer unless something else was `told`, and its finish reason."""
        await self._attempt.end(answered=run.finished_at is not None)
        cut = await self._cut_answer(run)
        if run.status in ("failed", "cancelled") and cut is None:
            raise RunEndedError(run)
        reply = told or cut or run.output or ""
        await self._history.remember(reply)
        return reply, "stop" if cut is None else "length"

    def _body(self, kind: str, created: int, **fields: object) -> Json:
        head = {"id": f"chatcmpl-{self._attempt.run}", "object": kind, "created": created}
        return head | {"model": self._asked.model} | fields

    def _facts(self, run: Run, approvals: list[Awaited]) -> Json:
        status = "waiting" if approvals else run.status
        return {"run_id": run.id, "thread_id": run.thread_id, "status": status, "approvals": approvals}

    async def whole(self) -> Json:
        run, approvals = await self._settled()
        reply, finish = await self._conclude(
            run, f"{notice_of(approvals)}\n\n{_GO_ON}" if approvals else None
        )
        message = {"role": "assistant", "content": reply, "refusal": None}
        return self._body(
            "chat.completion",
            int(run.created_at.timestamp()),
            choices=[{"index": 0, "message": message, "logprobs": None, "finish_reason": finish}],
            usage=_usage(run),
            cogward=self._facts(run, approvals),
        )

    async def _listen(self, speech: Speech, texts: asyncio.Queue[str | None]) -> None:
        async with aclosing(watch_run(self._node, self._attempt.caller.here, self._attempt.run, 0)) as frames:
            async for frame in frames:
                if news := speech.news_in(frame):
                    texts.put_nowait(news)

    async def _follow(self, texts: asyncio.Queue[str | None]) -> tuple[Run, list[Awaited], str]:
        speech = Speech(self._attempt.run)
        listening = asyncio.create_task(self._listen(speech, texts))
        try:
            run, approvals = await self._settled()
            if approvals:
                listening.cancel()
                texts.put_nowait(speech.whole(f"{notice_of(approvals)}\n\n{_GO_ON}"))
            else:
                await listening
            _, finish = await self._conclude(run, speech.text)
            return run, approvals, finish
        finally:
            listening.cancel()
            texts.put_nowait(None)

    async def streamed(self, created: int) -> AsyncGenerator[bytes]:
        def chunk(delta: Json, finish: str | None = None, **more: object) -> bytes:
            choices = [{"index": 0, "delta": delta, "logprobs": None, "finish_reason": finish}]
            return _event(self._body("chat.completion.chunk", created, choices=choices, **more))

        texts: asyncio.Queue[str | None] = asyncio.Queue()  # Bounded by what one run says.
        following = asyncio.create_task(self._follow(texts))
        try:
            yield chunk({"role": "assistant", "content": ""})
            while (text := await _next(texts)) is not None:
                yield chunk({"content": text}) if text else b": working\n\n"
            run, approvals, finish = await following
            yield chunk({}, finish, cogward=self._facts(run, approvals))
            if self._asked.stream_options and self._asked.stream_options.include_usage:
                yield _event(self._body("chat.completion.chunk", created, choices=[], usage=_usage(run)))
            yield b"data: [DONE]\n\n"
        except Exception as error:  # noqa: BLE001  The status line has been sent.
            yield _event(error_of(error)[1])
        finally:
            if following.cancel():
                self._node.spawn(self._attempt.end(answered=False))


async def _next(texts: asyncio.Queue[str | None]) -> str | None:
    try:
        async with asyncio.timeout(_QUIET):
            return await texts.get()
    except TimeoutError:
        return ""
