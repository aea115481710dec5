"""Follows a run to its end, or until it needs a person and there is none to ask."""

from collections.abc import Callable
from contextlib import suppress

import click
import msgspec

from cogward_cli.client import Client, path
from cogward_cli.main import CANCELLED, FAILED, OPTIONS, WAITING, runnable
from cogward_cli.output import at_terminal, note, print_json
from cogward_cli.runs import asking, wording
from cogward_cli.runs.frames import frames
from cogward_cli.runs.transcript import Transcript
from cogward_proto.errors import RefusedError
from cogward_proto.timeline import Entry, TextFrame
from cogward_proto.tools import Json

Approver = Callable[[Client, Json], None]


def pending(client: Client, run: Json) -> list[Json]:
    """The approvals that hold a run up: its own or, while it is queued, those of the run ahead in its thread."""
    if run["status"] == "queued":
        where = path("workspaces", run["workspace_id"], "runs")
        run = next(client.items(where, thread=run["thread_id"], status="waiting"), run)
    return list(client.items("/approvals", status="pending", run_id=run["id"]))


def _json_line(news: Entry | TextFrame) -> None:
    if isinstance(news, Entry):
        click.echo(msgspec.json.encode(news))


class Follower:
    """With `patient`, it waits for an answer from elsewhere even where it cannot ask."""

    def __init__(
        self, client: Client, run: str, *, patient: bool = False, approver: Approver | None = None
    ) -> None:
        self._client, self._run, self._patient = client, run, patient
        self._approver = approver or (asking.ask if at_terminal() else None)
        self._shown: set[str] = set()
        self._asked: set[str] = set()  # The approvals whose entry has been printed.
        self._status = "queued"

    def follow(self, after: int = 0, *, json_lines: bool = False, question: bool = False) -> Json:
        transcript = Transcript(answer=not OPTIONS.json, question=question)
        try:
            for news in frames(self._client, self._run, after):
                if news is not None:
                    (_json_line if json_lines else transcript.show)(news)
                if self._may_be_held_up(news) and not self._see_to_approvals(caught_up=news is None):
                    break
        finally:
            transcript.end_line()
        run: Json = self._client.get(path("runs", self._run))
        return run

    def _may_be_held_up(self, news: Entry | TextFrame | None) -> bool:
        if not isinstance(news, Entry):
            return news is None and (self._status != "running" or bool(self._asked - self._shown))
        if news.kind == "approval":
            self._asked.add(str(news.approval_id))
        elif news.kind == "answer":
            self._shown.add(str(news.approval_id))
        elif news.kind == "status" and news.status:
            self._status = news.status
        return news.status == "waiting"

    def _see_to_approvals(self, caught_up: bool) -> bool:
        """Whether there is a point in following further."""
        with suppress(RefusedError):  # The stream finds out whether the server is gone for good.
            run = self._client.get(path("runs", self._run))
            waiting = [a for a in pending(self._client, run) if caught_up or a["id"] in self._asked]
            for approval in (a for a in waiting if a["id"] not in self._shown):
                if not self._put_to_person(approval):
                    return False
                self._shown.add(approval["id"])
            return bool(self._approver or self._patient or not waiting or run["status"] == "running")
        return True

    def _put_to_person(self, approval: Json) -> bool:
        if approval["run_id"] != self._run:
            note("An earlier run in this thread waits for an approval, and this one is queued behind it.")
        if self._approver and approval["may_answer"]:
            try:
                self._approver(self._client, approval)
            except EOFError:
                click.echo(err=True)
                return False
        else:
            asking.show(approval)
            if self._approver or self._patient:
                note(runnable(f"Waiting for an answer: cogward approvals approve {approval['id']}"), dim=True)
        return True


def conclude(client: Client, run: Json, *, as_json: bool = True) -> int:
    """Say how a run stands, and give the exit code for that."""
    status = run["status"]
    approvals = [] if run["finished_at"] else pending(client, run)
    if OPTIONS.json and as_json:
        print_json(run | {"approvals": approvals})
    if status == "failed":
        note(f"cogward: the run failed: {wording.one_line(run['error'], 1000)}", fg="red")
    for approval in approvals:
        advice = f"answer with `cogward approvals approve {approval['id']}`, or `reject`"
        note(f"cogward: the run waits; {runnable(advice)}")
    note(f"{status.capitalize()} · {wording.spent(run['usage'])} · run {run['id']}", dim=True)
    return {"succeeded": 0, "failed": FAILED, "cancelled": CANCELLED}.get(status, WAITING)
