"""Writes what is derived from the code: schemas in proto/schemas, and docs/limits.md.

With --check it writes nothing, and fails if a file is stale.
"""

import json
import sys
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any

import msgspec

from cogward_gateway.description import describe
from cogward_node.host import import_service
from cogward_proto import catalog
from cogward_proto.blueprints import WorkspaceFile
from cogward_proto.callers import Caller
from cogward_proto.limits import KIB, LIMITS, MIB, Limit
from cogward_proto.policies import PolicyFile
from cogward_proto.policy_trials import PolicyCases
from cogward_proto.subjects import SERVICES
from cogward_settings.settings import Settings

ROOT = Path(__file__).parents[1]
FILES: dict[str, Any] = {
    "config": Settings,
    "policy": PolicyFile,
    "policy-cases": PolicyCases,
    "workspace": WorkspaceFile,
}
_ENVELOPE = (
    "Bodies are MessagePack. A request is [Caller, payload]. A reply is [null, payload] or "
    "[[code, message], null]. A hint is the payload alone."
)


def events_schema() -> dict[str, Any]:
    kinds = [kind for _, kind in sorted(catalog.events().items())]
    references, definitions = msgspec.json.schema_components(kinds)
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "oneOf": references,
        "$defs": definitions,
    }


def asyncapi() -> dict[str, Any]:
    endpoints, topics = dict(sorted(catalog.endpoints().items())), dict(sorted(catalog.topics().items()))
    kinds = [Caller, *(kind for e in endpoints.values() for kind in (e.request, e.reply))]
    kinds += [topic.message for topic in topics.values()]
    references, schemas = msgspec.json.schema_components(kinds, ref_template="#/components/schemas/{name}")
    payload = dict(zip(kinds, references, strict=True))
    channels: dict[str, Any] = {}
    operations: dict[str, Any] = {}
    for subject, endpoint in endpoints.items():
        at = endpoint.address
        channels[subject] = {
            "address": f"{subject}.{{{at}}}" if at else subject,
            "messages": {"request": {"payload": payload[endpoint.request]}},
        } | ({"parameters": {at: {}}} if at else {})
        channels[f"{subject}.reply"] = {
            "address": None,
            "messages": {"reply": {"payload": payload[endpoint.reply]}},
        }
        operations[subject] = {
            "action": "receive",
            "summary": f"Served by {endpoint.owner}; asked by {', '.join(endpoint.askers)}",
            "channel": {"$ref": f"#/channels/{subject}"},
            "reply": {"channel": {"$ref": f"#/channels/{subject}.reply"}},
        }
    for subject, topic in topics.items():
        messages = {"hint": {"payload": payload[topic.message]}}
        channels[subject] = {"address": f"{subject}.{{key}}", "parameters": {"key": {}}, "messages": messages}
        operations[subject] = {
            "action": "send",
            "summary": f"Sent by {', '.join(topic.speakers)}; heard by {', '.join(topic.hearers)}",
            "channel": {"$ref": f"#/channels/{subject}"},
        }
    return {
        "asyncapi": "3.0.0",
        "info": {"title": "Cogward's NATS subjects", "version": version("cogward"), "description": _ENVELOPE},
        "defaultContentType": "application/msgpack",
        "channels": channels,
        "operations": operations,
        "components": {"schemas": schemas},
    }


def _amount(limit: Limit) -> str:
    for size, name in ((1024 * MIB, "GiB"), (MIB, "MiB"), (KIB, "KiB")):
        if limit.unit == "bytes" and limit.value % size == 0:
            return f"{limit.value // size} {name}"
    return f"{limit.value:,} {limit.unit}"


def limits_page() -> str:
    rows = "".join(
        f"| {limit.what} | {_amount(limit)} | {limit.past_it} |\n"
        for limit in sorted(LIMITS, key=lambda x: x.what)
    )
    return (
        "# Limits\n\nThese are fixed. The ones that an operator sets are in [configuration](configuration.md).\n"
        "`tools/generate.py` writes this page from the declarations in the code.\n\n"
        f"| What | Limit | Past it |\n|---|---|---|\n{rows}"
    )


def generated() -> Iterator[tuple[str, str]]:
    for service in SERVICES:
        import_service(service)
    documents = {
        "events.schema": events_schema(),
        "asyncapi": asyncapi(),
        "openapi": describe(),
    }
    documents |= {f"{name}.schema": msgspec.json.schema(kind) for name, kind in FILES.items()}
    for name, document in documents.items():
        yield (
            f"proto/schemas/{name}.json",
            json.dumps(msgspec.to_builtins(document), indent=1, sort_keys=True) + "\n",
        )
    yield "docs/limits.md", limits_page()


def main() -> None:
    stale = {
        ROOT / name: text
        for name, text in generated()
        if not (ROOT / name).exists() or (ROOT / name).read_text() != text
    }
    if stale and "--check" in sys.argv:
        sys.exit(f"stale: {', '.join(path.name for path in stale)}; run tools/generate.py")
    for path, text in stale.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


if __name__ == "__main__":
    main()
