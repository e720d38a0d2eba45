"""Where each named thing lies in a compiled scene's arrays. It needs nothing but the model."""

from collections import defaultdict
from collections.abc import Sequence

import mujoco
import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.base.errors import Names
from mate_envs.robot import g1
from mate_envs.scene.contacts import ContactTable

_WIDTHS = {"position": 3, "x_axis": 3, "z_axis": 3, "velocity": 3, "spin": 3, "quat": 4}


class SceneIndex:
    """Addresses of robots, props, frames and contact sensors.

    Sensors are addressed in a state row: ``qpos``, ``qvel`` and ``sensordata``, one after the other.
    """

    def __init__(self, model: mujoco.MjModel) -> None:
        tops = [model.body(i) for i in range(1, model.nbody) if model.body_parentid[i] == 0]
        self.agents = tuple(
            body.name.removesuffix("/pelvis") for body in tops if body.name.endswith("/pelvis")
        )
        self.props = tuple(body.name for body in tops if not body.name.endswith("/pelvis"))
        jointed = set(model.body_rootid[model.jnt_bodyid])
        #: Props with joints, and marks whose place is drawn at reset.
        self.movable = tuple(name for name in self.props if model.body(name).id in jointed)
        self.marks = tuple(name for name in self.props if model.body(name).mocapid[0] >= 0)
        self.robots = Names("robot", {agent: i for i, agent in enumerate(self.agents)})
        self.qpos, self.qvel = slice(0, model.nq), slice(model.nq, model.nq + model.nv)
        self._index_joints(model)
        self._index_sensors(model)

    def _index_joints(self, model: mujoco.MjModel) -> None:
        joints = np.array(
            [[model.joint(f"{a}/{name}_joint").id for name in g1.JOINT_NAMES] for a in self.agents]
        )
        self.joint_qpos, self.joint_qvel = model.jnt_qposadr[joints], model.jnt_dofadr[joints]
        first_motor = model.actuator(f"{self.agents[0]}/{g1.JOINT_NAMES[0]}").id
        #: The robots' part of ``ctrl``, in the order of ``joint_qpos``.
        self.motors = slice(first_motor, first_motor + joints.size)
        bases = [model.joint(f"{agent}/floating_base_joint").id for agent in self.agents]
        self.base_qvel = model.jnt_dofadr[bases][:, None] + np.arange(6)
        of_props = [
            joint
            for joint in map(model.joint, range(model.njnt))
            if joint.name
            and joint.name.split("/")[0] in self.props
            and joint.type[0] != mujoco.mjtJoint.mjJNT_FREE
        ]
        #: The named hinges and slides of props, such as a door's.
        self.prop_qpos = Names("joint", {joint.name: int(joint.qposadr[0]) for joint in of_props})
        self.prop_qvel = Names("joint", {joint.name: int(joint.dofadr[0]) for joint in of_props})

    def _index_sensors(self, model: mujoco.MjModel) -> None:
        address: dict[str, dict[str, int]] = defaultdict(dict)
        for sensor in map(model.sensor, range(model.nsensor)):
            quantity, _, subject = sensor.name.partition(":")
            address[quantity][subject] = self.qvel.stop + int(sensor.adr[0])
        self.frames = Names("frame", {name: i for i, name in enumerate(address["position"])})
        #: Per quantity, where each frame has it.
        self.sensors = {
            quantity: Names(
                "frame", {name: slice(adr, adr + width) for name, adr in address[quantity].items()}
            )
            for quantity, width in _WIDTHS.items()
        }
        gravity = np.array([address["gravity"][agent] for agent in self.agents])[
            :, None
        ] + np.arange(3)
        gyro, joint_vel = self.qvel.start + self.base_qvel[:, 3:], self.qvel.start + self.joint_qvel
        #: Each robot's row of ``Readings``.
        self.readings = np.concatenate([gyro, gravity, self.joint_qpos, joint_vel], 1)
        #: The robots' pelvis heights, then the cosines of their tilts.
        self.upright = np.array(
            [address[q][agent] + 2 for q in ("position", "z_axis") for agent in self.agents]
        )
        #: A place that always holds 0.
        self.zero = address["zero"][""]
        self.contacts = ContactTable(address["contact"], self.agents, self.props, self.movable)

    def places(self, quantity: str, frames: Sequence[str]) -> Array:
        """Where the frames have that quantity, with one row per frame."""
        return np.array([self.sensors[quantity][frame].start for frame in frames], int)[
            :, None
        ] + np.arange(_WIDTHS[quantity])
