"""Chooses a model for someone who named none."""

from cogward_cli.client import Client
from cogward_cli.output import note
from cogward_proto.errors import RefusedError

GET_A_MODEL = "start Ollama and run `ollama pull qwen3`, or add another with `cogward models add`"


def add_local_model(client: Client) -> str | None:
    """Put the first model on this machine that an agent can use in the catalog, and give its name."""
    for server in client.post("/model-discovery")["items"]:
        for found in server["models"]:
            if "embed" in found.lower():
                continue
            known = {provider["endpoint"]: provider["name"] for provider in client.items("/providers")}
            if (provider := known.get(server["endpoint"])) is None:
                provider = f"local-{len(known) + 1}" if "local" in known.values() else "local"
                client.post(
                    "/providers", {"name": provider, "kind": server["kind"], "endpoint": server["endpoint"]}
                )
            note(f"Found the model {found} at {server['endpoint']}.", dim=True)
            return str(client.post("/models", {"provider": provider, "model": found})["name"])
        if unable := ", ".join(server["without_tools"][:5]):
            note(f"These models at {server['endpoint']} cannot call tools: {unable}.", fg="yellow")
    return None


def some_model(client: Client) -> str:
    if first := next(client.items("/models"), None):
        return str(first["name"])
    if name := add_local_model(client):
        return name
    raise RefusedError(
        "unavailable",
        f"there is no model, and no local server has one that calls tools; {GET_A_MODEL}; `cogward demo` needs none",
    )
