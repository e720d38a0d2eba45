"""The device forms of the kinematics, the hands, and the servos of the arms."""

import numpy as np

from mate_envs.base import arrays
from mate_envs.base.arrays import Array, clamp
from mate_envs.control import controller
from mate_envs.robot import g1, hand, kinematics
from mate_envs.robot.kinematics import PELVIS
from mate_envs.robot.readings import Readings
from mate_envs.warp.forms.registry import form_of


def _cross_matrices(vectors: Array) -> Array:
    """The matrices that take any `other` to `np.cross(vectors, other)`."""
    return np.cross(np.eye(3), vectors[..., None, :])


def _compose(first: Array, second: Array) -> Array:
    """The products of 3 x 3 matrices. On a GPU, `@` is slow for so many small ones."""
    return np.vecmat(first, second[..., None, :, :])


@form_of(arrays.quat_to_matrix)
def _quat_to_matrix(quat: Array) -> Array:
    w = quat[..., 0, None, None]
    vector = quat[..., 1:]
    diagonal = w * w - np.vecdot(vector, vector)[..., None, None]
    outer = vector[..., :, None] * vector[..., None, :]
    return diagonal * np.eye(3) + 2 * (outer + w * _cross_matrices(vector))


def _link_poses(tree: Array, angles: Array) -> tuple[Array, Array]:
    """The position and the rotation in the pelvis's frame of each link of the `tree`."""
    at_zero = arrays.quat_to_matrix(tree["quat"])
    axes = _cross_matrices(tree["axis"])
    angles = angles[:, : len(tree), None, None]
    sideways = np.sin(angles) * (at_zero @ axes)
    rotations = at_zero + sideways + (1 - np.cos(angles)) * (at_zero @ axes @ axes)
    positions = np.full((len(angles), len(tree), 3), tree["position"], like=angles)

    # Each pose is relative to an ancestor, which is twice as far up the tree after each round.
    ancestors = tree["parent"].copy()
    while len(links := np.flatnonzero(ancestors != PELVIS)):
        above = ancestors[links]
        frames = rotations[:, above]
        positions[:, links] = positions[:, above] + np.matvec(frames, positions[:, links])
        rotations[:, links] = _compose(frames, rotations[:, links])
        ancestors[links] = ancestors[above]
    return positions, rotations


def _subtrees(tree: Array) -> Array:
    """Has a 1 at [link, other] if the link is the other, or lies beyond it."""
    is_beyond = np.eye(len(tree))
    for link, parent in enumerate(tree["parent"]):
        if parent != PELVIS:
            is_beyond[link] += is_beyond[parent]
    return is_beyond


def _gravity_torques(tree: Array, readings: Readings) -> Array:
    positions, rotations = _link_poses(tree, readings.joint_pos)
    centres = positions + np.matvec(rotations, tree["centre_of_mass"])
    masses = tree["mass"][:, None] * _subtrees(tree)
    moments = (centres.mT @ masses).mT - masses.sum(axis=0)[:, None] * positions
    axes = np.matvec(rotations, tree["axis"])
    return -kinematics.GRAVITY_M_S2 * np.vecdot(axes, np.cross(moments, readings.gravity[:, None]))


@form_of(kinematics.write_pelvis_heights)
def _write_pelvis_heights(rows: Array, tree: Array, heights: Array) -> None:
    readings = Readings(rows)
    positions, _ = _link_poses(tree[g1.LEGS], readings.joint_pos)
    feet = positions[:, [kinematics.LEFT_FOOT, kinematics.RIGHT_FOOT]]
    heights[:] = np.matvec(feet, readings.gravity).max(axis=1) + kinematics.ANKLE_HEIGHT_M


@form_of(hand.finger_targets)
def _finger_targets(grips: Array) -> Array:
    # Between two waypoints, the weight of one falls as that of the next rises.
    waypoints = np.arange(len(hand.RIGHT_PATH))
    weights = np.maximum(1 - abs(grips[..., None] * waypoints[-1] - waypoints), 0)
    return np.vecmat(weights, hand.PATHS).reshape(len(grips), -1)


def measured_grips(finger_angles: Array) -> Array:
    """Returns `hand.measured_grips` of these `finger_angles`."""
    by_hand = finger_angles.reshape(len(finger_angles), *hand.CLOSING_DIRECTIONS.shape)
    closures: Array = np.vecdot(by_hand, hand.CLOSING_DIRECTIONS)
    return np.interp(closures, hand.WAYPOINT_CLOSURES, np.linspace(0, 1, len(hand.RIGHT_PATH)))


@form_of(controller.command_servos)
def _command_servos(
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
    gravity[:] = _gravity_torques(links, Readings(rows))
    for targets, first in ((arm_targets, first_arm_entry), (grip_targets, first_hand_entry)):
        entries = slice(first, first + targets.shape[1])
        steps = max_steps[entries]
        targets[:] = clamp(actions[:, entries], targets - steps, targets + steps)
    positions[:, g1.ARMS] = arm_targets
    torques[:, g1.ARMS] = gravity[:, g1.ARMS]
