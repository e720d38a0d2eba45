"""Where the scene's things lie in a camera's image: labels that teach an encoder to locate them."""

from itertools import product

import mujoco
import numpy as np

from mate_data.episode.joint_episode import JointEpisode
from mate_envs.base.arrays import Array
from mate_envs.robot import g1
from mate_envs.sim.simulation import Simulation

#: Both coordinates of a point that is far outside the image, or behind the camera.
OUTSIDE = 2.0
_CORNERS = np.array(list(product((-1, 1), repeat=3)))
_FLAT_M, _NEAREST_M = 0.01, 0.02


def _bounds(model: mujoco.MjModel, body: int) -> tuple[Array, Array] | None:
    """The lowest and the highest corner of the box around a body's own geoms."""
    corners, turn = [], np.zeros(9)
    for geom in np.flatnonzero(model.geom_bodyid == body):
        mujoco.mju_quat2Mat(turn, model.geom_quat[geom])
        centre, half = model.geom_aabb[geom].reshape(2, 3)
        corners.append(model.geom_pos[geom] + (centre + _CORNERS * half) @ turn.reshape(3, 3).T)
    return (np.min(corners, axis=(0, 1)), np.max(corners, axis=(0, 1))) if corners else None


def _points(simulation: Simulation) -> dict[str, tuple[int, Array]]:
    """Each point's body, and its place on that. What moves may be round, so it has two ends instead of corners."""
    model, index = simulation.model, simulation.index
    points: dict[str, tuple[int, Array]] = {}
    for prop in (prop for prop in index.props if prop != "room"):
        if (bounds := _bounds(model, body := model.body(prop).id)) is None:
            continue
        centre, half = np.mean(bounds, axis=0), np.ptp(bounds, axis=0) / 2
        if model.body_dofnum[body]:
            places = {"bottom": (0, 0, -1), "top": (0, 0, 1)}
        else:
            corners = _CORNERS[_CORNERS[:, 2] > 0] if half[2] < _FLAT_M else _CORNERS
            places = {f"corner_{number}": corner for number, corner in enumerate(corners)}
        points |= {
            f"{prop}/{name}": (body, centre + half * place) for name, place in places.items()
        }
    sites = (model.site(number) for number in range(model.nsite))
    wanted = (
        site
        for site in sites
        if site.name.split("/")[0] in index.props or site.name.endswith("_hand")
    )
    return points | {site.name: (int(site.bodyid[0]), site.pos.copy()) for site in wanted}


def keypoints(
    episode: JointEpisode, simulation: Simulation, camera: str, rows: Array
) -> tuple[Array, list[str]]:
    """Per row, each point's x and y from -1 (left, top) to 1, whether or not something hides it. Then the names."""
    model, data, points = simulation.model, simulation.data, _points(simulation)
    bodies, places = (np.array(each) for each in zip(*points.values(), strict=True))
    lens, seen = model.camera(camera), np.zeros((len(rows), len(points), 3))
    for row, found in zip(rows, seen, strict=True):
        data.qpos, data.mocap_pos, data.mocap_quat = episode.pose(row)
        mujoco.mj_kinematics(model, data)
        mujoco.mj_camlight(model, data)
        in_room = data.xpos[bodies] + np.matvec(data.xmat[bodies].reshape(-1, 3, 3), places)
        found[:] = (in_room - data.cam_xpos[lens.id]) @ data.cam_xmat[lens.id].reshape(3, 3)
    depth, half_view = (
        -seen[..., 2:],
        np.tan(np.radians(lens.fovy[0]) / 2) * np.array([g1.CAMERA_ASPECT, -1]),
    )
    image = seen[..., :2] / np.maximum(depth, _NEAREST_M) / half_view
    image[(depth[..., 0] < _NEAREST_M) | (np.abs(image) > OUTSIDE).any(axis=-1)] = OUTSIDE
    return image.reshape(len(rows), -1).astype(np.float32), [
        f"{name}.{axis}" for name in points for axis in "xy"
    ]
