"""What acts on each robot's hands, at random: a steady force, drag, or a load that is shared."""

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.base.clock import TICK_S
from mate_policies.walking.episode_state import EpisodeState
from mate_policies.walking.robots import GroundTruth
from mate_policies.walking.sampling import Sampler
from mate_policies.walking.vectors import rotate_about_z, squared_norm

# The floor pushes a hand up, like a spring, from where the fingers touch it.
_FINGERS_M = 0.06
_FLOOR_N_PER_M = 1000
_STEADY, _NONE, _DRAG, _SHARED = range(4)
_KIND_PROBABILITIES = (0.3, 0.22, 0.13, 0.35)
_NEWTONS_PER_M_S = 400 / 3  # puts a partner's difference in speed on the scale of the forces


class RandomLoads:
    """The forces on the hands of all robots.

    Besides a steady force, each hand has a horizontal spring, whose far end slips when the spring
    pulls with `slip_n`. When the robot drags a cart or a door, that end is at rest. When it shares
    a load, that end moves as a partner with nearly the same command would.

    Args:
        state: Makes the arrays.
        sampler: The source of randomness.
        erratic: Which robots are driven as an untrained agent would drive them. They get no loads.
        max_force_n: The largest steady force on both hands together.
        firm_grip_n: The force at which a hand slips on a shared load.

    Attributes:
        holding: 1 for a robot that shares a load, and 0 for the others.
        slip_n: The force at which each spring slips, of shape (robots, 2, 1).
        spring_forces: In newtons in the world frame, of shape (robots, 2, 2).
        forces: The whole force on each hand, in newtons in the world frame: (robots, 2, 3).
    """

    def __init__(
        self,
        state: EpisodeState,
        sampler: Sampler,
        erratic: Array,
        max_force_n: float,
        firm_grip_n: float,
    ) -> None:
        self._sampler = sampler
        self._erratic = erratic
        self._max_force_n = max_force_n
        self._firm_grip_n = firm_grip_n
        self._timers = state.zeros()
        # The share of the way to its goal that a force goes per tick.
        self._rate = state.zeros(1, 1)
        self._stiffness = state.zeros(1, 1)
        self._steady = state.zeros(2, 3)  # in the heading frame, like its goal
        self._steady_goal = state.zeros(2, 3)
        self._anchors = state.zeros(2, 2)  # the far ends of the springs
        self.holding = state.zeros()
        self.slip_n = state.zeros(2, 1)
        self._partner_mismatch = state.zeros(3)  # the partner's speeds less the command
        self.spring_forces = state.zeros(2, 2)
        self.forces = state.zeros(2, 3)

    def reset(self, robots: Array) -> None:
        """Sample when some `robots` get their first load."""
        self._timers[robots] = self._sampler.uniform(0, 2, len(robots))

    @property
    def coming_change(self) -> Array:
        """For the critic: how the force is going to change, in about newtons, as (robots, 3)."""
        steady_change = (self._steady_goal - self._steady).sum(axis=1)
        return steady_change + _NEWTONS_PER_M_S * self._partner_mismatch

    def resample(self, difficulty: float, hands: Array) -> None:
        """Give new loads to the robots whose timer has run out.

        Args:
            difficulty: From 0 to 1. It scales the forces.
            hands: The positions of the hands in the world frame, of shape (robots, 2, 3).
        """
        sampler = self._sampler
        robots = sampler.count_down(self._timers, 2, 7, self._erratic)
        count = len(robots)
        calm = ~self._erratic[robots, None]
        kind = sampler.rng.choice(len(_KIND_PROBABILITIES), count, p=_KIND_PROBABILITIES)
        holding = (kind == _SHARED) & calm[:, 0]

        even = sampler.chance(0.3, count)
        left_share = np.where(even, 0.5, np.clip(sampler.uniform(-1, 2, count), 0, 1))
        shares = np.column_stack([left_share, 1 - left_share])
        total_n = sampler.uniform(0, self._max_force_n, (count, 1))
        sizes_n = shares * total_n * difficulty * calm
        self._sample_steady(robots, sizes_n * (kind == _STEADY)[:, None], difficulty)

        gripping = sampler.chance(0.5, (count, 1)) | (shares > 0.2)
        drag_n = sizes_n * (kind == _DRAG)[:, None]
        self.slip_n[robots, :, 0] = np.where(holding[:, None], self._firm_grip_n * gripping, drag_n)
        self._stiffness[robots, 0, 0] = sampler.uniform(100, 600, count) + 400 * holding
        mismatch = sampler.uniform(-0.3, 0.3, (count, 2)) * sampler.uniform(0, 1, (count, 1)) ** 2
        self._partner_mismatch[robots, :2] = mismatch * holding[:, None]
        self.holding[robots] = holding
        self._anchors[robots] = hands[robots, :, :2]

    def _sample_steady(self, robots: Array, horizontal_n: Array, difficulty: float) -> None:
        sampler = self._sampler
        count = len(robots)
        ahead_or_back = np.pi * sampler.chance(0.6, (count, 1))
        lengthwise = sampler.chance(0.4, (count, 1))
        angle = np.where(lengthwise, ahead_or_back, sampler.uniform(0, 2 * np.pi, (count, 1)))
        vertical_n = sampler.uniform(-22, 10, (count, 2)) * difficulty
        has_vertical = sampler.chance(0.3 * ~self._erratic[robots, None], (count, 2))
        self._steady_goal[robots, :, 0] = horizontal_n * np.cos(angle)
        self._steady_goal[robots, :, 1] = horizontal_n * np.sin(angle)
        self._steady_goal[robots, :, 2] = vertical_n * has_vertical
        sudden = sampler.chance(0.2, count)
        self._rate[robots, 0, 0] = np.where(sudden, 0.3, sampler.uniform(0.03, 0.1, count))

    def advance(self, truth: GroundTruth, hands: Array, command: Array, stepping: Array) -> None:
        """Compute the `forces` of one tick.

        Args:
            truth: The robots' state.
            hands: The positions of the hands in the world frame, of shape (robots, 2, 3).
            command: The forward speed, leftward speed and yaw rate in force, as (robots, 3).
            stepping: 1 for a robot that steps, and 0 for the others.
        """
        self._steady += self._rate * (self._steady_goal - self._steady)

        mismatch = self._partner_mismatch * (0.05 + 0.95 * stepping[:, None])
        partner_twist = (command + mismatch)[:, None]
        from_turning = partner_twist[..., 2:] * np.cross((0, 0, 1), truth.hands)
        anchor_velocity = rotate_about_z(partner_twist + from_turning, truth.yaw)[..., :2]
        self._anchors += TICK_S * self.holding[:, None, None] * anchor_velocity

        self.spring_forces[:] = self._stiffness * (self._anchors - hands[..., :2])
        spring_n = np.sqrt(squared_norm(self.spring_forces) + 1e-6)
        self.spring_forces *= np.minimum(1, self.slip_n / spring_n[..., None])
        self._anchors[:] = hands[..., :2] + self.spring_forces / np.maximum(self._stiffness, 1)

        self.forces[:] = rotate_about_z(self._steady, truth.yaw)
        self.forces[..., :2] += self.spring_forces
        self.forces[..., 2] += _FLOOR_N_PER_M * np.maximum(_FINGERS_M - hands[..., 2], 0)
