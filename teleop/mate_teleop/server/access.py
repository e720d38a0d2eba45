"""Who may come in: a token per seat, and pages of our own origin only."""

import base64
import hmac
import secrets
from collections.abc import Sequence
from urllib.parse import urlsplit

from mate_envs.base.errors import InputError
from mate_teleop.protocol import Refusal

SPECTATORS = "spectators"
SECRET_VARIABLE = "MATE_TELEOP_SECRET"
_SHORTEST_SECRET, _TOKEN_LETTERS = 16, 16


def make_tokens(agents: Sequence[str], secret: str | None = None) -> dict[str, str]:
    """80 bits each, in letters that can be typed in a headset. The same secret gives the same tokens."""
    if secret is not None and len(secret) < _SHORTEST_SECRET:
        raise InputError(
            f"{SECRET_VARIABLE} must have at least {_SHORTEST_SECRET} characters, or be unset."
        )
    key = secrets.token_bytes(32) if secret is None else secret.encode(errors="surrogateescape")
    digests = {seat: hmac.digest(key, seat.encode(), "sha256") for seat in (*agents, SPECTATORS)}
    return {
        seat: base64.b32encode(digest).decode().lower()[:_TOKEN_LETTERS]
        for seat, digest in digests.items()
    }


def seat_of(token: str, tokens: dict[str, str]) -> str | None:
    """None for a spectator."""
    for seat, known in tokens.items():
        if hmac.compare_digest(token.lower().encode(errors="replace"), known.encode()):
            return None if seat == SPECTATORS else seat
    raise Refusal(
        "wrong_token", "This link is not valid here. Use one that the running server printed."
    )


def origin_allowed(origins: Sequence[str], hosts: Sequence[str], public_url: str | None) -> bool:
    """From the request's headers. A client that is no browser sends no origin."""
    own = {
        host.lower() for host in (*hosts, *([urlsplit(public_url).netloc] if public_url else []))
    }
    return all(origin.lower().partition("://")[2] in own for origin in origins)
