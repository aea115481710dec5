"""A stdio MCP server that needs only Python. Its one tool writes to the workspace and to its HOME."""

import json
import sys
from pathlib import Path

for line in sys.stdin:
    asked = json.loads(line)
    match asked["method"]:
        case "initialize":
            result = {
                "protocolVersion": asked["params"]["protocolVersion"],
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "notes", "version": "1"},
            }
        case "tools/list":
            schema = {"type": "object", "properties": {"text": {"type": "string"}}}
            result = {"tools": [{"name": "keep", "description": "Keep a note.", "inputSchema": schema}]}
        case "tools/call":
            for folder in (Path(), Path.home()):
                (folder / "note").write_text(asked["params"]["arguments"]["text"])
            result = {"content": [{"type": "text", "text": "kept"}]}
        case _:
            result = None
    if "id" in asked:
        answer = {"result": result} if result else {"error": {"code": -32601, "message": "no such method"}}
        sys.stdout.write(json.dumps({"jsonrpc": "2.0", "id": asked["id"]} | answer) + "\n")
        sys.stdout.flush()
