"""Turns what the provider says of a person into a user, a role and teams."""

import re
from dataclasses import dataclass
from typing import get_args
from uuid import UUID

import msgspec

from cogward_gateway import sessions, teams, tokens, users
from cogward_gateway.oidc.provider import SignInError
from cogward_log.records import INSTALL
from cogward_log.transactions import Transaction, change, transaction
from cogward_node.node import Node
from cogward_proto.callers import SYSTEM, Role
from cogward_proto.errors import RefusedError
from cogward_proto.messages import new_id
from cogward_proto.people import MAX_USER_NAME, User, UserChanges, UserSaved
from cogward_proto.tools import Json
from cogward_settings.oidc import OidcSettings
from cogward_views import people


@dataclass(frozen=True)
class Standing:
    allowed: bool
    role: Role | None  # None where the config maps no roles, and admins set them.
    teams: dict[str, bool]  # Whether they belong, for each team that the config maps.


def standing_of(oidc: OidcSettings, claims: Json) -> Standing:
    claimed = claims.get(oidc.groups_claim)
    groups = {
        group for group in (claimed if isinstance(claimed, list) else [claimed]) if isinstance(group, str)
    }
    roles = {"member", *(role for group, role in oidc.roles.items() if group in groups)}
    joined = {team.lower() for group, team in oidc.teams.items() if group in groups}
    return Standing(
        allowed="*" in oidc.allowed_groups or bool(groups & {*oidc.allowed_groups, *oidc.teams, *oidc.roles}),
        role=next(role for role in get_args(Role) if role in roles) if oidc.roles else None,
        teams={team: team.lower() in joined for team in oidc.teams.values()},
    )


async def _create(tx: Transaction, oidc: OidcSettings, claims: Json) -> UUID:
    """A user is known by issuer and subject alone. A name never leads to an account that has it already."""
    claimed = str(claims.get(oidc.name_claim) or claims.get("email") or f"user-{claims['sub']}")
    name, id_ = re.sub(r"[^\w.@+'-]+", "-", claimed).lstrip(".@+'-")[:MAX_USER_NAME] or "user", new_id()
    try:
        await users.save(tx, UserSaved(user=id_, name=name, role="member", external=True))
    except RefusedError as error:
        raise SignInError("name_taken", error.message) from None
    query = "insert into gateway_private.identities values ($1, $2, $3)"
    await tx.db.execute(query, claims["iss"], claims["sub"], id_)
    return id_


async def _align(tx: Transaction, user: User, standing: Standing) -> None:
    present = {team.lower() for team in user.teams}
    moves = {
        team: belongs for team, belongs in standing.teams.items() if belongs != (team.lower() in present)
    }
    if not moves and standing.role in (None, user.role):
        return
    await tx.revise(INSTALL)
    if standing.role and not await users.is_last_admin(tx.db, user.id):
        await users.update(tx, await people.user(tx.db, user.id), UserChanges(role=standing.role))
    for name, belongs in moves.items():
        team = await tx.db.fetchval("select id from gateway.teams where lower(name) = lower($1)", name)
        await teams.set_member(tx, team or await teams.save(tx, new_id(), name), user.id, belongs=belongs)


async def _shut_out(node: Node, user: UUID) -> None:
    async with change(node.db, SYSTEM, user) as tx:
        await sessions.end_all(tx, user)
    for (token,) in await node.db.fetch(
        "select id from gateway.tokens where user_id = $1 and parent is null", user
    ):
        await tokens.revoke(node, SYSTEM, token)


async def admit(node: Node, claims: Json) -> UUID:
    standing = standing_of(node.settings.oidc, claims)
    async with transaction(node.db, msgspec.structs.replace(SYSTEM, method="oidc")) as tx:
        query = "select user_id from gateway_private.identities where issuer = $1 and subject = $2"
        id_ = await tx.db.fetchval(query, claims["iss"], claims["sub"])
        if id_ is None and standing.allowed:
            id_ = await _create(tx, node.settings.oidc, claims)
        if user := await people.user(tx.db, id_) if id_ else None:
            await _align(tx, user, standing)
    if user and not standing.allowed:
        await _shut_out(node, user.id)
    if user is None or not standing.allowed:
        raise SignInError(
            "not_allowed", f"the subject {claims['sub']!r} is in no group that the config names"
        )
    if user.disabled:
        raise SignInError("disabled", f"{user.name} is disabled")
    return user.id
