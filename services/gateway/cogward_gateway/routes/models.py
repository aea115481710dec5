"""Providers and models."""

from litestar import delete, get, patch, post, put
from litestar.params import FromPath, JSONBody

from cogward_gateway.permissions import admin_only, signed_in
from cogward_gateway.requests import ApiRequest
from cogward_proto import models as proto
from cogward_proto.messages import Named, Nothing, Page
from cogward_proto.models import FoundServer, ListedModel, Model, OfferedModel, Provider, ProviderTestResult
from cogward_views import models, people, providers

_PROVIDER = "/providers/{provider:str}"
_MODEL = "/models/{model:path}"  # Model names hold slashes.


@get("/providers", guards=[admin_only])
async def list_providers(request: ApiRequest) -> Page[Provider]:
    return Page(await providers.providers(request.db))


@post("/providers", guards=[admin_only])
async def create_provider(request: ApiRequest, data: JSONBody[proto.CreateProvider]) -> Provider:
    return await request.ask(proto.CREATE_PROVIDER, data)


@get(_PROVIDER, guards=[admin_only])
async def get_provider(request: ApiRequest, provider: FromPath[str]) -> Provider:
    return await providers.provider(request.db, provider)


@patch(_PROVIDER, guards=[admin_only])
async def update_provider(
    request: ApiRequest, provider: FromPath[str], data: JSONBody[proto.ProviderChanges]
) -> Provider:
    """A new endpoint or proxy needs the key again."""
    return await request.ask(proto.UPDATE_PROVIDER, proto.UpdateProvider(provider, data))


@delete(_PROVIDER, guards=[admin_only])
async def delete_provider(request: ApiRequest, provider: FromPath[str]) -> None:
    await request.ask(proto.DELETE_PROVIDER, Named(provider))


@post(_PROVIDER + "/test", guards=[admin_only], status_code=200)
async def try_provider(
    request: ApiRequest, provider: FromPath[str], data: JSONBody[proto.ProviderTest | None] = None
) -> ProviderTestResult:
    """Lists the provider's models or, given one, asks it for a short answer."""
    return await request.ask(proto.TRY_PROVIDER, proto.TryProvider(provider, data.model if data else None))


@get(_PROVIDER + "/models", guards=[admin_only])
async def list_offered_models(request: ApiRequest, provider: FromPath[str]) -> Page[OfferedModel]:
    return await request.ask(proto.LIST_OFFERED_MODELS, Named(provider))


@post("/model-discovery", guards=[admin_only], status_code=200)
async def discover_model_servers(request: ApiRequest) -> Page[FoundServer]:
    """Looks for model servers on the runner's machine. It adds nothing to the catalog."""
    return await request.ask(proto.DISCOVER_SERVERS, Nothing())


@get("/models", guards=[signed_in])
async def list_models(request: ApiRequest) -> Page[ListedModel]:
    return Page(await models.models(request.db))


@post("/models", guards=[admin_only])
async def create_model(request: ApiRequest, data: JSONBody[proto.CreateModel]) -> Model:
    return await request.ask(proto.CREATE_MODEL, data)


@get(_MODEL, guards=[signed_in])
async def get_model(request: ApiRequest, model: FromPath[str]) -> Model:
    return await models.model(request.db, model.lstrip("/"))


@patch(_MODEL, guards=[admin_only])
async def update_model(
    request: ApiRequest, model: FromPath[str], data: JSONBody[proto.ModelChanges]
) -> Model:
    return await request.ask(proto.UPDATE_MODEL, proto.UpdateModel(model.lstrip("/"), data))


@delete(_MODEL, guards=[admin_only])
async def delete_model(request: ApiRequest, model: FromPath[str]) -> None:
    await request.ask(proto.DELETE_MODEL, Named(model.lstrip("/")))


@get("/teams/{team:str}/models", guards=[signed_in])
async def get_team_models(request: ApiRequest, team: FromPath[str]) -> proto.TeamModels:
    return await models.team_models(request.db, await people.id_of(request.db, "team", team))


@put("/teams/{team:str}/models", guards=[admin_only])
async def limit_team_models(
    request: ApiRequest, team: FromPath[str], data: JSONBody[proto.TeamModels]
) -> proto.TeamModels:
    return await request.ask(proto.LIMIT_TEAM_MODELS, proto.LimitTeamModels(team, data))
