"""One reply from a model: its deadlines, and its retries."""

import asyncio
import logging
import random
from collections.abc import Awaitable, Callable
from typing import Any

import aiohttp

from cogward_proto.agents import Sampling
from cogward_proto.errors import RefusedError
from cogward_proto.models import MAX_RETRY_WAIT, Model, Provider
from cogward_proto.prompts import Prompt
from cogward_runner.models.connections import NETWORK_FAULTS, unreachable
from cogward_runner.models.encoding import Addressee
from cogward_runner.models.failures import ModelError, failure
from cogward_runner.models.reader import Reader, Reply
from cogward_runner.models.servers import FORMATS, ModelServer, whole_body

log = logging.getLogger(__name__)
OnText = Callable[[str | None], Awaitable[None]]  # Text as it comes; None when a retry starts over.

# A laptop needs minutes to load a model, and Ollama is silent for as long as it writes a tool call.
_PATIENCE = 300
_LINGER = 1  # After its last event a reply is read to its end, so that the connection can be used again.


def request_body(provider: Provider, model: Model, sampling: Sampling, prompt: Prompt) -> bytes:
    """The JSON that a provider is sent. It is a pure function."""
    return FORMATS[provider.kind].request(Addressee(provider, model), sampling, prompt)


async def _read(
    body: aiohttp.StreamReader,
    reader: Reader[Any],
    deadline: asyncio.Timeout,
    patience: float,
    on_text: OnText,
) -> None:
    clock = asyncio.get_running_loop().time
    slack, size, moved = patience / 100, 0, (deadline.when() or 0) - patience
    while chunk := await body.readany():
        ended = reader.ended
        if text := reader.feed(chunk):
            await on_text(text)
        if body.at_eof():
            return
        if reader.ended and not ended:
            deadline.reschedule(clock() + _LINGER)
        elif reader.size > size and (now := clock()) > moved + slack:
            size, moved = reader.size, now  # A timer for each token would cost too much.
            deadline.reschedule(now + patience + slack)


async def ask_once(
    server: ModelServer, model: Model, sampling: Sampling, prompt: Prompt, on_text: OnText
) -> Reply:
    provider, reader, to = server.provider, server.format.reader(), Addressee(server.provider, model)
    patience, accepted = provider.timeout or _PATIENCE, False
    try:
        try:
            async with asyncio.timeout(patience) as deadline:
                if not provider.allow_remote:
                    await server.check_local(model.model)
                response = await server.send(server.format.chat, server.format.request(to, sampling, prompt))
                try:
                    if response.status != 200:
                        raise failure(await whole_body(response), response.status, response.headers)
                    accepted = True
                    await _read(response.content, reader, deadline, patience, on_text)
                finally:
                    response.release()
        except NETWORK_FAULTS as fault:
            if not reader.complete:
                accepted |= deadline.expired()
                raise (
                    _silent(model, patience) if deadline.expired() else unreachable(provider, fault)
                ) from None
        if text := reader.close():
            await on_text(text)
        reply = reader.reply()
    except ModelError as error:
        error.billable = accepted
        raise
    except RecursionError:
        raise RefusedError("too_large", "the model's reply is nested too deep") from None
    if reply.reasoning:
        reply.reasoning["by"] = to.stamp
    return reply


def _silent(model: Model, patience: float) -> ModelError:
    return ModelError(
        "unavailable", f"{model.name} sent nothing for {patience:g} s; raise its provider's timeout"
    )


async def with_retries(provider: Provider, attempt: Callable[[], Awaitable[Reply]], on_text: OnText) -> Reply:
    for tried in range(provider.retries):
        try:
            return await attempt()
        except ModelError as error:
            if not error.passing:
                raise
            pause = min(2.0**tried, 30) * random.uniform(0.25, 0.5) if error.wait is None else error.wait  # noqa: S311
            if pause > MAX_RETRY_WAIT:
                raise ModelError("busy", f"{error.message}; try again in {pause:.0f} s") from None
            log.info("%s; trying again in %.1f s", error.message, pause)
            if error.billable:
                await on_text(None)
        await asyncio.sleep(pause)
    return await attempt()
