"""Each part makes its inputs at the trial's scale and times what people do with them.

They run in this order on the same two installs, so later ones meet all that the earlier ones left.
"""

from sweep.parts import conversations, definitions, files, governance, records

PARTS = {
    part.__name__: part
    for part in (
        definitions.workspaces, definitions.gears, definitions.mcp, definitions.context, definitions.triggers,
        conversations.thread, conversations.giant_run, conversations.long_answer, conversations.chat,
        files.tree, files.large_file, files.undo,
        governance.approvals, governance.people,
        records.audit, records.backup,
        governance.policy,  # Its record of calls is as long at both scales.
    )
}  # fmt: skip
