"""The training environment: the walker on many robots, with its networks left to the caller."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.base.clock import TICK_S
from mate_envs.control.walkers.bending import BendingState
from mate_envs.control.walkers.own_state import (
    DRIFT_SHARE,
    OUTPUT_SIZE,
    RAD_PER_OUTPUT,
    WalkerState,
)
from mate_envs.robot import g1, readings
from mate_envs.robot.readings import Readings
from mate_policies.walking import signals
from mate_policies.walking.commands import HEIGHT, VELOCITY, RandomCommands
from mate_policies.walking.episode_state import EpisodeState
from mate_policies.walking.loads import RandomLoads
from mate_policies.walking.rewards import (
    CONTACT_M,
    GaitArrays,
    Transition,
    reward_terms,
    yielding_velocity,
)
from mate_policies.walking.robots import ARMS, GroundTruth, Robots
from mate_policies.walking.sampling import Sampler
from mate_policies.walking.settings import Settings
from mate_policies.walking.vectors import rotate_about_z, squared_norm

EPISODE_S = 20
_SHOVE_EVERY_S = 6
_USUAL_FRICTION = 2.5 / 3
_SHARED_LOAD_FLAG = -40  # the critic sees this in place of the drag

Estimator = Callable[[Array], Array]


class Observations(NamedTuple):
    """What the networks see in one tick. Arrays have one row per robot.

    Attributes:
        estimator: The estimator's input.
        true_estimate: The output that the estimator should give for it.
        actor: The actor's input.
        critic: The critic's input.
        stepping: 1 for a robot that steps, and 0 for the others.
        in_control: Whether the networks' outputs have any effect on each robot.
    """

    estimator: Array
    true_estimate: Array
    actor: Array
    critic: Array
    stepping: Array
    in_control: Array


class StepResult(NamedTuple):
    """Each robot's reward, and whether its episode has ended by a fall or by the time limit."""

    reward: Array
    fell: Array
    timed_out: Array


def _per_reading(
    gyro: float, gravity: float, leg_angle: float, waist_angle: float, leg_speed: float
) -> Array:
    values = np.zeros(readings.SIZE, np.float32)
    values[readings.GYRO] = gyro
    values[readings.GRAVITY] = gravity
    values[readings.JOINT_POS][g1.LEGS] = leg_angle
    values[readings.JOINT_POS][g1.WAIST] = waist_angle
    values[readings.JOINT_VEL][g1.LEGS] = leg_speed
    return values


# The standard deviation of the noise, and the largest bias, of the noisiest robot.
_NOISE = _per_reading(gyro=0.04, gravity=0.01, leg_angle=0.003, waist_angle=0.001, leg_speed=0.2)
_BIAS = _per_reading(gyro=0.005, gravity=0.005, leg_angle=0.005, waist_angle=0.002, leg_speed=0)
_NOISY_READINGS = np.flatnonzero(_NOISE)


class TrainingEnv:
    """Call `observe` and `step` in turn. A robot whose episode ends starts again at once.

    Args:
        settings: The run's settings. The robots' masses, gains and sensors follow from their seed.
        substeps: The number of physics steps in a tick.
        difficulty: From 0 to 1. It scales the commands, the loads and the shoves, and may change.
        rng: The source of all that happens to the robots.

    Attributes:
        truth: The robots' present state.
        age_s: How long each robot's episode has lasted.
        arrays: All that the next tick depends on, besides `rng`. After writing to them, call
            `measure`. Checkpoints hold them in this order.
    """

    _commands_class = RandomCommands
    _erratic_share = 0.15
    _shove_m_s = 0.5  # the largest change of a standing robot's speed
    _firm_grip_n = 55

    def __init__(
        self, settings: Settings, substeps: int, difficulty: float, rng: np.random.Generator
    ) -> None:
        count = settings.robots
        self.difficulty = difficulty
        self._sampler = Sampler(rng)

        once = Sampler(np.random.default_rng([settings.seed, 1]))
        self.robots = Robots(settings, substeps, once)
        erratic = once.chance(self._erratic_share, count)
        # The share of a tick for which the old targets still hold.
        self._lag = once.uniform(0, 0.5, (count, 1)) * once.chance(0.6, (count, 1))
        self._noise_scale = once.uniform(0, 1, (count, 1))
        self._bias = once.uniform(-1, 1, (count, readings.SIZE)) * _BIAS * self._noise_scale

        self._state = EpisodeState(count)
        self._commands = self._commands_class(self._state, self._sampler, erratic)
        self._loads = RandomLoads(
            self._state, self._sampler, erratic, settings.push_n, self._firm_grip_n
        )
        self.age_s = self._state.zeros()
        self._true_drift = self._state.zeros(3)
        self._older_action = self._state.zeros(OUTPUT_SIZE)
        self._walker = self._new_walker(count)
        self.arrays = [*self.robots.arrays, *self._state.arrays, *self._walker.memory.values()]

        self._reset(np.arange(count))
        self.age_s[:] = self._sampler.uniform(0, EPISODE_S, count)  # so they do not end together
        self._sample_events()

    def _new_walker(self, count: int) -> WalkerState | BendingState:
        return WalkerState(count)

    @property
    def gait(self) -> GaitArrays:
        """The commands in force, and the gait clocks."""
        return GaitArrays(*self._walker.gaits.values.T.astype(np.float32))

    @property
    def pose(self) -> Array:
        """The legs' angles at the height that was in force in the latest `observe`."""
        return self._walker.pose[:, g1.LEGS]

    def measure(self) -> None:
        """Bring `truth` up to date."""
        self.truth = self.robots.ground_truth()

    def _reset(self, robots: Array) -> None:
        self._state.clear(robots)
        self._walker.reset(robots)
        self._commands.reset(robots, self.difficulty)
        self._loads.reset(robots)
        self.robots.reset(robots, self._commands.arm_targets[robots], self._sampler)

    def _sample_events(self) -> None:
        sampler = self._sampler
        gait = self.gait
        self._loads.resample(self.difficulty, self.robots.hands)
        self._commands.advance(self.difficulty, self._loads.holding > 0, gait.waist_yaw)

        shoved = np.flatnonzero(sampler.chance(TICK_S / _SHOVE_EVERY_S, len(self.age_s)))
        top_speed = self._shove_m_s + 0.3 * gait.stepping[shoved, None]
        speed = sampler.uniform(0, self.difficulty, (len(shoved), 1)) * top_speed
        self.robots.qvel[shoved, :2] += speed * sampler.uniform(-1, 1, (len(shoved), 2))
        self.measure()

    def observe(self, estimator: Estimator) -> Observations:
        """Begin a tick. Returns what the networks see, with the output of this `estimator`."""
        estimator_input = self._walker.estimator_input(self._commands.walking, self._readings())
        actor_input = self._walker.actor_input(estimator(estimator_input))
        gait = self.gait
        true_estimate = self._true_estimate(gait)
        sensed = actor_input[:, : signals.SENSED.size]
        critic_parts = [sensed, true_estimate, *self._privileged(gait)]
        critic_input = np.concatenate(critic_parts, axis=1, dtype=np.float32)
        return Observations(
            estimator_input,
            true_estimate,
            actor_input,
            critic_input,
            gait.stepping,
            self._in_control(),
        )

    def _in_control(self) -> Array:
        return np.ones(len(self.age_s), bool)

    def preview(self, estimator: Estimator) -> Observations:
        """Returns what `observe` gives for this `estimator`, and lets the walker forget it."""
        saved = {name: values.copy() for name, values in self._walker.memory.items()}
        observations = self.observe(estimator)
        for name, values in self._walker.memory.items():
            values[:] = saved[name]
        return observations

    def _readings(self) -> Readings:
        rows = self.truth.readings() + self._bias
        noise = self._sampler.rng.standard_normal((len(rows), len(_NOISY_READINGS)), np.float32)
        rows[:, _NOISY_READINGS] += noise * _NOISE[_NOISY_READINGS] * self._noise_scale
        return Readings(rows)

    def _true_estimate(self, gait: GaitArrays) -> Array:
        """In the order of `signals.ESTIMATE`."""
        truth = self.truth
        parts = (
            truth.velocity,
            rotate_about_z(self._loads.forces, -truth.yaw).sum(axis=1),
            self._load_moment(truth)[:, 2],
            self._balance_point(truth),
            truth.height - gait.height,
            truth.clearances < CONTACT_M,
        )
        return np.column_stack(parts).astype(np.float32)

    def _load_moment(self, truth: GroundTruth) -> Array:
        """Of the forces on the hands, about the floor between the feet."""
        forces = rotate_about_z(self._loads.forces, -truth.yaw)
        between_feet = truth.soles.mean(axis=1) * (1, 1, 0)
        return np.cross(truth.hands - between_feet[:, None], forces).sum(axis=1)

    def _balance_point(self, truth: GroundTruth) -> Array:
        """Where the centre of pressure would have to be for the robot to hold still."""
        moment = self._load_moment(truth)
        tipping = np.column_stack([moment[:, 1], -moment[:, 0]])
        centre_of_mass = (truth.centre_of_mass - truth.soles.mean(axis=1))[:, :2]
        return centre_of_mass + tipping / self.robots.weight_n[:, None]

    def _privileged(self, gait: GaitArrays) -> list[Array]:
        """The end of `signals.CRITIC_INPUT`: what only the simulator knows."""
        truth = self.truth
        loads = self._loads
        wanted = self._commands.walking
        feet = np.dstack([truth.soles[..., :2], truth.clearances, truth.sole_directions[..., 1:]])
        drag_n = np.where(loads.holding, _SHARED_LOAD_FLAG, loads.slip_n.sum(axis=(1, 2)))
        coming_rise = g1.STANDING_HEIGHT_M + wanted[:, HEIGHT] - gait.height
        return [
            self._true_drift,
            feet.reshape(len(feet), -1),
            loads.coming_change,
            wanted[:, VELOCITY] - gait.twist,
            np.column_stack([self.robots.friction - _USUAL_FRICTION, drag_n, coming_rise]),
        ]

    def step(self, action: Array) -> StepResult:
        """End a tick.

        Args:
            action: The actor's output, of shape (robots, 12).

        Returns:
            The rewards, and which episodes have ended.
        """
        robots = self.robots
        gait = self.gait
        last_action = self._walker.output.copy()
        targets = self._walker.targets(action)
        action = self._walker.output.copy()
        robots.ctrl[:, g1.LOWER_BODY] = targets
        robots.ctrl[:, ARMS] = self._commands.arm_targets
        robots.ctrl[:, g1.LEGS] += RAD_PER_OUTPUT * self._lag * (last_action - action)
        self._loads.advance(self.truth, robots.hands, gait.twist, gait.stepping)
        diverged = robots.step(self._loads.forces)
        now = robots.ground_truth()

        force = rotate_about_z(self._loads.forces.sum(axis=1), -now.yaw)
        twist_error = now.twist - gait.twist - yielding_velocity(force, gait.stepping)
        self._true_drift += DRIFT_SHARE * (twist_error - self._true_drift)
        spring_n = np.sqrt(squared_norm(self._loads.spring_forces)).sum(axis=1)
        transition = Transition(
            before=self.truth,
            now=now,
            gait=gait,
            pose=self.pose,
            targets=targets[:, g1.LEGS],
            action=action,
            last_action=last_action,
            older_action=self._older_action,
            twist_error=twist_error,
            drift=self._true_drift,
            struggle_n=self._loads.holding * spring_n,
            leg_ranges=robots.leg_ranges,
        )
        reward = np.maximum(sum(self._reward_terms(transition).values()), 0)
        self._older_action[:] = last_action

        fell = diverged | ~self._is_up(now, gait) | ~np.isfinite(reward)
        return self._end_tick(reward, fell)

    def _reward_terms(self, transition: Transition) -> dict[str, Array]:
        return reward_terms(transition)

    def _is_up(self, now: GroundTruth, gait: GaitArrays) -> Array:
        return (now.height > gait.height - 0.2) & (squared_norm(now.gravity[:, :2]) < 0.5)

    def _end_tick(self, reward: Array, fell: Array) -> StepResult:
        self.age_s += TICK_S
        timed_out = self.age_s > EPISODE_S
        ended = np.flatnonzero(fell | timed_out)
        if ended.size:
            self._reset(ended)
        self._sample_events()
        return StepResult(np.where(fell, 0, reward).astype(np.float32), fell, timed_out)
