"""Learning from joint episodes: training with LeRobot, checkpoints, servers and the benchmark."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

import gymnasium

if TYPE_CHECKING:
    from mate_data.eais.weights import eais_weights
    from mate_policies.drivers.checkpoint import Checkpoint
    from mate_policies.evaluation.run import evaluate

__all__ = ["Checkpoint", "eais_weights", "evaluate"]
_MODULES = {
    "Checkpoint": "mate_policies.drivers.checkpoint",
    "eais_weights": "mate_data.eais.weights",
    "evaluate": "mate_policies.evaluation.run",
}

#: LeRobot's workers import the package that an id names, and then make the environment.
LEROBOT_ENV_ID = "mate_policies/LeRobot-v0"
# LeRobot reads `task_description` from the outermost wrapper, so Gymnasium must add none.
gymnasium.register(
    LEROBOT_ENV_ID, "mate_policies.lerobot_env:make", order_enforce=False, disable_env_checker=True
)


def __getattr__(name: str) -> object:
    """Import a public name when it is first used, so that every command starts quickly."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return resolve_name(f"{_MODULES[name]}:{name}")
