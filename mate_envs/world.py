"""The true state of a scene at one tick, in the words that tasks and experts use.

Every answer is an array with a leading batch axis, and follows from joint state and MuJoCo's sensors
alone. Rules written with it therefore serve one simulation and many alike.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from mate_envs.arrays import Array, quat_to_matrix, yaw_of
from mate_envs.robot.controller import Readings
from mate_envs.scene.index import SceneIndex

LIFTED_M = 0.03
PLACED_WITHIN_M = 0.06
UPRIGHT_RAD = np.radians(15)
STILL_M_S, STILL_RAD_S = 0.05, 0.5
_FALLEN_HEIGHT_M, _FALLEN_TILT_RAD = 0.4, 1.0


class World:
    """A frame is a prop (``"bottle"``), a prop's site (``"bottle/grip"``), a robot's pelvis (``"robot_0"``),
    or its ``torso``, ``left_hand`` or ``right_hand`` (``"robot_0/left_hand"``). Units are SI, in the room's frame.
    """

    def __init__(self, index: SceneIndex, qpos: Array, qvel: Array, sensordata: Array, milestone: Array) -> None:
        self.index, self.qpos, self.qvel, self.sensordata = index, qpos, qvel, sensordata
        #: How many milestones have been reached.
        self.milestone = milestone
        shape = (len(qpos), len(index.frames), -1)
        self.positions = sensordata[:, index.blocks["position"]].reshape(shape)
        self.quats = sensordata[:, index.blocks["quat"]].reshape(shape)
        self.velocities = sensordata[:, index.blocks["velocity"]].reshape(shape)
        self.spins = sensordata[:, index.blocks["spin"]].reshape(shape)
        self.rotations = quat_to_matrix(self.quats)
        #: Who holds what, as (batch, prop, robot, side): a finger touches it, opposed by the thumb or the palm.
        self.holds = (sensordata[:, index.hand_contacts] > 0).any(axis=-1).all(axis=-1)

    @cached_property
    def readings(self) -> Readings:
        """What the robots' own sensors measure, with one row per robot of each simulation."""
        index = self.index
        pelvises = [index.frames[agent] for agent in index.agents]
        return Readings(
            gyro=self.qvel[:, index.base_qvel[:, 3:]].reshape(-1, 3),
            gravity=-self.rotations[:, pelvises, 2].reshape(-1, 3),
            joint_pos=self.qpos[:, index.joint_qpos].reshape(-1, 43),
            joint_vel=self.qvel[:, index.joint_qvel].reshape(-1, 43),
        )

    def position(self, frame: str) -> Array:
        return self.positions[:, self.index.frames[frame]]

    def rotation(self, frame: str) -> Array:
        return self.rotations[:, self.index.frames[frame]]

    def velocity(self, frame: str) -> Array:
        return self.velocities[:, self.index.frames[frame]]

    def yaw(self, frame: str) -> Array:
        return yaw_of(self.rotation(frame))

    def tilt(self, frame: str) -> Array:
        """The angle between the frame's z axis and the vertical."""
        return np.arccos(self.rotation(frame)[:, 2, 2] * (1 - 1e-12))

    def relative(self, frame: str, origin: str) -> Array:
        """The position of ``frame`` in the axes of ``origin``."""
        return ((self.position(frame) - self.position(origin))[:, None] @ self.rotation(origin))[:, 0]

    def distance(self, frame: str, other: str) -> Array:
        offset = self.position(frame) - self.position(other)
        return np.sqrt(np.vecdot(offset, offset))

    def turn(self, frame: str, other: str) -> Array:
        """The angle between the two frames' headings, from 0 to pi."""
        return np.abs((self.yaw(frame) - self.yaw(other) + np.pi) % (2 * np.pi) - np.pi)

    def reach(self, agent: str, frame: str) -> Array:
        """The distance to the frame from the robot's nearer hand."""
        return np.minimum(self.distance(f"{agent}/left_hand", frame), self.distance(f"{agent}/right_hand", frame))

    def joint(self, name: str) -> Array:
        """The angle or travel of a prop's joint."""
        return self.qpos[:, self.index.prop_qpos[name]]

    def still(self, frame: str) -> Array:
        velocity, spin = self.velocity(frame), self.spins[:, self.index.frames[frame]]
        return (np.vecdot(velocity, velocity) < STILL_M_S**2) & (np.vecdot(spin, spin) < STILL_RAD_S**2)

    def touching(self, thing: str, *others: str) -> Array:
        """Whether a robot or prop touches any of the others."""
        return self.sensordata[:, [self.index.contacts[f"{thing}|{other}"] for other in others]].any(axis=1)

    def held(self, prop: str) -> Array:
        """Whether any hand holds the prop."""
        return self.holds[:, self.index.holdable[prop]].any(axis=(1, 2))

    def held_by(self, prop: str, agent: str) -> Array:
        """Whether either hand of the robot holds the prop."""
        return self.holds[:, self.index.holdable[prop], self.index.robots[agent]].any(axis=1)

    def released(self, prop: str) -> Array:
        """Whether no part of any robot touches the prop."""
        return ~self.touching(prop, *self.index.agents)

    def supported(self, prop: str) -> Array:
        """Whether the prop touches the room or another prop."""
        return self.sensordata[:, self.index.supports[prop]].any(axis=1)

    def flying(self, prop: str) -> Array:
        """Whether the prop touches nothing at all."""
        return self.released(prop) & ~self.supported(prop)

    def carried_by(self, prop: str, agent: str) -> Array:
        """Whether the prop is off every support and touches the robot, in a grip or not."""
        return self.touching(prop, agent) & ~self.supported(prop)

    def lifted_by(self, prop: str, agent: str, above: str) -> Array:
        """Whether the robot holds the prop in the air, at least 3 cm higher than the frame ``above``."""
        height = self.position(prop)[:, 2] - self.position(above)[:, 2]
        return self.held_by(prop, agent) & (height > LIFTED_M) & ~self.supported(prop)

    def resting_on(self, prop: str, support: str) -> Array:
        """Whether the prop stands upright and still on the support, with no robot touching it."""
        return self.touching(prop, support) & (self.tilt(prop) <= UPRIGHT_RAD) & self.still(prop) & self.released(prop)

    def at(self, frame: str, place: str, within_m: float | Sequence[float] = PLACED_WITHIN_M) -> Array:
        """Whether the frame is within ``within_m`` of ``place`` along each of that place's axes."""
        return (np.abs(self.relative(frame, place)) <= within_m).all(axis=1)

    def fallen(self, agent: str) -> Array:
        return (self.position(agent)[:, 2] < _FALLEN_HEIGHT_M) | (self.tilt(agent) > _FALLEN_TILT_RAD)
