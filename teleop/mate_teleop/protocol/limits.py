"""What a server accepts, and how it refuses the rest."""

import json

from mate_envs.base.errors import MateError

VERSION = 1
SOCKET_PATH = "/ws"
MAX_MESSAGE_BYTES = 16_384
MAX_MESSAGES_PER_S = 200
MAX_BYTES_PER_S = 200_000
MAX_SPECTATORS = 8
MAX_NAME_CHARACTERS = 40
#: A session forgets older lines of its log.
MAX_LOG_ENTRIES = 200
#: Of the `scene` message, which is the only large one that a server sends.
MAX_SCENE_BYTES = 64 * 2**20
#: The code with which a socket is closed after a refusal.
REFUSED = 4000


class Refusal(MateError):
    """A server does not accept a connection or a message.

    Args:
        code: The cause, for programs, such as `"wrong_token"`.
        text: The cause, for people.
    """

    def __init__(self, code: str, text: str) -> None:
        super().__init__(text)
        self.code = code

    def __reduce__(self) -> tuple[type["Refusal"], tuple[str, str]]:
        return Refusal, (self.code, str(self))

    def to_json(self) -> str:
        """Returns the `refusal` message that informs the client."""
        return json.dumps({"type": "refusal", "code": self.code, "message": str(self)})
