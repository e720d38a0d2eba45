"""Shows a robot at places where it stood at other times, for the detector's still images.

In an episode, what a robot holds and how it holds its arms tell which table it stands at. A
detector would learn that, and not look at the marks.
"""

from dataclasses import replace

import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

from mate_data.episode.joint_episode import JointEpisode
from mate_data.playback.rebuild import simulation_of
from mate_envs.base.arrays import Array, quat_to_matrix, yaw_of

#: A loose prop that is this near to the pelvis, seen from above, goes with the robot.
_WITHIN_REACH_M = 0.5


def displaced(episode: JointEpisode, agent: str, other_ticks: Array) -> JointEpisode:
    """Move a robot over the floor in each state of an episode, with the props in its reach.

    Args:
        episode: A simulated episode.
        agent: The robot. It keeps its posture.
        other_ticks: For each state, the one from which the robot takes its place and its heading.

    Returns:
        An episode that is good for rendering alone.
    """
    simulation = simulation_of(episode)
    columns = _free_joints(simulation.model)
    pelvis = episode.qpos[:, columns[agent] : columns[agent] + 7]
    yaws = yaw_of(quat_to_matrix(pelvis[:, 3:]))
    turns = Rotation.from_rotvec(np.outer(yaws[other_ticks] - yaws, (0, 0, 1)))
    places = pelvis[:, :3] * (1, 1, 0)

    qpos = episode.qpos.copy()
    for owner in columns.keys() & {agent, *simulation.index.props}:
        poses = qpos[:, columns[owner] : columns[owner] + 7]
        offsets = poses[:, :3] - places
        positions = places[other_ticks] + turns.apply(offsets)
        rotations = turns * Rotation.from_quat(poses[:, 3:], scalar_first=True)
        moved = np.hstack([positions, rotations.as_quat(scalar_first=True)])
        goes_along = np.linalg.norm(offsets[:, :2], axis=1) < _WITHIN_REACH_M
        poses[goes_along] = moved[goes_along]
    return replace(episode, qpos=qpos)


def _free_joints(model: mujoco.MjModel) -> dict[str, int]:
    """By robot and loose prop, the first column of its pose in `qpos`."""
    joints = np.flatnonzero(model.jnt_type == mujoco.mjtJoint.mjJNT_FREE.value)
    bodies = [model.body(body).name for body in model.jnt_bodyid[joints]]
    owners = [body.partition("/")[0] for body in bodies]
    return dict(zip(owners, model.jnt_qposadr[joints].tolist(), strict=True))
