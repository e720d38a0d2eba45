"""What a driver asks of each robot, at random: speeds, height, waist yaw and arm motion."""

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.base.clock import TICK_S
from mate_envs.control.gait import COMMAND_SIZE, WALK_HEIGHT_M
from mate_envs.robot import g1
from mate_envs.robot.actions import STANDARD
from mate_policies.walking.episode_state import EpisodeState
from mate_policies.walking.sampling import Sampler

# The entries of a walker's command.
VELOCITY = slice(0, 3)
HEIGHT = 3
WAIST_YAW = 4
# The walker is trained for the ranges of the standard action.
_LOW = STANDARD.low[STANDARD.walking]
_HIGH = STANDARD.high[STANDARD.walking]

# Angles of a left arm's shoulder and elbow.
_ARM_JOINTS = 4
_HANGING = np.array([0.2, 0.25, 0, 0.9])
_FOREARM_LEVEL = np.array([0, 0.05, 0, 0])
_REACHING = np.array([-1.1, 0.1, 0, 1.0])
_TYPICAL_POSES = np.array([_HANGING, _FOREARM_LEVEL, _REACHING, g1.ARMS_READY[:_ARM_JOINTS]])
_USUAL_LOW = np.array([-1.7, -0.2, -0.8, -0.7])
_USUAL_HIGH = np.array([0.7, 0.9, 0.8, 1.5])
_EXTREME_LOW, _EXTREME_HIGH = 0.96 * g1.ARM_RANGE[:_ARM_JOINTS].T
_UNMIRROR = np.concatenate([np.ones(_ARM_JOINTS), g1.ARM_MIRROR[:_ARM_JOINTS]])


class RandomCommands:
    """The commands of all robots. A *difficulty* from 0 to 1 scales their range.

    Args:
        state: Makes the arrays.
        sampler: The source of randomness.
        erratic: Which robots are driven as an untrained agent would drive them.

    Attributes:
        walking: The walker's commands, of shape (robots, `size`).
    """

    size = COMMAND_SIZE

    def __init__(self, state: EpisodeState, sampler: Sampler, erratic: Array) -> None:
        self._sampler = sampler
        self._erratic = erratic
        self.walking = state.zeros(self.size)
        self._walking_timers = state.zeros()
        # These have one row per arm: left, right, left and so on. Right arms are mirrored.
        self._arm_angles = state.zeros(2, _ARM_JOINTS).reshape(-1, _ARM_JOINTS)
        self._arm_goals = state.zeros(2, _ARM_JOINTS).reshape(-1, _ARM_JOINTS)
        self._arm_steps = state.zeros(2).reshape(-1)
        self._arm_timers = state.zeros(2).reshape(-1)

    @property
    def arm_targets(self) -> Array:
        """The targets of both shoulders and elbows in rad, of shape (robots, 8)."""
        return self._arm_angles.reshape(-1, 2 * _ARM_JOINTS) * _UNMIRROR

    def reset(self, robots: Array, difficulty: float) -> None:
        """Sample the start poses of the arms of some `robots`, at this `difficulty`."""
        arms = np.concatenate([2 * robots, 2 * robots + 1])
        poses = self._sample_arm_poses(np.full(len(arms), 0.05), difficulty)
        self._arm_angles[arms] = poses
        self._arm_goals[arms] = poses
        self._arm_timers[arms] = self._sampler.uniform(0, 3, len(arms))

    def advance(self, difficulty: float, holding: Array, waist_yaw: Array) -> None:
        """Advance by one tick.

        Args:
            difficulty: From 0 to 1.
            holding: Which robots share a load. They keep their arms and their waist as they are.
            waist_yaw: The waist's yaw that is in force for each robot, in rad.
        """
        robots = self._sampler.count_down(self._walking_timers, 0.8, 5.5, self._erratic)
        self.walking[robots] = self._sample_walking(robots, difficulty)
        self._resample_arm_goals(difficulty)
        held_arms = holding.repeat(2)
        self._arm_goals[held_arms] = self._arm_angles[held_arms]
        self.walking[holding, WAIST_YAW] = waist_yaw[holding]
        steps = self._arm_steps[:, None]
        self._arm_angles += np.clip(self._arm_goals - self._arm_angles, -steps, steps)

    def _sample_walking(self, robots: Array, difficulty: float) -> Array:
        sampler = self._sampler
        count = len(robots)
        walks = sampler.chance(0.62, count)
        commands = sampler.uniform(_LOW, _HIGH, (count, COMMAND_SIZE))
        speed_scale = np.where(sampler.chance(0.3, (count, 1)), 0.25, 1)
        used_axes = sampler.chance(0.7, (count, 3))
        commands[:, VELOCITY] *= used_axes * speed_scale * walks[:, None]

        highest = _HIGH[HEIGHT]
        lowest = np.where(walks, WALK_HEIGHT_M - g1.STANDING_HEIGHT_M, _LOW[HEIGHT])
        lowest = highest + difficulty * (lowest - highest)
        chance_of_upright = np.where(walks, 0.8, 0.55 - 0.4 * self._erratic[robots])
        upright = sampler.chance(chance_of_upright, count)
        commands[:, HEIGHT] = sampler.uniform(np.where(upright, -highest, lowest), highest, count)

        commands[:, WAIST_YAW] *= difficulty * sampler.chance(0.2, count)
        return commands

    def _resample_arm_goals(self, difficulty: float) -> None:
        sampler = self._sampler
        erratic_arms = self._erratic.repeat(2)
        arms = sampler.count_down(self._arm_timers, 0.4, 4, erratic_arms)
        count = len(arms)
        erratic = erratic_arms[arms]
        self._arm_goals[arms] = self._sample_arm_poses(np.where(erratic, 0.9, 0.06), difficulty)
        usual_speeds = np.minimum(sampler.uniform(0.5, 3.5, count), g1.ARM_SPEED_RAD_S)
        flailing_speeds = 2.5 + 7 * sampler.uniform(0, 1, count) ** 4
        self._arm_steps[arms] = np.where(erratic, flailing_speeds, usual_speeds) * TICK_S

        # Some motions are made with both arms.
        leading = arms[sampler.chance(0.3, count)]
        other_arms = np.where(leading % 2 == 0, leading + 1, leading - 1)
        for values in (self._arm_goals, self._arm_steps, self._arm_timers):
            values[other_arms] = values[leading]

    def _sample_arm_poses(self, chance_of_extreme: Array, difficulty: float) -> Array:
        sampler = self._sampler
        count = len(chance_of_extreme)
        shape = (count, _ARM_JOINTS)
        kind = sampler.uniform(0, 1, (count, 1))
        typical = sampler.rng.choice(_TYPICAL_POSES, count) + sampler.uniform(-0.2, 0.2, shape)
        usual = sampler.uniform(_USUAL_LOW, _USUAL_HIGH, shape)
        extreme = sampler.uniform(_EXTREME_LOW, _EXTREME_HIGH, shape)
        poses = np.where(kind < 0.4, usual, typical)
        poses = np.where(kind < chance_of_extreme[:, None], extreme, poses)
        return _HANGING + difficulty * (poses - _HANGING)
