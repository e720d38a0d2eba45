"""From a robot's action and its own sensor readings to its motor commands and proprioception.

The controller knows no simulator: the same code drives MuJoCo and a real G1.
"""

from abc import ABC, abstractmethod

import numpy as np
from typing_extensions import override

from mate_envs.base.arrays import Array
from mate_envs.base.clock import TICK_S
from mate_envs.base.compiled import compiled
from mate_envs.base.dispatch import dispatched
from mate_envs.base.errors import InputError
from mate_envs.control.gait import leg_pose
from mate_envs.control.walkers.finding import cannot_bend, find_walker
from mate_envs.control.walkers.interface import WalkerFile
from mate_envs.robot import g1, hand
from mate_envs.robot.actions import STANDARD, ActionLayout
from mate_envs.robot.hardware import LOCKED
from mate_envs.robot.kinematics import link_tree, pelvis_heights, write_gravity_torques
from mate_envs.robot.motors import MotorCommand
from mate_envs.robot.readings import GYRO, SIZE, Readings


def start_pose() -> Array:
    """Returns the 43 joint angles (rad) that a robot must have when its controller is reset."""
    legs = leg_pose(g1.STANDING_HEIGHT_M)
    waist = np.zeros(len(g1.WAIST_JOINTS))
    return np.concatenate([legs, waist, g1.ARMS_READY, hand.OPEN])


def check_can_lean(layout: ActionLayout, walker: WalkerFile, locked_waist: bool) -> None:
    """Refuse a `layout` with a lean that this `walker`, or a `locked_waist`, cannot follow."""
    if layout.lean is None:
        return
    if not walker.bends:
        raise cannot_bend(layout)
    if locked_waist:
        raise InputError(
            f"action_mode={layout.mode!r} leans with the waist, so it needs a G1 whose waist is "
            "not locked."
        )


def walker_for(layout: ActionLayout, name: object, locked_waist: bool = False) -> WalkerFile | None:
    """Choose the walker of an action mode, and refuse one that cannot follow its actions.

    Args:
        layout: The action mode.
        name: The option `walker`. None is the mode's own.
        locked_waist: Whether the waist's roll and pitch are locked.

    Returns:
        The walker, or None if the mode has none.
    """
    if name is None and not layout.has_walker:
        return None
    walker = find_walker(name, layout)
    check_can_lean(layout, walker, locked_waist)
    return walker


class MotorController(ABC):
    """Turns the actions of some robots into motor commands, at 50 Hz.

    A robot's result does not depend on the other robots. All compiled code has run once when the
    constructor returns, so a real-time loop never waits for the compiler.

    Args:
        count: The number of robots.
        layout: What the numbers of an action mean.
        kp: The stiffness that the 43 servos are taken to have, in N m/rad.
        kd: Their damping, in N m s/rad.
        like: An array on the device that it is to run on. By default, it uses NumPy.

    Attributes:
        command: The latest command.
        memory: All that the controller remembers, as live arrays with one row per robot.
    """

    def __init__(
        self, count: int, layout: ActionLayout, kp: Array, kd: Array, like: Array | None
    ) -> None:
        self.layout = layout
        shape = (count, len(g1.JOINT_NAMES))
        self.command = MotorCommand(
            position=np.zeros(shape, like=like),
            kp=np.full(shape, kp, like=like),
            kd=np.full(shape, kd, like=like),
            torque=np.zeros(shape, like=like),
        )
        self.memory: dict[str, Array] = {}

    @abstractmethod
    def reset(self, robots: slice = slice(None)) -> None:
        """Make some `robots` start again, standing in `start_pose()`."""

    @abstractmethod
    def __call__(self, actions: Array, readings: Readings) -> MotorCommand:
        """Run one tick.

        Args:
            actions: Of shape (robots, `layout.size`), finite and within the layout's bounds.
            readings: The robots' sensor readings.

        Returns:
            The command, with arrays of shape (robots, 43). The next call overwrites them.
        """

    def proprioception(self, readings: Readings) -> Array:
        """What a policy observes of its own body.

        Args:
            readings: The robots' sensor readings.

        Returns:
            A new float32 array with one row per robot. It has `agent_pos`, `joint_pos` and
            `joint_vel` side by side, as `layout.proprio_parts` says.
        """
        measured = self.layout.measure(readings, pelvis_heights(readings))
        result = np.empty((len(measured), SIZE + measured.shape[1]), np.float32, like=measured)
        insert_after_gyro(readings.rows, measured, result)
        return result


class Controller(MotorController):
    """A walker for the legs and the waist, and servos with rate limits for the arms and hands.

    Args:
        count: The number of robots.
        walker: The controller of the legs and the waist. The default is the mode's own.
        locked_waist: Whether the waist's roll and pitch are locked.
        action_layout: What the numbers of an action mean.
        like: An array on the device that it is to run on. By default, it uses NumPy.
    """

    def __init__(
        self,
        count: int,
        walker: WalkerFile | None = None,
        locked_waist: bool = False,
        action_layout: ActionLayout = STANDARD,
        like: Array | None = None,
    ) -> None:
        walker = find_walker(walker, action_layout)
        check_can_lean(action_layout, walker, locked_waist)
        super().__init__(count, action_layout, walker.kp, walker.kd, like)
        self.locked_waist = locked_waist
        self.walker = walker.start(count, like)
        self._actions = np.zeros((count, action_layout.size), like=like)
        self._links = link_tree()
        self._gravity_torques = np.zeros((count, g1.BODY.stop), like=like)
        self._max_steps = action_layout.max_rate * TICK_S
        self._ready = np.array([entry.ready for entry in action_layout.entries], float)
        self._arm_targets = np.zeros_like(self._actions[:, action_layout.arms], order="C")
        self._grip_targets = np.zeros_like(self._actions[:, action_layout.hands], order="C")
        self.memory = {
            **self.walker.memory,
            "arm_targets": self._arm_targets,
            "grip_targets": self._grip_targets,
        }
        self._warm_up(count)
        self.reset()

    def _warm_up(self, count: int) -> None:
        """Run one tick, since Numba compiles or loads a function when it is first called."""
        action = self.layout.checked(self.layout.ready(), "the controller")
        readings = Readings(np.zeros((count, SIZE), like=self._actions))
        self(np.tile(action, (count, 1)), readings)
        self.proprioception(readings)

    @override
    def reset(self, robots: slice = slice(None)) -> None:
        self.walker.reset(robots)
        self._arm_targets[robots] = self._ready[self.layout.arms]
        self._grip_targets[robots] = self._ready[self.layout.hands]

    @override
    def __call__(self, actions: Array, readings: Readings) -> MotorCommand:
        if len(readings.rows) != len(self._actions):  # compiled loops do not check their indices
            raise ValueError(f"The readings must be those of {len(self._actions)} robots.")
        self._actions[:] = actions  # so that the compiled loops get only one kind of array
        command = self.command
        command_servos(
            readings.rows,
            self._links,
            self._actions,
            self._max_steps,
            self.layout.arms.start,
            self.layout.hands.start,
            self._arm_targets,
            self._grip_targets,
            self._gravity_torques,
            command.position,
            command.torque,
        )
        command.position[:, g1.FINGERS] = self.layout.finger_targets(self._grip_targets)

        if self.locked_waist:
            readings = self._with_a_free_waist(readings, self._gravity_torques)
        walking = self._actions.take(self.layout.walking, axis=1)
        command.position[:, g1.LOWER_BODY] = self.walker.targets(walking, readings, command)
        return command

    def _with_a_free_waist(self, readings: Readings, torques: Array) -> Readings:
        """The readings, with the locked joints bent as far as their servos would give way.

        A walker has learnt to feel the load of the upper body by that bend. Without the bend, it
        walks off when the arms are raised.
        """
        bent = Readings(readings.rows.copy())
        bent.joint_pos[:, LOCKED] = -torques[:, LOCKED] / self.command.kp[:, LOCKED]
        return bent


@dispatched
@compiled
def command_servos(
    rows: Array,
    links: Array,
    actions: Array,
    max_steps: Array,
    first_arm_entry: int,
    first_hand_entry: int,
    arm_targets: Array,
    grip_targets: Array,
    gravity: Array,
    positions: Array,
    torques: Array,
) -> None:
    """Move the targets towards the actions, and tell the arms' motors theirs."""
    write_gravity_torques(links, rows, gravity)
    _move_towards(arm_targets, actions, first_arm_entry, max_steps)
    _move_towards(grip_targets, actions, first_hand_entry, max_steps)
    for robot, number in np.ndindex(arm_targets.shape):
        joint = g1.ARMS.start + number
        positions[robot, joint] = arm_targets[robot, number]
        torques[robot, joint] = gravity[robot, joint]


@compiled
def _move_towards(targets: Array, actions: Array, first_entry: int, max_steps: Array) -> None:
    for robot in range(len(targets)):
        for entry in range(targets.shape[1]):
            step = max_steps[first_entry + entry]
            goal = actions[robot, first_entry + entry]
            target = targets[robot, entry]
            targets[robot, entry] = min(max(goal, target - step), target + step)


@dispatched
@compiled
def insert_after_gyro(rows: Array, measured: Array, result: Array) -> None:
    """Fill `result` with the `rows` of the readings, and the `measured` targets after the gyro."""
    inserted = measured.shape[1]
    for robot in range(len(rows)):
        for entry in range(GYRO.stop):
            result[robot, entry] = rows[robot, entry]
        for entry in range(inserted):
            result[robot, GYRO.stop + entry] = measured[robot, entry]
        for entry in range(GYRO.stop, SIZE):
            result[robot, inserted + entry] = rows[robot, entry]
