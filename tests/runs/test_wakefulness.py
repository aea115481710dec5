import asyncio
import selectors

from cogward_log.commits import SharedCommits
from cogward_runner.wakefulness import Wakefulness


class Counting(selectors.DefaultSelector):
    polls = 0

    def select(self, timeout=None):
        self.polls += timeout == 0
        return super().select(timeout)


def test_the_loop_sleeps_again_after_a_commit():
    selector = Counting()

    async def polls_once_the_moment_is_over():
        Wakefulness(SharedCommits(None)).extend()
        await asyncio.sleep(0.02)
        before = selector.polls
        await asyncio.sleep(0.02)
        return selector.polls - before

    with asyncio.Runner(loop_factory=lambda: asyncio.SelectorEventLoop(selector)) as runner:
        assert runner.run(polls_once_the_moment_is_over()) <= 3
