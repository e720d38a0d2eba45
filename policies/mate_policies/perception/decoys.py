"""Stands cans and cups right beside the marks, for the detector's still images.

A look keeps clear all places where a mark may lie, and the way of the hands. A detector that saw
only such tables would take any can near a mark for the task's object.
"""

from dataclasses import replace

from mate_data.episode.joint_episode import JointEpisode
from mate_data.playback.rebuild import simulation_of
from mate_envs.base.pose import Pose
from mate_envs.rendering.looks.look import Look
from mate_envs.scene.props import Spot
from mate_envs.sim.start import Start, extent_of


def with_decoys(look: Look, episode: JointEpisode) -> Look:
    """Returns the `look` with decoys, which avoid a mark only where it lies in the `episode`."""
    model = simulation_of(episode).model
    _, mocap_pos, _ = episode.pose(0)
    starts = dict(look.task.starts)
    for prop in look.task.props:
        if isinstance(prop, Spot) and prop.name in starts:
            x, y, _ = mocap_pos[model.body(prop.name).mocapid[0]]
            extent = extent_of(look.task.starts, prop.name)
            place = Pose(x, y, extent.origin.yaw)
            starts[prop.name] = Start((0, 0), (0, 0), extent.yaw_deg, extent.z, place)
    return replace(look, task=replace(look.task, starts=starts), has_decoys=True)
