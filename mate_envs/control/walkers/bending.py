"""The whole-body walker: an upright walker, and a second pair of networks that squats and leans.

The *bent* networks take over as the robot leaves the postures of the standard action. Within those
postures, and whenever it steps, the robot is driven by the upright networks alone.

Both pairs see the robot relative to its commanded posture. The bent networks get two more inputs:
the *depth* of the squat below the lowest crouch, and the posture's `bow`.
"""

from collections.abc import Callable

import numpy as np
from typing_extensions import override

from mate_envs.base.arrays import Array, as_records
from mate_envs.control.bends import BEND, LEAN, advance_bends
from mate_envs.control.posture import posture_at
from mate_envs.control.walkers.interface import Walker
from mate_envs.control.walkers.network import Network
from mate_envs.control.walkers.own_state import WalkerState
from mate_envs.robot import g1
from mate_envs.robot.motors import MotorCommand
from mate_envs.robot.readings import Readings

#: How many inputs each bent network has after those of its upright counterpart.
BEND_INPUTS = 2

# The bent networks have taken over completely at this depth, or at this bow.
_TAKEOVER_DEPTH_M = 0.05
_TAKEOVER_BOW = 0.15
# At the largest lean, the weight of the upper body bends the waist's servo by this much.
_WAIST_SAG_RAD = 0.1

Function = Callable[[Array], Array]


class BendingState:
    """What the whole-body walker remembers of some robots, around its bent networks.

    In each tick, call `estimator_input`, `actor_input` and `targets` in this order, as for a
    `WalkerState`. Training runs this same code.

    Args:
        count: The number of robots.
        estimator: The upright estimator.
        actor: The upright actor.
        like: An array on the device that it is to run on. By default, it uses NumPy.

    Attributes:
        gaits: The upright walker's commands in force, and the gait clocks.
        output: The latest output of both actors together.
        memory: All that passes from one tick to the next, as live arrays.
        posture: The posture that is in force.
        takeover: The share of the bent networks in each robot's targets, from 0 to 1.
        bend_inputs: The depth and the bow, of shape (robots, 2).
    """

    def __init__(
        self, count: int, estimator: Function, actor: Function, like: Array | None = None
    ) -> None:
        self._upright = WalkerState(count, like)
        self._estimator = estimator
        self._actor = actor
        self._bend_values = np.zeros((count, len(BEND.descr)), like=like)
        self._bends = as_records(self._bend_values, BEND)
        self._commands = np.zeros((count, LEAN + 1), like=like)
        self.gaits = self._upright.gaits
        self.output = self._upright.output
        self.memory = {**self._upright.memory, "bends": self._bend_values}
        self._update_posture()

    @property
    def pose(self) -> Array:
        """The 15 angles of the legs and the waist at the commanded posture, in rad."""
        return self._upright.pose + self._offsets

    @property
    def holding_commands(self) -> tuple[Array, Array]:
        """The heights relative to standing (m) and the leans (rad) that keep `posture` as it is."""
        heights = self.gaits.records["height"] - self._bends["depth"] - g1.STANDING_HEIGHT_M
        return heights, self._bends["lean"].copy()

    def reset(self, robots: Array | slice = slice(None)) -> None:
        """Make some `robots` start again, standing."""
        self._upright.reset(robots)
        self._bend_values[robots] = 0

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
        advance_bends(self._bends, self.gaits.records, self._commands)
        self._update_posture()

        self._waist_pitch = readings.joint_pos[:, g1.WAIST_PITCH].copy()

        relative = Readings(readings.rows.copy())
        relative.joint_pos[:, g1.LOWER_BODY] -= self._offsets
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
        targets += self._offsets
        targets[:, g1.WAIST_PITCH] -= _WAIST_SAG_RAD * self.posture.bow
        deflection = self._waist_pitch - targets[:, g1.WAIST_PITCH]
        self._bends["waist_torque"] = g1.KP[g1.WAIST_PITCH] * deflection
        return targets

    def _update_posture(self) -> None:
        crouch_height = self.gaits.records["height"]
        crouch = posture_at(crouch_height, np.zeros_like(crouch_height))
        depth = self._bends["depth"]
        self.posture = posture_at(crouch_height - depth, self._bends["lean"])
        self._offsets = (self.posture.angles - crouch.angles).astype(np.float32)
        self._tilt = np.sin(self.posture.pelvis_pitch) - np.sin(crouch.pelvis_pitch)
        self.bend_inputs = np.column_stack([depth, self.posture.bow]).astype(np.float32)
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
        like: An array on the device that it is to run on. By default, it uses NumPy.

    Attributes:
        state: What it remembers, with the posture that is in force.
    """

    def __init__(
        self,
        upright: tuple[Network, Network],
        bent: tuple[Network, Network],
        count: int,
        like: Array | None = None,
    ) -> None:
        self._estimator, self._actor = bent
        self.state = BendingState(count, *upright, like)
        self.memory = self.state.memory

    @override
    def reset(self, robots: slice = slice(None)) -> None:
        self.state.reset(robots)

    @override
    def targets(self, commands: Array, readings: Readings, motors: MotorCommand) -> Array:
        estimate = self._estimator(self.state.estimator_input(commands, readings))
        return self.state.targets(self._actor(self.state.actor_input(estimate)))
