"""The training environment: ``OwnWalker`` on many robots, with the actor left to the caller."""

from collections import namedtuple
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.base.clock import TICK_S
from mate_envs.control.gait import GAIT
from mate_envs.control.walkers.own_state import DRIFT_SHARE, RAD_PER_OUTPUT, WalkerState
from mate_envs.robot import action as layout
from mate_envs.robot import g1, readings
from mate_envs.robot.readings import Readings
from mate_policies.walking import signals
from mate_policies.walking.demands import Demands
from mate_policies.walking.loads import Loads
from mate_policies.walking.rewards import DOWN_M, Tick, giving_way, reward_terms
from mate_policies.walking.robots import ARMS, LEGS, LOWER_BODY, Robots
from mate_policies.walking.rows import Dice, Memory, squared, turned
from mate_policies.walking.settings import Settings

EPISODE_S = 20
_SHOVE_EVERY_S, _WILD_SHARE = 6, 0.15


Gait = namedtuple("Gait", GAIT.names)


class Seen(NamedTuple):
    """The estimator's input and what it should make of it, the actor's input, and the critic's."""

    history: Array
    truth: Array
    actor: Array
    critic: Array
    stepping: Array


class Outcome(NamedTuple):
    reward: Array
    fell: Array
    timed_out: Array


def _per_reading(
    gyro: float, gravity: float, leg_angle: float, waist_angle: float, leg_speed: float
) -> Array:
    row = np.zeros(readings.SIZE, np.float32)
    spin, down, angles, speeds = (row[part] for part in readings.PARTS.values())
    spin[:], down[:], angles[g1.LEGS], angles[g1.WAIST], speeds[g1.LEGS] = (
        gyro,
        gravity,
        leg_angle,
        waist_angle,
        leg_speed,
    )
    return row


_NOISE, _BIAS = (
    _per_reading(0.04, 0.01, 0.003, 0.001, 0.2),
    _per_reading(0.005, 0.005, 0.005, 0.002, 0),
)
_NOISY = np.flatnonzero(_NOISE)


class TrainingEnv:
    """Call ``observe`` and ``step`` in turn. The robots follow from the seed, and what happens to them from ``rng``."""

    def __init__(
        self, settings: Settings, substeps: int, level: float, rng: np.random.Generator
    ) -> None:
        count, once = settings.robots, Dice(np.random.default_rng([settings.seed, 1]))
        #: The difficulty, from 0 to 1.
        self.level, self._dice, self._memory = level, Dice(rng), Memory(count)
        self.robots, wild = Robots(settings, substeps, once), once.chance(_WILD_SHARE, count)
        self._demands = Demands(self._memory, self._dice, wild)
        self._loads = Loads(self._memory, self._dice, wild, settings.push_n)
        #: The share of a tick for which the old targets still hold.
        self._lag = once(0, 0.5, count, 1) * once.chance(0.6, count, 1)
        self._noisiness = once(0, 1, count, 1)
        self._bias = once(-1, 1, count, readings.SIZE) * _BIAS * self._noisiness
        self.age_s, self._drift, self._older_action = (
            self._memory.zeros(*shape) for shape in ((), (3,), (12,))
        )
        self._walker = WalkerState(count)
        #: All that the next tick depends on, besides ``rng``. Call ``measure`` after writing to them.
        self.arrays = [*self.robots.arrays, *self._memory.arrays, *self._walker.memory.values()]
        self._begin(np.arange(count))
        self.age_s[:] = self._dice(0, EPISODE_S, count)  # so that they do not all end at once
        self._draw_events()

    @property
    def gait(self) -> Any:
        """A ``Gait`` whose fields are arrays."""
        return Gait(*self._walker.memory["gait"].T.astype(np.float32))

    @property
    def command(self) -> Array:
        """The speeds in force."""
        return np.stack(self.gait[:3], 1)

    def measure(self) -> None:
        self.truth = self.robots.truth()

    def _begin(self, rows: Array) -> None:
        self._memory.clear(rows)
        self._walker.reset(rows)
        self._demands.begin(rows, self.level)
        self._loads.begin(rows)
        self.robots.spawn(rows, self._demands.arm_targets[rows], self._dice)

    def _draw_events(self) -> None:
        dice, gait = self._dice, self.gait
        self._loads.draw(self.level, self.robots.hands)
        self._demands.advance(self.level, self._loads.holding > 0, gait.waist_yaw)
        shoved = np.flatnonzero(dice.chance(TICK_S / _SHOVE_EVERY_S, len(self.age_s)))
        speed = dice(0, self.level, len(shoved), 1) * (0.5 + 0.3 * gait.stepping[shoved, None])
        self.robots.qvel[shoved, :2] += speed * dice(-1, 1, len(shoved), 2)
        self.measure()

    def observe(self, estimator: Callable[[Array], Array]) -> Seen:
        rows = self.truth.readings() + self._bias
        noise = self._dice.rng.standard_normal((len(rows), len(_NOISY)), np.float32)
        rows[:, _NOISY] += noise * _NOISE[_NOISY] * self._noisiness
        history = self._walker.estimator_input(self._demands.commands, Readings(rows))
        actor = self._walker.actor_input(estimator(history))
        #: The legs' angles at the commanded height.
        self.pose = self._walker.pose[:, LEGS].copy()
        truth = self._to_estimate()
        critic = np.concatenate(
            [actor[:, : len(signals.SENSED.scale)], truth, *self._privileged()], 1, dtype=np.float32
        )
        return Seen(history, truth, actor, critic, self.gait.stepping)

    def preview(self, estimator: Callable[[Array], Array]) -> Seen:
        """``observe``, but the walker does not take it for a tick."""
        kept = [(values, values.copy()) for values in self._walker.memory.values()]
        seen = self.observe(estimator)
        for values, before in kept:
            values[:] = before
        return seen

    def _to_estimate(self) -> Array:
        truth = self.truth
        forces, middle = turned(self._loads.forces, -truth.yaw), truth.soles.mean(1) * (1, 1, 0)
        moment = np.cross(truth.hands - middle[:, None], forces).sum(1)
        # Where the centre of pressure would have to be, from the middle of the feet, for the robot to hold still.
        balance = (truth.centre_of_mass - middle)[:, :2] + moment[:, 1::-1] * (
            1,
            -1,
        ) / self.robots.weight_n[:, None]
        parts = (
            truth.velocity,
            forces.sum(1),
            moment[:, 2],
            balance,
            truth.height - self.gait.height,
        )
        return np.column_stack([*parts, truth.clearances < DOWN_M]).astype(np.float32)

    def _privileged(self) -> list[Array]:
        truth, loads, wanted = self.truth, self._loads, self._demands.commands
        feet = np.dstack([truth.soles[..., :2], truth.clearances, truth.sole_directions[..., 1:]])
        drag_n = np.where(loads.holding, -40, loads.slip_n.sum((1, 2)))
        rise = g1.STANDING_HEIGHT_M + wanted[:, layout.HEIGHT] - self.gait.height
        others = np.c_[self.robots.friction - 2.5 / 3, drag_n, rise]
        return [
            self._drift,
            feet.reshape(len(feet), -1),
            loads.to_come,
            wanted[:, layout.VELOCITY] - self.command,
            others,
        ]

    def step(self, action: Array) -> Outcome:
        robots, loads, gait, command, before = (
            self.robots,
            self._loads,
            self.gait,
            self.command,
            self.truth,
        )
        last = self._walker.memory["output"].copy()
        targets = self._walker.targets(action)
        robots.ctrl[:, LOWER_BODY], robots.ctrl[:, ARMS] = targets, self._demands.arm_targets
        robots.ctrl[:, LEGS] += RAD_PER_OUTPUT * self._lag * (last - action)
        loads.advance(before, robots.hands, command, gait.stepping)
        diverged, now = robots.step(loads.forces), robots.truth()

        error = (
            now.twist - command - giving_way(turned(loads.forces.sum(1), -now.yaw), gait.stepping)
        )
        self._drift += DRIFT_SHARE * (error - self._drift)
        struggle_n, actions = (
            loads.holding * np.sqrt(squared(loads.pulls)).sum(1),
            (action, last, self._older_action),
        )
        tick = Tick(
            before,
            now,
            gait,
            self.pose,
            targets[:, LEGS],
            actions,
            error,
            self._drift,
            struggle_n,
            robots.leg_ranges,
        )
        reward = np.maximum(sum(reward_terms(tick).values()), 0)
        self._older_action[:] = last
        self.age_s += TICK_S

        upright = (now.height > gait.height - 0.2) & (squared(now.gravity[:, :2]) < 0.5)
        fell, timed_out = diverged | ~(upright & np.isfinite(reward)), self.age_s > EPISODE_S
        if (ended := np.flatnonzero(fell | timed_out)).size:
            self._begin(ended)
        self._draw_events()
        return Outcome(np.where(fell, 0, reward).astype(np.float32), fell, timed_out)
