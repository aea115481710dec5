"""Each service's NATS login, derived from the subjects that it serves, asks and hears."""

from collections.abc import Mapping

from cogward_proto import catalog
from cogward_proto.subjects import Service
from cogward_proto.tools import Json


def permissions(service: Service) -> Json:
    endpoints, topics = catalog.endpoints().values(), catalog.topics().values()
    asks = [e.subject + (".*" if e.address else "") for e in endpoints if service in e.askers]
    speaks = [f"{topic.subject}.>" for topic in topics if service in topic.speakers]
    hears = [f"{topic.subject}.>" for topic in topics if service in topic.hearers]
    return {
        "publish": {"allow": sorted([*asks, *speaks, "parcels.>"])},
        "subscribe": {
            "allow": sorted([f"{service}.>", f"inbox.{service}.>", f"parcels.{service}.>", *hears])
        },
        "allow_responses": {"max": 1, "expires": "1h"},
    }


def authorization(passwords: Mapping[Service, str]) -> Json:
    """The `authorization` block of a nats-server configuration."""
    users = [
        {"user": service, "password": password, "permissions": permissions(service)}
        for service, password in passwords.items()
    ]
    return {"users": users}
