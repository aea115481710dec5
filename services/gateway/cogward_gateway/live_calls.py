"""A person's direct call, watched from before it starts."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress

import nats.errors

from cogward_boundaries.redaction import redact
from cogward_gateway.waiting import Waiters
from cogward_gateway.watching import watch_run
from cogward_node.node import Node
from cogward_proto.callers import Caller
from cogward_proto.runs import CANCEL_RUN, LIVE, MAX_WAIT, START_CALL, Live, RunRef, StartCall
from cogward_proto.timeline import Frame, TextFrame


async def watch_call(node: Node, caller: Caller, call: StartCall) -> AsyncGenerator[Frame]:
    """Its output as it comes, then its entries. The call is cancelled if the watcher leaves first."""
    news: asyncio.Queue[Live | None] = asyncio.Queue()  # Bounded by what is kept of one call's output.
    subscription = await node.bus.hear(LIVE, f"{caller.here}.{call.run}", news.put_nowait)
    ending = asyncio.create_task(
        node.part(Waiters).wait(call.run, MAX_WAIT, node.bus.ask(START_CALL, caller, call))
    )
    ending.add_done_callback(lambda _: news.put_nowait(None))
    try:
        while live := await news.get():
            if live.text:
                yield TextFrame(call.run, live.run or call.run, live.channel, redact(live.text), reset=False)
        await ending
    finally:
        if ending.cancel():
            await node.bus.send(CANCEL_RUN, caller, RunRef(call.run))
        with suppress(nats.errors.Error):
            await subscription.unsubscribe()
    async with aclosing(watch_run(node, caller.here, call.run, 0)) as frames:
        async for frame in frames:
            yield frame
