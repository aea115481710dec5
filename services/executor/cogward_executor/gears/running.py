"""A gear's call, and a person's dry run."""

import asyncio
import logging
import secrets
from contextlib import suppress

from cachetools import LRUCache

from cogward_boundaries.arguments import validate
from cogward_executor.gears.inputs import RelinkedError, read_inputs
from cogward_executor.gears.packing import LOADER, as_write, pack, unpack
from cogward_executor.gears.streams import collect
from cogward_executor.output import Output
from cogward_executor.sandbox import Process, Sandboxes
from cogward_node.calls import Call, runs, runs_family
from cogward_node.node import Node
from cogward_proto import gears as proto
from cogward_proto.calls import FollowUp, Result
from cogward_proto.errors import RefusedError
from cogward_proto.files import WRITE_FILE
from cogward_proto.gears import INPUT_FILES, MAX_GEAR_PREVIEW, DryRunGear, GearCode, GearUse
from cogward_proto.tools import Json

log = logging.getLogger(__name__)


def _size(code: GearCode) -> int:
    return 4096 + sum(len(file.content) for file in code.files)


class Code:
    """Gears by digest. What the registry sends is checked against the digest that policy decided on."""

    def __init__(self, _: Node) -> None:
        self._known: LRUCache[str, GearCode] = LRUCache(proto.MAX_GEAR, _size)

    async def of(self, call: Call, use: GearUse) -> GearCode:
        if (code := self._known.get(use.digest)) is None:
            code = await call.node.bus.ask(proto.FETCH_GEAR, call.caller, use)
            if code.digest(use.gear) != use.digest:
                raise RefusedError("conflict", "the gear's stored code does not match its digest")
            with suppress(ValueError):  # It is too large to keep.
                self._known[use.digest] = code
        return code


async def _note(call: Call, use: GearUse) -> None:
    try:
        await call.node.bus.ask(proto.NOTE_GEAR_USE, call.caller, use)
    except RefusedError as error:
        log.warning(
            "a run of %s is on its timeline but not in the gear's history: %s", use.gear, error.message
        )


async def _feed(process: Process, archive: bytes) -> None:
    await process.write(archive)
    process.close_stdin()


async def _in_sandbox(node: Node, archive: bytes, mark: str, output: Output) -> bytes:
    sandboxes = node.part(Sandboxes)
    async with sandboxes.turns:
        process = await output.uncounted(sandboxes.from_pool(LOADER))
        node.spawn(_feed(process, archive))
        try:
            returned = await collect(process, mark, output)
        except BaseException:
            await process.close()
            raise
    node.spawn(sandboxes.replace(process, LOADER))
    return returned


async def _run(
    call: Call, use: GearUse, arguments: Json, paths: list[str], seconds: float
) -> tuple[Output, dict[str, bytes]]:
    await call.node.part(Sandboxes).chosen()
    code, inputs = await call.node.part(Code).of(call, use), await read_inputs(call, paths)
    own = {name: value for name, value in arguments.items() if name != INPUT_FILES}
    own |= {INPUT_FILES: paths} if INPUT_FILES in code.schema["properties"] else {}
    if use.dry_run:  # Policy has checked a real call's arguments against this schema.
        validate(code.schema, own)
    mark, output = secrets.token_hex(16), Output(call)
    archive, noting = pack(use.gear, code, own, inputs, mark), call.node.spawn(_note(call, use))
    files: dict[str, bytes] = {}

    async def run() -> None:
        if returned := await _in_sandbox(call.node, archive, mark, output):
            files.update(await asyncio.to_thread(unpack, returned))

    await output.within_limits(run, seconds)
    await noting
    return output, files


@runs_family(proto.FAMILY)
async def run_gear(call: Call, arguments: Json) -> Result:
    execution = call.execution
    use = GearUse(execution.target["gear"], execution.target["digest"])
    try:
        output, files = await _run(call, use, arguments, arguments.get(INPUT_FILES) or [], execution.timeout)
    except RelinkedError as link:
        return Result("", relinked=arguments | {INPUT_FILES: link.paths})
    listed = [{"path": path, "size": len(data)} for path, data in files.items()]
    result = output.result(stderr_always=False, details={"files": listed})
    writes = [FollowUp(WRITE_FILE.name, as_write(path, data)) for path, data in files.items()]
    return Result(result.text, result.outcome, result.details, writes)


@runs(proto.DRY_RUN_GEAR)
async def dry_run_gear(call: Call, asked: DryRunGear) -> Result:
    """Code that nobody has approved changes nothing: its files are shown, never written."""
    await call.node.part(Sandboxes).need_isolation("dry runs")
    use = GearUse(asked.gear, asked.digest, dry_run=True)
    try:
        output, files = await _run(call, use, asked.arguments, asked.input_files, asked.timeout)
    except RelinkedError as link:
        return Result("", relinked=call.execution.arguments | {INPUT_FILES: link.paths})
    listed = [
        {"path": path, "size": len(data), "start": data[:MAX_GEAR_PREVIEW].decode(errors="replace")}
        for path, data in files.items()
    ]
    return output.result(stderr_always=False, details={"files": listed})
