"""The whole-body walker: an upright walker, and a second pair of networks that squats and leans.

The *bent* networks take over as the robot leaves the postures of the standard action. Within those
postures, and whenever it steps, the robot is driven by the upright networks alone.

Both pairs see the robot relative to its commanded posture. The bent networks get two more inputs:
the *depth* of the squat below the lowest crouch, and the posture's `bow`.

The robot leans only as far as its waist can hold. With outstretched arms or a load, that is less
than the largest lean.
"""

from collections.abc import Callable

import numpy as np
from typing_extensions import override

from mate_envs.base.arrays import Array
from mate_envs.base.clock import TICK_S
from mate_envs.base.compiled import compiled
from mate_envs.control.gait import COMMAND_SIZE, WALK_HEIGHT_M, towards, walks
from mate_envs.control.posture import CROUCH_HEIGHT_M, posture_at
from mate_envs.control.walkers.interface import Walker
from mate_envs.control.walkers.network import Network
from mate_envs.control.walkers.own_state import WalkerState
from mate_envs.robot import g1
from mate_envs.robot.motors import MotorCommand
from mate_envs.robot.readings import Readings

#: How many inputs each bent network has after those of its upright counterpart.
BEND_INPUTS = 2
#: Where a whole-body command has the lean (rad). The other entries are an upright walker's.
LEAN = COMMAND_SIZE

_HEIGHT = 3
_WAIST_PITCH = g1.JOINT_NAMES.index("waist_pitch")
# The bent networks have taken over completely at this depth, or at this bow.
_TAKEOVER_DEPTH_M = 0.05
_TAKEOVER_BOW = 0.15
# At the largest lean, the weight of the upper body bends the waist's servo by this much.
_WAIST_SAG_RAD = 0.1
# The waist's pitch has 35 N m in Unitree's URDF. The rest is for moving the arms and the body.
_WAIST_HOLDS_N_M = 33.0
# The fastest that the lean may grow, per N m that the waist has to spare.
_LEAN_STEP_PER_N_M = 0.05 * TICK_S
# The waist's torque is averaged over 0.4 s, so that the torso's own swing does not feed back.
_TORQUE_SMOOTHING = TICK_S / 0.4
_ROUNDING_M = 1e-6  # actions are float32
_HEIGHT_STEP = g1.HEIGHT_SPEED_M_S * TICK_S
_LEAN_STEP = g1.LEAN_SPEED_RAD_S * TICK_S

Function = Callable[[Array], Array]


class BendingState:
    """What the whole-body walker remembers of some robots, around its bent networks.

    In each tick, call `estimator_input`, `actor_input` and `targets` in this order, as for a
    `WalkerState`. Training runs this same code.

    Args:
        count: The number of robots.
        estimator: The upright estimator.
        actor: The upright actor.

    Attributes:
        gaits: The upright walker's commands in force, and the gait clocks.
        output: The latest output of both actors together.
        memory: All that passes from one tick to the next, as live arrays.
        posture: The posture that is in force.
        takeover: The share of the bent networks in each robot's targets, from 0 to 1.
        bend_inputs: The depth and the bow, of shape (robots, 2).
    """

    def __init__(self, count: int, estimator: Function, actor: Function) -> None:
        self._upright = WalkerState(count)
        self._estimator = estimator
        self._actor = actor
        self._depth = np.zeros(count)
        self._lean = np.zeros(count)
        self._waist_torque = np.zeros(count)
        self._mean_waist_torque = np.zeros(count)
        self._commands = np.zeros((count, LEAN + 1))
        self.gaits = self._upright.gaits
        self.output = self._upright.output
        self.memory = {
            **self._upright.memory,
            "depth": self._depth,
            "lean": self._lean,
            "waist_torque": self._waist_torque,
            "mean_waist_torque": self._mean_waist_torque,
        }
        self._update_posture()

    @property
    def pose(self) -> Array:
        """The 15 angles of the legs and the waist at the commanded posture, in rad."""
        return self._upright.pose + self._bend

    @property
    def holding_commands(self) -> tuple[Array, Array]:
        """The heights relative to standing (m) and the leans (rad) that keep `posture` as it is."""
        heights = self.gaits.records["height"] - self._depth - g1.STANDING_HEIGHT_M
        return heights, self._lean.copy()

    def reset(self, robots: Array | slice = slice(None)) -> None:
        """Make some `robots` start again, standing."""
        self._upright.reset(robots)
        self._depth[robots] = 0
        self._lean[robots] = 0
        self._waist_torque[robots] = 0
        self._mean_waist_torque[robots] = 0

    def estimator_input(self, commands: Array, readings: Readings) -> Array:
        """Begin a tick: advance the postures and the gaits, and take in the readings.

        Args:
            commands: Of shape (robots, 6), or (robots, 5) without a lean.
            readings: The robots' sensor readings.

        Returns:
            The bent estimator's input.
        """
        self._commands[:] = 0
        self._commands[:, : commands.shape[1]] = commands
        self._commands[:, LEAN] = np.minimum(self._commands[:, LEAN], self._bearable_lean())
        _advance_bends(self._commands, self.gaits.records, self._depth, self._lean)
        self._update_posture()

        self._waist_pitch = readings.joint_pos[:, _WAIST_PITCH].copy()

        relative = Readings(readings.rows.copy())
        relative.joint_pos[:, g1.LOWER_BODY] -= self._bend
        relative.gravity[:, 0] -= self._tilt
        self._inputs = self._upright.estimator_input(self._commands[:, :LEAN], relative)
        return np.hstack([self._inputs, self.bend_inputs])

    def actor_input(self, estimate: Array) -> Array:
        """Take in the bent estimator's output, `estimate`. Returns the bent actor's input."""
        blended = self._blend(self._estimator(self._inputs), estimate)
        self._inputs = self._upright.actor_input(blended)
        return np.hstack([self._inputs, self.bend_inputs])

    def targets(self, output: Array) -> Array:
        """End a tick with the bent actor's `output`. Returns the 15 target angles, in rad."""
        targets = self._upright.targets(self._blend(self._actor(self._inputs), output))
        targets += self._bend
        targets[:, _WAIST_PITCH] -= _WAIST_SAG_RAD * self.posture.bow
        self._waist_torque[:] = g1.KP[_WAIST_PITCH] * (self._waist_pitch - targets[:, _WAIST_PITCH])
        change = self._waist_torque - self._mean_waist_torque
        self._mean_waist_torque += _TORQUE_SMOOTHING * change
        return targets

    def _bearable_lean(self) -> Array:
        """A full waist stops the lean at once, and only a lasting overload reverses it."""
        spare_now = np.maximum(_WAIST_HOLDS_N_M - self._waist_torque, 0)
        spare = np.minimum(spare_now, _WAIST_HOLDS_N_M - self._mean_waist_torque)
        return np.maximum(self._lean + _LEAN_STEP_PER_N_M * spare, 0)

    def _update_posture(self) -> None:
        crouch_height = self.gaits.records["height"]
        crouch = posture_at(crouch_height, np.zeros_like(crouch_height))
        self.posture = posture_at(crouch_height - self._depth, self._lean)
        self._bend = (self.posture.angles - crouch.angles).astype(np.float32)
        self._tilt = np.sin(self.posture.pelvis_pitch) - np.sin(crouch.pelvis_pitch)
        self.bend_inputs = np.column_stack([self._depth, self.posture.bow]).astype(np.float32)
        shares = self.bend_inputs / np.array([_TAKEOVER_DEPTH_M, _TAKEOVER_BOW], np.float32)
        self.takeover = np.minimum(shares.max(axis=1), 1)

    def _blend(self, upright: Array, bent: Array) -> Array:
        return upright + self.takeover[:, None] * (bent - upright)


class BendingWalker(Walker):
    """The walker that `mate train walker --whole-body=true` trains.

    Args:
        upright: The estimator and the actor that walk.
        bent: The estimator and the actor that squat and lean.
        count: The number of robots.

    Attributes:
        state: What it remembers, with the posture that is in force.
    """

    def __init__(
        self, upright: tuple[Network, Network], bent: tuple[Network, Network], count: int
    ) -> None:
        self._estimator, self._actor = bent
        self.state = BendingState(count, *upright)
        self.memory = self.state.memory

    @override
    def reset(self, robots: slice = slice(None)) -> None:
        self.state.reset(robots)

    @override
    def targets(self, commands: Array, readings: Readings, motors: MotorCommand) -> Array:
        estimate = self._estimator(self.state.estimator_input(commands, readings))
        return self.state.targets(self._actor(self.state.actor_input(estimate)))


@compiled
def _advance_bends(commands: Array, gaits: Array, depths: Array, leans: Array) -> None:
    """Move the depths and the leans towards the commands, and leave in those what the gaits do.

    A robot bends only while it stands, and straightens up before it steps.
    """
    for robot in range(len(commands)):
        command = commands[robot]
        gait = gaits[robot]
        wants_to_walk = walks(command[0], command[1], command[2], gait["stepping"])
        stands = not wants_to_walk and not gait["stepping"]
        is_crouched = gait["height"] < CROUCH_HEIGHT_M + _ROUNDING_M

        depth = CROUCH_HEIGHT_M - g1.STANDING_HEIGHT_M - command[_HEIGHT]
        squats = depth > _ROUNDING_M
        depth_goal = depth if squats and stands and is_crouched else 0.0
        depths[robot] = towards(depths[robot], depth_goal, _HEIGHT_STEP)
        leans[robot] = towards(leans[robot], command[LEAN] if stands else 0.0, _LEAN_STEP)

        if wants_to_walk and (depths[robot] > 0 or leans[robot] > 0):
            command[:_HEIGHT] = 0
            command[_HEIGHT] = max(command[_HEIGHT], WALK_HEIGHT_M - g1.STANDING_HEIGHT_M)
            squats = False
        if squats or depths[robot] > 0:
            command[_HEIGHT] = CROUCH_HEIGHT_M - g1.STANDING_HEIGHT_M
