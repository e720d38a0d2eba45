"""The poses of an episode's bodies and cameras in each frame."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from mate_data.episode.joint_episode import JointEpisode
from mate_data.exports.usd.prims import Track
from mate_envs.base.arrays import Array
from mate_envs.rendering.visual_model import VisualModel


class Motion(NamedTuple):
    """By id, the tracks of the `bodies` in their parents' frames, and of the `cameras`."""

    bodies: list[Track]
    cameras: list[Track]


def _track(positions: Array, rotations: Array) -> Track:
    return Track(positions, Rotation.from_matrix(rotations).as_quat(scalar_first=True))


def episode_motion(scene: VisualModel, episode: JointEpisode, ticks: Sequence[int]) -> Motion:
    """Returns how `scene` moves through those `ticks` of `episode`. It ends in the last of them."""
    model = scene.model
    data = scene.data
    body_positions = np.empty((model.nbody, len(ticks), 3))
    body_rotations = np.empty((model.nbody, len(ticks), 3, 3))
    camera_positions = np.empty((model.ncam, len(ticks), 3))
    camera_rotations = np.empty((model.ncam, len(ticks), 3, 3))
    parents = model.body_parentid
    for frame, tick in enumerate(ticks):
        scene.pose(*episode.pose(tick))
        rotations = data.xmat.reshape(-1, 3, 3)
        to_parent = rotations[parents].mT
        body_positions[:, frame] = np.matvec(to_parent, data.xpos - data.xpos[parents])
        body_rotations[:, frame] = to_parent @ rotations
        camera_positions[:, frame] = data.cam_xpos
        camera_rotations[:, frame] = data.cam_xmat.reshape(-1, 3, 3)
    return Motion(
        bodies=list(map(_track, body_positions, body_rotations)),
        cameras=list(map(_track, camera_positions, camera_rotations)),
    )
