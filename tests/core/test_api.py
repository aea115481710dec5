import pytest
from websockets.exceptions import InvalidStatus


def test_loopback_needs_a_token_too(server):
    reply = server.client(None).http.get("/workspaces")

    assert (reply.status_code, reply.headers["content-type"]) == (401, "application/problem+json")
    assert reply.json()["title"] == "Unauthorized"


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://other.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Host": "rebound.example"},
    ],
)
def test_a_foreign_origin_or_host_is_refused(api, headers):
    assert api.http.get("/workspaces", headers=headers).status_code == 403
    assert api.http.get("/workspaces", headers={"Origin": api.url}).status_code == 200


def test_a_foreign_origin_cannot_open_a_websocket(workspace, api):
    with pytest.raises(InvalidStatus, match="403"):
        api.socket(f"{workspace.path}/stream", origin="http://other.example").__enter__()


@pytest.mark.parametrize(
    ("body", "status", "says"),
    [
        (b'{"inptu": "x"}', 400, "inptu"),
        (b'{"input": ""}', 400, "input"),
        (b'{"input": "x", "thread": "a\\u0000"}', 400, "thread"),
        (b'{"input": "\\ud800"}', 400, ""),
        (b'{"input": "\xff"}', 400, ""),
        (b"[" * 100_000, 400, ""),
        (b" " * 9_000_000, 413, ""),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_input_gets_a_clear_refusal(workspace, api, body, status, says):
    reply = api.http.post(f"{workspace.path}/runs", content=body)

    assert reply.status_code == status
    assert says in reply.json()["detail"]


def test_the_api_describes_itself(server):
    document = server.client(None).get("/openapi.json")

    assert document["paths"]["/api/v1/workspaces/{workspace}/runs"]["post"]["x-permission"] == "may_work"
