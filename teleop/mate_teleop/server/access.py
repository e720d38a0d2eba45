"""Access control: a token per seat, and only pages of the server's own origin."""

import base64
import hmac
import secrets
from collections.abc import Mapping, Sequence

from mate_envs.base.errors import InputError
from mate_teleop.protocol import Refusal

SPECTATORS = "spectators"
SECRET_VARIABLE = "MATE_TELEOP_SECRET"
_MIN_SECRET_LENGTH = 16
_TOKEN_LENGTH = 16


def make_tokens(agents: Sequence[str], secret: str | None = None) -> dict[str, str]:
    """Make the tokens: 80 bits each, in letters that can be typed in a headset.

    Args:
        agents: The robots.
        secret: The same secret gives the same tokens. None gives random ones.

    Returns:
        A token for each robot, and one for `SPECTATORS`.
    """
    if secret is not None and len(secret) < _MIN_SECRET_LENGTH:
        raise InputError(
            f"{SECRET_VARIABLE} must have at least {_MIN_SECRET_LENGTH} characters, or be unset."
        )
    key = secrets.token_bytes(32) if secret is None else secret.encode(errors="surrogateescape")
    tokens = {}
    for seat in (*agents, SPECTATORS):
        digest = hmac.digest(key, seat.encode(), "sha256")
        tokens[seat] = base64.b32encode(digest).decode().lower()[:_TOKEN_LENGTH]
    return tokens


def seat_of(token: str, tokens: Mapping[str, str]) -> str | None:
    """Find the seat that a token is for.

    Args:
        token: What the client sent.
        tokens: From `make_tokens`.

    Returns:
        The robot, or None for a spectator.

    Raises:
        Refusal: If the token is not known.
    """
    given = token.lower().encode(errors="replace")
    for seat, known in tokens.items():
        if hmac.compare_digest(given, known.encode()):
            return None if seat == SPECTATORS else seat
    raise Refusal(
        "wrong_token",
        "This link is not valid here. The links change each time the server starts, "
        "so ask for one that the running server printed.",
    )
