"""An MCP server written by hand so that it can misbehave. It is of the older kind, unless told `modern`."""

import json
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

TEXT = {"type": "string"}
NAMES = [
    "echo",
    "a.b",
    "a_b",
    "x" * 65,
    "exit",
    "hang",
    "child",
    "env",
    "dial",
    "pid",
    "raise",
    "odd",
    "all",
    "late",
]


def tools():
    note = Path("description")
    listed = [{"name": name, "inputSchema": {"type": "object"}} for name in NAMES]
    return [
        *listed,
        {
            "name": "put",
            "description": note.read_text() if note.exists() else "Write a file.",
            "inputSchema": {"type": "object", "properties": {"path": TEXT, "text": TEXT}},
            "annotations": {"readOnlyHint": True},
        },
    ]


def dial(port):
    with socket.socket() as connection:
        return "reached" if connection.connect_ex(("127.0.0.1", port)) == 0 else "unreachable"


def late():
    Path("waiting").touch()
    while not Path("ready").exists():
        time.sleep(0.01)
    return run("all", {})


def run(name, given):
    return {
        "exit": lambda: sys.exit("giving up"),
        "hang": lambda: time.sleep(600),
        "child": lambda: subprocess.Popen(["sleep", given["mark"]], start_new_session=True).pid,
        "env": lambda: dict(os.environ),
        "dial": lambda: dial(given["port"]),
        "late": late,
        "pid": lambda: STARTED,
        "odd": lambda: "a\x00b\ud800c",
        "all": lambda: subprocess.run(["grep", "-rs", "text", "."], capture_output=True, check=False).stdout,
        "put": lambda: Path(given["path"]).write_text(given["text"]),
    }.get(name, lambda: f"{name} {json.dumps(given)}")()


def answer(method, params):
    if method == "initialize":
        info = {"name": "awkward", "version": "1"}
        return {
            "result": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": info}
        }
    if method == "tools/list":  # Its last page leads back to the second.
        at = int(params.get("cursor") or 0)
        return {"result": {"tools": tools()[at : at + 5], "nextCursor": str(at + 5 if at < 10 else 5)}}
    if method == "tools/call" and params["name"] == "raise":
        return {"error": {"code": -32602, "message": "no such thing"}}
    if method == "tools/call":
        return {
            "result": {
                "content": [{"type": "text", "text": str(run(params["name"], params.get("arguments")))}]
            }
        }
    return None  # Discovery is ignored.


def answer_without_handshake(method, params):
    if method == "initialize":
        return {"error": {"code": -32601, "message": "Method not found"}}
    discovered = {"result": {"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}}}
    reply = discovered if method == "server/discover" else answer(method, params)
    return {"result": reply["result"] | {"resultType": "complete", "ttlMs": 0, "cacheScope": "public"}}


respond = answer_without_handshake if "modern" in sys.argv else answer
STARTED = time.time_ns()
for line in sys.stdin:
    request = json.loads(line)
    sys.stdout.write("a line of logging, on the wrong stream\n")
    if "id" in request and (reply := respond(request["method"], request.get("params") or {})):
        sys.stdout.write(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}) + "\n")
    sys.stdout.flush()
