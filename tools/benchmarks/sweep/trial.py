"""One part's work on one install, and its timings."""

import statistics
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

from timing import stopwatch

from cogward_settings.settings import Settings
from harness.api import Workspace
from harness.model import ScriptedModel
from harness.provider import add_model
from harness.server import Server
from sweep.browser import Browser
from sweep.inputs import Inputs

SURFACES = ("API", "CLI", "TUI", "web")
WRITTEN = "written"  # The model whose replies a part writes out. `scripted` is quicker, and says only words.
_MOST_TRIES, _ENOUGH_MS = 5, 250


class Timing(NamedTuple):
    size: int
    unit: str
    what: str
    through: str
    ms: float


@contextmanager
def install(folder: Path, quick_url: str, model: ScriptedModel) -> Iterator[Server]:
    """Default settings, but that a run may take more steps and there is an MCP server."""
    tools = folder / "mcp" / "tools.json"
    tools.parent.mkdir(parents=True)
    tools.write_text("[]")
    program = ["-c", Path(__file__).with_name("many_tools.py").read_text(), str(tools)]
    config = {
        "sandbox": Settings().sandbox,
        "runs": {"model_calls": 1000, "tree_model_calls": 10_000},
        "mcp": {"servers": {"many": {"command": "python3", "args": program, "network": False}}},
        "sandboxes": {"programs": [str(tools.parent)]},
    }
    server = Server(folder, SimpleNamespace(url=quick_url), config)
    try:
        server.start()
        server.api.delete("/workspaces/default/mcp/many")
        server.api.patch("/models/scripted", {"prices": {"input": 3, "output": 15}, "window": 1_000_000})
        add_model(server, model.url, model={"name": WRITTEN, "window": 1_000_000})
        yield server
    finally:
        server.stop()


def in_parallel(work: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
    with ThreadPoolExecutor(8) as threads:
        return list(threads.map(work, items))


class Trial:
    def __init__(
        self, server: Server, model: ScriptedModel, browser: Browser, scale: int, seed: str,
        through: Sequence[str],
    ) -> None:  # fmt: skip
        self.server, self.api, self.model, self.browser = server, server.api, model, browser
        self.scale, self.inputs = scale, Inputs(seed)
        self.timings: list[Timing] = []
        self._through, self._size = through, (0, "")

    def sized(self, usual: int, unit: str) -> int:
        """How many to make, for the timings that follow."""
        return self.counted(usual * self.scale, unit)

    def counted(self, size: int, unit: str) -> int:
        self._size = (size, unit)
        return size

    def workspace(self, **fields: object) -> Workspace:
        made = self.server.workspace(**fields)
        (made.root / "note.txt").write_text(self.inputs.prose(40))
        return made

    def measure(self, what: str, through: str, take: Callable[[], float], tries: int = _MOST_TRIES) -> None:
        """The median of what `take` gives. Slow work is tried once."""
        if through not in self._through:
            return
        taken: list[float] = []
        while len(taken) < tries and sum(taken) < _ENOUGH_MS:
            taken.append(take())
        self.timings.append(Timing(*self._size, what, through, statistics.median(taken)))

    def time(self, what: str, work: Callable[[], object]) -> None:
        self.measure(what, "API", lambda: stopwatch(work))

    def once(self, what: str, work: Callable[[], Any]) -> Any:
        """For work that cannot be repeated, and that later steps may need."""
        results = []
        ms = stopwatch(lambda: results.append(work()))
        self.measure(what, "API", lambda: ms, 1)
        return results[0]

    def get(self, what: str, path: str, /, **params: object) -> None:
        self.time(what, lambda: self.api.http.get(path, params=params or None).raise_for_status())

    def turn(self, what: str, workspace: Workspace, text: str, **fields: object) -> None:
        self.time(what, lambda: self.finish(workspace, text, **fields))

    def finish(self, workspace: Workspace, text: str, **fields: object) -> dict[str, Any]:
        """A run that succeeds, with whatever it asks approved."""
        run = workspace.run(text, **fields)
        run = run if run["status"] == "succeeded" else self.api.approve_all(run)
        assert run["status"] == "succeeded", run
        return run

    def tool(self, what: str, workspace: Workspace, tool: str, /, **arguments: object) -> None:
        """A turn with one call, which must work."""
        runs = []
        self.time(what, lambda: runs.append(self.finish(workspace, self.inputs.steps(1, tool, **arguments))))
        for run in runs[-1:]:
            (result,) = self.api.timeline(run, "result")
            assert result["status"] == "ok", result

    def cli(self, what: str, *arguments: object) -> None:
        self.measure(
            f"`{what}`", "CLI", lambda: stopwatch(lambda: self.server.cli(*what.split(), *arguments)), 1
        )

    def page(self, what: str, path: str, shows: str, layout: str | None = None) -> None:
        def take() -> float:
            if layout:
                self.browser.lay_out(self.server, layout)
            return self.browser.open(self.server, path, shows)

        self.measure(what, "web", take, 1)
        if layout and "web" in self._through:
            self.browser.lay_out(self.server, "Converse")

    def file(self, name: str, text: str) -> Path:
        (self.server.folder / name).write_text(text)
        return self.server.folder / name
