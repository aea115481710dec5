"""The catalog of providers and models."""

from typing import Literal

from cogward_proto.messages import Event, Message

ProviderKind = Literal["ollama", "openai-compatible", "anthropic"]


class Provider(Message, frozen=True, kw_only=True):
    name: str
    kind: ProviderKind
    endpoint: str
    api_key_env: str | None = None
    allow_remote: bool = False
    timeout: float | None = None


class Model(Message, frozen=True, kw_only=True):
    name: str  # What agents call it.
    provider: str
    model: str  # What the provider calls it.
    window: int | None = None  # In tokens.


class ProviderSaved(Event, frozen=True, kw_only=True, tag="provider.saved.v1"):
    provider: Provider


class ModelSaved(Event, frozen=True, kw_only=True, tag="model.saved.v1"):
    model: Model
