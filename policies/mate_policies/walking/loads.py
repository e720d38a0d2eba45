"""What acts on each robot's hands, at random: a steady force, something that drags, or a partner's load."""

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.base.clock import TICK_S
from mate_policies.walking.robots import Truth
from mate_policies.walking.rows import Dice, Memory, squared, turned

_FIRM_GRIP_N = 55


class Loads:
    """Besides the steady force, each hand has a level spring whose far end slips when it pulls with ``slip_n``.

    Dragging a cart or a door, that end is at rest. When ``holding``, it moves as a partner with nearly the same
    command would.
    """

    def __init__(self, memory: Memory, dice: Dice, wild: Array, most_n: float) -> None:
        self._dice, self._wild, self._most_n = dice, wild, most_n
        self._next, self._rate, self._stiffness = (
            memory.zeros(),
            memory.zeros(1, 1),
            memory.zeros(1, 1),
        )
        self._steady, self._goal, self._anchors = (
            memory.zeros(2, 3),
            memory.zeros(2, 3),
            memory.zeros(2, 2),
        )
        self.holding, self.slip_n, self._mismatch = (
            memory.zeros(),
            memory.zeros(2, 1),
            memory.zeros(3),
        )
        #: On each hand, in the room's frame: the spring's part, and the whole.
        self.pulls, self.forces = memory.zeros(2, 2), memory.zeros(2, 3)

    def begin(self, rows: Array) -> None:
        self._next[rows] = self._dice(0, 2, len(rows))

    @property
    def to_come(self) -> Array:
        """For the critic: where the force is heading, in about newtons."""
        return (self._goal - self._steady).sum(1) + 400 / 3 * self._mismatch

    def draw(self, level: float, hands: Array) -> None:
        """New loads for the robots whose turn has come. ``hands`` is in the room's frame."""
        dice = self._dice
        rows = dice.due(self._next, 2, 7, self._wild)
        count, tame = len(rows), ~self._wild[rows, None]
        kind = dice.rng.choice(4, count, p=(0.3, 0.22, 0.13, 0.35))
        steady, dragging, holding = kind == 0, kind == 2, (kind == 3) & tame[:, 0]
        left = np.where(dice.chance(0.3, count), 0.5, np.clip(dice(-1, 2, count), 0, 1))
        shares = np.c_[left, 1 - left]
        sizes = shares * dice(0, self._most_n, count, 1) * level * tame
        ahead_or_back = np.pi * dice.chance(0.6, count, 1)
        angle = np.where(dice.chance(0.4, count, 1), ahead_or_back, dice(0, 2 * np.pi, count, 1))
        level_force, weight = (
            sizes * steady[:, None],
            dice(-22, 10, count, 2) * level * dice.chance(0.3 * tame, count, 2),
        )
        self._goal[rows] = np.stack(
            [level_force * np.cos(angle), level_force * np.sin(angle), weight], -1
        )
        self._rate[rows, 0, 0] = np.where(dice.chance(0.2, count), 0.3, dice(0.03, 0.1, count))

        gripping = dice.chance(0.5, count, 1) | (shares > 0.2)
        self.slip_n[rows, :, 0] = np.where(
            holding[:, None], _FIRM_GRIP_N * gripping, sizes * dragging[:, None]
        )
        self._stiffness[rows, 0, 0] = dice(100, 600, count) + 400 * holding
        self._mismatch[rows, :2] = (
            dice(-0.3, 0.3, count, 2) * dice(0, 1, count, 1) ** 2 * holding[:, None]
        )
        self.holding[rows], self._anchors[rows] = holding, hands[rows, :, :2]

    def advance(self, truth: Truth, hands: Array, command: Array, stepping: Array) -> None:
        """Work out the forces of one tick."""
        self._steady += self._rate * (self._goal - self._steady)
        partner = (command + self._mismatch * (0.05 + 0.95 * stepping[:, None]))[:, None]
        at_hands = partner + partner[..., 2:] * np.cross((0, 0, 1), truth.hands)
        self._anchors += TICK_S * self.holding[:, None, None] * turned(at_hands, truth.yaw)[..., :2]
        self.pulls[:] = self._stiffness * (self._anchors - hands[..., :2])
        self.pulls *= np.minimum(1, self.slip_n / np.sqrt(squared(self.pulls) + 1e-6)[..., None])
        self._anchors[:] = hands[..., :2] + self.pulls / np.maximum(self._stiffness, 1)
        self.forces[:] = turned(self._steady, truth.yaw)
        self.forces[..., :2] += self.pulls
