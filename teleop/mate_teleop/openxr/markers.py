"""Aids that only the operator sees, as lines in a MuJoCo scene. They are those of the page."""

import itertools
import math

import mujoco
import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.robot import g1
from mate_teleop.protocol import HandCue

#: Room for the markers of two cameras and two hands.
MAX_GEOMS = 150
_ORANGE = (1, 0.64, 0, 1)
_BLUE = (0.38, 0.69, 1, 1)
_GREEN = (0.1, 0.9, 0.45, 1)
_PINK = (1, 0.35, 0.8, 1)
_WIDTH_PX = 3
_OUTLINE_DISTANCE_M = 0.5
# Around a camera's image and back to the start. A camera looks along its -z axis.
_OUTLINE_CORNERS = np.array([(1, 1, -1), (-1, 1, -1), (-1, -1, -1), (1, -1, -1), (1, 1, -1)])
_ANGLES = np.linspace(0, 2 * np.pi, 17)
_CIRCLE = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES), np.zeros_like(_ANGLES)])
_OPEN_RING_M = 0.05
_CLOSED_RING_M = 0.035
_MARK_M = 0.025
_ABOVE_SURFACE_M = 0.002
_CONTACT_M = (0, 0, 0.07)


def _add_path(scene: mujoco.MjvScene, points: Array, rgba: tuple[float, ...]) -> None:
    line = mujoco.mjtGeom.mjGEOM_LINE
    colour = np.array(rgba, np.float32)
    for start, end in itertools.pairwise(points):
        geom = scene.geoms[scene.ngeom]
        mujoco.mjv_initGeom(geom, line, np.zeros(3), np.zeros(3), np.zeros(9), colour)
        mujoco.mjv_connector(geom, line, _WIDTH_PX, start, end)
        scene.ngeom += 1


def add_outline(
    scene: mujoco.MjvScene, model: mujoco.MjModel, data: mujoco.MjData, camera: int
) -> None:
    """Mark in `scene` the edge of what a policy sees through this `camera` of `model` in `data`."""
    half_height = math.tan(math.radians(model.cam_fovy[camera]) / 2)
    in_camera = _OUTLINE_CORNERS * (g1.CAMERA_ASPECT * half_height, half_height, 1)
    rotation = data.cam_xmat[camera].reshape(3, 3)
    _add_path(scene, data.cam_xpos[camera] + _OUTLINE_DISTANCE_M * in_camera @ rotation.T, _ORANGE)


def add_hand(scene: mujoco.MjvScene, point: Array, rotation: Array, cue: HandCue) -> None:
    """Mark where a hand grasps, what is below it, and whether it touches something.

    Args:
        scene: It gets the lines.
        point: The hand's grasp point.
        rotation: The hand's axes, as columns.
        cue: From the server.
    """
    colour = _GREEN if cue["in_reach"] or cue["holding"] else _BLUE
    radius_m = _OPEN_RING_M + cue["grip"] * (_CLOSED_RING_M - _OPEN_RING_M)
    _add_path(scene, point + radius_m * _CIRCLE @ rotation.T, colour)
    below = np.append(point[:2], cue["surface_m"] + _ABOVE_SURFACE_M)
    _add_path(scene, np.array([point, below]), colour)
    _add_path(scene, below + _MARK_M * _CIRCLE, colour)
    if cue["touching"]:
        _add_path(scene, point + _CONTACT_M + _MARK_M / 2 * _CIRCLE, _PINK)
