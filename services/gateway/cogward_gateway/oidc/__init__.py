"""Sign-in with an OpenID Connect provider."""

import re

from cogward_boundaries.redaction import keep_secret
from cogward_node.handlers import on_start
from cogward_node.node import Node
from cogward_proto.errors import RefusedError
from cogward_settings.oidc import SAFE_URL


@on_start()
async def check_oidc_settings(node: Node) -> None:
    oidc = node.settings.oidc
    if oidc.issuer and not re.match(SAFE_URL, oidc.issuer):
        raise RefusedError(
            "invalid", "oidc.issuer must be an https:// URL, or an http:// one on this machine"
        )
    if oidc.issuer and not (oidc.allowed_groups or oidc.teams or oidc.roles):
        raise RefusedError(
            "invalid",
            'oidc lets nobody in; name groups in oidc.teams or oidc.roles, or set allowed_groups: ["*"]',
        )
    keep_secret(node.settings.secret("oidc_client_secret"))
