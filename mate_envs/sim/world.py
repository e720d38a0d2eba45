"""The true state of the scenes at one tick, in the words that tasks and experts use."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mate_envs.base.arrays import Array, anywhere, quat_to_matrix, wrap_angle
from mate_envs.base.errors import InputError
from mate_envs.scene.containers import are_inside
from mate_envs.scene.index import SceneIndex
from mate_envs.sim import facts

LIFTED_M = 0.03
"""How far a thing must rise to count as lifted."""
PLACED_WITHIN_M = 0.06
UPRIGHT_RAD = math.radians(15)


class WorldState(NamedTuple):
    """The arrays behind a `World`. Each has one row per environment.

    Attributes:
        state: MuJoCo's `qpos`, `qvel` and `sensordata`, as `SceneIndex` addresses them.
        touching: Whether each two things touch, by their numbers in `ContactIndex`.
        milestone: How many milestones have been reached.
    """

    state: Array
    touching: Array
    milestone: Array

    def take(self, envs: Sequence[int]) -> "WorldState":
        """Returns a copy of the rows `envs`."""
        return WorldState(*(values.take(envs, axis=0) for values in self))


class World:
    """Where everything is, and what touches what. A task's rules and its experts ask this.

    Every answer is a NumPy array whose first axis is the environment, so one rule serves a single
    environment and thousands alike. In a rule, combine answers with `&`, `|` and `~`, and pick
    an axis with `[:, 2]`. An expert has one environment, and takes `[0]` of an answer. Do not
    write to an answer.

    Units are metres, seconds and radians. Positions and directions are in the room's frame, whose
    z axis points up from the floor. A *frame* is one of these names:

    | Frame | Example |
    |---|---|
    | A prop | `"bottle"` |
    | A site of a prop | `"bottle/grip"` |
    | A robot's pelvis, with x forward and y to the left | `"robot_0"` |
    | A robot's torso | `"robot_0/torso"` |
    | The grasp point of a hand | `"robot_0/left_hand"`, `"robot_0/right_hand"` |

    A wrong name raises an `InputError` that lists the right ones.

    Attributes:
        milestone: How many milestones have been reached, of shape (envs,).
        holds: Who holds what, as booleans of shape (envs, movable props, robots, sides).
    """

    def __init__(self, index: SceneIndex, arrays: WorldState, fallen_height_m: float) -> None:
        self.index = index
        self.fallen_height_m = fallen_height_m
        self.arrays = arrays
        self.state = arrays.state
        self.milestone = arrays.milestone
        self._touching = arrays.touching
        self._sensors = index.sensors
        self._contacts = index.contacts
        self._facts = facts.find_facts(index, self._touching_but_contents())
        self.holds = self._facts.holds

    def _touching_but_contents(self) -> Array:
        """A container supports what lies in it, but not the other way round."""
        touching = self._touching
        movable = self._contacts.movable
        for container in self.index.containers:
            number = self._contacts.ids[container]
            if anywhere(touching[:, number, movable].ravel()):
                touching = touching.copy()
                touching[:, number, movable] &= ~self._are_inside(self.index.movable, container)
        return touching

    def with_state(self, arrays: WorldState) -> "World":
        """Returns the same scene in the state `arrays`."""
        return World(self.index, arrays, self.fallen_height_m)

    @property
    def qpos(self) -> Array:
        """MuJoCo's joint positions of the whole scene, of shape (envs, nq)."""
        return self.state[:, self.index.qpos]

    @property
    def qvel(self) -> Array:
        """MuJoCo's joint velocities of the whole scene, of shape (envs, nv)."""
        return self.state[:, self.index.qvel]

    def after(self, *counts: int) -> Array:
        """Whether the episode is in one of some stages. Use it for a failure that applies to them.

        Args:
            *counts: Numbers of milestones. `after(1, 2)` is true from when the first milestone is
                reached until the third is.

        Returns:
            Booleans of shape (envs,).
        """
        return facts.are_among(self.milestone, counts)

    def position(self, frame: str) -> Array:
        """Where a frame is.

        Args:
            frame: Its name.

        Returns:
            Its x, y and z in the room, in metres, of shape (envs, 3).
        """
        return self.state[:, self._sensors["position"][frame]]

    def surface_height(self, furniture: str) -> Array:
        """How high things stand on a piece of furniture.

        Args:
            furniture: A `Table`, a fixed `Mesh`, or any frame at the height of a surface. The
                surface of a fixed `Mesh` is its top.

        Returns:
            Metres above the floor, of shape (envs,).
        """
        top = f"{furniture}/top"
        has_top = furniture in self.index.marks and top in self.index.frames
        return self.position(top if has_top else furniture)[:, 2]

    def quat(self, frame: str) -> Array:
        """How a frame is turned, as a quaternion.

        Args:
            frame: Its name.

        Returns:
            Its orientation in the room as (w, x, y, z), of shape (envs, 4).
        """
        return self.state[:, self._sensors["quat"][frame]]

    def rotation(self, frame: str) -> Array:
        """How a frame is turned, as a matrix.

        Args:
            frame: Its name.

        Returns:
            Matrices of shape (envs, 3, 3), whose columns are the frame's axes in the room.
        """
        return quat_to_matrix(self.quat(frame))

    def velocity(self, frame: str) -> Array:
        """How fast a frame moves.

        Args:
            frame: Its name.

        Returns:
            Its linear velocity in the room, in m/s, of shape (envs, 3).
        """
        return self.state[:, self._sensors["velocity"][frame]]

    def yaw(self, frame: str) -> Array:
        """The heading of a frame.

        Args:
            frame: Its name.

        Returns:
            The angle from the room's x axis to the frame's, anticlockwise as seen from above, from
            -pi to pi, of shape (envs,).
        """
        start = self._sensors["x_axis"][frame].start
        return np.arctan2(self.state[:, start + 1], self.state[:, start])

    def tilt(self, frame: str) -> Array:
        """How far a frame leans.

        Args:
            frame: Its name.

        Returns:
            The angle between its z axis and the vertical, in radians, of shape (envs,).
        """
        cosine = self._tilt_cosine(frame)
        return np.arccos(cosine.clip(-1, 1))  # rounding can take a cosine past 1

    def leans(self, frame: str, beyond_rad: float) -> Array:
        """Whether a frame leans too far.

        Args:
            frame: Its name.
            beyond_rad: The largest `tilt` that does not count.

        Returns:
            Booleans of shape (envs,).
        """
        return self._tilt_cosine(frame) < math.cos(beyond_rad)

    def _tilt_cosine(self, frame: str) -> Array:
        return self.state[:, self._sensors["z_axis"][frame].start + 2]

    def relative(self, frame: str, origin: str) -> Array:
        """Where a frame is, as seen from another.

        Args:
            frame: The frame whose position is wanted.
            origin: The frame in whose axes it is given. For a robot, x is forward and y is left.

        Returns:
            Metres, of shape (envs, 3).
        """
        offset = self.position(frame) - self.position(origin)
        return np.vecmat(offset, self.rotation(origin))

    def distance(self, frame: str, other: str) -> Array:
        """The straight distance between two frames, their difference in height included.

        Args:
            frame: One frame.
            other: The other.

        Returns:
            Metres, of shape (envs,).
        """
        offset = self.position(frame) - self.position(other)
        return np.sqrt(np.vecdot(offset, offset))

    def turn(self, frame: str, other: str) -> Array:
        """The angle between the headings of two frames.

        Args:
            frame: One frame.
            other: The other.

        Returns:
            Radians from 0 to pi, of shape (envs,).
        """
        return np.abs(wrap_angle(self.yaw(frame) - self.yaw(other)))

    def reach(self, agent: str, frame: str) -> Array:
        """How far a robot's nearer hand is from a frame.

        Args:
            agent: The robot.
            frame: The frame.

        Returns:
            Metres, of shape (envs,).
        """
        left = self.distance(f"{agent}/left_hand", frame)
        right = self.distance(f"{agent}/right_hand", frame)
        return np.minimum(left, right)

    def joint(self, name: str) -> Array:
        """The position of a prop's joint.

        Args:
            name: The joint, such as `"door/hinge"`.

        Returns:
            Radians for a hinge and metres for a slide, of shape (envs,).
        """
        return self.state[:, self.index.prop_qpos[name]]

    def still(self, frame: str) -> Array:
        """Whether a frame moves by less than 0.05 m/s and turns by less than 0.5 rad/s.

        Args:
            frame: Its name.

        Returns:
            Booleans of shape (envs,).
        """
        velocity = self._sensors["velocity"][frame].start
        angular_velocity = self._sensors["spin"][frame].start
        return facts.are_still(self.state, velocity, angular_velocity)

    def at(
        self, frame: str, place: str, within_m: float | Sequence[float] = PLACED_WITHIN_M
    ) -> Array:
        """Whether a frame is inside a box around another.

        Args:
            frame: The frame that is tested.
            place: The centre of the box, such as a `Spot`. The box has this frame's axes.
            within_m: Half the size of the box: one number, or one each for x, y and z. The height
                counts too, so for a robot's pelvis over a spot on the floor give `(0.2, 0.2, 1)`.

        Returns:
            Booleans of shape (envs,).
        """
        return (np.abs(self.relative(frame, place)) <= within_m).all(axis=1)

    def inside(self, prop: str, container: str) -> Array:
        """Whether a prop's frame is within a container's walls, and between its floor and its rim.

        Args:
            prop: The prop, or another frame.
            container: A prop that has the frames `<container>/floor` and `<container>/rim`. The
                first is the middle of its floor. The second is a corner of its opening, or for a
                round one, the point of the rim that lies along x.

        Returns:
            Booleans of shape (envs,).
        """
        return self.count_inside([prop], container) == 1

    def count_inside(self, props: Sequence[str], container: str) -> Array:
        """How many of some props are `inside` a container.

        Args:
            props: The props.
            container: As in `inside`.

        Returns:
            Whole numbers of shape (envs,).

        Example:
            ```python
            Rule("poured", lambda world: world.count_inside(beads, "cup") >= 0.9 * len(beads))
            ```
        """
        if isinstance(props, str):
            raise InputError(f"count_inside takes a list of names, such as [{props!r}].")
        return self._are_inside(props, container).sum(axis=1)

    def _are_inside(self, props: Sequence[str], container: str) -> Array:
        floor = f"{container}/floor"
        rim = f"{container}/rim"
        foot = f"{container}/foot"
        frames = [rim, foot if foot in self.index.frames else rim, *props]
        positions = self.state[:, self.index.addresses("position", frames)]
        local = (positions - self.position(floor)[:, None]) @ self.rotation(floor)
        return are_inside(local[:, 2:], rim=local[:, :1], foot=local[:, 1:2])

    def touching(self, thing: str, *others: str) -> Array:
        """Whether a robot or prop touches any of some others.

        Args:
            thing: A robot or a solid prop. A `Spot` is not solid.
            *others: Robots or solid props. The floor and the walls are `"room"`.

        Returns:
            Booleans of shape (envs,).
        """
        found = None
        for other in others:
            first, second = self._contacts.pair(thing, other)
            touched = self._touching[:, first, second]
            found = touched.copy() if found is None else found | touched
        return np.zeros(len(self.state), bool, like=self.state) if found is None else found

    def held(self, prop: str) -> Array:
        """Whether any hand holds a prop: a finger touches it, opposed by the thumb or the palm.

        Args:
            prop: A movable prop.

        Returns:
            Booleans of shape (envs,).
        """
        return self._facts.of_props[facts.HELD, self._contacts.movable_ids[prop]]

    def held_by(self, prop: str, agent: str) -> Array:
        """Whether either hand of one robot holds a prop.

        Args:
            prop: A movable prop.
            agent: The robot.

        Returns:
            Booleans of shape (envs,).
        """
        number = self._contacts.movable_ids[prop]
        return self._facts.of_pairs[facts.HELD_BY, number, self.index.robots[agent]]

    def released(self, prop: str) -> Array:
        """Whether no part of any robot touches a prop.

        Args:
            prop: A solid prop.

        Returns:
            Booleans of shape (envs,).
        """
        return self._facts.of_props[facts.RELEASED, self._contacts.solid_ids[prop]]

    def supported(self, prop: str) -> Array:
        """Whether a prop touches the room or another prop. Its own contents and beads do not count.

        Args:
            prop: A solid prop.

        Returns:
            Booleans of shape (envs,).
        """
        return self._facts.of_props[facts.SUPPORTED, self._contacts.prop_ids[prop]]

    def loose(self, prop: str) -> Array:
        """Whether a prop is neither held nor supported, though it may brush a robot.

        Args:
            prop: A movable prop.

        Returns:
            Booleans of shape (envs,).
        """
        return self._facts.of_props[facts.LOOSE, self._contacts.movable_ids[prop]]

    def flying(self, prop: str) -> Array:
        """Whether a prop touches nothing, except its own contents and beads.

        Args:
            prop: A solid prop.

        Returns:
            Booleans of shape (envs,).
        """
        return self._facts.of_props[facts.FLYING, self._contacts.solid_ids[prop]]

    def carried_by(self, prop: str, agent: str) -> Array:
        """Whether a prop is off every support and touches a robot, in a grip or not.

        Args:
            prop: A solid prop.
            agent: The robot.

        Returns:
            Booleans of shape (envs,).
        """
        number = self._contacts.solid_ids[prop]
        return self._facts.of_pairs[facts.CARRIED_BY, number, self.index.robots[agent]]

    def lifted_by(self, prop: str, agent: str, above: str) -> Array:
        """Whether a robot holds a prop in the air, at least 3 cm above a surface.

        Args:
            prop: A movable prop.
            agent: The robot.
            above: What the prop stood on, as in `surface_height`.

        Returns:
            Booleans of shape (envs,).
        """
        position = self.position(prop)
        surface_m = self.surface_height(above)
        is_in_the_air = self.held_by(prop, agent) & self.carried_by(prop, agent)
        if not anywhere(is_in_the_air):
            return is_in_the_air
        return is_in_the_air & (position[:, 2] - surface_m > LIFTED_M)

    def resting_on(self, prop: str, support: str) -> Array:
        """Whether a prop stands on another: within 15 degrees of upright, still, and let go.

        Args:
            prop: A movable prop.
            support: A solid prop, such as a table.

        Returns:
            Booleans of shape (envs,).
        """
        is_put_down = self.touching(prop, support) & self.released(prop)
        if not anywhere(is_put_down):
            return is_put_down
        return is_put_down & ~self.leans(prop, UPRIGHT_RAD) & self.still(prop)

    def falls(self) -> Array:
        """Returns `fallen` for every robot, as booleans of shape (envs, robots)."""
        heights = self.state[:, self.index.pelvis_heights]
        tilt_cosines = self.state[:, self.index.pelvis_tilt_cosines]
        return facts.has_fallen(heights, tilt_cosines, self.fallen_height_m)

    def fallen(self, agent: str) -> Array:
        """Whether a robot's pelvis is lower than 0.4 m, or leans by more than 1 rad.

        In the action modes that can squat, `"whole_body"` and `"joints"`, that height is 0.25 m.
        A fall is a failure in every task, without a rule for it.

        Args:
            agent: The robot.

        Returns:
            Booleans of shape (envs,).
        """
        return self.falls()[:, self.index.robots[agent]]
