"""The real head image beside the simulated one, to see whether camera and room are in place."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace

import mujoco
import numpy as np
from PIL import Image, ImageFilter

from mate_envs.base.arrays import Array, yaw_quat
from mate_envs.envs.display import RENDER_SHAPE
from mate_envs.rendering.renderer import Renderer
from mate_envs.robot.kinematics import pelvis_heights, tilt_quat
from mate_envs.robot.readings import Readings
from mate_envs.scene.build import build_scene
from mate_envs.sim.simulation import single_simulation
from mate_envs.sim.start import Range, Start
from mate_envs.sim.task import Task

#: A pixel is on an edge if Pillow's edge filter gives more than this in any channel.
_EDGE_THRESHOLD = 24
_EDGE_COLOUR = np.array([255, 0, 255], np.uint8)


def _middle(limits: Range) -> Range:
    middle = sum(limits) / 2
    return middle, middle


def _fixed_at_middle(start: Start) -> Start:
    if start.apart_m:  # the middle may be taken by another thing
        return start
    return replace(start, x=_middle(start.x), y=_middle(start.y), yaw_deg=_middle(start.yaw_deg))


def simulated_view(
    task: Task, agent: str, readings: Readings, place: Sequence[float] | None
) -> Array:
    """Render what the simulated head camera sees, with all props in the middle of their starts.

    Args:
        task: The scene.
        agent: The robot whose camera it is.
        readings: The real robot's readings, for its joint angles and its tilt.
        place: Its x and y (m) and yaw (degrees), or None for the middle of its start range.

    Returns:
        An RGB image of `RENDER_SHAPE`.
    """
    starts = {name: _fixed_at_middle(start) for name, start in task.starts.items()}
    simulation = single_simulation(
        replace(task, starts=starts), build_scene(task.agents, task.props)
    )
    simulation.reset(0)
    if place:
        x, y, yaw_deg = place
        yaw = np.radians(yaw_deg)
    else:
        x, y, yaw = starts[agent].sample(np.random.default_rng(0))
    quat = np.zeros(4)
    mujoco.mju_mulQuat(quat, yaw_quat(yaw), tilt_quat(readings.gravity[0]))
    simulation.place(agent, np.array([x, y, pelvis_heights(readings)[0]]), quat)
    joint_addresses = simulation.index.joint_qpos[simulation.index.robots[agent]]
    simulation.data.qpos[joint_addresses] = readings.joint_pos[0]
    with closing(Renderer(simulation.source)) as renderer:
        renderer.set_partner_look(agent, "hidden")
        renderer.pose(*simulation.pose)
        return renderer.rgb(f"{agent}/head", RENDER_SHAPE)


def with_edges(real: Array, simulated: Array) -> Array:
    """Returns the `real` image under the edges of the `simulated` one, which has the same size."""
    edge_strength = np.array(Image.fromarray(simulated).filter(ImageFilter.FIND_EDGES))
    is_edge = edge_strength.max(axis=2, keepdims=True) > _EDGE_THRESHOLD
    return np.where(is_edge, _EDGE_COLOUR, real)
