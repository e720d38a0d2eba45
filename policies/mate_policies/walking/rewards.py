"""The walker's reward in each tick. The terms are added, and the sum is never below zero."""

from typing import NamedTuple

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.base.clock import TICK_S
from mate_envs.control.posture import PITCH_JOINTS
from mate_envs.robot import g1
from mate_policies.walking.robots import GroundTruth
from mate_policies.walking.vectors import HORIZONTAL, squared_norm

#: A foot, or a corner of it, touches the floor below this clearance.
CONTACT_M = 0.001
_STANCE_WIDTH_M = 0.23
_SPLAY_JOINTS = [g1.LEG_JOINTS.index(name) for name in ("hip_roll", "hip_yaw")]


class GaitArrays(NamedTuple):
    """The fields of `mate_envs.control.gait.GAIT`, each as a float32 array of shape (robots,)."""

    forward: Array
    leftward: Array
    turn: Array
    height: Array
    waist_yaw: Array
    stepping: Array
    phase: Array
    stride: Array
    quiet_ticks: Array

    @property
    def twist(self) -> Array:
        """The forward speed, leftward speed and yaw rate in force, of shape (robots, 3)."""
        return np.column_stack([self.forward, self.leftward, self.turn])


class Transition(NamedTuple):
    """All that the reward of one tick depends on. Arrays have one row per robot.

    Attributes:
        before: The state before the tick.
        now: The state after it.
        gait: The commands in force, and the gait clock.
        pose: The legs' angles at the commanded height.
        targets: The legs' target angles.
        action: The actor's output.
        last_action: Its output one tick earlier.
        older_action: Its output two ticks earlier.
        twist_error: The twist less the one that is wanted.
        drift: A slow average of `twist_error`.
        struggle_n: The pull between the hands and a load that a partner shares.
        leg_ranges: The lowest and the highest angles of the legs, of shape (2, 12).
    """

    before: GroundTruth
    now: GroundTruth
    gait: GaitArrays
    pose: Array
    targets: Array
    action: Array
    last_action: Array
    older_action: Array
    twist_error: Array
    drift: Array
    struggle_n: Array
    leg_ranges: Array


def reward_terms(transition: Transition) -> dict[str, Array]:
    """Returns each term of the reward for `transition` by name, with one entry per robot."""
    terms = _tracking(transition) | _posture(transition)
    return terms | _swing(transition) | _stance(transition) | _effort(transition)


def bent_reward_terms(transition: Transition, balance_point: Array) -> dict[str, Array]:
    """As `reward_terms`, for a robot that stands in a squat or a lean.

    Args:
        transition: The tick.
        balance_point: Where the centre of pressure would have to be for each robot to hold still,
            in metres from between its feet, of shape (robots, 2).

    Returns:
        Each term by name.
    """
    now = transition.now
    pelvis_pitch = -transition.pose[:, PITCH_JOINTS].sum(axis=1)
    pitch_error = np.arctan2(now.gravity[:, 0], -now.gravity[:, 2]) - pelvis_pitch
    legs = now.angles[:, g1.LEGS].reshape(-1, 2, len(g1.LEG_JOINTS))
    splay = legs[..., _SPLAY_JOINTS].reshape(len(legs), -1)
    foot_tilt = squared_norm(now.sole_directions[..., 2]) + squared_norm(now.sole_rolls)
    terms = {
        "alive": np.ones_like(now.height),
        "height": _closeness((now.height - transition.gait.height) ** 2, 0.015),
        "pitch": _closeness(pitch_error**2, 0.04),
        "level": 0.5 * _closeness(now.gravity[:, 1] ** 2, 0.03),
        "balanced": 1.5 * _closeness(squared_norm(balance_point), 0.025),
        "still": 1.2 * _closeness(squared_norm(now.velocity[:, :2]), 0.08),
        "turn": 0.5 * _closeness(now.twist[:, 2] ** 2, 0.15),
        "knees_ahead": 0.6 * _closeness(squared_norm(splay), 0.15),
        "flat_feet": -20 * np.minimum(foot_tilt, 0.05),
        "wobble": -0.2 * np.minimum(squared_norm(now.gyro[:, :2]), 3),
    }
    return terms | _stance(transition) | _effort(transition)


def yielding_velocity(force: Array, stepping: Array) -> Array:
    """How a stepping robot should give way to a force, so that two with one load do not fight.

    Args:
        force: On both hands together, in newtons in the heading frame, of shape (robots, 3).
        stepping: 1 for a robot that steps, and 0 for the others.

    Returns:
        What to add to the commanded twist, of shape (robots, 3). The yaw rate is zero.
    """
    horizontal = force * HORIZONTAL
    newtons = np.sqrt(squared_norm(horizontal)) + 1e-6
    speed = 0.004 * np.maximum(newtons - 3, 0) + 0.008 * np.maximum(newtons - 40, 0)
    return horizontal * (stepping * speed / newtons)[:, None]


def _closeness(squared_error: Array, width: Array | float) -> Array:
    """1 without an error, and a half for an error of `width`."""
    return 1 / (1 + squared_error / width**2)


def _tracking(transition: Transition) -> dict[str, Array]:
    error = transition.twist_error
    drift = transition.drift
    stepping = transition.gait.stepping
    height_error = transition.now.height - transition.gait.height
    weighted_drift = drift[:, :2] / (1, 1.6)
    return {
        "velocity": _closeness(squared_norm(error[:, :2]), 0.08 + 0.17 * stepping),
        "drift": 2 * _closeness(squared_norm(drift[:, :2]), 0.04 + 0.03 * stepping),
        "fine_drift": 0.5 * stepping * _closeness(weighted_drift**2, 0.022).sum(axis=1),
        "turn": 0.5 * _closeness(error[:, 2] ** 2, 0.15 + 0.15 * stepping),
        "turn_drift": _closeness(drift[:, 2] ** 2, 0.04 + 0.03 * stepping),
        "height": 0.6 * _closeness(height_error**2, 0.015 + 0.01 * stepping),
        "struggle": -0.035 * transition.struggle_n,
    }


def _posture(transition: Transition) -> dict[str, Array]:
    now = transition.now
    gait = transition.gait
    # The pose of a deep crouch leans forward.
    lean_error = now.gravity[:, 0] + transition.pose[:, PITCH_JOINTS].sum(axis=1)
    tilt = lean_error**2 + (1.5 * now.gravity[:, 1]) ** 2

    between_feet = now.soles.mean(axis=1)
    wanted_x = 0.28 - 0.3 * gait.height
    off_centre = (between_feet[:, 0] - wanted_x) ** 2 + between_feet[:, 1] ** 2
    stagger, width, _ = (now.soles[:, 0] - now.soles[:, 1]).T
    foot_yaw = squared_norm(now.sole_directions[..., 1])
    foot_pitch = squared_norm(now.sole_directions[..., 2])
    foot_roll = squared_norm(now.sole_rolls)

    pelvis_rates = now.gyro[:, :2]  # of roll and pitch
    torso_rates = pelvis_rates + now.speeds[:, g1.WAIST][:, 1:]
    return {
        "upright": 0.9 * _closeness(tilt, 0.08),
        "centred": 0.7 * (1 - gait.stepping) * _closeness(off_centre, 0.025),
        "stance": -12 * (width - _STANCE_WIDTH_M) ** 2,
        # The legs cannot collide here, so this keeps them apart.
        "narrow": -4 * np.maximum(0.21 - width, 0) - 15 * np.maximum(0.16 - width, 0),
        "side_by_side": -3 * np.minimum(np.abs(stagger), 0.2) * (gait.quiet_ticks > 10),
        "foot_angle": -2 * foot_yaw - foot_pitch - 2 * foot_roll,
        "wobble": -0.25 * (squared_norm(pelvis_rates) + np.minimum(squared_norm(torso_rates), 2)),
    }


def _swing(transition: Transition) -> dict[str, Array]:
    """Each foot lifts when the gait clock says so."""
    gait = transition.gait
    clearances = transition.now.clearances
    foot_phases = (gait.phase[:, None] + (0, 0.5)) % 1
    swing_progress = np.clip((foot_phases - 0.05) / 0.4, 0, 1)
    at_full_stride = gait.stepping * (gait.stride == 1)
    swing = np.sin(np.pi * swing_progress) * at_full_stride[:, None]  # 1 in mid-swing
    step_height = 0.055 + 0.03 * np.hypot(gait.forward, gait.leftward)
    wanted_clearances = swing**2 * step_height[:, None]
    mistimed = np.where(clearances < CONTACT_M, swing > 0.45, swing < 0.01)
    return {
        "lift": _closeness(squared_norm(clearances.clip(0) - wanted_clearances), 0.025),
        "contact": 1 - mistimed.mean(axis=1),
    }


def _stance(transition: Transition) -> dict[str, Array]:
    """The corners of the soles land softly, and stay where they land."""
    corners = transition.now.corners
    earlier_corners = transition.before.corners
    velocity = (corners - earlier_corners) / TICK_S
    is_down = corners[..., 2] < CONTACT_M
    was_down = earlier_corners[..., 2] < CONTACT_M
    sliding = np.minimum(np.hypot(velocity[..., 0], velocity[..., 1]), 0.5)
    standing = 1 - transition.gait.stepping
    return {
        "slip": -0.6 * (sliding * (is_down & was_down)).sum(axis=1),
        "planted": -standing * (0.8 * sliding + 0.1 * ~is_down).sum(axis=1),
        "impact": -0.8 * squared_norm(velocity[..., 2] * (is_down & ~was_down)),
    }


def _effort(transition: Transition) -> dict[str, Array]:
    action = transition.action
    last_action = transition.last_action
    angles = transition.now.angles[:, g1.LEGS]
    speeds = transition.now.speeds[:, g1.LEGS]
    torques = g1.KP[g1.LEGS] * (transition.targets - angles) - g1.KD[g1.LEGS] * speeds
    low, high = transition.leg_ranges
    beyond_limits = np.maximum(low - angles, angles - high)
    return {
        "action_rate": -0.04 * squared_norm(action - last_action),
        "jerk": -0.04 * squared_norm(action - 2 * last_action + transition.older_action),
        "acceleration": -0.004 * squared_norm(speeds - transition.before.speeds[:, g1.LEGS]),
        "torque": -5e-5 * squared_norm(torques),
        "limits": -5 * (beyond_limits + 0.03).clip(0).sum(axis=1),
    }
