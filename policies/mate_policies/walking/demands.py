"""What a driver asks of each robot, at random: speeds, height, waist and arm motion."""

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.base.clock import TICK_S
from mate_envs.control.gait import WALK_HEIGHT_M
from mate_envs.robot import action as layout
from mate_envs.robot import g1
from mate_envs.robot.g1 import ARM_SPEED_RAD_S
from mate_policies.walking.rows import Dice, Memory

# A left arm's shoulder and elbow. The poses: hanging, forearm level, reaching, and the episodes' start.
_POSES = np.array([(0.2, 0.25, 0, 0.9), (0, 0.05, 0, 0), (-1.1, 0.1, 0, 1.0), g1.ARMS_READY[:4]])
_USUAL = np.array([(-1.7, -0.2, -0.8, -0.7), (0.7, 0.9, 0.8, 1.5)])
_FULL = 0.96 * g1.ARM_RANGE[:4].T
_BOTH_ARMS = np.r_[np.ones(4), g1.ARM_MIRROR[:4]]
_LOW, _HIGH = layout.LOW[: layout.ARMS.start], layout.HIGH[: layout.ARMS.start]


class Demands:
    """``level``, from 0 to 1, scales their range. ``wild`` robots are driven as an untrained agent would."""

    def __init__(self, memory: Memory, dice: Dice, wild: Array) -> None:
        self._dice, self._wild = dice, wild
        #: The first five entries of an action.
        self.commands = memory.zeros(len(_LOW))
        self._next_command = memory.zeros()
        # These have one row per arm, and the right arm's angles are mirrored.
        self._arms, self._goals = (
            memory.zeros(2, 4).reshape(-1, 4),
            memory.zeros(2, 4).reshape(-1, 4),
        )
        self._steps, self._next_goal = memory.zeros(2).reshape(-1), memory.zeros(2).reshape(-1)

    @property
    def arm_targets(self) -> Array:
        return self._arms.reshape(-1, 8) * _BOTH_ARMS

    def begin(self, rows: Array, level: float) -> None:
        arms = np.r_[2 * rows, 2 * rows + 1]
        self._arms[arms] = self._goals[arms] = self._arm_poses(np.full(len(arms), 0.05), level)
        self._next_goal[arms] = self._dice(0, 3, len(arms))

    def _arm_poses(self, share_of_extremes: Array, level: float) -> Array:
        dice, count = self._dice, len(share_of_extremes)
        kind, poses = (
            dice(0, 1, count, 1),
            dice.rng.choice(_POSES, count) + dice(-0.2, 0.2, count, 4),
        )
        poses = np.where(kind < 0.4, dice(_USUAL[0], _USUAL[1], count, 4), poses)
        poses = np.where(
            kind < share_of_extremes[:, None], dice(_FULL[0], _FULL[1], count, 4), poses
        )
        return _POSES[0] + level * (poses - _POSES[0])

    def _draw_commands(self, level: float) -> None:
        dice = self._dice
        rows = dice.due(self._next_command, 0.8, 5.5, self._wild)
        count, walks = len(rows), dice.chance(0.62, len(rows))
        commands = dice(_LOW, _HIGH, count, len(_LOW))
        slow = np.where(dice.chance(0.3, count, 1), 0.25, 1)
        commands[:, layout.VELOCITY] *= dice.chance(0.7, count, 3) * slow * walks[:, None]
        top, bottom = (
            _HIGH[layout.HEIGHT],
            np.where(walks, WALK_HEIGHT_M - g1.STANDING_HEIGHT_M, _LOW[layout.HEIGHT]),
        )
        tall = dice.chance(np.where(walks, 0.8, 0.55 - 0.4 * self._wild[rows]), count)
        commands[:, layout.HEIGHT] = dice(
            np.where(tall, -top, top + level * (bottom - top)), top, count
        )
        commands[:, layout.WAIST_YAW] *= level * dice.chance(0.2, count)
        self.commands[rows] = commands

    def _draw_arm_goals(self, level: float) -> None:
        dice, wild = self._dice, self._wild.repeat(2)
        arms = dice.due(self._next_goal, 0.4, 4, wild)
        count, wild = len(arms), wild[arms]
        self._goals[arms] = self._arm_poses(np.where(wild, 0.9, 0.06), level)
        usual, flailing = (
            np.minimum(dice(0.5, 3.5, count), ARM_SPEED_RAD_S),
            2.5 + 7 * dice(0, 1, count) ** 4,
        )
        self._steps[arms] = np.where(wild, flailing, usual) * TICK_S
        copied = arms[dice.chance(0.3, count)]  # by the other arm
        for values in (self._goals, self._steps, self._next_goal):
            values[copied ^ 1] = values[copied]

    def advance(self, level: float, holding: Array, waist_yaw: Array) -> None:
        """One tick. Robots that are ``holding`` something keep their arms and waist as they are."""
        self._draw_commands(level)
        self._draw_arm_goals(level)
        held = holding.repeat(2)
        self._goals[held], self.commands[holding, layout.WAIST_YAW] = (
            self._arms[held],
            waist_yaw[holding],
        )
        self._arms += np.clip(self._goals - self._arms, -self._steps[:, None], self._steps[:, None])
