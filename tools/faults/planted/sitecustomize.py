"""With `tools/chaos --plant`, every Cogward process loads this fault: the executor runs each call twice."""

import sys

if "serve" in sys.orig_argv:
    from cogward_node import calls

    _once = calls._carry_out

    async def _twice(call):
        await _once(call)
        return await _once(call)

    calls._carry_out = _twice
