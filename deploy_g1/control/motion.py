"""What the motors are told in each tick: a slow ramp to the start pose, and from there the simulator's controller."""

import numpy as np

from deploy_g1.control.delay_compensation import DelayCompensation
from deploy_g1.control.safety import limited
from deploy_g1.protocol.builds import joint_ranges
from deploy_g1.protocol.settings import Limits
from mate_envs.base.arrays import Array, clamp
from mate_envs.base.clock import TICK_S
from mate_envs.control.controller import Controller, start_pose
from mate_envs.control.walkers.interface import WalkerFile
from mate_envs.robot import action as layout
from mate_envs.robot import g1
from mate_envs.robot.motors import MotorCommand
from mate_envs.robot.readings import Readings

RAMP_RAD_S, BLEND_S = 0.5, 3.0
#: Arms and fingers get the gains of Unitree's own examples. Legs and waist get the walker's, once it begins.
KP, KD = g1.KP.copy(), g1.KD.copy()
KP[g1.ARMS], KD[g1.ARMS], KP[g1.FINGERS], KD[g1.FINGERS] = 60, 1.5, 1.5, 0.2
_ZEROS = np.zeros(len(g1.JOINT_NAMES))
DAMPING = MotorCommand(
    _ZEROS, _ZEROS, np.where(np.arange(len(KD)) < g1.FINGERS.start, 8.0, KD), _ZEROS
)
_ELBOWS = [g1.JOINT_NAMES.index(f"{side}_elbow") for side in g1.SIDES]
_HANGING_ELBOW_RAD = 0.5


class Motion:
    """``latency_s`` is for our own walker. With Unitree's walking, give None."""

    def __init__(self, latency_s: float | None, walker: WalkerFile) -> None:
        self.controller, self.limits = Controller(1, walker), Limits()
        kp, kd, upper = (
            self.controller.command.kp[0],
            self.controller.command.kd[0],
            slice(g1.ARMS.start, None),
        )
        kp[upper], kd[upper] = KP[upper], KD[upper]
        self._walking_gains = kp, kd
        self._latency_s = latency_s
        self._foresight: DelayCompensation | None = None
        self._ranges = joint_ranges()
        self.reset()

    def reset(self) -> None:
        #: The action in force, within the limits.
        self.action = layout.ready_action().astype(float)
        #: How far the arms follow us rather than Unitree's walking, from 0 to 1.
        self.weight = 0.0
        #: Whether the controller drives. Before, the joints keep a fixed pose.
        self.controlled = False
        self._pose = start_pose()

    def engage(self, readings: Readings, locked_waist: bool) -> None:
        """Begin where the joints are."""
        self.controller.locked_waist = locked_waist
        if self._latency_s is not None:
            self._foresight = DelayCompensation(self._latency_s, *self._walking_gains, locked_waist)
        self._pose = readings.joint_pos[0].copy()
        # Raised forearms may be under an earlier program's weight, and would drop if ours began at 0.
        self.weight = float(self._pose[_ELBOWS].min() < _HANGING_ELBOW_RAD)

    @property
    def at_start(self) -> bool:
        present, start = (
            (self.action, layout.ready_action()) if self.controlled else (self._pose, start_pose())
        )
        return self.weight == 1 and np.array_equal(present, start)

    def ramp(self) -> None:
        """One tick towards the start pose."""
        step = RAMP_RAD_S * TICK_S
        if self.controlled:
            steps = np.full(layout.SIZE, step)
            steps[layout.HEIGHT] /= 10
            self.action = clamp(layout.ready_action(), self.action - steps, self.action + steps)
        else:
            self._pose = clamp(start_pose(), self._pose - step, self._pose + step)
        self.weight = min(1.0, self.weight + TICK_S / BLEND_S)

    def fade(self) -> None:
        """One tick of giving the arms back."""
        self.weight = max(0.0, self.weight - TICK_S / BLEND_S)

    def start_controller(self) -> None:
        self.controller.reset()
        self.controlled = True

    def follow(self, goal: Array) -> None:
        self.action = limited(goal, self.action, self.limits)

    def stand(self) -> None:
        """Arms and grip stay where they have been told to be so far."""
        self.action[layout.VELOCITY] = 0

    def command(self, readings: Readings) -> MotorCommand:
        """Call this once in each tick."""
        seen = self._foresight(readings) if self._foresight and self.controlled else readings
        made = self.controller(self.action[None], seen)
        position = clamp(made.position[0], *self._ranges) if self.controlled else self._pose
        kp, kd = self._walking_gains if self.controlled else (KP, KD)
        command = MotorCommand(position, kp, kd, made.torque[0].copy())
        if not np.isfinite(command).all():
            raise FloatingPointError("The controller gave a command that is not a number.")
        if self._foresight:
            self._foresight.sent(command)
        return command
