"""The skill that pours from one container into another."""

import numpy as np
from scipy.spatial.transform import Rotation

from mate_envs.base.arrays import Array, clamp, yaw_matrix, yaw_of
from mate_envs.drivers.experts.arguments import check_side
from mate_envs.drivers.experts.handling import standing_at
from mate_envs.drivers.experts.robot import HandPose, Robot
from mate_envs.drivers.experts.skills import Skill, inward, lock_arm, ramp, reach

#: Nothing runs out at the first tilt. It begins at the second, and has ended by the last.
_TILTS_RAD = np.radians([65, 93, 125])
#: At those tilts, how far the lip is above the other's opening, and short of its middle. It starts
#: high, since until the container is level, its body hangs below the lip.
_ABOVE_M = (0.06, 0.018, 0.016)
_SHORT_M = (0.045, 0.037, 0.022)
_LEVELLING_S = 1.5
#: The contents gather speed along the wall if the container tips faster.
_POURING_S = 3.0
_DRAINING_S = 0.6
#: Faster feedback makes the lip swing from side to side.
_AIM_GAIN_PER_S = 1.0
_MAX_CORRECTION_M = 0.06


def _opening(me: Robot, container: str) -> tuple[Array, float]:
    """The middle of a container's opening in the room's frame, and half its size along x."""
    floor = f"{container}/floor"
    half_depth_m, _, height_m = me.world.relative(f"{container}/rim", floor)[0]
    return me.position(floor) + height_m * me.rotation(floor)[:, 2], half_depth_m


class _Aim:
    """Finds the goals of a hand that keep the lip of what it holds over another container."""

    def __init__(self, me: Robot, prop: str, into: str, side: str) -> None:
        self._me = me
        self._prop = prop
        self._into = into
        self._side = side
        self._upright = standing_at(me, prop, me.position(prop), side).rotation
        forward, left, _ = yaw_matrix(float(yaw_of(self._upright))).T
        self._towards = inward(side) * left
        self._axis = -inward(side) * forward

        middle, radius_m = _opening(me, prop)
        lip = middle + radius_m * self._towards
        hand = me.hand(side)
        self._lip_in_hand = (lip - hand.position) @ hand.rotation
        self._lip_in_prop = (lip - me.position(prop)) @ me.rotation(prop)
        self._correction = np.zeros(3)

    def _target(self, tilt_rad: float) -> Array:
        middle, _ = _opening(self._me, self._into)
        above_m = np.interp(tilt_rad, _TILTS_RAD, _ABOVE_M)
        short_m = np.interp(tilt_rad, _TILTS_RAD, _SHORT_M)
        return middle + (0, 0, above_m) - short_m * self._towards

    def goal(self, tilt_rad: float) -> HandPose:
        """The hand's goal at that tilt."""
        rotation = Rotation.from_rotvec(tilt_rad * self._axis).as_matrix() @ self._upright
        lip = self._target(tilt_rad) + self._correction
        return HandPose(lip - rotation @ self._lip_in_hand, rotation)

    def tilt(self, from_rad: float, to_rad: float, seconds: float) -> Skill:
        """Turn about the lip. Feedback allows for the arm's sag, and for the grip's slip."""
        me = self._me
        for fraction in ramp(me, seconds / me.style.pace):
            tilt_rad = from_rad + fraction * (to_rad - from_rad)
            lip = me.position(self._prop) + me.rotation(self._prop) @ self._lip_in_prop
            change = _AIM_GAIN_PER_S * me.step_s * (self._target(tilt_rad) - lip)
            correction = self._correction + change
            self._correction = clamp(correction, -_MAX_CORRECTION_M, _MAX_CORRECTION_M)
            me.hands[self._side] = self.goal(tilt_rad)
            yield


def pour(me: Robot, prop: str, into: str, side: str = "right") -> Skill:
    """Empty a held container into another one, and turn it upright again.

    The robot does not walk. It rolls its hand inwards by 125 degrees, and keeps the lip over the
    other container, also if that moves. The other's opening is best 0.35 m ahead of the middle of
    the pelvis, and 0.9 m above the floor. The result is not checked.

    Args:
        me: The robot. It holds the container upright, as after `pick_up`.
        prop: The round container that it holds, such as an `OpenBottle`'s name.
        into: The container to fill, such as a `Cup`'s name.
        side: The hand that holds `prop`.

    Yields:
        Once per step.

    Example:
        ```python
        yield from fetch(me, "bottle/grip", "table")
        yield from walk_to(me, me.pose_of("bowl").moved(-0.35))
        yield from pour(me, "bottle", into="bowl")
        ```
    """
    check_side(side)
    me.decide_on(into)
    carrying = me.aim(side)
    aim = _Aim(me, prop, into, side)
    first_rad, level_rad, last_rad = _TILTS_RAD
    yield from reach(me, side, lambda: aim.goal(first_rad))
    yield from aim.tilt(first_rad, level_rad, _LEVELLING_S)
    yield from aim.tilt(level_rad, last_rad, _POURING_S)
    yield from aim.tilt(last_rad, last_rad, _DRAINING_S)
    yield from aim.tilt(last_rad, first_rad, _LEVELLING_S)
    yield from reach(me, side, carrying)
    lock_arm(me, side)
