"""The action mode without a walker: its controller, and a walker's actions as joint targets."""

import numpy as np
from typing_extensions import override

from mate_envs.base.arrays import Array
from mate_envs.base.clock import TICK_HZ
from mate_envs.base.errors import InputError
from mate_envs.control.controller import Controller, MotorController
from mate_envs.robot import g1
from mate_envs.robot.actions import JOINTS, ActionLayout
from mate_envs.robot.motors import MotorCommand
from mate_envs.robot.readings import SIZE, Readings


class JointController(MotorController):
    """Gives each servo its entry of the action, with no rate limit and no gravity compensation.

    Args:
        count: The number of robots.
        layout: An action with one entry for each of `g1.JOINT_NAMES`, in that order.
        like: An array on the device that it is to run on. By default, it uses NumPy.
    """

    def __init__(self, count: int, layout: ActionLayout, like: Array | None = None) -> None:
        if layout.names != g1.JOINT_NAMES:
            raise ValueError("An action without a walker must have one entry for each joint.")
        super().__init__(count, layout, g1.KP, g1.KD, like)
        readings = Readings(np.zeros((count, SIZE), like=like))
        self.proprioception(readings)  # so that it is compiled now

    @override
    def reset(self, robots: slice = slice(None)) -> None:
        """It remembers nothing."""

    @override
    def __call__(self, actions: Array, readings: Readings) -> MotorCommand:
        self.command.position[:] = actions
        return self.command


class WalkerAsJoints:
    """Runs one robot's walker outside the simulation, and gives the result as a `JOINTS` action.

    Args:
        layout: The mode of the actions that it is given. That mode's own walker follows them.
        locked_waist: Whether the waist's roll and pitch are locked.
        control_hz: How often it will be called. Any rate but the walker's own is refused.

    Attributes:
        memory: All that it remembers, as live arrays.
    """

    def __init__(self, layout: ActionLayout, locked_waist: bool, control_hz: int) -> None:
        if control_hz != TICK_HZ:
            raise InputError(
                f"With action_mode={JOINTS.mode!r}, a scripted driver keeps its own balance, "
                f"so it needs control_hz={TICK_HZ}, not {control_hz}."
            )
        # The first robot gets the executed action, and the second the intended one.
        self._controller = Controller(2, None, locked_waist, layout)
        self.memory = self._controller.memory

    def __call__(self, executed: Array, intended: Array, readings: Array) -> tuple[Array, Array]:
        """Run one tick.

        Args:
            executed: The action that the robot is to follow.
            intended: The same action without any noise.
            readings: The robot's row of a `Readings`.

        Returns:
            The joint targets for `executed`, and those that `intended` would give in its place.
        """
        for values in self.memory.values():
            values[1] = values[0]
        command = self._controller(
            np.array([executed, intended]), Readings(np.tile(readings, (2, 1)))
        )
        targets = command.servo_target.astype(np.float32).clip(JOINTS.low, JOINTS.high)
        return targets[0], targets[1]
