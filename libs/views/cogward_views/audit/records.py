"""Audit records as a pure function of chain links. An export and its verifier both use it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any
from uuid import UUID

import msgspec

from cogward_log.chain import Link
from cogward_log.records import event_of
from cogward_proto import catalog
from cogward_proto import run_events as ev
from cogward_proto.audit import (
    AuditRecord,
    ExecutionResult,
    Party,
    PermissionEvent,
    PolicyDecision,
    TimeoutEvent,
)
from cogward_proto.tools import Json

_EPOCH = datetime.fromtimestamp(0, UTC)
DECIDED, FINISHED = catalog.tag_of(ev.CallDecided), catalog.tag_of(ev.CallFinished)
OF_A_CALL = (DECIDED, catalog.tag_of(ev.ApprovalRequested), catalog.tag_of(ev.ApprovalAnswered))
# The events that name something, and the field that holds its id. A workspace's is in the link.
NAMING = {"user.saved.v1": "user", "agent.saved.v1": "agent", "workspace.saved.v1": None}
_RUN_FINISHED = catalog.tag_of(ev.RunFinished)
_OF_RUNS = {tag for tag, kind in catalog.events().items() if issubclass(kind, ev.RunEvent)}


@dataclass(slots=True)
class _OpenCall:
    decided: ev.CallDecided | None = None
    decided_link: Link | None = None
    started: ev.Start | None = None
    permissions: list[PermissionEvent] = field(default_factory=list)


@dataclass(slots=True)
class Derived:
    """A record without its text. `decided` is the event whose content holds a call's arguments."""

    record: AuditRecord
    decided: Link | None = None

    def with_text(self, body: bytes | None) -> AuditRecord:
        if self.decided is None:
            return self.record
        arguments = None if body is None else msgspec.json.decode(body, type=ev.AuditText).arguments
        return msgspec.structs.replace(self.record, arguments=arguments, erased=body is None)


def _timestamp(link: Link) -> str:
    return (_EPOCH + timedelta(microseconds=link.micros)).isoformat(timespec="microseconds")


class Deriver:
    """Fed links in order. It remembers only names and the calls that have no result yet."""

    def __init__(self, names: Mapping[str, str] | None = None) -> None:
        self._names = dict(names or {})
        self._calls: dict[UUID, _OpenCall] = {}

    def feed(self, link: Link) -> Derived | None:
        if link.type in OF_A_CALL:
            self._note(link, event_of(link.type, link.data, None))
        elif link.type == FINISHED:
            return self._call(link, event_of(link.type, link.data, None))
        elif link.type == _RUN_FINISHED:
            return Derived(self._record(link, kind="run", run_id=UUID(link.stream), details=_details(link)))
        elif link.type not in _OF_RUNS:
            details = _details(link)
            if link.type in NAMING and "name" in details:
                self._names[details.get(NAMING[link.type] or "", link.workspace)] = details["name"]
            return Derived(
                self._record(
                    link, kind="change", details=details, call_id=UUID(link.cause) if link.cause else None
                )
            )
        return None

    def _party(self, id_: UUID | str | None) -> Party | None:
        return Party(UUID(id_) if isinstance(id_, str) else id_, self._names.get(str(id_))) if id_ else None

    def _record(self, link: Link, **fields: Any) -> AuditRecord:
        actor, workspace = self._party(link.actor), self._party(link.workspace)
        event = link.type.rpartition(".")[0]
        return AuditRecord(
            id=link.id, timestamp=_timestamp(link), event=event, actor=actor, workspace=workspace, **fields
        )

    def _note(self, link: Link, event: ev.CallDecided | ev.ApprovalRequested | ev.ApprovalAnswered) -> None:
        call = self._calls.setdefault(event.call, _OpenCall())
        if isinstance(event, ev.CallDecided):
            call.decided, call.decided_link, call.started = event, link, event.start
        elif isinstance(event, ev.ApprovalRequested):
            call.permissions.append(
                PermissionEvent("requested", _timestamp(link), event.approval, event.risk)
            )
        else:
            by = self._party(event.by)
            call.permissions.append(
                PermissionEvent(event.answer, _timestamp(link), event.approval, by=by, method=event.method)
            )

    def _call(self, link: Link, result: ev.CallFinished) -> Derived:
        call = self._calls.pop(result.call, None) or _OpenCall()
        decided, seconds = call.decided, result.ms / 1000
        timed_out = call.started is not None and result.outcome == "timeout"
        record = self._record(
            link,
            kind="call",
            run_id=UUID(link.stream),
            call_id=result.call,
            tool_name=(decided and decided.original) or result.tool,
            server=decided and decided.server,
            agent=self._party(decided.agent if decided else None),
            policy_decision=decided and _decision(decided),
            permission_events=call.permissions,
            execution_result=ExecutionResult(
                result.outcome == "ok", result.outcome, call.started is not None, seconds, result.size
            ),
            timeout_events=[TimeoutEvent(call.started.timeout, seconds)]
            if call.started and timed_out
            else [],
            details=dict(decided.target) if decided else {},
        )
        return Derived(record, call.decided_link)


def _decision(decided: ev.CallDecided) -> PolicyDecision:
    approved = decided.action == "ALLOW" and decided.approval is not None
    return PolicyDecision(
        "PROMPT" if approved else decided.action, decided.reason, decided.rule, decided.risk
    )


def _details(link: Link) -> Json:
    details: Json = msgspec.json.decode(link.data)
    del details["type"]
    return details
