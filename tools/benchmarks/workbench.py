"""The web UI in Chromium: a thread of 10,000 entries, a blueprint of 100 agents, and the first page's size."""

import asyncio
import statistics
from copy import copy
from functools import partial

from filling import fill
from install import Install, installed
from playwright.sync_api import Page
from workloads import Json

from harness.browser import chromium, new_context

ENTRIES, AGENTS = 10_000, 100

# Each time is the page's own, from the start of its navigation to the frame that first holds what is awaited.
_SHOWN = """([selector, least]) => document.querySelectorAll(selector).length >= least && performance.now()"""

_SCROLL = """async () => {
  const log = document.querySelector("[role=log]"), frames = [];
  let before = await new Promise(requestAnimationFrame);
  while (frames.length < 600) {
    log.dispatchEvent(new WheelEvent("wheel", { deltaY: -60, bubbles: true }));
    log.scrollTop -= 60;
    const now = await new Promise(requestAnimationFrame);
    frames.push(now - before);
    before = now;
  }
  return frames;
}"""

_LOADED = """part => performance.getEntriesByType("resource").filter(({ name }) => name.includes(part))
  .map(({ encodedBodySize }) => encodedBodySize)"""


async def _long_thread(install: Install) -> str:
    """A thread's second run is copied, since the first shares its id with the thread."""
    thread, within = (await install.run("Hello."))["thread_id"], copy(install)
    within.run = partial(install.run, thread=thread)
    await fill(within, 2 * ENTRIES)
    path, entries, cursor = f"/threads/{thread}/timeline?limit=20", 0, ""
    while entries < ENTRIES:
        page = await install.request("GET", path + cursor)
        entries, cursor = entries + len(page["items"]), f"&cursor={page['next']}"
    return thread


async def _crowd(install: Install) -> None:
    await install.request("POST", "/workspaces", {"name": "crowd", "model": "scripted"})
    for n in range(AGENTS - 1):
        wire = {"source": f"worker-{n % 9}" if n >= 9 else "orchestrator", "target": f"worker-{n}"}
        await install.request("POST", "/workspaces/crowd/agents", {"name": wire["target"], "role": "Work."})
        await install.request("POST", "/workspaces/crowd/wires", wire)


def _open(page: Page, path: str, selector: str, least: int = 1) -> float:
    page.goto(path, wait_until="commit")
    return page.wait_for_function(_SHOWN, arg=[selector, least]).json_value()


def _browse(install: Install, thread: str) -> Json:
    with chromium() as browser:
        # The tests' `Visit` intercepts requests, which slows each one.
        page = new_context(browser, install.server.url, install.server.token).new_page()
        page.goto("/", wait_until="networkidle")
        figures = {"first_page_script_kb": sum(page.evaluate(_LOADED, ".js")) / 1000}

        first, *again = (_open(page, f"/workspaces/default?thread={thread}", ".run-end") for _ in range(6))
        figures |= {"thread_first_open_ms": first, "thread_open_ms": statistics.median(again)}

        pages = len(page.evaluate(_LOADED, "/timeline"))
        frames = page.evaluate(_SCROLL)
        assert len(page.evaluate(_LOADED, "/timeline")) > pages, "scrolling reached no earlier runs"
        figures |= {
            "scroll_frame_p50_ms": statistics.median(frames),
            "scroll_frame_p95_ms": statistics.quantiles(frames, n=20)[-1],
            "scroll_frame_worst_ms": max(frames),
        }

        page.goto("/workspaces/crowd")
        page.get_by_role("button", name="Layout", exact=True).click()
        page.get_by_role("menuitem", name="Wire up").click()
        page.wait_for_selector(".react-flow__node")
        opened = [_open(page, "/workspaces/crowd", ".react-flow__edge", AGENTS - 1) for _ in range(5)]
    return figures | {"blueprint_open_ms": statistics.median(opened)}


async def workbench(model_url: str) -> Json:
    """Each opening is a whole page load. Only the thread's first has to fetch the workbench's scripts."""
    async with installed(model_url) as install:
        thread = await _long_thread(install)
        await _crowd(install)
        return await asyncio.to_thread(_browse, install, thread)
