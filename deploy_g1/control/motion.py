"""The motor commands: a slow ramp to the start pose, and from there the simulator's controller."""

import numpy as np

from deploy_g1.control.bending import Bending
from deploy_g1.control.delay_compensation import DelayCompensation
from deploy_g1.control.safety import RAMP_RAD_S, limited
from deploy_g1.link.state import Bend
from deploy_g1.protocol.builds import joint_ranges
from deploy_g1.protocol.settings import BUILTIN, ConnectionSettings, Limits
from mate_envs.base.arrays import Array, clamp
from mate_envs.base.clock import TICK_S
from mate_envs.control.controller import Controller, start_pose
from mate_envs.control.walkers.bending import BendingWalker
from mate_envs.control.walkers.finding import find_walker
from mate_envs.control.walkers.interface import WalkerFile
from mate_envs.robot import g1
from mate_envs.robot.actions import STANDARD, ActionLayout
from mate_envs.robot.motors import MotorCommand
from mate_envs.robot.readings import Readings

#: How long the arms take to pass between Unitree's walking and us.
BLEND_S = 3.0

# Arms and fingers get the gains of Unitree's own examples. Legs and waist get the walker's, once
# it begins.
KP = g1.KP.copy()
KD = g1.KD.copy()
KP[g1.ARMS] = 60
KD[g1.ARMS] = 1.5
KP[g1.FINGERS] = 1.5
KD[g1.FINGERS] = 0.2

_DAMPING_KD = KD.copy()
_DAMPING_KD[g1.BODY] = 8.0
_ZEROS = np.zeros(len(g1.JOINT_NAMES))
#: The command that makes the robot limp.
DAMPING = MotorCommand(position=_ZEROS, kp=_ZEROS, kd=_DAMPING_KD, torque=_ZEROS)

_ELBOWS = [g1.JOINT_NAMES.index(f"{side}_elbow") for side in g1.SIDES]
#: An elbow's angle is above this when its arm hangs down.
_HANGING_ELBOW_RAD = 0.5


class Motion:
    """Computes the motor command of each tick.

    The constructor compiles the controller, or loads it from Numba's cache, so no tick does.

    Args:
        latency_s: The delay to compensate for our own walker. With Unitree's walking, None.
        walker: The walker that the controller runs.
        layout: The layout of the actions.

    Attributes:
        controller: The simulator's controller, for one robot.
        limits: The speed limits of the present client.
        action: The action in force, within the limits.
        weight: How far the arms follow us rather than Unitree's walking, from 0 to 1.
        controlled: Whether the controller drives. Before that, the joints keep a fixed pose.
    """

    def __init__(
        self, latency_s: float | None, walker: WalkerFile, layout: ActionLayout = STANDARD
    ) -> None:
        self.layout = layout
        self.controller = Controller(1, walker, action_layout=layout)
        self.limits = Limits()
        # These are views, so the controller too knows the gains that the motors have.
        self._walking_kp = self.controller.command.kp[0]
        self._walking_kd = self.controller.command.kd[0]
        for joints in (g1.ARMS, g1.FINGERS):
            self._walking_kp[joints] = KP[joints]
            self._walking_kd[joints] = KD[joints]
        self._latency_s = latency_s
        self._delay_compensation: DelayCompensation | None = None
        self._ranges = joint_ranges()
        self._bending: Bending | None = None
        if layout.lean is not None and isinstance(self.controller.walker, BendingWalker):
            self._bending = Bending(self.controller.walker.state, layout)
        self.reset()

    def reset(self) -> None:
        """Go back to how things are before `engage`."""
        self.action = self.layout.ready().astype(float)
        self.weight = 0.0
        self.controlled = False
        self._pose = start_pose()

    def engage(self, readings: Readings, locked_waist: bool) -> None:
        """Begin where the joints are.

        Args:
            readings: The robot's present readings.
            locked_waist: Whether its waist's roll and pitch are locked.
        """
        self.controller.locked_waist = locked_waist
        if self._latency_s is not None:
            self._delay_compensation = DelayCompensation(
                self._latency_s, self._walking_kp, self._walking_kd, locked_waist
            )
        self._pose = readings.joint_pos[0].copy()
        # Raised forearms may be held by an earlier program's weight, and would drop at weight 0.
        forearm_is_raised = self._pose[_ELBOWS].min() < _HANGING_ELBOW_RAD
        self.weight = 1.0 if forearm_is_raised else 0.0

    @property
    def speeds(self) -> Array:
        """The forward, leftward and turning speed in force."""
        return self.action[self.layout.velocity]

    @property
    def bend(self) -> Bend | None:
        """The posture in force, if the controller drives in an action mode that can bend."""
        return self._bending.bend if self._bending and self.controlled else None

    @property
    def is_bent(self) -> bool:
        """Whether the robot squats or leans, and so must straighten up before it can step."""
        return self._bending is not None and self.controlled and self._bending.is_bent

    @property
    def at_start(self) -> bool:
        """Whether the ramp is complete."""
        if self.weight != 1:
            return False
        if self.controlled:
            return np.array_equal(self.action, self.layout.ready())
        return np.array_equal(self._pose, start_pose())

    def ramp(self, readings: Readings) -> None:
        """Move one tick towards the start pose, given the `readings`.

        A bent robot rises first. Down there, the arms' way would lead through its legs or the
        floor.
        """
        if self.rise(readings):
            return
        step = RAMP_RAD_S * TICK_S
        if self.controlled:
            steps = np.full(self.layout.size, step)
            steps[self.layout.height] /= 10  # it is in metres
            self.action = clamp(self.layout.ready(), self.action - steps, self.action + steps)
        else:
            self._pose = clamp(start_pose(), self._pose - step, self._pose + step)
        self.weight = min(1.0, self.weight + TICK_S / BLEND_S)

    def rise(self, readings: Readings) -> bool:
        """Straighten up by one tick, given the `readings`. Returns whether that was needed."""
        if self._bending is None or not self.controlled:
            return False
        return self._bending.rise(self.action, readings)

    def fade(self) -> None:
        """Give the arms back to Unitree's walking, by one tick's share."""
        self.weight = max(0.0, self.weight - TICK_S / BLEND_S)

    def start_controller(self) -> None:
        """Let the controller drive. The robot must be in the start pose."""
        self.controller.reset()
        self.controlled = True

    def follow(self, goal: Array) -> None:
        """Move one tick towards the action `goal`, within the limits."""
        self.action = limited(goal, self.action, self.limits, self.layout)

    def stand(self) -> None:
        """Stop walking. Posture, arms and hands stay where they have been told to be so far."""
        self.action[self.layout.velocity] = 0
        if self._bending and self.controlled:
            self._bending.hold(self.action)

    def command(self, readings: Readings) -> MotorCommand:
        """Returns the command for all 43 joints, given the `readings`. Call it once per tick."""
        if self._delay_compensation and self.controlled:
            readings = self._delay_compensation(readings)
        output = self.controller(self.action[None], readings)
        torque = output.torque[0].copy()
        if self.controlled:
            position = clamp(output.position[0], *self._ranges)
            command = MotorCommand(position, self._walking_kp, self._walking_kd, torque)
        else:
            command = MotorCommand(self._pose, KP, KD, torque)
        if not np.isfinite(command).all():
            raise FloatingPointError("The controller gave a command that is not a number.")
        if self._delay_compensation:
            self._delay_compensation.sent(command)
        return command

    def proprioception(self, readings: Readings) -> dict[str, Array]:
        """Returns `agent_pos`, `joint_pos` and `joint_vel` as float32, given the `readings`."""
        vectors = self.controller.proprioception(readings)[0]
        return {key: vectors[part] for key, part in self.layout.proprio_parts.items()}


def motion_for(settings: ConnectionSettings) -> Motion:
    """Returns a new `Motion`, with the walker and the action mode that `settings` name."""
    latency_s = None if settings.walking == BUILTIN else settings.motor_latency_ms / 1000
    layout = settings.load_layout()
    return Motion(latency_s, find_walker(settings.walker, layout), layout)
