"""Where the scene's objects lie in a camera's image: labels that teach an encoder to find them."""

from itertools import product
from typing import NamedTuple

import mujoco
import numpy as np

from mate_data.episode.joint_episode import JointEpisode
from mate_envs.base.arrays import Array, quat_to_matrix
from mate_envs.rendering.visual_model import VisualModel
from mate_envs.robot import g1
from mate_envs.scene.shapes import INVISIBLE_GROUP
from mate_envs.sim.simulation import Simulation

#: Both coordinates of a point that is far outside the image, or behind the camera.
OUTSIDE = 2.0
_MESH = mujoco.mjtGeom.mjGEOM_MESH.value
#: Those of a box that reaches from -1 to 1.
_CORNERS = np.array(list(product((-1, 1), repeat=3)))
#: A fixed prop with a smaller half height is flat, and has only its upper corners.
_FLAT_M = 0.01
#: A point that is nearer than this counts as behind the camera.
_NEAREST_M = 0.02


class _Point(NamedTuple):
    body: int
    #: In the body's frame, in metres.
    offset: Array


def keypoints(
    episode: JointEpisode, simulation: Simulation, visual: VisualModel, camera: str, ticks: Array
) -> tuple[Array, list[str]]:
    """Projects points on the props and on the hands into an image, even if something hides them.

    Args:
        episode: A simulated episode.
        simulation: One of the episode's scene, whose props the points lie on.
        visual: The model that the images are rendered from. A look may have moved its cameras, and
            changed their fields of view. Its state is overwritten.
        camera: The camera's name, such as `"robot_1/head"`.
        ticks: The ticks to label.

    Returns:
        Each point's x and y, from -1 (left, top) to 1, of shape (ticks, 2 * points). Then the
        names of these entries.
    """
    model = visual.model
    data = visual.data
    points = _points(simulation)
    bodies = np.array([point.body for point in points.values()])
    offsets = np.array([point.offset for point in points.values()])
    camera_id = model.camera(camera).id

    in_camera = np.zeros((len(ticks), len(points), 3))
    for frame, tick in enumerate(ticks):
        visual.pose(*episode.pose(tick))
        in_world = data.xpos[bodies] + np.matvec(data.xmat[bodies].reshape(-1, 3, 3), offsets)
        camera_axes = data.cam_xmat[camera_id].reshape(3, 3)
        in_camera[frame] = (in_world - data.cam_xpos[camera_id]) @ camera_axes

    in_image = _project(in_camera, model.cam_fovy[camera_id])
    names = [f"{name}.{axis}" for name in points for axis in "xy"]
    return in_image.reshape(len(ticks), -1).astype(np.float32), names


def keypoint_names(simulation: Simulation) -> list[str]:
    """Returns the name of each point that `keypoints` gives for the scene of the `simulation`."""
    return list(_points(simulation))


def _project(in_camera: Array, fovy_deg: float) -> Array:
    """A MuJoCo camera looks along its -z axis. Its y axis points up, and an image's down."""
    depth = -in_camera[..., 2]
    half_view = np.tan(np.radians(fovy_deg) / 2) * np.array([g1.CAMERA_ASPECT, -1])
    in_image = in_camera[..., :2] / np.maximum(depth, _NEAREST_M)[..., None] / half_view
    is_behind = depth < _NEAREST_M
    is_far_outside = (np.abs(in_image) > OUTSIDE).any(axis=-1)
    in_image[is_behind | is_far_outside] = OUTSIDE
    return in_image


def _points(simulation: Simulation) -> dict[str, _Point]:
    """The points that outline each prop, then the sites of the props and of the hands."""
    model = simulation.model
    props = simulation.index.props
    points: dict[str, _Point] = {}
    for prop in props:
        if prop != "room":
            points |= _outline(model, prop)
    for site_id in range(model.nsite):
        site = model.site(site_id)
        owner = site.name.split("/")[0]
        if owner in props or site.name.endswith("_hand"):
            points[site.name] = _Point(int(site.bodyid[0]), site.pos.copy())
    return points


def _outline(model: mujoco.MjModel, prop: str) -> dict[str, _Point]:
    """The corners of the box around a prop. One that moves may be round, so it has two ends."""
    body = model.body(prop).id
    geoms = np.flatnonzero(model.geom_bodyid == body)
    if not len(geoms):
        return {}
    if (model.geom_type[geoms] == _MESH).any():  # the box that has its mass may stick out
        is_ballast = (model.geom_group[geoms] == INVISIBLE_GROUP) & (model.geom_contype[geoms] == 0)
        geoms = geoms[~is_ballast | (model.geom_type[geoms] == _MESH)]
    geom_corners = np.concatenate([_corners_of(model, geom) for geom in geoms.tolist()])
    lowest = geom_corners.min(axis=0)
    highest = geom_corners.max(axis=0)
    centre = (lowest + highest) / 2
    half_size = (highest - lowest) / 2

    if model.body_dofnum[body]:
        directions = {"bottom": np.array([0, 0, -1]), "top": np.array([0, 0, 1])}
    else:
        corners = _CORNERS[_CORNERS[:, 2] > 0] if half_size[2] < _FLAT_M else _CORNERS
        directions = {f"corner_{number}": corner for number, corner in enumerate(corners)}
    return {
        f"{prop}/{name}": _Point(body, centre + half_size * direction)
        for name, direction in directions.items()
    }


def _corners_of(model: mujoco.MjModel, geom: int) -> Array:
    """A mesh's vertices, or the corners of another geom's bounding box, in its body's frame."""
    if model.geom_type[geom] == _MESH:  # its bounding box lies along its axes of inertia
        mesh = model.mesh(model.geom_dataid[geom])
        corners = model.mesh_vert[mesh.vertadr[0] : mesh.vertadr[0] + mesh.vertnum[0]]
    else:
        centre, half_size = model.geom_aabb[geom].reshape(2, 3)
        corners = centre + _CORNERS * half_size
    return model.geom_pos[geom] + corners @ quat_to_matrix(model.geom_quat[geom]).T
