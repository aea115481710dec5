"""An MCP server whose one tool adds a mark to a file in the workspace."""

import json
import sys
from pathlib import Path

RESULTS = {
    "initialize": {
        "protocolVersion": "2025-06-18",
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "counter", "version": "1"},
    },
    "tools/list": {"tools": [{"name": "mark", "inputSchema": {"type": "object"}}]},
    "tools/call": {"content": [{"type": "text", "text": "marked"}]},
}

for request in map(json.loads, sys.stdin):
    if request["method"] == "tools/call":
        with Path("mcp").open("a") as marks:
            marks.write("x")
    if "id" in request:
        result = RESULTS.get(request["method"])
        reply = {"result": result} if result else {"error": {"code": -32601, "message": "Method not found"}}
        sys.stdout.write(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}) + "\n")
        sys.stdout.flush()
