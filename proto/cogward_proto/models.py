"""The catalog of providers and models."""

from typing import Annotated, Literal
from uuid import UUID

from msgspec import UNSET, Meta, UnsetType

from cogward_proto.limits import MIB, limit
from cogward_proto.messages import MAX_LABEL, Command, Event, Line, Message, Name, Named, Nothing, Page
from cogward_proto.subjects import Endpoint, Topic

MAX_API_KEY = limit("A provider's key", 8192, "characters", "400")
MAX_REPLY_BLOCKS = limit("Content blocks in one reply from Anthropic", 4096, "blocks", "the step fails")
MAX_MODELS = limit("Models in the catalog, and providers", 1000, "of each", "409")
MAX_REPLY = limit("Text, arguments and reasoning of one model reply", 4 * MIB, "characters", "the step fails")
MAX_REPLY_EVENT = limit("One event in a model's stream", 32 * MIB, "bytes", "the step fails")
MAX_RETRY_WAIT = limit("A pause that a model server asks for", 120, "seconds", "the step fails")

ProviderKind = Literal["ollama", "openai-compatible", "anthropic"]
ModelName = Annotated[str, Meta(pattern=r"^[^\x00-\x1f\x7f]+$(?!\n)", max_length=MAX_LABEL)]
ApiKey = Annotated[str, Meta(max_length=MAX_API_KEY)]
Patience = Annotated[float, Meta(gt=0, le=86_400)]
Retries = Annotated[int, Meta(ge=0, le=10)]
Tokens = Annotated[int, Meta(ge=1, le=100_000_000)]
Price = Annotated[float, Meta(ge=0, le=1_000_000)]


class Provider(Message, frozen=True, kw_only=True):
    name: str
    kind: ProviderKind
    endpoint: str
    api_key_env: str | None = None
    key_id: UUID | None = None  # Set if the runner holds a key for it.
    allow_remote: bool = False
    proxy: str | None = None
    timeout: float | None = None  # For the first token, and between tokens.
    retries: int = 3


class Prices(Command, frozen=True, kw_only=True):
    """For a million tokens. Cached and cache-write tokens cost as input unless they have their own."""

    input: Price
    output: Price
    cached: Price | None = None
    cache_write: Price | None = None


class Model(Message, frozen=True, kw_only=True):
    name: str  # What agents call it.
    provider: str
    model: str  # What the provider calls it.
    window: int | None = None  # In tokens.
    max_output: int | None = None  # For agents that set no `max_tokens`.
    prices: Prices | None = None


class ListedModel(Model, frozen=True, kw_only=True):
    kind: ProviderKind
    allow_remote: bool


class CreateProvider(Command, frozen=True, kw_only=True):
    name: Name
    kind: ProviderKind
    endpoint: Line | None = None
    api_key: ApiKey | None = None
    api_key_env: Line | None = None
    allow_remote: bool | None = None  # By default, the setting `model.allow_remote`.
    proxy: Line | None = None
    timeout: Patience | None = None
    retries: Retries = 3


class ProviderChanges(Command, frozen=True, kw_only=True):
    """`api_key` and `api_key_env` replace one another, and null for either removes the key."""

    endpoint: Line | UnsetType = UNSET
    api_key: ApiKey | UnsetType | None = UNSET
    api_key_env: Line | UnsetType | None = UNSET
    allow_remote: bool | UnsetType = UNSET
    proxy: Line | UnsetType | None = UNSET
    timeout: Patience | UnsetType | None = UNSET
    retries: Retries | UnsetType = UNSET


class UpdateProvider(Command, frozen=True):
    provider: Line
    changes: ProviderChanges


class CreateModel(Command, frozen=True, kw_only=True):
    provider: Name
    model: ModelName
    name: ModelName | None = None  # By default, `model`.
    window: Tokens | None = None
    max_output: Tokens | None = None
    prices: Prices | None = None


class ModelChanges(Command, frozen=True, kw_only=True):
    provider: Name | UnsetType = UNSET
    model: ModelName | UnsetType = UNSET
    window: Tokens | UnsetType | None = UNSET
    max_output: Tokens | UnsetType | None = UNSET
    prices: Prices | UnsetType | None = UNSET


class UpdateModel(Command, frozen=True):
    name: ModelName
    changes: ModelChanges


class ProviderTest(Command, frozen=True):
    model: ModelName | None = None  # As the provider calls it. With one, the test asks for a short answer.


class TryProvider(Command, frozen=True):
    provider: Line
    model: ModelName | None = None


class ProviderTestResult(Message, frozen=True):
    ok: bool
    message: str
    ms: int


class OfferedModel(Message, frozen=True):
    model: str
    remote: bool = False  # The server passes its prompts on to another host.
    window: int | None = None
    tools: bool | None = None  # Whether it can call tools. Only Ollama says.


class FoundServer(Message, frozen=True):
    kind: ProviderKind
    endpoint: str
    models: list[str]  # Those that may be able to call tools, as agents need.
    without_tools: list[str] = []


class KeepProviderKey(Command, frozen=True):
    provider: Provider  # As it is about to be saved.
    api_key: str | None  # None for a key in a variable.


class SealedProviderKey(Message, frozen=True):
    variable: str | None
    destination: str  # What the ciphertext is bound to.
    sealed: bytes | None


class TeamModels(Command, frozen=True, kw_only=True):
    """What a team's members may use. Someone in several teams is held to the limits of all."""

    models: Annotated[list[ModelName], Meta(max_length=MAX_MODELS)] | None = None  # None is any.
    local_only: bool = False


class LimitTeamModels(Command, frozen=True):
    team: Line
    limits: TeamModels


LIMIT_TEAM_MODELS = Endpoint("registry.v1.model.limit_team", LimitTeamModels, TeamModels)
CREATE_PROVIDER = Endpoint("registry.v1.provider.create", CreateProvider, Provider)
UPDATE_PROVIDER = Endpoint("registry.v1.provider.update", UpdateProvider, Provider)
DELETE_PROVIDER = Endpoint("registry.v1.provider.delete", Named, Nothing)
CREATE_MODEL = Endpoint("registry.v1.model.create", CreateModel, Model)
UPDATE_MODEL = Endpoint("registry.v1.model.update", UpdateModel, Model)
DELETE_MODEL = Endpoint("registry.v1.model.delete", Named, Nothing)
KEEP_PROVIDER_KEY = Endpoint(
    "runner.v1.provider.keep_key", KeepProviderKey, Nothing, ("registry",), timeout=5, repeatable=True
)
TRY_PROVIDER = Endpoint("runner.v1.provider.try", TryProvider, ProviderTestResult, timeout=115)
LIST_OFFERED_MODELS = Endpoint("runner.v1.provider.offers", Named, Page[OfferedModel], timeout=25)
DISCOVER_SERVERS = Endpoint("runner.v1.provider.discover", Nothing, Page[FoundServer])
# So that every runner redacts a new key, whether or not it has used it.
PROVIDER_KEY_KEPT = Topic("providers.v1.key_kept", SealedProviderKey, ("runner",), ("runner",))


class ProviderSaved(Event, frozen=True, kw_only=True, tag="provider.saved.v1"):
    provider: Provider


class ProviderDeleted(Event, frozen=True, kw_only=True, tag="provider.deleted.v1"):
    name: str


# Tags that start with "model." count as spend, so these do not.
class ModelSaved(Event, frozen=True, kw_only=True, tag="catalog.model_saved.v1"):
    model: Model


class ModelDeleted(Event, frozen=True, kw_only=True, tag="catalog.model_deleted.v1"):
    name: str


class TeamModelsLimited(Event, frozen=True, kw_only=True, tag="catalog.team_limited.v1"):
    team: UUID
    limits: TeamModels
