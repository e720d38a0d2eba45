"""Chooses the client for a URL. Each is imported only when it is needed, since that is slow."""

from collections.abc import Collection

from mate_envs.base.extras import require
from mate_policies.contract import Contract
from mate_policies.drivers.servers.client import Client

SCHEMES = ("ws", "wss", "groot", "oft+http", "oft+https")


def is_server_url(name: str) -> bool:
    """Whether `name` has one of the `SCHEMES`. Other packages may have drivers with others."""
    scheme, separator, _ = name.partition("://")
    return bool(separator) and scheme in SCHEMES


def client_for(url: str, contract: Contract | None, allow: Collection[str]) -> Client:
    """Connects to a policy server.

    Args:
        url: Its address, which begins with one of `SCHEMES`.
        contract: What its policy was trained on, if the user has said so.
        allow: The differences from that which the user accepts.

    Returns:
        The driver.
    """
    scheme = url.partition("://")[0]
    if scheme in ("ws", "wss"):
        from mate_policies.drivers.servers.openpi import OpenpiClient

        return OpenpiClient(url, contract, allow)
    if scheme == "groot":
        require("groot", "A GR00T server", "zmq")
        from mate_policies.drivers.servers.groot import GrootClient

        return GrootClient(url, contract, allow)
    from mate_policies.drivers.servers.oft import OftClient

    return OftClient(url, contract, allow)
