"""With `tools/chaos --plant`, every Cogward process loads these faults, each of which the checker must catch."""

import sys


def _run_each_call_twice():
    from cogward_node import calls  # noqa: PLC0415

    once = calls._carry_out

    async def twice(call):
        await once(call)
        return await once(call)

    calls._carry_out = twice


def _overlook_revocations():
    from cogward_views.definitions import DefinitionsCache  # noqa: PLC0415

    fresh = DefinitionsCache.at

    async def stale(self, workspace, revision):
        if known := self._known.get(workspace.int):
            known.revision = max(known.revision, revision)
        return await fresh(self, workspace, revision)

    DefinitionsCache.at = stale


def _ask_nobody():
    from cogward_policy import deciding  # noqa: PLC0415

    ruled = deciding.evaluate
    deciding.evaluate = lambda *given: ruled(*given)._replace(action="ALLOW")


def _erase_nothing():
    from cogward_log.transactions import Transaction  # noqa: PLC0415

    erase = Transaction.erase
    Transaction.erase = lambda self, _events: erase(self, [])


_FAULTS = {
    "executor": [_run_each_call_twice],
    "policy": [_overlook_revocations, _ask_nobody],
    "runner": [_overlook_revocations, _erase_nothing],
}
if "serve" in sys.orig_argv:
    for _plant in _FAULTS.get(sys.orig_argv[sys.orig_argv.index("serve") + 1], ()):
        _plant()
