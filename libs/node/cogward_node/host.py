"""Runs one service, or several, in this process. They talk over NATS either way."""

import asyncio
import gc
import logging
import signal
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from typing import Any
from urllib.parse import urlsplit

import asyncpg

from cogward_boundaries.redaction import keep_secret
from cogward_bus.bus import Bus
from cogward_log import migrate
from cogward_log.database import PASSING_FAULTS, Pool, open_pool
from cogward_log.roles import role_of
from cogward_node.calls import HeldCalls
from cogward_node.handlers import DECLARED, Handler, Job
from cogward_node.node import Node
from cogward_proto import catalog
from cogward_proto.callers import Caller
from cogward_proto.errors import RefusedError
from cogward_proto.messages import Nothing
from cogward_proto.subjects import PING, Service
from cogward_settings.keys import KEYS, NATS_LOGINS, POSTGRES_LOGINS
from cogward_settings.settings import Settings
from cogward_telemetry import tracing
from cogward_telemetry.logs import configure_logging

log = logging.getLogger(__name__)
_WAIT_FOR_SERVERS = 120
DATABASE_AWAY = "the database is not answering; try again shortly"


def import_service(name: Service) -> None:
    catalog.modules_of(f"cogward_{name}")


@asynccontextmanager
async def _database(names: Sequence[Service], settings: Settings) -> AsyncIterator[Pool]:
    """A service that runs alone signs in with its own role, where it has been given one."""
    url = settings.needed_secret("database_url")
    password = settings.secret(POSTGRES_LOGINS[names[0]]) if len(names) == 1 else None
    keep_secret(urlsplit(url).password)
    keep_secret(password)
    pool = await open_pool(
        url, settings.database_connections, login=(role_of(names[0]), password) if password else None
    )
    deadline = time.monotonic() + _WAIT_FOR_SERVERS
    try:
        while problem := await _unready(pool, url, settings):
            if time.monotonic() > deadline:
                raise RefusedError("unavailable", problem)
            await asyncio.sleep(0.05)
        yield pool
    finally:
        pool.terminate()


async def _unready(pool: Pool, url: str, settings: Settings) -> str | None:
    try:
        if settings.migrate:
            async with await open_pool(url, 1, patient=True) as owner:
                await migrate.migrate(owner, settings)
        return "the database is not migrated; run `cogward migrate`" if await migrate.pending(pool) else None
    except PASSING_FAULTS as error:
        return f"cannot reach Postgres ({error}); check database_url"
    except asyncpg.InvalidAuthorizationSpecificationError as error:
        if settings.migrate:
            raise RefusedError(
                "invalid", f"Postgres refused the login ({error}); check database_url"
            ) from None
        await asyncio.sleep(1)  # The migration that makes this role may still be running.
        return f"Postgres refused the login ({error}); run `cogward migrate`"


async def _connect(name: Service, settings: Settings) -> Bus:
    bus, password = Bus(name), settings.secret(NATS_LOGINS[name])
    for secret in (password, *map(settings.secret, KEYS.get(name, ()))):
        keep_secret(secret)
    try:
        async with asyncio.timeout(_WAIT_FOR_SERVERS):
            await bus.connect(settings.needed_secret("nats_url"), password, settings.nats_ca)
    except TimeoutError:
        raise RefusedError("unavailable", f"{name} cannot sign in to NATS; check nats_url") from None
    return bus


async def _answer(handler: Handler[Any, Any], node: Node, caller: Caller, request: object) -> object:
    try:
        return await handler(node, caller, request)
    except PASSING_FAULTS as error:
        log.warning("%s: %r", handler.__name__, error)
        raise RefusedError("unavailable", DATABASE_AWAY if node.pool else f"{node.name}: {error}") from None


async def _repeat(node: Node, seconds: float, job: Job) -> None:
    failing = False
    while True:
        try:
            await job(node)
            failing = False
        except Exception as error:
            if not failing:
                passing = isinstance(error, (*PASSING_FAULTS, RefusedError))
                log.warning("%s of %s failed: %r", job.__name__, node.name, error, exc_info=not passing)
            failing = True
        await asyncio.sleep(seconds)


async def _pong(_: Caller, __: Nothing) -> Nothing:
    return Nothing()


@asynccontextmanager
async def _running(name: Service, settings: Settings, pool: "Pool | None") -> AsyncIterator[Node]:
    node = Node(name, settings, await _connect(name, settings), None if name == "executor" else pool)
    declared = DECLARED[name]
    addresses: dict[str, str | int] = {
        "process": node.bus.process,
        "shard": settings.executor.shard if name == "executor" else 0,
    }
    try:
        async with node.exits:
            for _, job in sorted(declared.starts, key=lambda start: start[0]):
                await job(node)
            for endpoint, handler in declared.handlers.items():
                await node.bus.serve(
                    endpoint, partial(_answer, handler, node), addresses.get(endpoint.address or "")
                )
            if name in PING:
                await node.bus.serve(PING[name], _pong, None)
            await node.bus.flush()
            for seconds, job in declared.periodic:
                node.spawn(_repeat(node, seconds, job))
            yield node
            node.stopping.set()
            await node.part(HeldCalls).drain(settings.drain)
            await node.bus.stop_serving(settings.drain)
    finally:
        for task in node.tasks:
            task.cancel()
        await asyncio.gather(*node.tasks, return_exceptions=True)
        await node.bus.close()


async def _serve(
    names: Sequence[Service], settings: Settings, started: asyncio.Event, stop: asyncio.Event
) -> None:
    async with AsyncExitStack() as stack:
        serving: list[Node] = []
        stack.enter_context(tracing.exporting(settings.telemetry))
        if listen := settings.telemetry.listen:
            from cogward_node.probes import serving_probes  # noqa: PLC0415

            await stack.enter_async_context(serving_probes(listen, serving, len(names)))
        needs_database = any(name != "executor" for name in names)
        pool = await stack.enter_async_context(_database(names, settings)) if needs_database else None
        for name in names:
            serving.append(await stack.enter_async_context(_running(name, settings, pool)))  # noqa: PERF401
        gc.collect()
        gc.freeze()  # What is loaded by now lives for ever; the collector need not walk it again.
        gc.set_threshold(20_000, 20, 20)
        started.set()
        await stop.wait()
        serving.clear()


async def host(names: Sequence[Service], settings: Settings) -> None:
    """Serve until SIGTERM or SIGINT, then drain. Services stop in the reverse order of starting."""
    for name in names:
        import_service(name)
    configure_logging(settings)
    started, stop = asyncio.Event(), asyncio.Event()
    serving = asyncio.create_task(_serve(names, settings, started, stop))
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(
            number, lambda: stop.set() if started.is_set() else serving.cancel()
        )
    await asyncio.wait([serving])
    if not serving.cancelled():
        serving.result()
