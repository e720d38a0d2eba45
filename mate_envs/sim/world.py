"""The true state of a scene at one tick, in the words that tasks and experts use.

Every answer is an array with a leading batch axis, and follows from joint state and MuJoCo's sensors
alone. Rules written with it therefore serve one simulation and many alike.
"""

import math
from collections.abc import Sequence
from functools import cache, cached_property, lru_cache

import numpy as np

from mate_envs.base.arrays import Array, quat_to_matrix, some, wrap_angle
from mate_envs.scene.index import SceneIndex

LIFTED_M = 0.03
PLACED_WITHIN_M = 0.06
UPRIGHT_RAD = np.radians(15)
STILL_M_S, STILL_RAD_S = 0.05, 0.5
_FALLEN_HEIGHT_M, _FALLEN_TILT_RAD = 0.4, 1.0


@lru_cache(maxsize=256)
def _among(milestones: bytes, counts: tuple[int, ...]) -> Array:
    return np.frombuffer(
        bytes(count in counts for count in np.frombuffer(milestones, np.int64).tolist()), bool
    )


@cache
def _fallen_below(robots: int) -> Array:
    return np.repeat([[_FALLEN_HEIGHT_M, math.cos(_FALLEN_TILT_RAD)]], robots, 1)


class World:
    """A frame is a prop (``"bottle"``), a prop's site (``"bottle/grip"``), a robot's pelvis (``"robot_0"``),
    or its ``torso``, ``left_hand`` or ``right_hand`` (``"robot_0/left_hand"``). Units are SI, in the room's frame.
    """

    def __init__(self, index: SceneIndex, state: Array, milestone: Array) -> None:
        self.index, self.state = index, state
        #: How many milestones have been reached.
        self.milestone = milestone
        self.contacts = index.contacts.of(state)
        self._sensors = index.sensors

    def row(self, number: int) -> "World":
        """One simulation of the batch."""
        return World(
            self.index,
            self.state[number : number + 1].copy(),
            self.milestone[number : number + 1].copy(),
        )

    @property
    def qpos(self) -> Array:
        return self.state[:, self.index.qpos]

    @property
    def qvel(self) -> Array:
        return self.state[:, self.index.qvel]

    @property
    def holds(self) -> Array:
        """Who holds what, as (batch, prop, robot, side): a finger touches it, opposed by the thumb or the palm."""
        return self.contacts.holds

    def readings(self) -> Array:
        """New rows for ``Readings``: one per robot of each simulation."""
        return self.state.take(self.index.readings, 1).reshape(-1, self.index.readings.shape[1])

    def after(self, *counts: int) -> Array:
        """Whether the number of milestones reached is one of these."""
        return _among(self.milestone.tobytes(), counts)

    def position(self, frame: str) -> Array:
        return self.state[:, self._sensors["position"][frame]]

    def quat(self, frame: str) -> Array:
        return self.state[:, self._sensors["quat"][frame]]

    @cached_property
    def _rotations(self) -> Array:
        first, *_, last = self._sensors["quat"].values()
        return quat_to_matrix(
            self.state[:, first.start : last.stop].reshape(len(self.state), -1, 4)
        )

    def rotation(self, frame: str) -> Array:
        return self._rotations[:, self.index.frames[frame]]

    def velocity(self, frame: str) -> Array:
        return self.state[:, self._sensors["velocity"][frame]]

    def yaw(self, frame: str) -> Array:
        x = self._sensors["x_axis"][frame].start
        return np.arctan2(self.state[:, x + 1], self.state[:, x])

    def tilt(self, frame: str) -> Array:
        """The angle between the frame's z axis and the vertical."""
        return np.arccos(self.state[:, self._sensors["z_axis"][frame].stop - 1] * (1 - 1e-12))

    def leans(self, frame: str, beyond_rad: float) -> Array:
        """Whether its tilt is larger than that."""
        return self.state[:, self._sensors["z_axis"][frame].stop - 1] < math.cos(beyond_rad)

    def relative(self, frame: str, origin: str) -> Array:
        """The position of ``frame`` in the axes of ``origin``."""
        return np.vecmat(self.position(frame) - self.position(origin), self.rotation(origin))

    def distance(self, frame: str, other: str) -> Array:
        offset = self.position(frame) - self.position(other)
        return np.sqrt(np.vecdot(offset, offset))

    def turn(self, frame: str, other: str) -> Array:
        """The angle between the two frames' headings, from 0 to pi."""
        return np.abs(wrap_angle(self.yaw(frame) - self.yaw(other)))

    def reach(self, agent: str, frame: str) -> Array:
        """The distance to the frame from the robot's nearer hand."""
        return np.minimum(
            self.distance(f"{agent}/left_hand", frame), self.distance(f"{agent}/right_hand", frame)
        )

    def joint(self, name: str) -> Array:
        """The angle or travel of a prop's joint."""
        return self.state[:, self.index.prop_qpos[name]]

    def still(self, frame: str) -> Array:
        velocity, spin = self.velocity(frame), self.state[:, self._sensors["spin"][frame]]
        return (np.vecdot(velocity, velocity) < STILL_M_S**2) & (
            np.vecdot(spin, spin) < STILL_RAD_S**2
        )

    def touching(self, thing: str, *others: str) -> Array:
        """Whether a robot or prop touches any of the others."""
        return self.contacts["touching", thing, others]

    def held(self, prop: str) -> Array:
        """Whether any hand holds the prop."""
        return self.contacts["held", prop]

    def held_by(self, prop: str, agent: str) -> Array:
        """Whether either hand of the robot holds the prop."""
        return self.contacts["held_by", prop, agent]

    def released(self, prop: str) -> Array:
        """Whether no part of any robot touches the prop."""
        return self.contacts["released", prop]

    def supported(self, prop: str) -> Array:
        """Whether the prop touches the room or another prop."""
        return self.contacts["supported", prop]

    def loose(self, prop: str) -> Array:
        """Whether the prop is neither held nor supported, though it may brush a robot."""
        return self.contacts["loose", prop]

    def flying(self, prop: str) -> Array:
        """Whether the prop touches nothing at all."""
        return self.contacts["flying", prop]

    def carried_by(self, prop: str, agent: str) -> Array:
        """Whether the prop is off every support and touches the robot, in a grip or not."""
        return self.contacts["carried_by", prop, agent]

    def lifted_by(self, prop: str, agent: str, above: str) -> Array:
        """Whether the robot holds the prop in the air, at least 3 cm higher than the frame ``above``."""
        borne = self.held_by(prop, agent) & self.carried_by(prop, agent)
        return (
            borne & (self.position(prop)[:, 2] - self.position(above)[:, 2] > LIFTED_M)
            if some(borne)
            else borne
        )

    def resting_on(self, prop: str, support: str) -> Array:
        """Whether the prop stands upright and still on the support, with no robot touching it."""
        left = self.touching(prop, support) & self.released(prop)
        return left & ~self.leans(prop, UPRIGHT_RAD) & self.still(prop) if some(left) else left

    def at(
        self, frame: str, place: str, within_m: float | Sequence[float] = PLACED_WITHIN_M
    ) -> Array:
        """Whether the frame is within ``within_m`` of ``place`` along each of that place's axes."""
        return (np.abs(self.relative(frame, place)) <= within_m).all(axis=1)

    def falls(self) -> Array:
        """Whether each robot is too low, then whether each leans too far."""
        return self.state.take(self.index.upright, 1) < _fallen_below(len(self.index.agents))

    def fallen(self, agent: str) -> Array:
        return self.falls()[:, self.index.robots[agent] :: len(self.index.agents)].any(axis=1)
