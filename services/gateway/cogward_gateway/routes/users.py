"""Users."""

from litestar import delete, get, patch, post, put
from litestar.params import FromPath, FromQuery, JSONBody

from cogward_gateway import passwords, sessions, teams, users
from cogward_gateway.permissions import admin_only, check_in_person, lead_or_admin
from cogward_gateway.requests import ApiRequest, Cursor, Limit
from cogward_log.transactions import change, transaction
from cogward_proto.credentials import NewPassword, SignedOut, SignInLink
from cogward_proto.messages import Page, new_id
from cogward_proto.people import CreateUser, User, UserChanges, UserSaved
from cogward_views import people


@get("/users", guards=[lead_or_admin])
async def list_users(request: ApiRequest, cursor: Cursor = None, limit: Limit = 100) -> Page[User]:
    return await people.users(request.db, cursor, limit)


@post("/users", guards=[admin_only])
async def create_user(request: ApiRequest, data: JSONBody[CreateUser]) -> User:
    id_, digest = new_id(), None
    if data.password:
        check_in_person(request.caller)
        digest = await request.node.part(passwords.Hasher).hash(data.password)
    async with change(request.db, request.caller) as tx:
        await users.save(tx, UserSaved(user=id_, name=data.name, role=data.role))
        for team in data.teams:
            await teams.set_member(tx, await people.id_of(tx.db, "team", team), id_, belongs=True)
        if digest:
            await passwords.store(tx, id_, digest)
        return await people.user(tx.db, id_)


@get("/users/{user:str}", guards=[lead_or_admin])
async def get_user(request: ApiRequest, user: FromPath[str]) -> User:
    return await people.user(request.db, user)


@patch("/users/{user:str}", guards=[admin_only])
async def update_user(request: ApiRequest, user: FromPath[str], data: JSONBody[UserChanges]) -> User:
    async with change(request.db, request.caller) as tx:
        old = await people.user(tx.db, user)
        await users.update(tx, old, data)
        return await people.user(tx.db, old.id)


@delete("/users/{user:str}", guards=[admin_only])
async def remove_user(request: ApiRequest, user: FromPath[str], heir: FromQuery[str | None] = None) -> None:
    """Their workspaces go to `heir`, by default the admin who asks."""
    await users.remove(request.node, request.caller, user, heir)


@put("/users/{user:str}/password", guards=[admin_only], status_code=204)
async def reset_password(request: ApiRequest, user: FromPath[str], data: JSONBody[NewPassword]) -> None:
    """The user's sessions end."""
    check_in_person(request.caller)
    await passwords.replace(request, await people.user(request.db, user), data.password)


@post("/users/{user:str}/sign-in-links", guards=[admin_only])
async def invite_user(request: ApiRequest, user: FromPath[str]) -> SignInLink:
    """A link that signs the user in once, so that they can choose a password."""
    check_in_person(request.caller)
    async with transaction(request.db, request.caller) as tx:
        return await sessions.issue_link(tx, request.node.settings, await people.id_of(tx.db, "user", user))


@delete("/users/{user:str}/sessions", guards=[admin_only])
async def sign_user_out(request: ApiRequest, user: FromPath[str]) -> None:
    id_ = await people.id_of(request.db, "user", user)
    async with change(request.db, request.caller, id_) as tx:
        await sessions.end_all(tx, id_)
        await tx.append(SignedOut(user=id_, everywhere=True))
