"""`oidc:` in config.yaml."""

from msgspec import field

from cogward_proto.callers import Role
from cogward_proto.messages import Line, Name
from cogward_settings.section import Seconds, Section

# Plain HTTP would let the network read a secret or forge a key, so it is for this machine only.
SAFE_URL = r"^(https://[^\s/]+|http://(localhost|127(\.\d+){3}|\[::1\])(:\d+)?)(/\S*)?$"


class OidcSettings(Section, frozen=True):
    """The client's secret, if it has one, is the secret `oidc_client_secret`."""

    issuer: str | None = None
    client_id: Line = "cogward"
    name: Line = "single sign-on"  # On the sign-in page's button.
    scopes: list[Line] = field(default_factory=lambda: ["openid", "profile", "email"])
    name_claim: Line = "preferred_username"
    groups_claim: Line = "groups"
    allowed_groups: list[Line] = []  # Besides those below. "*" lets in everyone whom the provider signs in.
    teams: dict[str, Name] = {}  # By group.
    roles: dict[str, Role] = {}  # By group; the highest wins.
    session: Seconds = 12 * 3600  # Groups are read at sign-in, so this bounds how stale they get.
