"""Lists and spend reports on a small install, and on one of 1,000 users, 1,000 workspaces and a million events."""

import asyncio
import statistics

from filling import fill
from install import Install, installed
from timing import stopwatch
from workloads import Json

from harness.api import Api
from harness.people import make_user

_TEAM_SIZE = 10
_EVENTS_PER_WORKSPACE = 1000
# A page is one that the small install also fills, so that both answers are of one size.
_ASKED = {
    "workspaces": "/workspaces?limit=10",
    "runs": "/runs?limit=10",
    "approvals": "/approvals?limit=10",
    "threads": "/workspaces/w0/threads?limit=10",
    "audit": "/workspaces/w0/audit?limit=10",
    "spend": "/spend?by=day&by=model",
    "spend_by_team": "/spend?by=team&limit=1",
    "workspace_spend": "/spend?by=agent&workspace=w0",
    "budgets": "/budgets?limit=10",
    "teams": "/teams?limit=1",
}
# The filling all falls on one day. This is the worse case, in which everyone has spent on each of 30.
_OVER_A_MONTH = """select runner.add_spend(array(
    select jsonb_populate_record(s, jsonb_build_object('day', s.day - n))
    from runner.spend_days s, generate_series(1, 29) n))"""
_ANALYZE = "analyze runner.spend_days, runner.spend_months, runner.spend_totals"
_COUNTED = "select not exists (select from runner.uncounted_spend())"
_ASKED_BY_ADMIN = {"users": "/users?limit=10"}


async def _company(install: Install, size: int) -> dict[str, Api]:
    """Each user owns a workspace, shared with their team. The member's runs are the oldest of all."""
    places, model = [], (await install.request("GET", "/models"))["items"][0]["name"]
    for n in range(size):
        team = f"t{n // _TEAM_SIZE}"
        if n % _TEAM_SIZE == 0:
            await install.request("POST", "/teams", {"name": team})
        user = await install.request("POST", "/users", {"name": f"u{n}", "teams": [team]})
        workspace = await install.request("POST", "/workspaces", {"name": f"w{n}", "model": model})
        await install.request("PUT", f"/workspaces/w{n}/shares/{team}", {"access": "work"})
        await install.request("PUT", f"/workspaces/w{n}/owner", {"user": user["id"]})
        await install.request("PUT", f"/workspaces/w{n}/budgets/month", {"tokens": 10**12})
        places.append((workspace["id"], user["id"]))
    for some in filter(None, (places[:_TEAM_SIZE], places[_TEAM_SIZE:])):
        await fill(install, len(some) * _EVENTS_PER_WORKSPACE, some)
    while not await install.sql(_COUNTED):  # noqa: ASYNC110
        await asyncio.sleep(0.2)
    await install.sql(_ANALYZE)
    return {"member": make_user(install.server, teams=["t0"]), "admin": install.server.api}


def _milliseconds(api: Api, path: str) -> float:
    return stopwatch(lambda: api.http.get(path).raise_for_status())


def _ratio(callers: list[dict[str, Api]], who: str, path: str) -> float:
    pairs = [[_milliseconds(each[who], path) for each in callers] for _ in range(51)]
    before, after = map(statistics.median, zip(*pairs, strict=True))
    return after / before


async def scale(model_url: str) -> Json:
    figures: Json = {}
    async with installed(model_url) as small, installed(model_url) as large:
        callers = [await _company(small, _TEAM_SIZE), await _company(large, 1000)]
        for who, asked in (("member", _ASKED), ("admin", _ASKED | _ASKED_BY_ADMIN)):
            for name, path in asked.items():
                figures[f"{who}_{name}_ratio"] = _ratio(callers, who, path)
        figures["worst_ratio"] = max(figures.values())
        for install in (small, large):
            await install.sql(_OVER_A_MONTH)
            await install.sql(_ANALYZE)
        for who in ("member", "admin"):
            for name in (name for name in _ASKED if "spend" in name):
                figures[f"{who}_{name}_over_a_month_ratio"] = _ratio(
                    callers, who, f"{_ASKED[name]}&since=2000-01-01"
                )
    return figures
