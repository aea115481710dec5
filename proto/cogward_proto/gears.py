"""Gears: small programs that agents and people write, and that run once an admin has approved them."""

import base64
from datetime import datetime
from typing import Annotated, Literal
from uuid import UUID

from msgspec import Meta

from cogward_proto.calls import Outcome
from cogward_proto.limits import MIB, limit
from cogward_proto.messages import Command, Event, Line, Message, Name, Named, Nothing, digest_of
from cogward_proto.subjects import Endpoint
from cogward_proto.tools import CHANGING, CHANGING_SETUP, READING, Effect, Json, Tool

MAX_GEAR_BODY = limit("A request that saves a gear", 48 * MIB, "bytes", "413")
MAX_GEAR_DESCRIPTION = limit("A gear's description", 4000, "characters", "400")
MAX_GEAR_TAGS = limit("Tags of a gear", 50, "tags", "400")
MAX_GEAR_PREVIEW = limit("What a dry run shows of each file", 4000, "bytes", "cut")
MAX_LISTED_GEARS = limit("Gears that `list_gears` shows", 100, "gears", "cut, with a note that says so")
MAX_GEAR = limit("A gear's files together", 32 * MIB, "bytes", "413")
MAX_GEAR_FILES = limit("Files in a gear", 500, "files", "400")
MAX_GEAR_TIMEOUT = limit("A gear's timeout", 3600, "seconds", "400")
MAX_GEAR_VERSIONS = limit("Versions of one gear", 1000, "versions", "409")
MAX_GEAR_INPUT = limit("Files copied into a gear, together", 64 * MIB, "bytes", "the call fails")
MAX_GEAR_INPUTS = limit("Files copied into a gear", 1000, "files", "the call is denied")
MAX_GEAR_OUTPUT = limit("One file that a gear returns", 3_000_000, "bytes", "the call fails")
MAX_GEAR_OUTPUTS = limit("Files that a gear returns", 100, "files", "the call fails")
MAX_GEAR_RETURN = limit("Files that a gear returns, together", 32 * MIB, "bytes", "the call fails")

FAMILY = "gear"
INPUT_FILES = "input_files"  # The argument, which every gear takes, that names workspace files.
DEFAULT_TIMEOUT = 60

Runtime = Literal["python", "node", "bash", "binary"]
GearStatus = Literal["pending", "approved", "disabled"]
Timeout = Annotated[float, Meta(gt=0, le=MAX_GEAR_TIMEOUT)]
Description = Annotated[str, Meta(pattern=r"^[^\x00]*$", min_length=1, max_length=MAX_GEAR_DESCRIPTION)]
Tags = Annotated[list[Line], Meta(max_length=MAX_GEAR_TAGS)]
VersionNumber = Annotated[int, Meta(ge=1, le=MAX_GEAR_VERSIONS)]
InputFiles = Annotated[list[str], Meta(max_length=MAX_GEAR_INPUTS)]


class GearFile(Command, frozen=True):
    path: Line
    content: str
    encoding: Literal["text", "base64"] = "text"

    @property
    def data(self) -> bytes:
        if self.encoding == "text":
            return self.content.encode()
        return base64.b64decode("".join(self.content.split()), validate=True)


class GearCode(Message, frozen=True, kw_only=True):
    """All that an approval covers."""

    description: str
    tags: list[str]
    runtime: Runtime
    entry: str
    schema: Json
    files: list[GearFile]

    def digest(self, name: str) -> str:
        return digest_of([name, self])


class GearSource(Command, frozen=True, kw_only=True):
    description: Description
    runtime: Runtime
    code: str | None = None  # The entry file, unless `files` has it; in base64 for a binary.
    files: Annotated[list[GearFile], Meta(max_length=MAX_GEAR_FILES)] = []
    entry: Line | None = None  # By default the only file, or main.py, main.js, main.sh or main.
    schema: Json | None = None  # Of its arguments.
    tags: Tags = []
    timeout: Timeout | None = None


class NewGear(GearSource, frozen=True, kw_only=True):
    name: Name


class SaveGear(Command, frozen=True):
    gear: NewGear
    revising: bool = False  # The asker knows that it exists, and may be an admin rather than its maker.


class Gear(Message, frozen=True, kw_only=True):
    """With the description, tags and digest of its latest version."""

    name: str
    status: GearStatus
    version: int
    digest: str
    description: str
    tags: list[str]
    runtime: Runtime
    timeout: float
    approved_version: int | None  # The one in service.
    approved_digest: str | None
    pending_version: int | None  # The latest, while it waits for an admin.
    workspace_id: UUID | None  # Where it was forged.
    workspace: str | None
    user_id: UUID | None  # Who wrote it, or for whom an agent did.
    agent_id: UUID | None
    created_at: datetime


class GearVersion(Message, frozen=True, kw_only=True):
    version: int
    digest: str
    state: Literal["pending", "in_service", "approved_before", "superseded"]
    user_id: UUID | None
    agent_id: UUID | None
    created_at: datetime
    approved_by: UUID | None
    approved_at: datetime | None


class ShownFile(Message, frozen=True):
    path: str
    size: int
    sha256: str
    content: str | None  # Null unless it is text.


class GearReview(GearVersion, frozen=True, kw_only=True):
    name: str
    description: str
    tags: list[str]
    runtime: Runtime
    entry: str
    schema: Json
    files: list[ShownFile]


class GearDiff(Message, frozen=True):
    old: int | None
    new: int
    digest: str  # Of `new`.
    diff: str


class GearDigest(Command, frozen=True):
    digest: Line


class GearRollback(Command, frozen=True):
    version: VersionNumber | None = None  # By default, the approved one before the one in service.


class GearSettings(Command, frozen=True):
    timeout: Timeout


class ReviewGear(Command, frozen=True, kw_only=True):
    """An admin's decision."""

    name: Line
    action: Literal["approve", "rollback", "disable", "enable", "set_timeout"]
    digest: str | None = None
    version: int | None = None
    timeout: Timeout | None = None


class GearGrant(Command, frozen=True):
    gear: Line
    agent: Line | None = None  # With none, every agent in the workspace.


class GrantedGear(Message, frozen=True):
    gear: str
    agent: str | None
    status: GearStatus


class NewDryRun(Command, frozen=True):
    arguments: Json = {}
    input_files: InputFiles = []
    version: VersionNumber | None = None  # By default the latest.


class DryRunGear(Command, frozen=True, kw_only=True):
    gear: str
    digest: str
    arguments: Json
    input_files: InputFiles
    timeout: Timeout


class GearUse(Command, frozen=True):
    gear: str
    digest: str
    dry_run: bool = False


class GearRun(Message, frozen=True, kw_only=True):
    """The result's fields are null while it runs, and its text once it is forgotten."""

    run_id: UUID
    call_id: UUID
    workspace_id: UUID
    user_id: UUID | None
    agent_id: UUID | None
    digest: str
    version: int | None
    dry_run: bool
    at: datetime
    outcome: Outcome | None = None
    exit_status: int | None = None
    elapsed_ms: int | None = None
    stdout: str | None = None
    stderr: str | None = None


class GearSaved(Event, frozen=True, kw_only=True, tag="gear.saved.v1"):
    gear: str
    version: int
    digest: str
    timeout: float
    agent: UUID | None = None
    content: GearCode | None = None


class GearApproved(Event, frozen=True, kw_only=True, tag="gear.approved.v1"):
    gear: str
    version: int
    digest: str


class GearRolledBack(Event, frozen=True, kw_only=True, tag="gear.rolled_back.v1"):
    gear: str
    version: int
    digest: str


class GearSwitched(Event, frozen=True, kw_only=True, tag="gear.switched.v1"):
    gear: str
    disabled: bool


class GearTimeoutSet(Event, frozen=True, kw_only=True, tag="gear.timeout_set.v1"):
    gear: str
    timeout: float


class GearDeleted(Event, frozen=True, kw_only=True, tag="gear.deleted.v1"):
    gear: str


class GearGranted(Event, frozen=True, kw_only=True, tag="gear.granted.v1"):
    gear: str
    agent: UUID | None = None


class GearRevoked(Event, frozen=True, kw_only=True, tag="gear.revoked.v1"):
    gear: str
    agent: UUID | None = None


class GearStarted(Event, frozen=True, kw_only=True, tag="gear.started.v1"):
    """Indexes a call by its gear. The result is the call's own."""

    gear: str
    digest: str
    run: UUID
    agent: UUID | None = None
    dry_run: bool = False


SAVE_GEAR = Endpoint("registry.v1.gear.save", SaveGear, Gear, timeout=60)
REVIEW_GEAR = Endpoint("registry.v1.gear.review", ReviewGear, Gear)
DELETE_GEAR = Endpoint("registry.v1.gear.delete", Named, Nothing)
GRANT_GEAR = Endpoint("registry.v1.gear.grant", GearGrant, GrantedGear)
REVOKE_GEAR = Endpoint("registry.v1.gear.revoke", GearGrant, Nothing)
FETCH_GEAR = Endpoint("registry.v1.gear.fetch", GearUse, GearCode, ("executor",), repeatable=True)
NOTE_GEAR_USE = Endpoint("registry.v1.gear.note_use", GearUse, Nothing, ("executor",), timeout=3)


class ForgeGear(Command, frozen=True, kw_only=True):
    name: str
    description: str
    runtime: Literal["python", "node", "bash"]
    code: str
    schema: Json | None = None
    files: dict[str, str] = {}
    tags: list[str] = []
    timeout: float | None = None


class FindGears(Command, frozen=True):
    query: Line = ""


class PassGear(Command, frozen=True):
    gear: Line
    agent: Line = ""


FORGE_GEAR = Tool(
    name="forge_gear",
    description=(
        "Write a reusable tool; an admin approves it. Its code reads JSON arguments (`schema`: their JSON Schema) "
        "on stdin and prints its result. No network. Files that a call lists in input_files are under input/; "
        "it saves files under output/."
    ),
    owner="registry",
    effects=CHANGING,
    arguments=ForgeGear,
)
LIST_GEARS = Tool(
    name="list_gears",
    description="List the catalog of gears (reusable tools).",
    owner="registry",
    effects=READING,
    arguments=FindGears,
)
GRANT_GEAR_TOOL = Tool(
    name="grant_gear",
    description="Give a gear to an agent or, naming none, to all here.",
    owner="registry",
    effects=CHANGING_SETUP,
    arguments=PassGear,
    audience="granted",
)
DRY_RUN_GEAR = Tool(
    name="dry_run_gear",
    description="Run any version of a gear in the sandbox, and write nothing.",
    owner="executor",
    effects=frozenset({Effect.RUNS_GEAR, Effect.READS}),
    arguments=DryRunGear,
    audience="people",
    paths=(INPUT_FILES,),
    timeout=MAX_GEAR_TIMEOUT,
)
