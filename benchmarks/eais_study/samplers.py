"""The samplers that are compared, as weights that `mate train` reads."""

import numpy as np

from mate_data.eais.stored import DatasetWeights
from mate_data.eais.weights import Weights
from mate_envs.robot.actions import STANDARD

#: LeRobot's own shuffling, which needs no weights.
UNIFORM = "uniform"
#: A target that moves less than this, in radians or grip, is at rest.
_LEAST_CHANGE = 0.01
#: Training refuses a weight of zero.
_NEVER = 1e-12


def drop_idle(source):
    """Leave out each window whose executed actions have no speed and move no target."""
    action = source.recording.action
    frames = np.arange(len(action))[:, None] + np.arange(source.n_action_steps)
    windows = action[np.minimum(frames, source.recording.last_frames()[:, None])]
    walks = windows[:, :, STANDARD.velocity].any(axis=(1, 2))
    moves = np.ptp(windows, axis=1).max(axis=1) >= _LEAST_CHANGE
    return Weights(np.where(walks | moves, 1, _NEVER), np.ones(len(action)))


def without_progress(source):
    weights = source.computed()
    return Weights(np.ones_like(weights.progress), weights.interaction)


def without_interaction(source):
    weights = source.computed()
    return Weights(weights.progress, np.ones_like(weights.interaction))


#: Each function takes a `DatasetWeights`.
WEIGHTED = {
    "eais": DatasetWeights.computed,
    "drop-idle": drop_idle,
    "no-progress": without_progress,
    "no-interaction": without_interaction,
}
SAMPLERS = (UNIFORM, *WEIGHTED)
