"""The authorization code flow, with PKCE."""

import base64
import hashlib
import hmac
import secrets
import time
from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypeVar
from urllib.parse import quote

import httpx
import msgspec
from joserfc import jwt
from joserfc.errors import JoseError
from joserfc.jwk import KeySet
from joserfc.jws import JWSRegistry

from cogward_proto.credentials import MAX_OIDC_REPLY
from cogward_proto.tools import Json
from cogward_settings.oidc import SAFE_URL
from cogward_settings.settings import Settings

T = TypeVar("T")
SafeUrl = Annotated[str, msgspec.Meta(pattern=SAFE_URL)]
Failure = Literal["expired", "refused", "not_allowed", "name_taken", "disabled", "provider"]

ATTEMPT_LIFE = 600
_ALGORITHMS = [f"{family}{bits}" for family in ("RS", "PS", "ES") for bits in (256, 384, 512)] + ["Ed25519"]


class SignInError(Exception):
    """The sign-in page gets `failure`; the details go to the gateway's log."""

    def __init__(self, failure: Failure, details: str) -> None:
        super().__init__(details)
        self.failure = failure


def _base64(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


@dataclass(frozen=True)
class Attempt:
    """One browser's sign-in. State, nonce and verifier derive from its cookie, so any replica can finish it."""

    key: str
    cookie: str

    @classmethod
    def begin(cls, key: str, destination: str) -> "Attempt":
        return cls(key, f"{secrets.token_hex(32)}.{int(time.time())}.{destination.encode().hex()}")

    def derive(self, purpose: str) -> str:
        return _base64(hmac.digest(self.key.encode(), f"oidc {purpose} {self.cookie}".encode(), "sha256"))

    def destination(self, state: str) -> str:
        """Only a cookie that a gateway made has a state that matches."""
        if not hmac.compare_digest(state.encode(), self.derive("state").encode()):
            raise SignInError("expired", "the state does not belong to this browser")
        _, began, destination = self.cookie.split(".")
        if time.time() > int(began) + ATTEMPT_LIFE:
            raise SignInError("expired", "the sign-in took too long")
        return bytes.fromhex(destination).decode()


class _Metadata(msgspec.Struct):
    issuer: str
    authorization_endpoint: SafeUrl
    token_endpoint: SafeUrl
    jwks_uri: SafeUrl
    userinfo_endpoint: SafeUrl | None = None
    token_endpoint_auth_methods_supported: list[str] = []


class _Tokens(msgspec.Struct):
    id_token: str
    access_token: str


class Provider:
    """Nothing is cached: sign-ins are rare, and a rotated key then works at once."""

    def __init__(self, settings: Settings, http: httpx.AsyncClient) -> None:
        self._settings, self._oidc, self._http = settings, settings.oidc, http
        self._callback = f"{settings.url}/api/v1/oidc/callback"

    async def _fetch(self, kind: type[T], method: str, url: str, **options: Any) -> T:
        try:
            async with self._http.stream(method, url, **options) as response:
                body = bytearray()
                async for chunk in response.aiter_raw():
                    body += chunk
                    if len(body) > MAX_OIDC_REPLY:
                        raise SignInError("provider", f"{url} sent more than {MAX_OIDC_REPLY:,} bytes")
            if response.status_code != 200:
                said = body[:300].decode(errors="replace")
                raise SignInError("provider", f"{url} answered {response.status_code}: {said!r}")
            return msgspec.json.decode(body, type=kind)
        except (httpx.HTTPError, msgspec.DecodeError, RecursionError) as error:
            raise SignInError("provider", f"{url}: {error!r}") from None

    async def _metadata(self) -> _Metadata:
        issuer = (self._oidc.issuer or "").rstrip("/")
        found = await self._fetch(_Metadata, "GET", f"{issuer}/.well-known/openid-configuration")
        if found.issuer.rstrip("/") != issuer:
            raise SignInError("provider", f"oidc.issuer is {issuer}, but it calls itself {found.issuer!r}")
        return found

    async def authorization_url(self, attempt: Attempt) -> str:
        query = {
            "response_type": "code",
            "client_id": self._oidc.client_id,
            "redirect_uri": self._callback,
            "scope": " ".join(dict.fromkeys(["openid", *self._oidc.scopes])),
            "state": attempt.derive("state"),
            "nonce": attempt.derive("nonce"),
            "code_challenge": _base64(hashlib.sha256(attempt.derive("verifier").encode()).digest()),
            "code_challenge_method": "S256",
        }
        return str(httpx.URL((await self._metadata()).authorization_endpoint).copy_merge_params(query))

    async def _exchange(self, metadata: _Metadata, attempt: Attempt, code: str) -> _Tokens:
        client, secret, auth = self._oidc.client_id, self._settings.secret("oidc_client_secret"), None
        form = {
            "grant_type": "authorization_code",
            "code": code,
            "redirect_uri": self._callback,
            "code_verifier": attempt.derive("verifier"),
        }
        methods = metadata.token_endpoint_auth_methods_supported
        if secret and (not methods or "client_secret_basic" in methods):
            auth = (quote(client, safe=""), quote(secret, safe=""))
        else:
            form |= {"client_id": client} | ({"client_secret": secret} if secret else {})
        return await self._fetch(_Tokens, "POST", metadata.token_endpoint, data=form, auth=auth)

    def _verified(self, id_token: str, keys: Any, issuer: str, attempt: Attempt) -> Json:
        wanted = jwt.JWTClaimsRegistry(
            leeway=60,
            iss={"essential": True, "value": issuer},
            aud={"essential": True, "value": self._oidc.client_id},
            azp={"value": self._oidc.client_id},
            nonce={"essential": True, "value": attempt.derive("nonce")},
            sub={"essential": True},
            exp={"essential": True},
        )
        registry = JWSRegistry(algorithms=_ALGORITHMS, strict_check_header=False)
        try:
            claims = jwt.decode(id_token, KeySet.import_key_set(keys), registry=registry).claims
            wanted.validate(claims)
        except (JoseError, ValueError, KeyError, TypeError) as error:
            raise SignInError("provider", f"the ID token is not valid: {error!r}") from None
        return claims

    async def claims(self, attempt: Attempt, code: str) -> Json:
        """Those of the ID token, and of the userinfo endpoint where the token lacks the name or the groups."""
        metadata = await self._metadata()
        tokens = await self._exchange(metadata, attempt, code)
        keys = await self._fetch(Json, "GET", metadata.jwks_uri)
        claims = self._verified(tokens.id_token, keys, metadata.issuer, attempt)
        if (
            not metadata.userinfo_endpoint
            or {self._oidc.name_claim, self._oidc.groups_claim} <= claims.keys()
        ):
            return claims
        bearer = {"Authorization": f"Bearer {tokens.access_token}"}
        more = await self._fetch(Json, "GET", metadata.userinfo_endpoint, headers=bearer)
        if more.get("sub") != claims["sub"]:
            raise SignInError("provider", "the userinfo is about another subject than the ID token")
        return more | claims
