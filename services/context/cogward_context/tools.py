"""Agents' tools. They reach the same commands as the API does."""

import msgspec

from cogward_context import browsing
from cogward_context.editing import make_binding, remove_binding, save_document
from cogward_context.store import store_of
from cogward_node.calls import Call, runs
from cogward_proto import context as proto
from cogward_proto.agents import NoArguments
from cogward_proto.context import (
    LIBRARY,
    MAX_READ,
    BindingArguments,
    ContextBinding,
    DocumentRef,
    NamedInstruction,
    NewInstruction,
    NewNote,
    Phrase,
    SaveDocument,
)
from cogward_proto.errors import RefusedError
from cogward_proto.messages import Nothing
from cogward_views import agents, context
from cogward_views import document_paths as paths


async def _save(call: Call, path: str, text: str, if_version: int | None) -> int:
    command = msgspec.convert({"path": path, "text": text, "if_version": if_version}, SaveDocument)
    return (await save_document(call.node, call.caller, command)).version


@runs(proto.REMEMBER)
async def remember(call: Call, note: NewNote) -> str:
    """A call's id starts with its time, so notes sort as they were made."""
    assert call.caller.call
    db, caller = call.node.db, call.caller
    branch = context.branch_of(await context.folder(db, caller.here), await agents.calling(db, caller))
    await _save(call, f"{branch}/note-{call.caller.call.hex[:20]}.md", note.text, None)
    return "Remembered."


@runs(proto.CONTEXT_SEARCH)
async def context_search(call: Call, phrase: Phrase) -> str:
    places = await context.origins(
        call.node.db, call.caller.here, await agents.calling(call.node.db, call.caller)
    )
    found = await browsing.search(call.node, phrase.query, {*places, LIBRARY})
    lines = [
        f"{match.path}:{match.line}: {match.text}" if match.line else match.path for match in found.items
    ]
    return "\n".join(lines + ["[more lines match]"] * found.truncated) or "No line matches. Try one word."


@runs(proto.CONTEXT_LIST)
async def context_list(call: Call, _: NoArguments) -> str:
    db, here = call.node.db, call.caller.here
    listed = await call.node.part(store_of).listed(db, await context.folder(db, here), "", MAX_READ)
    documents = "\n".join(f"{found.path} (version {found.version})" for found in listed)
    bound = "\n".join(f"{b.path} -> {b.agent or 'all agents'}" for b in await context.bindings(db, here))
    return f"Documents:\n{documents or 'none'}\n\nBindings:\n{bound or 'none'}"


@runs(proto.CONTEXT_BIND)
async def context_bind(call: Call, arguments: BindingArguments) -> str:
    made = await make_binding(call.node, call.caller, ContextBinding(arguments.path, arguments.agent))
    return f"Bound {made.path} to {made.agent or 'all agents'}, from their next run."


@runs(proto.CONTEXT_UNBIND)
async def context_unbind(call: Call, arguments: BindingArguments) -> str:
    await remove_binding(call.node, call.caller, ContextBinding(arguments.path, arguments.agent))
    return "Unbound."


@runs(proto.LIST_INSTRUCTIONS)
async def list_instructions(call: Call, _: NoArguments) -> str:
    library = await browsing.browse_library(call.node, call.caller, Nothing())
    return "\n".join(f"{found.name}: {found.summary}" for found in library.items) or "The library is empty."


@runs(proto.READ_INSTRUCTION)
async def read_instruction(call: Call, named: NamedInstruction) -> str:
    return (
        await browsing.get_document(call.node, call.caller, DocumentRef(paths.instruction_path(named.name)))
    ).text


@runs(proto.SAVE_INSTRUCTION)
async def save_instruction(call: Call, new: NewInstruction) -> str:
    """Policy saw `overwrite`, so without it the save must not replace anything."""
    try:
        version = await _save(call, paths.instruction_path(new.name), new.text, None if new.overwrite else 0)
    except RefusedError as error:
        if error.code == "conflict" and not new.overwrite:
            raise RefusedError(
                "conflict", f"{new.name} exists; choose another name, or set overwrite"
            ) from None
        raise
    return f"Saved {new.name} as version {version}."
