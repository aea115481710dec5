"""What the clients and their model did, and when. Every time is of this process's monotonic clock."""

import threading
from dataclasses import dataclass, field

from harness.api import Workspace

NEVER = float("inf")


@dataclass(eq=False)
class Effect:
    """A call that shows when it starts: by its mark or, for a delegation, by the worker's first request."""

    kind: str  # "command", "gear", "delegation", or "stray": a gear that nobody granted.
    mark: str
    agent: str
    approve: bool = True
    interference: str | None = None  # What its person does just before answering.
    behind: "Effect | None" = None  # The command before it in one reply, whose turn comes first.
    asked: float = NEVER  # When the model first gave this call.
    answered: float = NEVER  # When its person first sent an answer.
    heard: float = NEVER  # When the model first heard from the worker.

    @property
    def earliest(self) -> float:
        """It cannot have started before this."""
        if self.kind != "command":
            return self.asked
        waited = self.behind.answered if self.behind and self.behind.answered != NEVER else 0
        return max(self.answered, waited)


@dataclass(eq=False)
class Sent:
    desk: "Desk"
    thread: str
    answer: str
    # The thread's earlier messages, and whether each was forgotten by then.
    before: list[tuple["Sent", bool]]
    text: str = ""
    run: str = ""
    accepted: threading.Event = field(default_factory=threading.Event)
    effects: list[Effect] = field(default_factory=list)
    cancelling: bool = False
    cancelled: float = NEVER  # When a cancel was acknowledged.
    forgotten: bool = False

    def barred(self, effect: Effect) -> str | None:
        """The cancel or revocation that was acknowledged before the call could start."""
        since = self.desk.revoked | {"cancel": self.cancelled}
        reaching = {
            "cancel": True,
            effect.agent: True,
            "gear": effect.kind == "gear",
            "wire": effect.kind == "delegation" or effect.agent == "worker",
        }
        return next((b for b, at in since.items() if reaching.get(b) and at < effect.earliest < NEVER), None)


@dataclass(eq=False)
class Desk:
    """A workspace. Nothing that is revoked there is given back, so no late repeat of a request can blur when."""

    workspace: Workspace
    sent: list[Sent] = field(default_factory=list)
    # When each revocation was acknowledged: of "gear", of "wire", or of the tools of the agent so named.
    revoked: dict[str, float] = field(default_factory=dict)
