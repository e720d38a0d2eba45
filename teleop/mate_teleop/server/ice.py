"""The STUN and TURN servers that pages use to reach each other for voice."""

import re
from urllib.parse import unquote

from mate_envs.base.errors import InputError
from mate_teleop.protocol import IceServer

_URL = re.compile(
    r"(?P<scheme>stuns?|turns?):"
    r"(?:(?P<user>[^:@]+):(?P<password>.+)@)?"
    r"(?P<address>[\w.:\[\]-]+(\?transport=(udp|tcp))?)"
)


def ice_server(text: str) -> IceServer:
    """Returns the server that `text`, a value of `--ice-server`, names."""
    match = _URL.fullmatch(text.strip())
    # A TURN server needs a login, and a STUN server takes none.
    if not match or bool(match["user"]) != match["scheme"].startswith("turn"):
        raise InputError(
            "An ICE server is stun:HOST[:PORT], or turn:USER:PASSWORD@HOST[:PORT] (turns: for TLS)."
        )
    server = IceServer(urls=f"{match['scheme']}:{match['address']}")
    if match["user"]:
        server["username"] = unquote(match["user"])
        server["credential"] = unquote(match["password"])
    return server
