import asyncio
import os
import time
from urllib.parse import urlsplit

import nats
import pytest

from cogward_bus.bus import Bus, UndeliveredError
from cogward_proto import calls
from cogward_proto.callers import SYSTEM
from cogward_proto.calls import Execution, Keys, Place, Preview
from cogward_proto.errors import RefusedError
from cogward_proto.limits import MAX_MESSAGE, MAX_PARCELS, MAX_REQUESTS
from cogward_proto.messages import Nothing, new_id
from cogward_proto.runs import LIVE, RUN_MOVED, RUN_SETTLED, Live, RunRef
from cogward_proto.subjects import SERVICES


def secret(server, name):
    return next(path for path in server.data.glob(f"*/{name}")).read_text()


@pytest.fixture
async def login(server):
    buses = []

    async def as_service(service):
        buses.append(bus := Bus(service))
        await bus.connect(secret(server, "nats_url"), secret(server, f"nats_{service}"))
        return bus

    yield as_service
    for bus in buses:
        await bus.close()


async def test_nats_takes_nobody_without_a_login(server):
    async def quiet(_):
        pass

    client = nats.NATS()
    with pytest.raises(nats.errors.Error, match="Authorization"):
        await client.connect(secret(server, "nats_url"), allow_reconnect=False, error_cb=quiet)
    await client.close()


async def test_only_the_runner_can_ask_for_a_tool_to_run(login):
    process = (await (await login("runner")).ask(calls.HELLO["executor"], SYSTEM, Nothing(), 0)).id

    async def may_ask(service):
        try:
            await (await login(service)).ask_once(
                calls.COLLECT["executor"], SYSTEM, Keys(["none"]), process, 1.5
            )
        except RefusedError:
            return False
        return True

    answers = await asyncio.gather(*map(may_ask, SERVICES))
    assert [service for service, allowed in zip(SERVICES, answers, strict=True) if allowed] == ["runner"]


@pytest.mark.slow
async def test_large_messages_are_bounded_each_and_together(login):
    bus = await login("runner")

    async def refusal(size):
        with pytest.raises(RefusedError) as refused:
            await bus.ask_once(calls.COLLECT["executor"], SYSTEM, Keys(["a" * size]), "nobody")
        return refused.value.code

    assert await refusal(MAX_MESSAGE) == "too_large"
    assert "busy" in [await refusal(MAX_MESSAGE - 1000) for _ in range(MAX_PARCELS // MAX_MESSAGE + 2)]
    assert await refusal(1000) == "unavailable"


def execution(workspace, **fields):
    place = Place(workspace=workspace.id, root=str(workspace.root), hidden=[])
    write = {"tool": "write_file", "handler": "write_file", "arguments": {"path": "a", "content": "x"}}
    return Execution(
        **write | {"key": new_id().hex, "not_after": time.time() + 30, "timeout": 5, "place": place} | fields
    )


async def test_an_owner_runs_a_call_once_however_often_it_is_asked(login, workspace):
    runner, once = await login("runner"), execution(workspace)
    process = (await runner.ask(calls.HELLO["executor"], SYSTEM, Nothing(), 0)).id

    async def start(asked):
        return (await runner.ask(calls.START["executor"], SYSTEM, asked, process)).state

    assert await start(once) == "done"
    (workspace.root / "a").unlink()
    assert await start(once) == "done"
    await runner.ask(calls.RELEASE["executor"], SYSTEM, Keys([once.key]), process)
    await start(once)

    given_up = execution(workspace)
    assert (
        await runner.ask(calls.COLLECT["executor"], SYSTEM, Keys([given_up.key]), process)
    ).state == "not_started"
    assert await start(given_up) == "not_started"
    assert await start(execution(workspace, not_after=1)) == "not_started"
    assert not (workspace.root / "a").exists()


async def test_a_large_body_goes_both_ways_in_chunks(login, workspace):
    runner, owner, data = await login("runner"), await login("executor"), os.urandom(3_000_000)
    with pytest.raises(UndeliveredError):
        await runner.ask_once(calls.PREVIEW["executor"], SYSTEM, execution(workspace), 99)

    async def echo(_, asked):
        return Preview(asked.attachment.hex())

    await owner.serve(calls.PREVIEW["executor"], echo, 99)

    reply = await runner.ask(calls.PREVIEW["executor"], SYSTEM, execution(workspace, attachment=data), 99)
    assert reply.diff == data.hex()


async def test_a_service_with_too_many_requests_under_way_says_that_it_is_busy(login):
    owner, runner, gate = await login("executor"), await login("runner"), asyncio.Event()
    endpoint = calls.COLLECT["executor"]

    async def held(*_):
        await gate.wait()
        return calls.Progress("running")

    def ask():
        return runner.ask_once(endpoint, SYSTEM, Keys([]), owner.process, 60)

    await owner.serve(endpoint, held, owner.process)
    await owner.flush()
    under_way = asyncio.gather(*(ask() for _ in range(MAX_REQUESTS)))
    await asyncio.sleep(0)
    with pytest.raises(RefusedError, match="busy"):
        await ask()
    gate.set()

    assert {reply.state for reply in [*await under_way, await ask()]} == {"running"}


async def test_a_listener_that_fails_stops_no_other_message(login):
    gateway, runner, heard = await login("gateway"), await login("runner"), asyncio.Queue()
    first, second = new_id(), new_id()

    def listener(news):
        if news.run == first:
            raise ValueError
        heard.put_nowait(news.run)

    await gateway.hear(RUN_SETTLED, "listener", listener)
    await gateway.flush()
    for run in (first, second):
        await runner.tell(RUN_SETTLED, "listener", RunRef(run))

    assert await asyncio.wait_for(heard.get(), 20) == second


async def test_a_flush_returns_only_once_the_server_has_all_that_came_before(login):
    runner, heard = await login("runner"), []
    await runner.hear(RUN_MOVED, "flushed", heard.append)

    for sent in range(1, 300):
        await runner.tell(RUN_MOVED, "flushed", RunRef(new_id()))
        await runner.flush()
        assert len(heard) == sent


async def test_a_burst_that_backs_the_connection_up_arrives_whole_and_in_order(login):
    gateway, runner, heard = await login("gateway"), await login("runner"), asyncio.Queue()
    run = new_id()
    await gateway.hear(LIVE, f"{run}.{run}", heard.put_nowait)
    await gateway.flush()

    for n in range(300):
        await runner.tell(LIVE, f"{run}.{run}", Live(run, offset=n, text="x" * (100_000 if n % 3 else 1)))
        if n % 50 == 0:
            await asyncio.sleep(0)

    assert [(await asyncio.wait_for(heard.get(), 20)).offset for _ in range(300)] == list(range(300))


async def test_a_publish_that_waits_for_a_stalled_server_can_be_cancelled(server):
    target, flowing, links = urlsplit(secret(server, "nats_url")), asyncio.Event(), []

    async def carry(reader, writer):
        while await flowing.wait() and (data := await reader.read(65536)):
            writer.write(data)

    async def join(reader, writer):
        far_reader, far_writer = await asyncio.open_connection(target.hostname, target.port)
        links.extend((writer, far_writer))
        await asyncio.gather(carry(reader, far_writer), carry(far_reader, writer), return_exceptions=True)

    async def flood():
        for _ in range(200):
            await bus.tell(LIVE, "nobody.nobody", Live(new_id(), text="x" * 500_000))

    flowing.set()
    async with await asyncio.start_server(join, "127.0.0.1") as proxy:
        bus = Bus("runner")
        await bus.connect(
            f"nats://127.0.0.1:{proxy.sockets[0].getsockname()[1]}", secret(server, "nats_runner")
        )
        flowing.clear()
        flooding = asyncio.create_task(flood())
        await asyncio.wait([flooding], timeout=0.5)
        flooding.cancel()
        await asyncio.sleep(0.1)
        flowing.set()
        await asyncio.wait([flooding])
        await bus.close()
        for link in links:
            link.close()

    assert flooding.cancelled()
