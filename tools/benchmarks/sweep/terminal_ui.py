"""Times the terminal UI, under Textual's pilot."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from textual.pilot import Pilot
from textual.widgets import OptionList

from cogward_cli.client import Client
from cogward_cli.tui.app import Workbench
from harness.api import Workspace


async def _until(check: Callable[[], object]) -> None:
    async with asyncio.timeout(600):
        while not check():  # noqa: ASYNC110
            await asyncio.sleep(0.01)


@asynccontextmanager
async def _opened(workspace: Workspace) -> AsyncIterator[Pilot]:
    client = Client(workspace.api.url, workspace.api.token)
    with client.http:
        async with Workbench(client, client.get(workspace.path)).run_test(size=(120, 50)) as pilot:
            yield pilot


async def _all_ended(pilot: Pilot) -> None:
    await _until(lambda: pilot.app.conversation.runs and not pilot.app.conversation.unfinished)
    drawn = asyncio.Event()
    pilot.app.conversation.call_after_refresh(drawn.set)
    await drawn.wait()


def open_latest_thread(workspace: Workspace) -> float:
    async def timed() -> float:
        async with _opened(workspace) as pilot:
            threads = pilot.app.query_one("#threads", OptionList)
            await _until(lambda: threads.option_count)
            threads.highlighted, began = 0, time.perf_counter()
            threads.action_select()
            await _until(lambda: pilot.app.conversation._loaded and pilot.app.conversation.thread)
            await _all_ended(pilot)
            return (time.perf_counter() - began) * 1000

    return asyncio.run(timed())


def answer(workspace: Workspace, message: str) -> float:
    """The CPU time of the UI's thread, from sending a message until its answer is whole."""

    async def timed() -> float:
        async with _opened(workspace) as pilot:
            began = time.thread_time()
            await pilot.app.conversation.send(message)
            await _all_ended(pilot)
            return (time.thread_time() - began) * 1000

    return asyncio.run(timed())
