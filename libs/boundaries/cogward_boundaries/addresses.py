"""Which addresses a connection may reach. It is judged as the socket is opened, so it holds however a name resolves."""

import errno
import socket
from collections.abc import Callable
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import Any

_LOCAL = tuple(map(ip_network, (
    "127.0.0.0/8", "10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "::1/128", "fc00::/7",
    "0.0.0.0/32", "::/128",  # Connecting to these reaches this machine.
)))  # fmt: skip
_NAT64 = ip_network("64:ff9b::/96")
_GLOBAL_UNICAST = ip_network("2000::/3")


def is_local(address: str) -> bool:
    found = ip_address(address)
    if isinstance(found, IPv6Address) and found.ipv4_mapped:
        found = found.ipv4_mapped
    return any(found in network for network in _LOCAL)


def is_public(address: str) -> bool:
    """Not the opposite of `is_local`: a link-local address, for one, is neither."""
    found = ip_address(address)
    if isinstance(found, IPv6Address):
        inner = IPv4Address(found.packed[-4:]) if found in _NAT64 else found.ipv4_mapped or found.sixtofour
        return is_public(str(inner)) if inner else found.is_global and found in _GLOBAL_UNICAST
    return found.is_global and not found.is_multicast


def sockets_to(allowed: Callable[[str], bool], refusal: str) -> Callable[[Any], socket.socket]:
    """A `socket_factory` for aiohttp. The text of its connection error then holds `refusal`."""

    def opened(info: Any) -> socket.socket:
        family, kind, protocol, _, address = info
        if not allowed(address[0]):
            raise OSError(errno.EPERM, refusal)
        return socket.socket(family, kind, protocol)

    return opened
