"""An MCP server with the tools that a JSON file lists."""

import json
import sys
from pathlib import Path

HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {"tools": {}},
    "serverInfo": {"name": "many", "version": "1"},
}
RESULTS = {
    "initialize": HELLO,
    "tools/list": {"tools": json.loads(Path(sys.argv[1]).read_text())},
    "tools/call": {"content": [{"type": "text", "text": "done"}]},
}

for request in map(json.loads, sys.stdin):
    if "id" in request:
        result = RESULTS.get(request["method"])
        reply = {"result": result} if result else {"error": {"code": -32601, "message": "Method not found"}}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
