"""One hand's fingers. They never open just because their operator was away."""

from mate_envs.base.arrays import Array
from mate_envs.base.clock import TICK_S
from mate_envs.control.gait import towards
from mate_envs.robot.actions import ActionLayout
from mate_envs.robot.fingers import THUMB_CENTRED
from mate_envs.robot.g1 import GRIP_SPEED_PER_S
from mate_teleop.retarget.skeleton import Curls

# A trigger or a finger that is this near to a curl has taken it over.
_TOLERANCE = 0.1
# The thumb turns this far towards a finger that closes alone, so that their tips meet.
_PINCH_ROTATION = 0.3


def has_fingers(layout: ActionLayout) -> bool:
    """Whether the actions of `layout` move the fingers one by one."""
    return "right_thumb_rotation" in layout.names


def curls_of(action: Array, layout: ActionLayout, side: str) -> Curls:
    """Returns how far an `action` of this `layout` closes the fingers on that `side`."""
    if has_fingers(layout):
        return Curls(*action[layout.curls[side]].tolist())
    grip = float(layout.grip(action, side))
    return Curls(grip, grip, grip)


class FingerFollower:
    """Makes the fingers of one hand follow their operator.

    Args:
        layout: The layout of the actions.
        side: `"left"` or `"right"`.
    """

    def __init__(self, layout: ActionLayout, side: str) -> None:
        self._layout = layout
        self._side = side
        self._has_fingers = has_fingers(layout)
        self._curls = [0.0] * len(Curls._fields)
        self._locked = [False] * len(Curls._fields)
        self._ignored_ticks = 0

    @property
    def held(self) -> bool:
        """Whether a finger stays closed until the operator grips again."""
        fingers = zip(self._locked, self._curls, strict=True)
        return any(locked and curl > _TOLERANCE for locked, curl in fingers)

    def restart(self, action: Array) -> None:
        """Start from a robot that holds this `action`."""
        self._curls = list(curls_of(action, self._layout, self._side))

    def lock(self) -> None:
        """Keep each finger as it is, until the operator has closed it as far."""
        self._locked = [True] * len(self._curls)

    def ignore(self, ticks: int) -> None:
        """Let that many `ticks` of `follow` have no effect."""
        self._ignored_ticks = ticks

    def follow(self, wanted: Curls) -> None:
        """Move towards the `wanted` curls for one tick."""
        if self._ignored_ticks:
            self._ignored_ticks -= 1
            return
        for finger, (curl, goal) in enumerate(zip(self._curls, wanted, strict=True)):
            if goal >= curl - _TOLERANCE:
                self._locked[finger] = False
            if not self._locked[finger]:
                self._curls[finger] = towards(curl, goal, GRIP_SPEED_PER_S * TICK_S)

    def write_into(self, action: Array) -> None:
        """Set this hand's entries of `action`. The thumb faces the finger that is more closed."""
        curls = Curls(*self._curls)
        if self._has_fingers:
            rotation = THUMB_CENTRED + _PINCH_ROTATION * (curls.index_finger - curls.middle_finger)
            action[self._layout.hand[self._side]] = (rotation, *curls)
        else:
            action[self._layout.curls[self._side]] = curls.index_finger
