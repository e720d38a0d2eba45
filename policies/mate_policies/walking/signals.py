"""The networks' inputs and outputs: how each number is scaled to about 1, and what it becomes in a mirror."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag

from mate_envs.base.arrays import Array
from mate_envs.robot import g1


class Signal(NamedTuple):
    """``mirror`` takes a vector to the same vector of the robot's left-right mirror image."""

    scale: Array
    mirror: Array


def single(signs: Array | tuple[int, ...], scale: float | tuple[float, ...] = 1) -> Signal:
    """Of something on the middle plane."""
    return Signal(np.broadcast_to(scale, len(signs)), np.diag(signs))


def paired(signs: Array | tuple[int, ...], scale: float | tuple[float, ...] = 1) -> Signal:
    """Of something on the left, followed by the same on the right."""
    one = single(signs, scale)
    return Signal(np.tile(one.scale, 2), np.kron([[0, 1], [1, 0]], one.mirror))


def joined(*parts: Signal) -> Signal:
    return Signal(
        np.concatenate([part.scale for part in parts]), block_diag(*(part.mirror for part in parts))
    )


def _joints(names: tuple[str, ...]) -> tuple[int, ...]:
    return tuple(-1 if name.endswith(("roll", "yaw")) else 1 for name in names)


_LEG, _WAIST, _ARM = _joints(g1.LEG_JOINTS), _joints(g1.WAIST_JOINTS), _joints(g1.ARM_JOINTS[:4])
_VECTOR, _SPIN, _TWIST = (1, -1, 1), (-1, 1, -1), (1, -1, -1)

ACTION = paired(_LEG)
VALUE = single((1,))
#: The next four are in the order in which ``OwnWalker`` gathers them.
_FRAME = joined(
    single(_SPIN, 1.5),  # gyro
    single(_VECTOR[:2], 6),  # gravity
    paired(_LEG, 4),  # angles, from the pose
    paired(_LEG, 0.4),  # speeds
    ACTION,
    single(_WAIST, 25),  # the waist's deflection
)
_CONTEXT = joined(
    single(_WAIST[:1], 2),
    single(_WAIST),  # speeds
    paired(_ARM, 1.2),
    paired(_ARM, 0.4),  # speeds
    single(_TWIST, (2.5, 4, 2)),  # the command
    single((1,), 12),  # the height
    single((-1, -1, 1, 1)),  # the clock: the mirror image is half a cycle on
)
ESTIMATE = joined(
    single(_VECTOR, 4),  # the pelvis's velocity
    single(_VECTOR, 0.06),  # the force on the hands
    single((-1,), 0.2),  # its moment about the vertical
    single(_VECTOR, (15, 15, 30)),  # the balance point, and the error in height
    paired((1,)),  # whether each foot is down
)
SENSED = joined(_FRAME, _CONTEXT)
ESTIMATOR_INPUT = joined(SENSED, _FRAME, _FRAME)
ACTOR_INPUT = joined(SENSED, ESTIMATE, single(_TWIST, 8))
#: The actor's input with the truth in place of its estimates, and then what only the simulator knows.
CRITIC_INPUT = joined(
    ACTOR_INPUT,
    paired(
        (1, -1, 1, -1, 1), (6, 6, 25, 5, 5)
    ),  # each sole's x, y and clearance, and the y and z of its direction
    single(_VECTOR, 0.06),  # the load that is to come
    single(_TWIST, 2),  # the command that is to come
    single(
        (1, 1, 1), (3, 0.05, 12)
    ),  # friction, the drag on the hands, and the height that is to come
)
