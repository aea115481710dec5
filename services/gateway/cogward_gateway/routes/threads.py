"""What a model gets from a thread: inspecting it, forgetting it and forking it."""

from typing import Annotated
from uuid import UUID

from litestar import delete, get, post
from litestar.params import FromPath, JSONBody, QueryParameter

from cogward_gateway.permissions import may_view, may_work
from cogward_gateway.requests import ApiRequest
from cogward_proto import threads as proto
from cogward_proto.messages import MAX_LINE, Page
from cogward_proto.runs import Thread
from cogward_proto.threads import Erased, Inspection, NewFork, RunMemory
from cogward_views import threads


@get("/workspaces/{workspace:str}/agents/{agent:str}/prompt", guards=[may_view])
async def inspect_prompt(
    request: ApiRequest,
    agent: FromPath[str],
    thread: Annotated[str | None, QueryParameter(max_length=MAX_LINE)] = None,
) -> Inspection:
    """What the agent's model gets before the next message, in order. `thread` is a name or an id."""
    return await request.ask(proto.INSPECT, proto.Inspect(agent, thread))


@get("/runs/{run:uuid}/memory", guards=[may_view])
async def get_run_memory(request: ApiRequest, run: FromPath[UUID]) -> Page[RunMemory]:
    """The versions of the documents that the run's agents read."""
    return Page(await threads.memory_of_run(request.db, run))


@delete("/entries/{entry:int}", guards=[may_work], status_code=200)
async def forget_entry(request: ApiRequest, entry: FromPath[int]) -> Erased:
    """Erase an entry's text and every copy of it. Its run must have ended."""
    return await request.ask(proto.FORGET_ENTRY, proto.EntryRef(entry))


@delete("/threads/{thread:uuid}", guards=[may_work], status_code=200)
async def forget_thread(request: ApiRequest, thread: FromPath[UUID]) -> Erased:
    return await request.ask(proto.FORGET_THREAD, proto.ThreadRef(thread))


@post("/entries/{entry:int}/fork", guards=[may_work])
async def fork_thread(
    request: ApiRequest, entry: FromPath[int], data: JSONBody[NewFork | None] = None
) -> Thread:
    """A new thread whose history is this entry's thread, up to and including the entry."""
    return await request.ask(proto.FORK_THREAD, proto.ForkThread(entry, data.name if data else None))
