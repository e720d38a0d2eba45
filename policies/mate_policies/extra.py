"""Says what training and checkpoints lack here. It imports none of that itself."""

from mate_data.exports.to_lerobot import missing_lerobot
from mate_envs.errors import SetupError


def require_lerobot() -> None:
    if advice := missing_lerobot():
        raise SetupError(advice)
