"""Makes the pictures in docs/images from a real run: `cogward up`, a scripted model and Chromium."""

import sys
import tempfile
from pathlib import Path

from playwright.sync_api import expect

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT / "tests"))

from harness.browser import Visit, chromium  # noqa: E402
from harness.model import Reply, ScriptedModel, call  # noqa: E402
from harness.server import Server  # noqa: E402

TASK = "Orders can take stock below zero. Have the reviewer find out why, then fix it."
REVIEW = "Read stock.py and find how stock can go below zero."
STOCK = '''"""The shop's stock."""

from dataclasses import dataclass, field


@dataclass
class Stock:
    counts: dict[str, int] = field(default_factory=dict)

    def add(self, item: str, count: int) -> None:
        self.counts[item] = self.counts.get(item, 0) + count

    def take(self, item: str, count: int) -> int:
        """Take items for an order, and return how many are left."""
        self.counts[item] -= count
        return self.counts[item]
'''
TAKE = "        self.counts[item] -= count\n"
GUARD = '        if count > self.counts.get(item, 0):\n            raise ValueError(f"not enough {item}")\n'
FILES = {
    "stock.py": STOCK,
    "README.md": "# Shop\n",
    "pyproject.toml": '[project]\nname = "shop"\n',
    "tests/test_stock.py": "from stock import Stock\n",
    ".env": "TOKEN=example\n",
}
WORKERS = {"reviewer": "You find bugs.", "tester": "You write tests.", "writer": "You write the docs."}
SCRIPTS = {
    TASK: [
        Reply(
            "I'll look around, then hand the review over.",
            [call("list_directory", path=".")],
            usage=(1840, 42),
        ),
        Reply("", [call("delegate", agent="reviewer", task=REVIEW)], usage=(1990, 55)),
        Reply(
            "The reviewer found it. I'll make `take` refuse an order that is too large.",
            [call("write_file", path="stock.py", content=STOCK.replace(TAKE, GUARD + TAKE))],
            usage=(2210, 240),
        ),
        Reply(
            "Fixed. `Stock.take` now raises `ValueError` and leaves the count as it was.", usage=(2520, 31)
        ),
    ],
    REVIEW: [
        Reply("", [call("read_file", path="stock.py"), call("read_file", path=".env")], usage=(910, 38)),
        Reply("**Line 15** subtracts without checking what is in stock.", usage=(1130, 19)),
    ],
}


class Actor(ScriptedModel):
    """Picks its script by the message itself, so that no marker shows in a picture."""

    def reply_to(self, request):
        messages = request["messages"]
        start = max(n for n, message in enumerate(messages) if message["role"] == "user")
        return SCRIPTS[messages[start]["content"]][sum(m["role"] == "assistant" for m in messages[start:])]


def furnish(server):
    api, root, shop = server.api, server.roots / "shop", "/workspaces/shop"
    for path, text in FILES.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)
    provider = api.get("/providers")["items"][0]["name"]
    model = {"provider": provider, "model": "demo", "window": 16384, "prices": {"input": 1, "output": 5}}
    api.post("/models", model)
    api.post("/workspaces", {"name": "shop", "model": "demo", "root": str(root)})
    for name, role in WORKERS.items():
        api.post(f"{shop}/agents", {"name": name, "role": role})
        api.post(f"{shop}/wires", {"source": "orchestrator", "target": name})
    gear = {"name": "count_lines", "description": "Counts lines.", "runtime": "python", "code": "print(1)"}
    api.post("/gears/count_lines/approve", {"digest": api.post("/gears", gear)["digest"]})
    api.post(f"{shop}/gears", {"gear": "count_lines", "agent": "tester"})
    api.put("/instructions/house_style", {"text": "Write short sentences."})
    api.post(f"{shop}/bindings", {"path": "instructions/house_style", "agent": "writer"})
    assert api.post(f"{shop}/runs", {"input": TASK}, wait=60)["status"] == "waiting"


def shoot(visit, folder):
    page = visit.page

    def save(name):
        page.mouse.move(0, 0)
        page.evaluate("document.activeElement.blur()")
        page.wait_for_timeout(1200)
        page.screenshot(path=folder / f"{name}.png")

    def arrange(layout):
        page.get_by_role("button", name="Layout", exact=True).click()
        page.get_by_role("menuitem", name=layout).click()

    visit.wear(scheme="light")
    page.goto("/workspaces/shop")
    arrange("Watch one agent")
    expect(page.get_by_role("button", name="Approve")).to_be_visible()
    save("chat")
    visit.wear(look="canvas", scheme="dark", light=0, panels="solid")
    page.goto("/workspaces/shop")
    expect(page.get_by_label("orchestrator may delegate to reviewer")).to_be_attached()
    save("blueprint")
    visit.wear(scheme="dark")
    page.goto("/workspaces/shop?file=stock.py")
    page.get_by_role("button", name="Approve").click()
    arrange("Build")
    page.get_by_role("button", name="Open a terminal").click()
    expect(page.locator(".xterm-rows")).to_contain_text("$")
    page.locator(".xterm").click()
    page.keyboard.type("grep -n raise stock.py\n")
    expect(page.get_by_label("Text of stock.py")).to_contain_text("not enough")
    save("build")
    assert not visit.faults, visit.faults


def main():
    images = ROOT / "docs" / "images"
    with tempfile.TemporaryDirectory() as folder, Actor() as model, chromium() as browser:
        server = Server(Path(folder), model, {"terminal": True}).start()
        try:
            furnish(server)
            shoot(Visit(browser, server.api, viewport={"width": 1500, "height": 1060}), images)
        finally:
            server.stop()
            model.shutdown()
    print(f"saved in {images}")


if __name__ == "__main__":
    main()
