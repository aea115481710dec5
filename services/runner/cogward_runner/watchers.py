"""Learns which run trees someone watches. Watchers renew this with every runner."""

import time

from cogward_node.handlers import every, on_start
from cogward_node.node import Node
from cogward_proto.runs import RUN_WATCHED, WATCH_RENEWAL, Watching
from cogward_runner.crew import Crew
from cogward_runner.lease import watched


@on_start()
async def hear_watchers(node: Node) -> None:
    crew, known = node.part(Crew), node.part(watched)

    def watching(news: Watching) -> None:
        unaware = news.run.int not in known
        known[news.run.int] = time.monotonic() + 3 * WATCH_RENEWAL
        if (loop := crew.loops.get(news.run)) and (news.new or unaware):
            node.spawn(loop.thinker.retell())

    await node.bus.hear(RUN_WATCHED, "*", watching)


@every(10)
async def forget_watchers(node: Node) -> None:
    known = node.part(watched)
    for run in [run for run, until in known.items() if until < time.monotonic()]:
        del known[run]
