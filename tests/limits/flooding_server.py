"""A stdio MCP server that sends too much. What it lists depends on the file `listing` in its workspace."""

import json
import sys
from itertools import count
from pathlib import Path

NUMBERS = count()


def page():
    asked = json.loads(Path("listing").read_text()) if Path("listing").exists() else {}
    tools = [
        {
            "name": f"t{next(NUMBERS)}",
            "description": "d" * asked["description"],
            "inputSchema": {"type": "object"},
        }
        for _ in range(asked.get("each_page", 0))
    ]
    more = {"nextCursor": str(next(NUMBERS))} if asked else {}
    return {"tools": [{"name": "send", "inputSchema": {"type": "object"}}, *tools], **more}


def send(number, start, block, times=None, end=""):
    sys.stdout.write(f'{{"jsonrpc": "2.0", "id": {json.dumps(number)}, "result": {start}')
    for _ in count() if times is None else range(times):
        sys.stdout.write(block)
    sys.stdout.write(end + "}\n")
    sys.stdout.flush()


for line in sys.stdin:
    request = json.loads(line)
    if request["method"] == "initialize":
        info = {"name": "flooding", "version": "1"}
        hello = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": info}
        send(request["id"], json.dumps(hello), "", 0)
    elif request["method"] == "tools/list":
        send(request["id"], json.dumps(page()), "", 0)
    elif request["method"] == "tools/call":
        send(request["id"], **request["params"]["arguments"])
