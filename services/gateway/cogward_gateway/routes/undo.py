"""Undoing the file changes of a run."""

from uuid import UUID

import msgspec
from litestar import get, post
from litestar.params import FromPath, JSONBody

from cogward_gateway.permissions import may_view, may_work
from cogward_gateway.requests import ApiRequest
from cogward_gateway.waiting import call_directly, output_of
from cogward_proto.errors import RefusedError
from cogward_proto.runs import Run
from cogward_proto.undo import PLAN_UNDO, UNDO_RUN, ConfirmUndo, PlanUndo, UndoPlan
from cogward_views import runs, workspaces


@get("/runs/{run:uuid}/undo", guards=[may_view])
async def plan_undo(request: ApiRequest, run: FromPath[UUID]) -> UndoPlan:
    """What undoing the run would do to each file, and what it cannot undo. Nothing is changed."""
    workspace = await workspaces.workspace(request.db, request.caller.here)
    return await request.ask(PLAN_UNDO, PlanUndo(workspace.place, run), workspace.shard)


@post("/runs/{run:uuid}/undo", guards=[may_work], status_code=200)
async def undo_run(request: ApiRequest, run: FromPath[UUID], data: JSONBody[ConfirmUndo]) -> Run:
    """Carry out the plan with this digest. The answer is the undo's own run, which can be undone in turn."""
    if (await runs.run(request.db, run)).finished_at is None:
        raise RefusedError("conflict", "the run has not ended; cancel it or wait for it")
    arguments = msgspec.to_builtins(data) | {"run": str(run)}
    done = await call_directly(request.node, request.caller, UNDO_RUN.name, arguments, wait=120)
    output_of(done)
    return done
