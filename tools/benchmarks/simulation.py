"""`cogward policy simulate` on 100,000 recorded calls."""

import asyncio
import json
import time

from install import Install, installed
from workloads import Json

from cogward_policy.rules.reading import default_text

CALLS, RULES = 100_000, 200
# The events of one real step, over and over with other paths. Running as many steps would take minutes.
_COPY = """select count(log.append(array(
    select (gen_random_uuid(), workspace, actor, cause, at, type, data, digest, salt,
        convert_to(replace(convert_from(body, 'utf8'), 'note.txt', 'dir' || n % 400 || '/' || n), 'utf8'))::log.draft
    from generate_series({first}, {last}) n, log.events e join log.contents c on c.event = e.id
    where e.stream = '{run}' and (e.type like 'call.%' or e.type like 'model.%') order by n, e.id)))"""


async def _timed(install: Install, rules: list[str]) -> tuple[float, Json]:
    draft = install.server.folder / "draft.yaml"
    draft.write_text(
        default_text().replace("rules:\n", "rules:\n" + "".join(f"  - {{{r}}}\n" for r in rules))
    )
    began = time.perf_counter()
    done = await asyncio.to_thread(install.server.cli, "policy", "simulate", draft, "--json")
    return time.perf_counter() - began, json.loads(done.stdout)


async def simulate(model_url: str) -> Json:
    """Under a draft with one new rule, and under one with 200 rules on the same tool."""
    async with installed(model_url) as install:
        run = await install.run(f"steps=1 {install.subject().tool}")
        for first in range(1, CALLS, 5000):
            await install.sql(_COPY.format(run=run["id"], first=first, last=min(first + 4999, CALLS - 1)))
        while await install.sql("select max(id) > (select max(last_event) from log.seals) from log.events"):  # noqa: ASYNC110
            await asyncio.sleep(0.2)
        rules = [f"tool: read_file, paths: dir{n}/, action: DENY" for n in range(RULES)]
        before, cpu = install.memory_mb(), sum(install.cpu_ms().values())
        one, report = await _timed(install, rules[:1])
        cpu = sum(install.cpu_ms().values()) - cpu
        many, widely = await _timed(install, rules)
        assert (report["calls"], widely["changed"]) == (CALLS, CALLS // 2 - 1), (report, widely["changed"])
        grown = install.memory_mb() - before
    return {"seconds": one, "server_cpu_ms": cpu, "seconds_200_rules": many, "memory_growth_mb": grown}
