"""Times each feature at a usual size and at ten times that, and prints a Markdown table."""

import argparse
import json
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from timing import quick_model

from harness.model import ScriptedModel
from sweep.browser import Browser
from sweep.parts import PARTS
from sweep.trial import SURFACES, Trial, install

_SCALES = (1, 10)


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tools/bench sweep", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}; default all")
    parser.add_argument("--seed", type=int, default=1, help="another seed gives other inputs")
    parser.add_argument("--through", nargs="+", choices=SURFACES, default=SURFACES)
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    if unknown := set(options.parts) - PARTS.keys():
        parser.error(f"there is no part {unknown.pop()}")
    return options


def _figure(ms: float) -> str:
    return f"{ms:.1f}" if ms < 10 else f"{ms:,.0f}"


def _rows(part: str, usual: Trial, tenfold: Trial) -> list[dict[str, object]]:
    return [
        {"part": part, "size": f"{one.size:,} and {ten.size:,} {one.unit}", "what": one.what}
        | {"through": one.through, "usual_ms": one.ms, "tenfold_ms": ten.ms, "ratio": ten.ms / one.ms}
        for one, ten in zip(usual.timings, tenfold.timings, strict=True)
    ]


def _markdown(rows: list[dict[str, object]]) -> str:
    lines, size = [], None
    for row in rows:
        cells = ["" if row["size"] == size else row["size"], row["what"], row["through"]]
        cells += [_figure(row["usual_ms"]), _figure(row["tenfold_ms"]), f"{row['ratio']:.1f}"]
        lines.append(f"| {' | '.join(cells)} |")
        size = row["size"]
    return "\n".join(lines)


def main() -> None:
    options, rows = _options(), []
    table = sys.stderr if options.json else sys.stdout
    with ExitStack() as exits:
        folder = Path(exits.enter_context(tempfile.TemporaryDirectory(prefix="cogward-sweep-")))
        url, model = exits.enter_context(quick_model()), exits.enter_context(ScriptedModel())
        exits.callback(model.shutdown)
        browser = exits.enter_context(Browser())
        servers = {n: exits.enter_context(install(folder / f"x{n}", url, model)) for n in _SCALES}
        print("| Sizes | What | Through | Usual, ms | Tenfold, ms | Ratio |", file=table)
        print("|---|---|---|--:|--:|--:|", file=table)
        for name in (name for name in PARTS if name in (options.parts or PARTS)):
            trials = [
                Trial(server, model, browser, scale, f"{options.seed} {name}", options.through)
                for scale, server in servers.items()
            ]
            for trial in trials:
                PARTS[name](trial)
            if found := _rows(name, *trials):
                print(_markdown(found), file=table, flush=True)
            rows += found
    if options.json:
        print(json.dumps(rows, indent=1))


main()
