"""Makes a large log quickly, by appending copies of one real run through the product's own SQL."""

import json

import asyncpg
from install import Install
from workloads import STEPS, script

from cogward_proto.messages import new_id

_COPY = """select runner.project(log.append(array(
    select row(c.run, c.workspace, c.actor, e.cause, now(), e.type,
        replace(replace(e.data::text, e.stream::text, c.run::text), e.actor::text, c.actor::text)::json,
        e.digest, t.salt, t.body)::log.draft
    from unnest($2::uuid[], $3::uuid[], $4::uuid[]) with ordinality c(run, workspace, actor, n),
        log.events e left join log.contents t on t.event = e.id
    where e.stream = $1 order by c.n, e.id)))"""


async def fill(install: Install, events: int, places: list[tuple[str, str]] | None = None) -> None:
    """`places` are the pairs of workspace and person that take turns to own the copies."""
    run = await install.run(script(STEPS, install.subject().tool))
    assert run["status"] == "succeeded", json.dumps(run)
    places = places or [(run["workspace_id"], run["user_id"])]
    db = await asyncpg.connect(
        install.server.database_url, server_settings={"enable_seqscan": "off", "jit": "off"}
    )
    try:
        copies = (
            events // await db.fetchval("select count(*) from log.events where stream = $1", run["id"]) + 1
        )
        for start in range(0, copies, 100):
            some = [places[n % len(places)] for n in range(start, min(start + 100, copies))]
            await db.execute(_COPY, run["id"], [new_id() for _ in some], *zip(*some, strict=True))
        await db.execute("vacuum analyze")
        await db.execute("checkpoint")
    finally:
        await db.close()
    await install.request("POST", "/audit/checkpoints")
