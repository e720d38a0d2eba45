"""Where a server listens, and what its links begin with."""

import ipaddress
import socket
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from mate_envs.base.errors import InputError, SetupError
from mate_envs.base.options import whole_number


def _own_address() -> str:
    """The one from which this machine would reach others. Connecting a UDP socket sends nothing."""
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        try:
            probe.connect(("192.0.2.1", 9))
        except OSError:
            return socket.gethostname()
        return str(probe.getsockname()[0])


@dataclass(frozen=True)
class Address:
    host: str = "127.0.0.1"
    #: 0 takes any that is free.
    port: int = 0
    #: Where others reach it, if that is through a router or a tunnel.
    public_url: str | None = None
    #: Beyond loopback, TLS is used whatever this says.
    tls: bool = False
    cert: Path | None = None
    key: Path | None = None

    def __post_init__(self) -> None:
        whole_number("port", self.port, 0, 65_535)
        if self.key and not self.cert:
            raise InputError("--key needs the --cert that it belongs to.")
        if self.public_url is not None:
            try:
                parts = urlsplit(self.public_url)
                whole = (
                    parts.scheme == "https"
                    and (parts.hostname or "").encode("idna")
                    and parts.port != 0
                )
            except ValueError:
                whole = False
            if not whole or parts.path.strip("/") or parts.query or parts.fragment:
                raise InputError(
                    f"--public-url has the form https://HOST or https://HOST:PORT, not {self.public_url!r}."
                )

    def listen(self) -> "Listener":
        try:
            family = socket.AF_INET6 if ":" in self.host else socket.AF_INET
            return Listener(self, socket.create_server((self.host, self.port), family=family))
        except (OSError, TypeError) as error:
            raise SetupError(
                f"Cannot listen on {self.host} port {self.port}: {error}. Give another --host or --port."
            ) from None


@dataclass(frozen=True)
class Listener:
    address: Address
    socket: socket.socket

    @property
    def _bound(self) -> ipaddress.IPv4Address | ipaddress.IPv6Address:
        return ipaddress.ip_address(self.socket.getsockname()[0])

    @property
    def secure(self) -> bool:
        return self.address.tls or self.address.cert is not None or not self._bound.is_loopback

    @property
    def url(self) -> str:
        if self.address.public_url:
            return self.address.public_url.rstrip("/")
        host = _own_address() if self._bound.is_unspecified else self.address.host
        return f"http{'s' * self.secure}://{f'[{host}]' if ':' in host else host}:{self.socket.getsockname()[1]}"
