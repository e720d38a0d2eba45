"""Where a server listens, and what its links begin with."""

import ipaddress
import socket
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from mate_envs.base.errors import InputError, SetupError
from mate_envs.base.options import whole_number

# This address is reserved for documentation, so it belongs to nobody.
_ANY_OTHER_HOST = ("192.0.2.1", 9)


def _own_address() -> str:
    """The address from which this machine reaches others. Connecting a UDP socket sends nothing."""
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        try:
            probe.connect(_ANY_OTHER_HOST)
        except OSError:
            return socket.gethostname()
        return str(probe.getsockname()[0])


def _is_https_origin(url: str) -> bool:
    """Whether the URL is https://HOST or https://HOST:PORT, and nothing more."""
    try:
        parts = urlsplit(url)
        host = (parts.hostname or "").encode("idna")
        port = parts.port
    except ValueError:
        return False
    has_more = parts.path.strip("/") or parts.query or parts.fragment
    return parts.scheme == "https" and bool(host) and port != 0 and not has_more


@dataclass(frozen=True)
class Address:
    """The network options of a server.

    Attributes:
        host: The interface to listen on.
        port: 0 takes any free port.
        public_url: Where others reach the server, if that is through a router or a tunnel.
        tls: Whether to use TLS on loopback. Beyond loopback, it is always used.
        cert: A PEM certificate, in place of a self-signed one.
        key: Its key, if that is in another file.
    """

    host: str = "127.0.0.1"
    port: int = 0
    public_url: str | None = None
    tls: bool = False
    cert: Path | None = None
    key: Path | None = None

    def __post_init__(self) -> None:
        whole_number("port", self.port, 0, 65_535)
        if self.key and not self.cert:
            raise InputError("--key needs the --cert that it belongs to.")
        if self.public_url is not None and not _is_https_origin(self.public_url):
            raise InputError(
                "--public-url has the form https://HOST or https://HOST:PORT, "
                f"not {self.public_url!r}."
            )

    def listen(self) -> "Listener":
        """Returns a socket that listens at this address."""
        try:
            family = socket.AF_INET6 if ":" in self.host else socket.AF_INET
            return Listener(self, socket.create_server((self.host, self.port), family=family))
        except (OSError, TypeError) as error:
            raise SetupError(
                f"Cannot listen on {self.host} port {self.port}: {error}. "
                "Give another --host or --port."
            ) from None


@dataclass(frozen=True)
class Listener:
    """A listening socket, and the address that it was opened for."""

    address: Address
    socket: socket.socket

    @property
    def _bound_ip(self) -> ipaddress.IPv4Address | ipaddress.IPv6Address:
        return ipaddress.ip_address(self.socket.getsockname()[0])

    @property
    def secure(self) -> bool:
        """Whether TLS is used."""
        return self.address.tls or self.address.cert is not None or not self._bound_ip.is_loopback

    @property
    def url(self) -> str:
        """What the links begin with."""
        if self.address.public_url:
            return self.address.public_url.rstrip("/")
        scheme = "https" if self.secure else "http"
        host = _own_address() if self._bound_ip.is_unspecified else self.address.host
        if ":" in host:
            host = f"[{host}]"
        port = self.socket.getsockname()[1]
        return f"{scheme}://{host}:{port}"
