"""An agent's only way to the web: a search that a person approved."""

from datetime import datetime
from typing import Annotated, Literal
from uuid import UUID

from msgspec import Meta

from cogward_proto.limits import MIB, limit
from cogward_proto.messages import Command, Event, Line, Message, Named, Nothing, Text
from cogward_proto.subjects import Endpoint
from cogward_proto.tools import Effect, Tool

MAX_HITS = limit("Results of one web search", 8, "results", "the rest are left out")
MAX_QUERY = limit("A web search's query", 256, "characters", "the call is denied")
MAX_TREE_SEARCHES = limit("Web searches in a run tree", 3, "searches", "the call fails, unsent")
MAX_DAILY_SEARCHES = limit("Web searches by an agent in 24 hours", 40, "searches", "the call fails, unsent")
MAX_ENGINE_REPLY = limit("A search engine's reply", 4 * MIB, "bytes", "the next engine is asked")

EngineName = Literal["echopage", "duckduckgo", "brave", "searxng"]


class WebQuery(Command, frozen=True):
    query: Annotated[str, Meta(min_length=1, max_length=MAX_QUERY)]


WEB_SEARCH = Tool(
    name="web_search",
    description=f"Search the web. A person approves each query. At most {MAX_TREE_SEARCHES} searches a task.",
    owner="egress",
    effects=frozenset({Effect.GOES_OUTWARD, Effect.RETURNS_UNTRUSTED}),
    arguments=WebQuery,
    audience="granted",
    always_asks=True,
    previews=True,  # So that nobody is asked about a search that would be refused.
    timeout=105,  # Every engine may use all of its time.
)


class WebStatus(Message, frozen=True, kw_only=True):
    on: bool
    configured: bool  # `egress: true`.
    engines: list[EngineName]
    switched_off_at: datetime | None = None
    switched_off_by: str | None = None
    summary: str


class WebGrant(Message, frozen=True, kw_only=True):
    agent: str
    agent_id: UUID
    state: Literal["none", "granted", "void"]  # Void: the agent has changed since a person granted it.
    fingerprint: str  # Of the agent as it is now.
    granted_by: str | None = None
    granted_at: datetime | None = None
    searches: int = 0  # In the last 24 hours.


class ReviewedAgent(Command, frozen=True):
    fingerprint: Line | None = None  # If given, the grant is refused when the agent has changed since.


class GrantWeb(Command, frozen=True):
    agent: Line
    fingerprint: Line | None = None


class EngineAttempt(Message, frozen=True):
    engine: EngineName
    outcome: str  # In our own words, never the engine's: they enter the log for good.


class WebSearch(Message, frozen=True, kw_only=True):
    call_id: UUID
    run_id: UUID
    workspace_id: UUID
    agent: str
    at: datetime
    query: str | None  # Null once erased.
    approved_by: str | None
    method: str  # How the approver signed in.
    engine: EngineName | None  # The one that had results.
    results: int | None  # Null while it runs, or if its process died.
    attempts: list[EngineAttempt]


class WebGranted(Event, frozen=True, kw_only=True, tag="web.granted.v1"):
    agent: UUID
    fingerprint: str


class WebRevoked(Event, frozen=True, kw_only=True, tag="web.revoked.v1"):
    agent: UUID


class WebSwitched(Event, frozen=True, kw_only=True, tag="web.switched.v1"):
    off: bool


class WebSearchStarted(Event, frozen=True, kw_only=True, tag="web.search_started.v1"):
    """Committed before anything is sent."""

    run: UUID
    call: UUID
    agent: UUID
    agent_name: str
    approved_by: UUID | None
    method: str
    content: Text | None = None  # The query.


class WebSearchEnded(Event, frozen=True, kw_only=True, tag="web.search_ended.v1"):
    call: UUID
    engine: EngineName | None
    results: int
    attempts: list[EngineAttempt]


GRANT_WEB = Endpoint("egress.v1.grant.give", GrantWeb, WebGrant)
REVOKE_WEB = Endpoint("egress.v1.grant.revoke", Named, Nothing, repeatable=True)
SWITCH_WEB_OFF = Endpoint("egress.v1.switch.off", Nothing, Nothing, repeatable=True)
