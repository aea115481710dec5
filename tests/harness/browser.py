"""Debian's Chromium on the web UI, watched for errors and for requests that leave the server."""

import json
import shutil
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from harness.people import SESSION_COOKIE

AXE = Path(__file__).parents[2] / "services/web/node_modules/axe-core/axe.min.js"
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")

expect.set_options(timeout=20_000)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        yield browser
        browser.close()


def new_context(browser, url, token=None, **options):
    """With an empty cache, and signed in if there is a token."""
    context = browser.new_context(base_url=url, **({"viewport": {"width": 1440, "height": 900}} | options))
    if token:
        context.add_cookies([{"name": SESSION_COOKIE, "value": token, "url": url}])
    return context


class Visit:
    """One person's browser. `faults` gathers console errors, exceptions and requests to other origins."""

    def __init__(self, browser, api, signed_in=True, **options):
        self.url, self.faults = api.url, []
        self.context = new_context(browser, api.url, signed_in and api.token, **options)
        self.context.on("console", self._heard)
        self.context.on("weberror", lambda error: self.faults.append(str(error.error)))
        self.context.route(lambda url: not url.startswith((f"{api.url}/", "blob:")), self._left)
        self.page = self.context.new_page()

    def _heard(self, message):
        if message.type == "error":
            self.faults.append(f"{message.text} {message.location['url']}")

    def _left(self, route):
        self.faults.append(f"a request to {route.request.url}")
        route.abort()

    def expect_refusal(self, status):
        """Chromium logs each refused request as an error. This takes those with one status off `faults`."""
        logged = f"status of {status}"
        assert any(logged in fault for fault in self.faults)
        self.faults = [fault for fault in self.faults if logged not in fault]

    def wear(self, **appearance):
        """Set the appearance for the next page that loads."""
        self.page.goto("/healthz")
        stored = json.dumps({"state": appearance, "version": 0})
        self.page.evaluate("stored => localStorage.setItem('cogward.appearance', stored)", stored)

    def serious_violations(self):
        """What axe finds on the page as it stands."""
        self.page.evaluate(AXE.read_text())
        return [
            (violation["id"], node["html"][:200], node["failureSummary"])
            for violation in self.page.evaluate("axe.run()")["violations"]
            for node in violation["nodes"]
            if violation["impact"] in ("serious", "critical")
        ]


class Workbench:
    """A workspace's panels."""

    def __init__(self, page, workspace):
        self.page, self.workspace = page, workspace

    def open(self, layout=None, query=""):
        self.page.goto(f"/workspaces/{self.workspace.name}{query}")
        if layout:
            self.choose("Layout", layout)

    def panel(self, title):
        return self.page.locator(f".{title.lower()}-panel")

    def press(self, button):
        self.page.get_by_role("button", name=button, exact=True).click()

    def choose(self, menu, item):
        self.press(menu)
        self.page.get_by_role("menuitem", name=item).first.click()
        self.page.evaluate("new Promise(done => setTimeout(() => requestAnimationFrame(done), 20))")

    def confirm(self, button):
        self.page.locator("dialog[open]").get_by_role("button", name=button, exact=True).click()
        expect(self.page.locator("dialog[open]")).to_have_count(0)

    def send(self, text):
        message = self.page.get_by_role("textbox", name="Message")
        message.fill(text)
        message.press("Enter")
        expect(message).to_have_value("")

    @property
    def log(self):
        return self.page.get_by_role("log")
