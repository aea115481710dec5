"""What clients send."""

import json
import select
import socket
import time
from contextlib import ExitStack
from urllib.parse import urlsplit

import pytest
from websockets.exceptions import ConnectionClosed

from cogward_proto import files, gears, limits, triggers
from cogward_proto.limits import KIB, MIB
from harness.api import eventually
from harness.floods import IN_TRANSIT, begin_request, chunk, send_until_answered
from harness.people import closing_code
from harness.terminals import attached, open_terminal

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("unharmed")]
BLOCK = b"a" * 64 * KIB
BODIES = [
    ("POST", "/api/v1{w}/runs", limits.MAX_BODY),
    ("POST", "/v1/chat/completions", limits.MAX_BODY),
    ("POST", "/mcp/{name}", limits.MAX_BODY),
    ("POST", "/api/v1/session", limits.SMALL_BODY),
    ("POST", "/api/v1/hooks/00000000-0000-0000-0000-000000000000", triggers.MAX_HOOK_BODY),
    ("POST", "/api/v1/gears", gears.MAX_GEAR_BODY),
    ("PUT", "/api/v1{w}/files/bytes?path=kept&overwrite=true", files.MAX_UPLOAD),
    ("PUT", "/api/v1{w}/files/text?path=kept", files.MAX_UPLOAD),
]


@pytest.mark.parametrize(("method", "path", "most"), BODIES)
def test_a_body_past_its_limit_is_refused_unread_and_an_endless_one_at_the_limit(
    server, workspace, method, path, most
):
    (workspace.root / "kept").write_text("as it was")
    path = path.format(w=workspace.path, name=workspace.name)
    line = f"{method} {path} HTTP/1.1"

    with begin_request(server, line, f"Content-Length: {most + 1}", "") as announced:
        assert announced.recv(12) == b"HTTP/1.1 413"
    with begin_request(server, line, "Transfer-Encoding: chunked", "") as endless:
        answer, sent = send_until_answered(endless, chunk(BLOCK))
    refusal = server.api.http.request(method, server.url + path, content=bytes(most + 1))

    assert answer.startswith(b"HTTP/1.1 413")
    assert most < sent < most + IN_TRANSIT
    assert f"at most {most:,} bytes" in refusal.text
    assert (workspace.root / "kept").read_text() == "as it was"


def test_an_upload_at_the_limit_is_kept(workspace, api):
    reply = api.http.put(f"{workspace.path}/files/bytes?path=big", content=bytes(files.MAX_UPLOAD))

    assert reply.is_success, reply.text
    assert (workspace.root / "big").stat().st_size == files.MAX_UPLOAD


@pytest.mark.parametrize(
    ("start", "block"),
    [
        (b"X-Long: ", BLOCK),
        (b"", b"A: b\r\n" * 10_000),
        (b"Content-Length: 0\r\n\r\nGET /", BLOCK),
        (b"Transfer-Encoding: chunked\r\n\r\n1\r\n{\r\n0\r\nX-Trailer: ", BLOCK),
    ],
    ids=["header", "headers", "url", "trailer"],
)
def test_an_endless_head_is_refused_before_any_token_is_asked_for(server, start, block):
    with begin_request(server, "POST /api/v1/session HTTP/1.1", token=False) as connection:
        connection.sendall(start)
        answer, sent = send_until_answered(connection, block)
        while b"HTTP/1.1 431" not in answer:  # The endless URL is of a second request.
            answer, more = send_until_answered(connection, block)
            sent += more
            assert answer

    assert sent < limits.MAX_HEAD + IN_TRANSIT


def test_a_head_is_refused_only_past_its_limit(api):
    def status(size):
        return api.http.get("/me", headers={"X-Long": "a" * size}).status_code

    assert [status(limits.MAX_HEAD - KIB) for _ in range(3)] == [200] * 3
    assert status(limits.MAX_HEAD) == 431


@pytest.mark.slow
def test_a_head_that_never_ends_loses_its_connection_and_a_waiting_request_does_not(server, workspace, model):
    address = urlsplit(server.url)
    prompt = model.script(lambda _: time.sleep(limits.MAX_HEAD_TIME + 2) or "Late.")
    with (
        socket.create_connection((address.hostname, address.port), 60) as silent,
        begin_request(server, "GET /api/v1/me HTTP/1.1") as slow,
    ):
        assert workspace.run(prompt)["output"] == "Late."
        assert silent.recv(1) == slow.recv(1) == b""


def test_a_client_that_leaves_in_mid_body_changes_nothing(server, workspace):
    for size in (100, MIB):
        line = f"PUT /api/v1{workspace.path}/files/bytes?path=half HTTP/1.1"
        with begin_request(server, line, f"Content-Length: {size}", "Expect: 100-continue", "") as connection:
            assert connection.recv(4096).startswith(b"HTTP/1.1 100")
            connection.sendall(b"half")

    assert workspace.api.get(f"{workspace.path}/files")["items"] == []


def test_stalled_uploads_hold_no_more_than_their_share_and_then_give_it_back(server, workspace, api, model):
    line, most = f"PUT /api/v1{workspace.path}/files/bytes?path=big HTTP/1.1", files.MAX_UPLOAD
    with ExitStack() as stack:
        uploads = []
        for _ in range(2 * limits.MAX_BODIES // most):
            uploads.append(stack.enter_context(begin_request(server, line, f"Content-Length: {most}", "")))
            uploads[-1].sendall(bytes(most - 1))

        assert workspace.run(model.script("Small."))["output"] == "Small."
        for upload in uploads:
            assert select.select([upload], [], [], 3 * limits.MAX_BODY_PAUSE)[0]
        answers = [upload.recv(4096) for upload in uploads]

    assert {answer[9:12] for answer in answers} == {b"400", b"429"}
    assert b"retry-after" in next(answer for answer in answers if answer[9:12] == b"429").lower()
    assert eventually(
        lambda: api.http.put(f"{workspace.path}/files/bytes?path=b", content=bytes(MIB)).is_success
    )


@pytest.mark.parametrize(
    ("method", "path", "most"), [b for b in BODIES if b[2] > MIB and "bytes" not in b[1]]
)
def test_json_that_would_swell_or_is_nested_too_deep_is_refused(server, workspace, method, path, most):
    def send(body):
        url = server.url + path.format(w=workspace.path, name=workspace.name)
        headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
        return server.api.http.request(method, url, content=b'{"tools": %b}' % body, headers=headers)

    just_past = b"[%b0]" % (b"0," * limits.MAX_JSON_VALUES)
    for body in (just_past, *(b"[%b0]" % (item * (most // 3 - 10)) for item in (b"[],", b'"",'))):
        assert f"{limits.MAX_JSON_VALUES:,} JSON keys and values" in send(body).text
    for depth in (5000, limits.MAX_JSON_VALUES // 2):
        assert send(b"[" * depth + b"]" * depth).status_code == 400


def test_signs_inside_text_do_not_count_as_values(workspace, api):
    text = '\\"a",[{:\\\\' * limits.MAX_JSON_VALUES

    api.put(f"{workspace.path}/files/text", {"text": text}, path="table.csv")

    assert (workspace.root / "table.csv").read_text() == text


def test_a_websocket_message_past_its_limit_closes_only_that_socket(workspace):
    def endless():
        while True:
            yield BLOCK

    terminal = open_terminal(workspace)
    for message in (bytes(limits.MAX_FRAME + 1), endless()):
        with attached(workspace, terminal) as screen, pytest.raises(ConnectionClosed):  # noqa: PT012
            screen.socket.send(message)
            while True:
                screen.socket.recv(30)
    with attached(workspace, terminal) as screen:
        screen.socket.send(json.dumps({"type": "input", "text": "x"})[:-1] + ', "a": ' + "[" * 100_000)
        assert closing_code(screen.socket) == 4400
    with attached(workspace, terminal) as screen:
        screen.run("true")
