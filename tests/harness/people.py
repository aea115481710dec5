"""Users, teams and shares, made through the API."""

from websockets.exceptions import ConnectionClosed

from harness.api import Api, unique

SESSION_COOKIE = "cogward_session"


class Person(Api):
    """The API as one signed-in user, who has an `id` and a `name`."""

    id: str
    name: str

    def with_token(self, server, **fields):
        """A client that holds a new API token of this user's; `.issued` describes the token."""
        issued = self.post("/tokens", {"name": "test", **fields})
        client = server.client(issued["token"])
        client.issued = issued
        return client


def sign_in(server, **body):
    """The secret of a new session."""
    response = server.client(None).http.post("/session", json=body)
    assert response.status_code == 204, response.text
    return response.cookies[SESSION_COOKIE]


def make_team(server):
    """The name of a new team."""
    return server.api.post("/teams", {"name": unique("team")})["name"]


def make_user(server, role="member", teams=(), **fields):
    """A new user, signed in with a link. `teams` are names from `make_team`."""
    user = server.api.post("/users", {"name": unique(role), "role": role, "teams": list(teams), **fields})
    code = server.api.post(f"/users/{user['id']}/sign-in-links")["url"].partition("#")[2]
    person = Person(server.url, sign_in(server, code=code))
    person.id, person.name = user["id"], user["name"]
    server._clients.append(person)
    return person


def share(workspace, team, access="work"):
    return workspace.api.put(f"{workspace.path}/shares/{team}", {"access": access})


def closing_code(socket):
    """Read a WebSocket until the server closes it."""
    try:
        while True:
            socket.recv(15)
    except ConnectionClosed as closed:
        return closed.rcvd.code
