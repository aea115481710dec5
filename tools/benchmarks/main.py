"""Measures Cogward beside its peers, in interleaved rounds. docs/performance.md describes the workloads."""

import argparse
import json
import statistics
import sys
from collections import defaultdict

import peers
import uvloop
from features import FEATURES
from install import installed
from timing import quick_model
from workloads import SHARED, Json, warm_up

# For each ratio: the figure, and whether more is better.
_RATIOS = {
    "w1": {"p50_ms": False},
    "w2": {"steps_per_s": True},
    "w3": {"turn_100_ms": False, "stored_bytes": False},
    "w4": {"resume_ms": False},
}


async def _cogward(workload: str, model_url: str, postgres: Json) -> Json:
    if workload in FEATURES:
        return await FEATURES[workload](model_url)
    async with installed(model_url) as install:
        for name, value in postgres.items():
            await install.sql(f"alter system set {name} = {value}")
        await install.sql("select pg_reload_conf()")
        subject = install.subject()
        await warm_up(subject)
        return await SHARED[workload](subject)


def _measure(workload: str, rounds: int, rivals: list[str], model_url: str, postgres: Json) -> Json:
    taken: dict[str, list[Json]] = defaultdict(list)
    for _ in range(rounds if workload in ("w1", "w2", "w3") else 1):
        taken["cogward"].append(uvloop.run(_cogward(workload, model_url, postgres)))
        for peer in rivals:
            if workload in peers.WORKLOADS[peer]:
                taken[peer].append(peers.measure(peer, workload, model_url, postgres))
    result = {
        who: {name: _median([one[name] for one in all_]) for name in all_[0]} for who, all_ in taken.items()
    }
    for peer in [peer for peer in result if peer != "cogward"]:
        for name, more_is_better in _RATIOS.get(workload, {}).items():
            ratio = result["cogward"][name] / result[peer][name]
            result.setdefault("times_better", {})[f"{name} against {peer}"] = round(
                ratio if more_is_better else 1 / ratio, 2
            )
    return result


def _median(values: list[object]) -> object:
    return (
        round(statistics.median(values), 3) if isinstance(values[0], float) else statistics.median_low(values)
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="tools/bench",
        description=__doc__,
        epilog="`tools/bench sweep --help` times each feature at two sizes.",
    )
    parser.add_argument(
        "workloads",
        nargs="*",
        metavar="WORKLOAD",
        help=f"of {', '.join([*SHARED, *FEATURES])}; default w1 to w5",
    )
    parser.add_argument("--json", action="store_true")
    parser.add_argument("--rounds", type=int, default=3, help="for w1 to w3, whose figures are medians")
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument(
        "--flush-ms", type=int, default=0, help="for w1 to w4: add this to each flush, as a cloud disk would"
    )
    options = parser.parse_args()
    # Postgres sleeps for commit_delay before each flush of its write-ahead log, holding the lock on it.
    postgres = {"commit_delay": options.flush_ms * 1000, "commit_siblings": 0} if options.flush_ms else {}
    if unknown := set(options.workloads) - {*SHARED, *FEATURES}:
        parser.error(f"there is no workload {unknown.pop()}")
    results = {}
    with quick_model() as url:
        for workload in options.workloads or [*SHARED, "w5"]:
            results[workload] = _measure(
                workload, options.rounds, [] if options.no_peers else list(peers.WORKLOADS), url, postgres
            )
            for who, figures in results[workload].items():
                line = "  ".join(f"{name}={value}" for name, value in figures.items())
                print(
                    f"{workload:12}{who:14}{line}",
                    file=sys.stderr if options.json else sys.stdout,
                    flush=True,
                )
    if options.json:
        print(json.dumps(results, indent=1))


if __name__ == "__main__":
    main()
