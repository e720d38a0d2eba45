"""From a robot's own sensor readings to its motor commands and its proprioception. It knows no simulator."""

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.base.clock import TICK_S
from mate_envs.control.gait import leg_pose
from mate_envs.control.walkers.finding import shipped_walker
from mate_envs.control.walkers.interface import WalkerFile
from mate_envs.robot import action as layout
from mate_envs.robot import g1
from mate_envs.robot.actions import STANDARD, ActionLayout
from mate_envs.robot.g1 import ARM_SPEED_RAD_S, GRIP_SPEED_PER_S
from mate_envs.robot.hand import CLOSURE, finger_targets, measured_grip
from mate_envs.robot.hardware import LOCKED
from mate_envs.robot.kinematics import Kinematics
from mate_envs.robot.motors import MotorCommand
from mate_envs.robot.readings import PARTS, SIZE, Readings

#: Entries 3 to 20 measure what those of the action command.
AGENT_POS_NAMES = (
    *(f"gyro_{axis}" for axis in "xyz"),
    *layout.ACTION_NAMES[layout.HEIGHT :],
    *(f"gravity_{axis}" for axis in "xyz"),
)
PROPRIO_PARTS = {"agent_pos": slice(0, 24), "joint_pos": slice(24, 67), "joint_vel": slice(67, 110)}
_GYRO, _GRAVITY, _ANGLES, _SPEEDS = (np.arange(SIZE)[part] for part in PARTS.values())
#: Where their entries lie in the readings followed by the height and the two grips.
_PROPRIO = np.r_[
    _GYRO,
    SIZE,
    _ANGLES[g1.WAIST][0],
    _ANGLES[g1.ARMS],
    SIZE + 1,
    SIZE + 2,
    _GRAVITY,
    _ANGLES,
    _SPEEDS,
]
_CLOSURE = np.eye(SIZE)[:, _ANGLES[g1.FINGERS]] @ CLOSURE.T


def start_pose() -> Array:
    """The 43 joint angles that a robot must have when its controller is reset."""
    open_hands = (finger_targets(side, 0.0) for side in g1.SIDES)
    return np.concatenate([leg_pose(g1.STANDING_HEIGHT_M), np.zeros(3), g1.ARMS_READY, *open_hands])


class Controller:
    """The 50 Hz controller of ``count`` robots: the walker for legs and waist, servos for arms and fingers."""

    def __init__(
        self,
        count: int,
        walker: WalkerFile | None = None,
        locked_waist: bool = False,
        action_layout: ActionLayout = STANDARD,
    ) -> None:
        self.layout = action_layout
        self.locked_waist = locked_waist
        walker = walker or shipped_walker()
        self.walker, self._kinematics = walker.start(count), Kinematics(count)
        self._servos = np.zeros((count, 16))
        self._arms, self._grips = self._servos[:, :14], self._servos[:, 14:]
        self._step = np.tile([ARM_SPEED_RAD_S] * 14 + [GRIP_SPEED_PER_S] * 2, (count, 1)) * TICK_S
        position, torque = np.zeros((2, count, len(g1.JOINT_NAMES)))
        #: The latest command. Its gains are those that the motors are taken to have.
        self.command = MotorCommand(
            position, np.tile(walker.kp, (count, 1)), np.tile(walker.kd, (count, 1)), torque
        )
        self._lower_body, self._arm_angles = position[:, g1.LOWER_BODY], position[:, g1.ARMS]
        self._fingers, self._arm_torques = position[:, g1.FINGERS], torque[:, g1.ARMS]
        #: All that the controller remembers, as live arrays with one row per robot.
        self.memory = {**self.walker.memory, "arm_targets": self._arms, "grip_targets": self._grips}
        self.reset()

    def reset(self, robots: slice = slice(None)) -> None:
        """Start standing in ``start_pose()``."""
        self.walker.reset(robots)
        self._arms[robots], self._grips[robots] = g1.ARMS_READY, 0

    def __call__(self, actions: Array, readings: Readings) -> MotorCommand:
        """One tick. ``actions`` is (robots, 21), finite and within bounds. The next call overwrites the result."""
        servos, first = self._servos, layout.ARMS.start
        np.minimum(
            np.maximum(actions[:, first:].astype(float), servos - self._step),
            servos + self._step,
            out=servos,
        )
        torques = self._kinematics.gravity_torques(readings)
        self._arm_angles[:], self._arm_torques[:] = self._arms, torques[:, g1.ARMS]
        felt = self._with_a_free_waist(readings, torques) if self.locked_waist else readings
        self._lower_body[:] = self.walker.targets(actions[:, :first], felt, self.command)
        grips = self._grips.tolist()
        self._fingers[:] = [
            finger_targets("left", left) + finger_targets("right", right) for left, right in grips
        ]
        return self.command

    def _with_a_free_waist(self, readings: Readings, gravity_torques: Array) -> Readings:
        """The readings, with the locked joints bent as far as their servos would give way under the upper body.

        A walker has learnt to feel its load by that bend. Without it, it walks off when the arms are raised.
        """
        bent = Readings(readings.rows.copy())
        bent.joint_pos[:, LOCKED] = -gravity_torques[:, LOCKED] / self.command.kp[:, LOCKED]
        return bent

    def proprioception(self, readings: Readings) -> Array:
        """``agent_pos``, ``joint_pos`` and ``joint_vel`` side by side, as ``PROPRIO_PARTS`` says."""
        heights = self._kinematics.pelvis_heights(readings)
        closures = np.vecmat(readings.rows, _CLOSURE).tolist()
        derived = [
            (height - g1.STANDING_HEIGHT_M, measured_grip(left), measured_grip(right))
            for height, (left, right) in zip(heights, closures, strict=True)
        ]
        return np.concatenate((readings.rows, derived), 1).take(_PROPRIO, 1).astype(np.float32)
