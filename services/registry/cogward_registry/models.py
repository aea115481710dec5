"""The catalog of providers and models."""

from cogward_log.database import Db
from cogward_log.projections import projects
from cogward_log.records import Record
from cogward_log.transactions import Transaction
from cogward_proto.models import Model, ModelSaved, Provider, ProviderSaved
from cogward_settings.models import ModelSettings


async def save_configured_model(tx: Transaction, settings: ModelSettings, name: str) -> None:
    """Put config.yaml's `model` in the catalog under `name`."""
    provider = Provider(name="default", kind=settings.provider, endpoint=settings.endpoint or "")
    await tx.append(ProviderSaved(provider=provider))
    await tx.append(
        ModelSaved(model=Model(name=name, provider="default", model=name, window=settings.window))
    )


@projects(ProviderSaved)
async def _provider_saved(db: Db, record: Record[ProviderSaved]) -> None:
    provider = record.event.provider
    query = "insert into registry.providers values ($1, $2) on conflict (name) do update set provider = $2"
    await db.execute(query, provider.name, provider)


@projects(ModelSaved)
async def _model_saved(db: Db, record: Record[ModelSaved]) -> None:
    model = record.event.model
    query = "insert into registry.models values ($1, $2, $3) on conflict (name) do update set provider = $2, model = $3"
    await db.execute(query, model.name, model.provider, model)
