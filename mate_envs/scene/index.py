"""Where each named thing lies in a compiled scene's arrays. It needs nothing but the model."""

from collections import defaultdict
from itertools import product

import mujoco
import numpy as np

from mate_envs.errors import unknown
from mate_envs.robot import g1


class Names(dict[str, int]):
    """Indices by name, whose look-up error lists the valid names."""

    def __init__(self, what: str, indices: dict[str, int]) -> None:
        super().__init__(indices)
        self.what = what

    def __missing__(self, name: str) -> int:
        raise unknown(self.what, name, self)


class SceneIndex:
    """Addresses of robots, props, frames and contact sensors."""

    def __init__(self, model: mujoco.MjModel) -> None:
        tops = [model.body(i) for i in range(1, model.nbody) if model.body_parentid[i] == 0]
        self.agents = tuple(body.name.removesuffix("/pelvis") for body in tops if body.name.endswith("/pelvis"))
        self.props = tuple(body.name for body in tops if not body.name.endswith("/pelvis"))
        jointed = set(model.body_rootid[model.jnt_bodyid])
        #: Props with joints, and marks whose place is drawn at reset.
        self.movable = tuple(name for name in self.props if model.body(name).id in jointed)
        self.marks = tuple(name for name in self.props if model.body(name).mocapid[0] >= 0)
        self.robots = Names("robot", {agent: i for i, agent in enumerate(self.agents)})
        self._index_joints(model)
        self._index_sensors(model)

    def _index_joints(self, model: mujoco.MjModel) -> None:
        joints = np.array([[model.joint(f"{a}/{name}_joint").id for name in g1.JOINT_NAMES] for a in self.agents])
        self.joint_qpos, self.joint_qvel = model.jnt_qposadr[joints], model.jnt_dofadr[joints]
        self.motors = np.array([[model.actuator(f"{a}/{name}").id for name in g1.JOINT_NAMES] for a in self.agents])
        bases = [model.joint(f"{agent}/floating_base_joint").id for agent in self.agents]
        self.base_qvel = model.jnt_dofadr[bases][:, None] + np.arange(6)
        of_props = [
            joint
            for joint in map(model.joint, range(model.njnt))
            if joint.name and joint.name.split("/")[0] in self.props and joint.type[0] != mujoco.mjtJoint.mjJNT_FREE
        ]
        #: The named hinges and slides of props, such as a door's.
        self.prop_qpos = Names("joint", {joint.name: int(joint.qposadr[0]) for joint in of_props})
        self.prop_qvel = Names("joint", {joint.name: int(joint.dofadr[0]) for joint in of_props})

    def _index_sensors(self, model: mujoco.MjModel) -> None:
        address: dict[str, dict[str, int]] = defaultdict(dict)
        for sensor in map(model.sensor, range(model.nsensor)):
            quantity, _, subject = sensor.name.partition(":")
            address[quantity][subject] = int(sensor.adr[0])
        self.frames = Names("frame", {name: i for i, name in enumerate(address["position"])})
        #: Per quantity, the block of ``sensordata`` that holds it for all frames.
        self.blocks = {
            quantity: slice(start := min(address[quantity].values()), start + width * len(self.frames))
            for quantity, width in (("position", 3), ("quat", 4), ("velocity", 3), ("spin", 3))
        }
        pairs = {tuple(subject.split("|")): adr for subject, adr in address["contact"].items()}
        #: Contact sensors between whole robots and props.
        self.pairs = {pair: adr for pair, adr in pairs.items() if "/" not in pair[0]}
        self.contacts = Names("contact", {"|".join(p): adr for pair, adr in pairs.items() for p in (pair, pair[::-1])})
        #: Per prop, its contact sensors with other props.
        self.supports = {
            prop: [adr for pair, adr in self.pairs.items() if prop in pair and pair[0] in self.props]
            for prop in self.props
        }
        self.holdable = Names("movable prop", {name: i for i, name in enumerate(self.movable)})
        parts = product(self.movable, self.agents, g1.SIDES, ("thumb", "palm", "middle", "index"))
        #: Contact sensors as (prop, robot, side, thumb or palm / the two fingers, 2).
        self.hand_contacts = np.array(
            [pairs[f"{a}/{side}_{part}", prop] for prop, a, side, part in parts], int
        ).reshape(len(self.movable), len(self.agents), 2, 2, 2)
