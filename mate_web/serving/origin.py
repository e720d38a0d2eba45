"""Keeps the pages of other sites away from a server's socket."""

from collections.abc import Sequence
from urllib.parse import urlsplit


def origin_allowed(origins: Sequence[str], hosts: Sequence[str], public_url: str | None) -> bool:
    """Whether a request comes from the server's own page, or from no page at all.

    Args:
        origins: The request's `Origin` headers. A client that is no browser sends none.
        hosts: The request's `Host` headers.
        public_url: Where others reach the server, if that is through a router or a tunnel.
    """
    own_hosts = {host.lower() for host in hosts}
    if public_url:
        own_hosts.add(urlsplit(public_url).netloc.lower())
    return all(origin.lower().partition("://")[2] in own_hosts for origin in origins)
