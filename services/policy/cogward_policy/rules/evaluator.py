"""The one evaluator. Live calls, explanations, tests and simulations all get their ruling here.

The install's policy rules first. The workspace's policy, taint and the tool itself can only tighten that.
"""

from typing import NamedTuple, get_args

from cogward_policy.rules.facts import Facts
from cogward_policy.rules.policy import Policy, Ruling
from cogward_proto.decisions import Risk
from cogward_proto.tools import Effect

WORKSPACE = "workspace:"  # Starts the name of a workspace's rule in a decision.
_STRICTNESS = {"ALLOW": 0, "PROMPT": 1, "DENY": 2}
_RISKS: tuple[Risk | None, ...] = (None, *get_args(Risk))
_ASKS_IF_TAINTED = frozenset(
    {Effect.CHANGES_STATE, Effect.WRITES_FILES, Effect.RUNS_COMMANDS, Effect.GOES_OUTWARD}
)
_TAINT_DENIES = Ruling("DENY", "taint", "untrusted text entered this run, so it may change no durable state")
_TAINT_ASKS = {
    "run": Ruling("PROMPT", "taint", "untrusted text entered this run", "HIGH"),
    "history": Ruling("PROMPT", "taint", "untrusted text is in this thread's history", "HIGH"),
}
_ALWAYS_ASKS = Ruling("PROMPT", "always_asks", "this tool always needs a person's approval", "MEDIUM")
_NOBODY = "the install's and the workspace's rules ask for both the requester and someone else"


class Policies(NamedTuple):
    install: Policy
    workspace: Policy | None = None


def _tightened(install: Ruling, own: Ruling) -> Ruling:
    if install.action == own.action == "PROMPT":
        approvers = tuple(sorted({*install.approvers, *own.approvers}))
        if "requester" in approvers and "other" in approvers:
            return Ruling("DENY", WORKSPACE + own.rule, _NOBODY)
        named = install if approvers == install.approvers else own._replace(rule=WORKSPACE + own.rule)
        return named._replace(approvers=approvers, risk=max(install.risk, own.risk, key=_RISKS.index))
    if _STRICTNESS[own.action] > _STRICTNESS[install.action]:
        return own._replace(rule=WORKSPACE + own.rule)
    return install


def evaluate(policies: Policies, call: Facts) -> Ruling:
    ruling = policies.install.rule_on(call)
    if policies.workspace is not None:
        ruling = _tightened(ruling, policies.workspace.rule_on(call))
    if call.taint == "run" and Effect.CHANGES_STATE in call.effects and ruling.action != "DENY":
        return _TAINT_DENIES
    if ruling.action == "ALLOW":
        # Whatever an MCP tool declares, its arguments leave for another program.
        if call.taint != "none" and (call.tool.server or not call.effects.isdisjoint(_ASKS_IF_TAINTED)):
            return _TAINT_ASKS[call.taint]
        if call.tool.always_asks:
            return _ALWAYS_ASKS
    return ruling
