"""Where each named thing lies in the arrays of a compiled scene."""

from collections import defaultdict
from collections.abc import Sequence

import mujoco
import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.base.errors import Names
from mate_envs.robot import g1
from mate_envs.scene.beads import is_bead
from mate_envs.scene.contacts import ContactIndex
from mate_envs.scene.objects.grips import grip_sizes

#: What the sensors measure of each frame, and how many numbers that is. `spin` is the angular
#: velocity. Stored scenes name their sensors with these words.
QUANTITY_SIZES = {"position": 3, "x_axis": 3, "z_axis": 3, "velocity": 3, "spin": 3, "quat": 4}
_PELVIS = "/pelvis"


class SceneIndex:
    """The names in a scene, and their addresses in a *state*: `qpos`, `qvel` and `sensordata`.

    Args:
        model: The compiled scene. Nothing else is needed, so a stored scene can be indexed.

    Attributes:
        agents: The robots. `robots[agent]` is the position of one among them.
        props: All props.
        beads: The props that are a `Bead`.
        movable: The other props that have joints. `movable_ids[prop]` is the position of one.
        containers: The movable props that have the frames of `add_inside`.
        marks: The props without physics whose place is sampled at a reset.
        frames: The number of each frame.
        sensors: Per quantity and frame, its slice of a state.
        qpos: The slice of a state that holds `qpos`. `qvel` is the next one.
        state_size: The length of a state.
        joint_qpos: Each robot's 43 joints in `qpos`. `joint_qvel` has them in `qvel`.
        base_qvel: Each robot's six entries in `qvel` for its pelvis.
        motors: The robots' slice of `ctrl`, in the order of `joint_qpos`.
        prop_qpos: The named hinges and slides of props in `qpos`. `prop_qvel` has them in `qvel`.
        readings: Where a state has each robot's `Readings`.
        contacts: The numbers of all that can touch.
        grip_sizes: The width and length in metres of each grip that is not round, by its site.
            Unlike all else here, these differ between the scenes of a batch.
    """

    def __init__(self, model: mujoco.MjModel) -> None:
        self.qpos = slice(0, model.nq)
        self.qvel = slice(model.nq, model.nq + model.nv)
        self.state_size = self.qvel.stop + model.nsensordata
        self._index_bodies(model)
        self._index_robot_joints(model)
        self._index_prop_joints(model)
        self._index_sensors(model)
        self.containers = tuple(name for name in self.movable if self._has_inside(name))
        self.contacts = ContactIndex(model, self.agents, self.props, self.movable, self.beads)
        self.grip_sizes = grip_sizes(model)

    def _has_inside(self, prop: str) -> bool:
        return f"{prop}/floor" in self.frames and f"{prop}/rim" in self.frames

    def _index_bodies(self, model: mujoco.MjModel) -> None:
        top_level = np.flatnonzero(model.body_parentid == 0)[1:]  # the first is the world itself
        names = [model.body(body).name for body in top_level]
        self.agents = tuple(name.removesuffix(_PELVIS) for name in names if name.endswith(_PELVIS))
        self.props = tuple(name for name in names if not name.endswith(_PELVIS))
        jointed = set(model.body_rootid[model.jnt_bodyid].tolist())
        self.beads = tuple(name for name in self.props if is_bead(model, name))
        moving = [name for name in self.props if model.body(name).id in jointed]
        self.movable = tuple(name for name in moving if name not in self.beads)
        self.marks = tuple(name for name in self.props if model.body(name).mocapid[0] >= 0)
        self.robots = Names("robot", {agent: i for i, agent in enumerate(self.agents)})
        self.movable_ids = Names("movable prop", {name: i for i, name in enumerate(self.movable)})

    def _index_robot_joints(self, model: mujoco.MjModel) -> None:
        joints = []
        for agent in self.agents:
            joints.append([model.joint(f"{agent}/{name}_joint").id for name in g1.JOINT_NAMES])
        self.joint_qpos = model.jnt_qposadr[joints]
        self.joint_qvel = model.jnt_dofadr[joints]
        first_motor = model.actuator(f"{self.agents[0]}/{g1.JOINT_NAMES[0]}").id
        self.motors = slice(first_motor, first_motor + self.joint_qpos.size)
        bases = [model.joint(f"{agent}/floating_base_joint").id for agent in self.agents]
        self.base_qvel = model.jnt_dofadr[bases][:, None] + np.arange(6)

    def _index_prop_joints(self, model: mujoco.MjModel) -> None:
        self.prop_qpos = Names[int]("joint", {})
        self.prop_qvel = Names[int]("joint", {})
        #: By prop, the names of its sliding joints.
        self.slides: dict[str, list[str]] = {prop: [] for prop in self.props}
        for joint in map(model.joint, range(model.njnt)):
            owner = joint.name.split("/")[0]
            if owner in self.props and joint.type[0] != mujoco.mjtJoint.mjJNT_FREE:
                self.prop_qpos[joint.name] = int(joint.qposadr[0])
                self.prop_qvel[joint.name] = int(joint.dofadr[0])
                if joint.type[0] == mujoco.mjtJoint.mjJNT_SLIDE:
                    self.slides[owner].append(joint.name)

    def _index_sensors(self, model: mujoco.MjModel) -> None:
        addresses: dict[str, dict[str, int]] = defaultdict(dict)
        for sensor in map(model.sensor, range(model.nsensor)):
            quantity, _, frame = sensor.name.partition(":")
            addresses[quantity][frame] = self.qvel.stop + int(sensor.adr[0])
        self.frames = Names("frame", {name: i for i, name in enumerate(addresses["position"])})
        self.sensors: dict[str, Names[slice]] = {}
        for quantity, size in QUANTITY_SIZES.items():
            starts = addresses[quantity]
            slices = {frame: slice(start, start + size) for frame, start in starts.items()}
            self.sensors[quantity] = Names("frame", slices)

        gravity_starts = np.array([addresses["gravity"][agent] for agent in self.agents])
        gravity = gravity_starts[:, None] + np.arange(3)
        gyro = self.qvel.start + self.base_qvel[:, 3:]
        joint_vel = self.qvel.start + self.joint_qvel
        self.readings = np.concatenate([gyro, gravity, self.joint_qpos, joint_vel], axis=1)
        #: Where a state has each robot's pelvis height, and the cosine of its pelvis's tilt.
        self.pelvis_heights = self.addresses("position", self.agents)[:, 2].copy()
        self.pelvis_tilt_cosines = self.addresses("z_axis", self.agents)[:, 2].copy()

    def matches(self, other: "SceneIndex") -> bool:
        """Whether the `other` scene has everything at the same addresses. Its geoms may differ."""
        return (
            self.state_size == other.state_size
            and self.sensors == other.sensors
            and self.prop_qpos == other.prop_qpos
            and self.movable == other.movable
            and self.marks == other.marks
        )

    def addresses(self, quantity: str, frames: Sequence[str]) -> Array:
        """Where a state has a quantity of several frames.

        Args:
            quantity: A key of `QUANTITY_SIZES`.
            frames: The names of the frames.

        Returns:
            Indices into a state, of shape (frames, the quantity's size).
        """
        starts = np.array([self.sensors[quantity][frame].start for frame in frames], np.int64)
        return starts[:, None] + np.arange(QUANTITY_SIZES[quantity])
