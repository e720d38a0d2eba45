"""The networks' inputs and outputs: how each number is scaled, and what it becomes in a mirror."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag

from mate_envs.base.arrays import Array
from mate_envs.robot import g1

_Signs = tuple[int, ...]
_Scale = float | tuple[float, ...]


class Signal(NamedTuple):
    """A vector that a network takes or gives.

    Attributes:
        scale: The factors that bring its entries to a size of about 1.
        mirror: The matrix that gives the same vector for the robot's left-right mirror image.
    """

    scale: Array
    mirror: Array

    @property
    def size(self) -> int:
        """The number of entries."""
        return len(self.scale)


def single(signs: _Signs, scale: _Scale = 1) -> Signal:
    """Describe something that lies on the robot's middle plane.

    Args:
        signs: For each entry, -1 if a mirror negates it, and otherwise 1.
        scale: One factor, or one for each entry.

    Returns:
        The signal.
    """
    return Signal(np.broadcast_to(scale, len(signs)), np.diag(signs))


def paired(signs: _Signs, scale: _Scale = 1) -> Signal:
    """Returns a left and then a right part, each with the `signs` and the `scale` of `single`."""
    one_side = single(signs, scale)
    swap_sides = np.array([[0, 1], [1, 0]])
    return Signal(np.tile(one_side.scale, 2), np.kron(swap_sides, one_side.mirror))


def joined(*parts: Signal) -> Signal:
    """Returns the signal that has these parts one after another."""
    scales = [part.scale for part in parts]
    mirrors = [part.mirror for part in parts]
    return Signal(np.concatenate(scales), block_diag(*mirrors))


def _joint_signs(names: tuple[str, ...]) -> _Signs:
    return tuple(-1 if name.endswith(("roll", "yaw")) else 1 for name in names)


_LEG = _joint_signs(g1.LEG_JOINTS)
_WAIST = _joint_signs(g1.WAIST_JOINTS)
_ARM = _joint_signs(g1.ARM_JOINTS[:4])
_VECTOR = (1, -1, 1)
_ANGULAR_VELOCITY = (-1, 1, -1)
_TWIST = (1, -1, -1)

ACTION = paired(_LEG)
VALUE = single((1,))
# These are in the order in which `mate_envs.control.walkers.own_state` writes them.
_FRAME = joined(
    single(_ANGULAR_VELOCITY, 1.5),  # the gyro
    single(_VECTOR[:2], 6),  # gravity
    paired(_LEG, 4),  # the legs' angles, from the pose
    paired(_LEG, 0.4),  # their speeds
    ACTION,
    single(_WAIST, 25),  # the waist's deflection
)
_CONTEXT = joined(
    single(_WAIST[:1], 2),  # the waist's yaw
    single(_WAIST),  # the waist's speeds
    paired(_ARM, 1.2),  # the arms' angles
    paired(_ARM, 0.4),  # their speeds
    single(_TWIST, (2.5, 4, 2)),  # the command
    single((1,), 12),  # the height
    single((-1, -1, 1, 1)),  # the clock: the mirror image is half a period ahead
)
ESTIMATE = joined(
    single(_VECTOR, 4),  # the pelvis's velocity
    single(_VECTOR, 0.06),  # the force on the hands
    single((-1,), 0.2),  # its moment about the vertical
    single(_VECTOR, (15, 15, 30)),  # the balance point, and the error in height
    paired((1,)),  # whether each foot touches the floor
)
_DRIFT = single(_TWIST, 8)
SENSED = joined(_FRAME, _CONTEXT)
ESTIMATOR_INPUT = joined(SENSED, _FRAME, _FRAME)
ACTOR_INPUT = joined(SENSED, ESTIMATE, _DRIFT)
#: The actor's input with the truth in place of its estimates, then what only the simulator knows.
CRITIC_INPUT = joined(
    ACTOR_INPUT,
    # Each sole's x, y and clearance, and the y and z of its direction.
    paired((1, -1, 1, -1, 1), (6, 6, 25, 5, 5)),
    single(_VECTOR, 0.06),  # the coming change of the load
    single(_TWIST, 2),  # the coming change of the command
    # The friction, the drag on the hands, and the coming change of height.
    single((1, 1, 1), (3, 0.05, 12)),
)


class Inputs(NamedTuple):
    """What each of an agent's three networks takes."""

    estimator: Signal
    actor: Signal
    critic: Signal


UPRIGHT = Inputs(ESTIMATOR_INPUT, ACTOR_INPUT, CRITIC_INPUT)
_BEND = single((1, 1), (10, 2))  # the depth of the squat, and the bow
BENT = Inputs(
    joined(ESTIMATOR_INPUT, _BEND),
    joined(ACTOR_INPUT, _BEND),
    joined(CRITIC_INPUT, _BEND, single((1,), 2)),  # the coming change of the lean
)
