"""The STUN and TURN servers that pages use to reach each other."""

import re
from urllib.parse import unquote

from mate_envs.base.errors import InputError

_URL = re.compile(
    r"(?P<scheme>stuns?|turns?):(?:(?P<user>[^:@]+):(?P<password>.+)@)?(?P<rest>[\w.:\[\]-]+(\?transport=(udp|tcp))?)"
)


def ice_server(text: str) -> dict[str, str]:
    """As ``RTCPeerConnection`` takes it."""
    match = _URL.fullmatch(text.strip())
    if not match or bool(match["user"]) != match["scheme"].startswith("turn"):
        raise InputError(
            "An ICE server is stun:HOST[:PORT], or turn:USER:PASSWORD@HOST[:PORT] (turns: for TLS)."
        )
    login = (
        {"username": unquote(match["user"]), "credential": unquote(match["password"])}
        if match["user"]
        else {}
    )
    return {"urls": f"{match['scheme']}:{match['rest']}", **login}
