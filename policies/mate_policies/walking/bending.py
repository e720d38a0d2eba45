"""The training environment of the networks that squat and lean. Those that walk are fixed."""

import numpy as np
from typing_extensions import override

from mate_envs.base.arrays import Array
from mate_envs.control.bends import LEAN
from mate_envs.control.posture import CROUCH_HEIGHT_M
from mate_envs.control.walkers.bending import BendingState
from mate_envs.robot import g1
from mate_policies.walking.commands import HEIGHT, VELOCITY, RandomCommands
from mate_policies.walking.env import TrainingEnv
from mate_policies.walking.networks import Agent
from mate_policies.walking.rewards import GaitArrays, Transition, bent_reward_terms
from mate_policies.walking.robots import GroundTruth
from mate_policies.walking.settings import Settings
from mate_policies.walking.vectors import squared_norm

# The other commands are an upright walker's. They give the stances that follow a walk.
_BENT_SHARE = 0.8


class RandomBends(RandomCommands):
    """Commands of which most ask a standing robot to squat or to lean."""

    size = LEAN + 1

    @override
    def _sample_walking(self, robots: Array, difficulty: float) -> Array:
        sampler = self._sampler
        count = len(robots)
        commands = np.column_stack([super()._sample_walking(robots, difficulty), np.zeros(count)])

        # Sampling beyond a range makes its ends, where tasks spend their time, common.
        lowest_m = CROUCH_HEIGHT_M + difficulty * (g1.SQUAT_HEIGHT_M - CROUCH_HEIGHT_M)
        heights = sampler.uniform(lowest_m - 0.15, g1.STANDING_HEIGHT_M + 0.05, count)
        heights = heights.clip(lowest_m, g1.STANDING_HEIGHT_M + 0.01)
        leans = difficulty * g1.MAX_LEAN_RAD * sampler.uniform(-0.1, 1.2, count).clip(0, 1)

        bends = sampler.chance(_BENT_SHARE, count)
        commands[bends, VELOCITY] = 0
        commands[bends, HEIGHT] = heights[bends] - g1.STANDING_HEIGHT_M
        commands[bends, LEAN] = leans[bends]
        return commands


class BendingEnv(TrainingEnv):
    """A `TrainingEnv` whose observations and actions are those of the bent networks.

    A bent robot cannot save itself with a step, so shoves and a partner's pull are weaker.

    Args:
        settings: As for a `TrainingEnv`, like `substeps`, `difficulty` and `rng`.
        upright: The networks that walk.
    """

    _commands_class = RandomBends
    _erratic_share = 0.3
    _shove_m_s = 0.3
    _firm_grip_n = 12
    _walker: BendingState

    def __init__(
        self,
        settings: Settings,
        substeps: int,
        difficulty: float,
        rng: np.random.Generator,
        upright: Agent,
    ) -> None:
        self._upright = upright
        super().__init__(settings, substeps, difficulty, rng)

    @override
    def _new_walker(self, count: int) -> BendingState:
        return BendingState(count, self._upright.estimator.frozen(), self._upright.actor.frozen())

    @property
    @override
    def gait(self) -> GaitArrays:
        return super().gait._replace(height=self._walker.posture.height.astype(np.float32))

    @override
    def _in_control(self) -> Array:
        return self._walker.takeover > 0

    @override
    def _privileged(self, gait: GaitArrays) -> list[Array]:
        coming_lean = self._commands.walking[:, LEAN] - self._walker.posture.lean
        return [*super()._privileged(gait), self._walker.bend_inputs, coming_lean[:, None]]

    @override
    def _reward_terms(self, transition: Transition) -> dict[str, Array]:
        return bent_reward_terms(transition, self._balance_point(transition.now))

    @override
    def _is_up(self, now: GroundTruth, gait: GaitArrays) -> Array:
        tilt = now.gravity[:, :2].copy()
        tilt[:, 0] -= np.sin(self._walker.posture.pelvis_pitch)
        return (now.height > gait.height - 0.12) & (squared_norm(tilt) < 0.25)
