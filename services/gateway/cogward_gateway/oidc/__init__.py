"""Sign-in with an OpenID Connect provider."""

from cogward_boundaries.redaction import keep_secret
from cogward_node.handlers import on_start
from cogward_node.node import Node
from cogward_proto.errors import RefusedError


@on_start()
async def check_oidc_settings(node: Node) -> None:
    oidc = node.settings.oidc
    if oidc.issuer and not (oidc.allowed_groups or oidc.teams or oidc.roles):
        raise RefusedError(
            "invalid",
            'oidc lets nobody in; name groups in oidc.teams or oidc.roles, or set allowed_groups: ["*"]',
        )
    keep_secret(node.settings.secret("oidc_client_secret"))
