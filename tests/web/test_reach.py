"""Everything that the API can do has a place in the web UI."""

import json
import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
CALL = re.compile(r"\b(GET|POST|PUT|PATCH|DELETE|useGet|useList|useWhole)\(([^,)]*)")

# The browser follows these as links. Each is given with the text that makes its link.
LINKS = {
    "GET /audit/export": "/audit/export?",
    "GET /spend.csv": "/spend.csv?",
    "GET /oidc/start": "/oidc/start",
    "GET /openapi.json": "/openapi.json",
    "GET /workspaces/{workspace}/files/bytes": "/files/bytes?",
}

# The UI gets the same from another operation.
COVERED_BY = {
    "GET /gears/{gear}/diff": "GET /gears/{gear}/versions/{version}",
    "GET /instructions/{name}": "GET /context/document",
    "DELETE /instructions/{name}": "DELETE /context/document",
    "GET /models/{model}": "GET /models",
    "GET /providers/{provider}": "GET /providers",
    "GET /teams/{team}": "GET /teams",
    "GET /users/{user}": "GET /users",
    "GET /workspaces/{workspace}/agents/{agent}": "GET /workspaces/{workspace}/agents",
    "GET /workspaces/{workspace}/triggers/{trigger}": "GET /workspaces/{workspace}/triggers",
    "POST /policy/simulate": "POST /policy/simulate/stream",
    "POST /workspaces/{workspace}/policy/simulate": "POST /workspaces/{workspace}/policy/simulate/stream",
}

UNCALLED = {
    "POST /hooks/{trigger}": "Another system calls it. Triggers shows its address and key.",
    "POST /sign-in-links": "Only the admin token may ask, and a browser holds a session.",
    "GET /oidc/callback": "The identity provider sends the browser there.",
    "POST /workspaces/{workspace}/gears/{gear}/dry-run": "A gear's page opens the WebSocket at this path.",
}


def operations():
    """Those under /api/v1. The rest are probes, and the doors for other programs."""
    paths = json.loads((ROOT / "proto/schemas/openapi.json").read_text())["paths"]
    return {
        f"{method.upper()} {path.removeprefix('/api/v1')}"
        for path, methods in paths.items()
        for method in methods
        if path.startswith("/api/v1/")
    }


def test_every_operation_has_a_place_or_a_reason():
    files = (ROOT / "services/web/src").rglob("*.ts*")
    source = "".join(file.read_text() for file in files if file.name != "schema.d.ts")
    called = {
        f"{'GET' if how.startswith('use') else how} {path}"
        for how, first in CALL.findall(source)
        for path in re.findall(r'"(/[^"]*)"', first)
    }

    assert operations() - called == {*LINKS, *COVERED_BY, *UNCALLED}
    assert set(COVERED_BY.values()) <= called
    assert [link for link in LINKS.values() if link not in source] == []
