"""Makes a floor map from the colliding geoms of a scene."""

import threading

import mujoco
import numpy as np

from mate_envs.base.arrays import Array, yaw_of
from mate_envs.base.pose import Pose
from mate_envs.motion.planning.floor_map import BOTTOM, TOP, FloorMap
from mate_envs.scene.compiled import structure_of
from mate_envs.scene.index import SceneIndex
from mate_envs.sim.world import World

#: A robot passes under what is higher, and walks over what is lower.
_HEADROOM_M = 1.45
_FLAT_M = 0.008
_UPRIGHT_COSINE = 0.999
_GEOM = mujoco.mjtGeom


class _Scratch(threading.local):
    """One `MjData` for all mappers of a thread. One for each expert would take a megabyte each."""

    _structure: tuple[int, int] | None = None

    def data_for(self, model: mujoco.MjModel) -> mujoco.MjData:
        if structure_of(model) != self._structure:
            self._data = mujoco.MjData(model)
            self._structure = structure_of(model)
        return self._data


_SCRATCH = _Scratch()


class FloorMapper:
    """Makes the maps of one scene. A map depends on the state that it is made from alone.

    Args:
        model: The compiled scene.
        index: Its index.
    """

    def __init__(self, model: mujoco.MjModel, index: SceneIndex) -> None:
        self._model = model
        self._index = index
        # The scenes of a batch share an index although their geoms differ, so ask the model.
        roots = model.body_rootid[model.geom_bodyid]
        collides = (model.geom_contype | model.geom_conaffinity) != 0
        is_bounded = model.geom_type != _GEOM.mjGEOM_PLANE
        self._geoms = np.flatnonzero(collides & is_bounded & (roots != 0))
        names = [model.body(root).name for root in roots[self._geoms].tolist()]
        self._owners = np.array([name.partition("/")[0] for name in names])
        self._is_prop = np.isin(self._owners, index.props) & ~np.isin(self._owners, index.beads)
        self._pelvises = [model.body(f"{agent}/pelvis").id for agent in index.agents]
        free = model.jnt_bodyid[model.jnt_type == mujoco.mjtJoint.mjJNT_FREE]
        loose = tuple(prop for prop in index.movable if model.body(prop).id in free)
        jointed = tuple(prop for prop in index.movable if prop not in loose)
        self._names = (index.agents, index.props, loose, jointed)

        # Each geom is a box, grown by a radius. That is exact for boxes, spheres and capsules.
        kinds = model.geom_type[self._geoms]
        self._radii = model.geom_size[self._geoms, 0]
        self._is_round = np.isin(kinds, (int(_GEOM.mjGEOM_SPHERE), int(_GEOM.mjGEOM_CAPSULE)))
        self._is_cylinder = kinds == _GEOM.mjGEOM_CYLINDER
        self._box_centres = model.geom_aabb[self._geoms, :3]
        self._half_sizes = model.geom_aabb[self._geoms, 3:]
        self._half_sizes[self._is_round] -= self._radii[self._is_round, None]

    def read(self, world: World) -> FloorMap:
        """Returns the map of the first simulation of `world`."""
        data = _SCRATCH.data_for(self._model)
        data.qpos[:] = world.qpos[0]
        for mark in self._index.marks:
            mocap = self._model.body(mark).mocapid[0]
            data.mocap_pos[mocap] = world.position(mark)[0]
            data.mocap_quat[mocap] = world.quat(mark)[0]
        mujoco.mj_kinematics(self._model, data)
        return self.of(data)

    def of(self, data: mujoco.MjData) -> FloorMap:
        """Returns the map of `data`, on which `mj_kinematics` has run."""
        index = self._index
        shapes = self._project(data)
        geoms = FloorMap(shapes, self._owners, *self._names)
        robots = []
        for agent, pelvis in zip(index.agents, self._pelvises, strict=True):
            heading = Pose(0, 0, float(yaw_of(data.xmat[pelvis].reshape(3, 3))))
            low, high = geoms.only(agent).bounds(heading)
            centre = heading.moved(*(low + high) / 2)
            robots.append((*centre, *(high - low) / 2, 0, 0, _HEADROOM_M))
        kept = self._is_prop & (shapes[:, BOTTOM] < _HEADROOM_M) & (shapes[:, TOP] > _FLAT_M)
        shapes = np.concatenate([shapes[kept], robots])
        owners = np.concatenate([self._owners[kept], index.agents])
        return FloorMap(shapes, owners, *self._names)

    def _project(self, data: mujoco.MjData) -> Array:
        """The rectangle below each geom. It lies along the geom's longest edge on the floor."""
        rotations = data.geom_xmat[self._geoms].reshape(-1, 3, 3)
        x, y, z = (data.geom_xpos[self._geoms] + np.matvec(rotations, self._box_centres)).T
        edge_x, edge_y, edge_z = (rotations * self._half_sizes[:, None]).transpose(1, 0, 2)
        longest = (np.arange(len(x)), np.hypot(edge_x, edge_y).argmax(axis=1))
        yaw = np.arctan2(edge_y[longest], edge_x[longest])
        cos = np.cos(yaw)[:, None]
        sin = np.sin(yaw)[:, None]
        is_disc = self._is_cylinder & (np.abs(rotations[:, 2, 2]) > _UPRIGHT_COSINE)
        half_length = np.abs(cos * edge_x + sin * edge_y).sum(axis=1)
        half_width = np.abs(cos * edge_y - sin * edge_x).sum(axis=1)
        half_length[is_disc] = 0
        half_width[is_disc] = 0
        rounding = np.where(self._is_round | is_disc, self._radii, 0)
        half_height = np.abs(edge_z).sum(axis=1) + np.where(self._is_round, self._radii, 0)
        heights = (z - half_height, z + half_height)
        return np.column_stack([x, y, yaw, half_length, half_width, rounding, *heights])
