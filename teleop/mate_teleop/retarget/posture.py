"""The pelvis height, the waist's yaw and the lean, from the pose of the operator's head."""

import math

from mate_envs.base.arrays import Array, wrap_angle
from mate_envs.base.clock import TICK_S
from mate_envs.control.gait import towards
from mate_envs.robot import g1
from mate_envs.robot.actions import ActionLayout
from mate_teleop.retarget import curves
from mate_teleop.retarget.calibration import Calibration, neck_of
from mate_teleop.retarget.pickup import Pickup
from mate_teleop.retarget.poses import Pose, heading

#: From a person's hips to their neck, in the robot's metres: 60 cm for arms of the usual length.
TRUNK_M = 0.45
_MAX_BACKWARD_M = 0.1
_HEIGHT_TOLERANCE_M = 0.005
_ANGLE_TOLERANCE_RAD = 0.02


class _Entry:
    """One entry of the action. It follows the `wanted` value as fast as the robot can."""

    def __init__(self, speed_per_s: float, tolerance: float) -> None:
        self.value = 0.0
        self.wanted = 0.0
        self.pickup = Pickup(tolerance)
        self._step = speed_per_s * TICK_S

    def follow(self) -> None:
        self.value = towards(self.value, self.pickup.goal(self.value, self.wanted), self._step)


class _Bow:
    """Tells a bow from a step. A bow moves the neck forward and down, on an arc about the hips."""

    def __init__(self) -> None:
        self.advance_m = 0.0
        self.last_neck: Array | None = None

    @property
    def angle_rad(self) -> float:
        return math.asin(max(0.0, self.advance_m) / TRUNK_M)

    def update(self, neck: Array, drop_m: float, calibration: Calibration) -> None:
        """Whatever forward motion the neck's `drop_m` cannot explain counts as a step."""
        if self.last_neck is not None:
            self.advance_m += calibration.scale * float(calibration.ahead @ (neck - self.last_neck))
        self.last_neck = neck
        above_hips_m = min(TRUNK_M, max(0.0, TRUNK_M - drop_m))
        on_arc_m = math.sqrt(TRUNK_M**2 - above_hips_m**2)
        self.advance_m = min(on_arc_m, max(self.advance_m, -min(on_arc_m, _MAX_BACKWARD_M)))


class PostureFollower:
    """Makes the robot crouch, bow and turn its waist as its operator does.

    Only the neck's position bends the robot, so looking down does not.

    Args:
        layout: The layout of the actions. In one without a lean, a bow counts as a crouch.
    """

    def __init__(self, layout: ActionLayout) -> None:
        self._leans = layout.lean is not None
        self._bow = _Bow()
        self._height = _Entry(g1.HEIGHT_SPEED_M_S, _HEIGHT_TOLERANCE_M)
        self._waist = _Entry(g1.WAIST_SPEED_RAD_S, _ANGLE_TOLERANCE_RAD)
        self._lean = _Entry(g1.LEAN_SPEED_RAD_S, _ANGLE_TOLERANCE_RAD)
        self._entries = {"height": self._height, "waist": self._waist}
        self._indices = [layout.height, layout.waist_yaw]
        if layout.lean is not None:
            self._entries["lean"] = self._lean
            self._indices.append(layout.lean)

    @property
    def held(self) -> list[str]:
        """The parts that stay as the robot has them, until the operator has matched them."""
        return [name for name, entry in self._entries.items() if entry.pickup.waiting]

    def restart(self, action: Array) -> None:
        """Start from a robot that holds this `action`."""
        for entry, value in zip(self._entries.values(), action[self._indices], strict=True):
            entry.value = float(value)
            entry.pickup.waiting = False

    def take_over(self) -> None:
        """Keep each part as it is, until the operator has matched it."""
        for entry in self._entries.values():
            entry.pickup.wait()

    def forget_room(self) -> None:
        """The next pose is in another tracking space, so the way to it is no motion."""
        self._bow.last_neck = None

    def observe(self, head: Pose, calibration: Calibration, lean_rad: float | None) -> Array:
        """Find the posture that the operator asks for.

        Args:
            head: In the room.
            calibration: The operator's.
            lean_rad: The lean, if the client gives it in place of a bow.

        Returns:
            Where the operator stands: the neck's position in the room, less the bow's advance.
        """
        neck = neck_of(head)
        drop_m = calibration.scale * float(calibration.neck[2] - neck[2])
        head_yaw = wrap_angle(heading(head.rotation) - calibration.yaw)
        self._waist.wanted = curves.WAIST(head_yaw)
        if not self._leans:
            self._height.wanted = -curves.CROUCH(max(0.0, drop_m))
            return neck

        bow = self._bow
        bow.update(neck, drop_m if lean_rad is None else 0.0, calibration)
        hips_drop_m = drop_m - TRUNK_M * (1 - math.cos(bow.angle_rad))
        self._height.wanted = -curves.SQUAT(max(0.0, hips_drop_m + calibration.lowered_m))
        self._lean.wanted = curves.LEAN(bow.angle_rad) if lean_rad is None else lean_rad
        return neck - calibration.ahead * bow.advance_m / calibration.scale

    def follow(self) -> None:
        """Move for one tick."""
        for entry in self._entries.values():
            entry.follow()

    def write_into(self, action: Array) -> None:
        """Set the posture's entries of `action`."""
        action[self._indices] = [entry.value for entry in self._entries.values()]
