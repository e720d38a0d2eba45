"""The real head image beside the simulated one, to see whether camera and room are where a policy expects them."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from typing import BinaryIO

import mujoco
import numpy as np
from PIL import Image, ImageFilter

from mate_data.episode.camera_frames import Box, picture
from mate_envs.base.arrays import Array, yaw_quat
from mate_envs.envs.display import RENDER_SHAPE
from mate_envs.rendering.renderer import Renderer
from mate_envs.robot.kinematics import pelvis_heights, tilt_quat
from mate_envs.robot.readings import Readings
from mate_envs.scene.build import build_mjcf
from mate_envs.sim.simulation import Simulation
from mate_envs.sim.task import Start, Task

_EDGE, _EDGE_COLOUR = 24, np.array([255, 0, 255], np.uint8)


def _middle(start: Start) -> Start:
    x, y, yaw_deg = ((sum(limits) / 2,) * 2 for limits in (start.x, start.y, start.yaw_deg))
    return replace(start, x=x, y=y, yaw_deg=yaw_deg)


def simulated_view(
    task: Task, agent: str, readings: Readings, place: Sequence[float] | None
) -> Array:
    """From a robot with these joints and this tilt, at (x, y, yaw in degrees) or in the middle of its start."""
    starts = {name: _middle(start) for name, start in task.starts.items()}
    simulation = Simulation(replace(task, starts=starts), build_mjcf(task.agents, task.props))
    simulation.reset(0)
    x, y, yaw = (
        (*place[:2], np.radians(place[2]))
        if place
        else starts[agent].draw(np.random.default_rng(0))
    )
    mujoco.mju_mulQuat(quat := np.zeros(4), yaw_quat(yaw), tilt_quat(readings.gravity[0]))
    simulation.place(agent, np.array([x, y, pelvis_heights(readings)[0]]), quat)
    simulation.data.qpos[simulation.index.joint_qpos[simulation.index.robots[agent]]] = (
        readings.joint_pos[0]
    )
    with closing(Renderer(simulation.mjcf)) as renderer:
        renderer.set_partner_look(agent, "hidden")
        renderer.pose(*simulation.pose)
        return renderer.rgb(f"{agent}/head", RENDER_SHAPE)


def write_overlay(file: BinaryIO, jpeg: bytes, box: Box, simulated: Array) -> None:
    """A PNG of the real image, the simulated one, and the real one under the simulated one's edges."""
    real = picture(jpeg, box, RENDER_SHAPE)
    edges = (
        np.array(Image.fromarray(simulated).filter(ImageFilter.FIND_EDGES)).max(
            axis=2, keepdims=True
        )
        > _EDGE
    )
    Image.fromarray(np.hstack([real, simulated, np.where(edges, _EDGE_COLOUR, real)])).save(
        file, "PNG"
    )
