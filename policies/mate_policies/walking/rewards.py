"""What the walker is paid for in each tick. The terms are added, and the sum is never below zero."""

from typing import Any, NamedTuple

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.base.clock import TICK_S
from mate_envs.robot import g1
from mate_policies.walking.robots import LEGS, Truth
from mate_policies.walking.rows import squared

#: A foot, or a corner of it, is down below this clearance.
DOWN_M = 0.001
_STANCE_WIDTH_M = 0.23


class Tick(NamedTuple):
    before: Truth
    now: Truth
    #: A ``Gait`` whose fields are arrays.
    gait: Any
    #: The legs' angles at the commanded height, and what they were told to be.
    pose: Array
    targets: Array
    #: The actor's last three outputs, the newest first.
    actions: tuple[Array, Array, Array]
    #: The twist less the one that is wanted, and its slow average.
    error: Array
    drift: Array
    #: The pull between the hands and a load that a partner shares.
    struggle_n: Array
    leg_ranges: Array


def giving_way(force: Array, stepping: Array) -> Array:
    """The speed by which a stepping robot should yield to a force on its hands, so that two with one load agree."""
    level = force * np.array([1, 1, 0], np.float32)
    newtons = np.sqrt(squared(level)) + 1e-6
    speed = 0.004 * np.maximum(newtons - 3, 0) + 0.008 * np.maximum(newtons - 40, 0)
    return level * (stepping * speed / newtons)[:, None]


def _near(squared_error: Array, width: Array | float) -> Array:
    """1 without an error, and a half at ``width``."""
    return 1 / (1 + squared_error / width**2)


def _tracking(tick: Tick) -> dict[str, Array]:
    error, drift, stepping = tick.error, tick.drift, tick.gait.stepping
    return {
        "velocity": _near(squared(error[:, :2]), 0.08 + 0.17 * stepping),
        "drift": 2 * _near(squared(drift[:, :2]), 0.04 + 0.03 * stepping),
        "fine_drift": 0.5 * stepping * _near((drift[:, :2] / (1, 1.6)) ** 2, 0.022).sum(1),
        "turn": 0.5 * _near(error[:, 2] ** 2, 0.15 + 0.15 * stepping),
        "turn_drift": _near(drift[:, 2] ** 2, 0.04 + 0.03 * stepping),
        "height": 0.6 * _near((tick.now.height - tick.gait.height) ** 2, 0.015 + 0.01 * stepping),
        "struggle": -0.035 * tick.struggle_n,
    }


def _posture(tick: Tick) -> dict[str, Array]:
    now, gait = tick.now, tick.gait
    lean = now.gravity[:, 0] + tick.pose[:, [0, 3, 4]].sum(1)  # a deep crouch leans forward
    middle, (staggered, apart, _) = now.soles.mean(1), (now.soles[:, 0] - now.soles[:, 1]).T
    off_centre = (middle[:, 0] - (0.28 - 0.3 * gait.height)) ** 2 + middle[:, 1] ** 2
    torso_spin = now.gyro[:, :2] + now.speeds[:, g1.WAIST][:, 1:]
    toes = now.sole_directions
    return {
        "upright": 0.9 * _near(lean**2 + (1.5 * now.gravity[:, 1]) ** 2, 0.08),
        "centred": 0.7 * (1 - gait.stepping) * _near(off_centre, 0.025),
        "stance": -12 * (apart - _STANCE_WIDTH_M) ** 2,
        # The legs cannot collide here, so this keeps them apart.
        "narrow": -4 * np.maximum(0.21 - apart, 0) - 15 * np.maximum(0.16 - apart, 0),
        "side_by_side": -3 * np.minimum(np.abs(staggered), 0.2) * (gait.quiet_ticks > 10),
        "foot_angle": -2 * squared(toes[..., 1])
        - squared(toes[..., 2])
        - 2 * squared(now.sole_rolls),
        "wobble": -0.25 * (squared(now.gyro[:, :2]) + np.minimum(squared(torso_spin), 2)),
    }


def _footwork(tick: Tick) -> dict[str, Array]:
    now, gait = tick.now, tick.gait
    through_swing = np.clip(((gait.phase[:, None] + (0, 0.5)) % 1 - 0.05) / 0.4, 0, 1)
    swing = (
        np.sin(np.pi * through_swing) * (gait.stepping * (gait.stride == 1))[:, None]
    )  # 1 in mid-swing
    lift = swing**2 * (0.055 + 0.03 * np.hypot(gait.forward, gait.leftward))[:, None]
    off_the_beat = np.where(now.clearances < DOWN_M, swing > 0.45, swing < 0.01)
    velocity = (now.corners - tick.before.corners) / TICK_S
    down, was_down = now.corners[..., 2] < DOWN_M, tick.before.corners[..., 2] < DOWN_M
    sliding = np.minimum(np.hypot(velocity[..., 0], velocity[..., 1]), 0.5)
    return {
        "lift": _near(squared(now.clearances.clip(0) - lift), 0.025),
        "contact": 1 - off_the_beat.mean(1),
        "slip": -0.6 * (sliding * (down & was_down)).sum(1),
        "planted": (gait.stepping - 1) * (0.8 * sliding + 0.1 * ~down).sum(1),
        "impact": -0.8 * squared(velocity[..., 2] * (down & ~was_down)),
    }


def _effort(tick: Tick) -> dict[str, Array]:
    (action, last, older), (low, high) = tick.actions, tick.leg_ranges
    angles, speeds = tick.now.angles[:, LEGS], tick.now.speeds[:, LEGS]
    return {
        "action_rate": -0.04 * squared(action - last),
        "jerk": -0.04 * squared(action - 2 * last + older),
        "acceleration": -0.004 * squared(speeds - tick.before.speeds[:, LEGS]),
        "torque": -5e-5 * squared(g1.KP[LEGS] * (tick.targets - angles) - g1.KD[LEGS] * speeds),
        "limits": -5 * (np.maximum(low - angles, angles - high) + 0.03).clip(0).sum(1),
    }


def reward_terms(tick: Tick) -> dict[str, Array]:
    return _tracking(tick) | _posture(tick) | _footwork(tick) | _effort(tick)
