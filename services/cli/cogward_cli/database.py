"""For the commands that work on the database itself, rather than through the API."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar

from cogward_cli import local
from cogward_cli.embedded import private, programs
from cogward_log.database import PASSING_FAULTS, Pool, open_pool
from cogward_proto.errors import RefusedError

T = TypeVar("T")


def on_database(work: Callable[[Pool], Awaitable[T]]) -> T:
    settings = local.settings()
    if (
        not private.join(settings)
        and not programs.is_given(settings, "database_url")
        and private.has_database(settings)
    ):
        private.start(local.last_settings())

    async def run() -> T:
        pool = await open_pool(settings.needed_secret("database_url"), 2, patient=True)
        try:
            return await work(pool)
        except PASSING_FAULTS as error:
            raise RefusedError(
                "unavailable", f"Postgres did not answer ({error}); is `cogward up` running?"
            ) from None
        finally:
            pool.terminate()

    return asyncio.run(run())
