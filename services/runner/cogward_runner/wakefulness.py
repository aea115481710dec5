"""Keeps the event loop from sleeping in the middle of a step, while a core is to spare.

A step waits for seven replies, most of them a fraction of a millisecond away, and a core that has halted
is slow to wake and comes back with cold caches. So after a commit the loop polls for a moment.
"""

import asyncio
import os
import time

from cogward_log.commits import SharedCommits

_MOMENT = 0.001
_DISPLACED = 0.0001  # A yield that takes longer has let another process run.
_FIRST_REST, _LONGEST_REST = 0.0005, 1


class Wakefulness:
    def __init__(self, commits: SharedCommits) -> None:
        self._commits = commits
        self._loop = asyncio.get_running_loop()
        self._until = 0.0  # Zero while it does not poll.
        self._not_before = 0.0
        self._rest = _FIRST_REST

    def extend(self) -> None:
        now = time.monotonic()
        if now > self._not_before and not self._commits.crowded:
            if not self._until:
                self._loop.call_soon(self._poll)
            else:
                self._rest = max(self._rest / 2, _FIRST_REST)
            self._until = now + _MOMENT

    def _poll(self) -> None:
        began = time.monotonic()
        os.sched_yield()
        now = time.monotonic()
        if now - began > _DISPLACED:
            self._until, self._not_before = 0.0, now + self._rest
            self._rest = min(self._rest * 2, _LONGEST_REST)
        elif now < self._until:
            self._loop.call_soon(self._poll)
        else:
            self._until = 0.0
