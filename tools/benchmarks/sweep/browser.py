"""Times the web UI in Chromium. Playwright keeps an event loop, so it has a thread of its own."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack
from typing import Any

from playwright.sync_api import Page

from harness.browser import Workbench, chromium
from harness.people import SESSION_COOKIE
from harness.server import Server

_COUNT_REQUESTS = """{
  const real = fetch;
  window.requests = 0;
  window.fetch = (...given) => (requests++, real(...given).finally(() => requests--));
}"""

# The page's own time, from its navigation to the frame after which it shows the text and loads nothing more.
_SETTLED = """async (shows) => {
  const frame = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  for (let since, calm = 0; performance.now() < 120000; ) {
    const busy = requests || document.querySelector("[aria-label=Loading]");
    const ready = !busy && document.body?.textContent.includes(shows);
    await frame();
    [since, calm] = ready ? [since ?? performance.now(), calm + 1] : [undefined, 0];
    if (calm > 5) return since;
  }
  throw new Error(`${location} does not show ${shows}: ${document.body.innerText.slice(0, 2000)}`);
}"""


class Browser(AbstractContextManager):
    def __init__(self) -> None:
        self._thread, self._exits = ThreadPoolExecutor(1), ExitStack()
        self._chromium, self._pages = None, {}

    def __exit__(self, *_: object) -> None:
        self._thread.submit(self._exits.close).result()
        self._thread.shutdown()

    def _page(self, server: Server) -> Page:
        self._chromium = self._chromium or self._exits.enter_context(chromium())
        if server not in self._pages:
            context = self._chromium.new_context(base_url=server.url, viewport={"width": 1440, "height": 900})
            context.add_cookies([{"name": SESSION_COOKIE, "value": server.token, "url": server.url}])
            context.add_init_script(_COUNT_REQUESTS)
            context.set_default_timeout(120_000)
            self._pages[server] = context.new_page()
            self._pages[server].goto("/workspaces/default", wait_until="networkidle")  # Fills the cache.
        return self._pages[server]

    def _visit(self, server: Server, path: str, then: Callable[[Page], Any]) -> Any:
        def visit() -> Any:
            page = self._page(server)
            page.goto(path, wait_until="commit")
            try:
                return then(page)
            finally:
                page.goto("about:blank")  # An open page would follow what is timed next.

        return self._thread.submit(visit).result()

    def open(self, server: Server, path: str, shows: str) -> float:
        return self._visit(server, path, lambda page: page.evaluate(_SETTLED, shows))

    def lay_out(self, server: Server, layout: str) -> None:
        """For the workspaces that are opened from now on."""
        self._visit(
            server, "/workspaces/default", lambda page: Workbench(page, None).choose("Layout", layout)
        )

    def answer(self, server: Server, path: str, message: str, last_word: str) -> float:
        """How long the page's thread is busy, from sending a message until its answer is whole."""

        def send(page: Page) -> float:
            page.get_by_role("textbox", name="Message").fill(message)
            devtools = page.context.new_cdp_session(page)
            devtools.send("Performance.enable", {"timeDomain": "threadTicks"})
            page.keyboard.press("Enter")
            page.wait_for_function(
                "(word) => document.querySelector('[role=log]')?.textContent.includes(word)",
                arg=last_word,
                polling=200,
            )
            metrics = devtools.send("Performance.getMetrics")["metrics"]
            return next(each["value"] for each in metrics if each["name"] == "TaskDuration") * 1000

        return self._visit(server, path, send)
