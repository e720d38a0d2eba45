"""What an expert's script knows of its robot, and what it can command."""

import functools
from collections.abc import Mapping
from typing import NamedTuple

import mujoco
import numpy as np

from mate_envs.base.arrays import Array, yaw_matrix, yaw_of
from mate_envs.base.json_types import Json
from mate_envs.base.pose import Pose
from mate_envs.drivers.experts.style import Style
from mate_envs.motion.ik import shared_ik
from mate_envs.motion.lower_body import Legs, LowerBody
from mate_envs.motion.planning.floor_map import FloorMap
from mate_envs.motion.planning.mapper import FloorMapper
from mate_envs.motion.steering import pose_of
from mate_envs.robot import g1
from mate_envs.robot.actions import STANDARD, ActionLayout
from mate_envs.scene.bounds import prop_size
from mate_envs.scene.contacts import HAND_PARTS
from mate_envs.sim.task import Task
from mate_envs.sim.world import World

_ROUNDING_M = 1e-6  # actions are float32
#: Between these distances from its goal, the veer of a careful robot grows from none to full.
_VEER_FADES_M = (0.4, 1.0)


class HandPose(NamedTuple):
    """The pose of a hand's grasp point, where the middle of a held thing is, in the room's frame.

    `Robot.ahead` makes one that is relative to the robot.

    Attributes:
        position: (x, y, z) in metres, as an array.
        rotation: A 3 x 3 rotation matrix. With the identity, the fingers point along the room's x
            axis and the hand is upright, as when it holds a standing bottle.

    Example:
        ```python
        at_the_can = HandPose(me.position("can/grip"), me.ahead(0, 0, 0).rotation)
        ```
    """

    position: Array
    rotation: Array


class Opening(NamedTuple):
    """How a hand that pinches something lets go of it.

    Attributes:
        hand: The hand's entries of the action when it has opened far enough.
        way_out: The move that then frees it, in metres in the hand's frame.
    """

    hand: Array
    way_out: Array


class Robot:
    """The argument of an expert's script, by convention named `me`. MATE makes it for you.

    A script is a generator that yields, without a value, once per step. Before each `yield`, it
    reads `world` and writes to `action` or `hands`. Most scripts leave that to skills, which they
    run with `yield from`. When the script ends, the robot stands and keeps its arms and grips.

    A script must depend only on `world`, `options` and `rng`, because restoring a snapshot runs it
    again.

    Attributes:
        name: The robot's name, such as `"robot_0"`.
        task: The task's declaration.
        options: The task's arguments by name, with their defaults where the user gave none.
        model: MuJoCo's model of this episode's scene. Do not change it.
        world: The true state at this step. It is a batch of one simulation, so take `[0]` of its
            answers: `me.world.held("can")[0]`. It is replaced at each step.
        step_s: The length of this step in seconds.
        style: The expert's `pace`, `hesitation`, `placement`, `noise`, `veer` and `pauses`.
        rng: The script's source of randomness, seeded by the episode.
        action: The action that is sent at the next `yield`. The three velocities are set to zero
            before each step, and all other entries are kept.
        layout: Where things are in `action`. `layout.velocity` has the forward speed, leftward
            speed (m/s) and yaw rate (rad/s). `layout.height` has the pelvis height relative to
            standing (m), `layout.waist_yaw` the waist's yaw (rad), `layout.arm[side]` seven joint
            targets (rad), and `layout.hand[side]` the grip, from 0 (open) to 1 (closed). In the
            `whole_body` mode, a hand has four entries, and `layout.lean` has the torso's lean.
        hands: A goal by side, `"left"` or `"right"`. Inverse kinematics keeps that hand at its
            goal in the room, even while the robot walks. An arm without a goal keeps its joint
            targets, so its hand travels with the body: `me.hands.clear()` frees both. In a squat or
            a lean, both arms also keep clear of the legs.
        forces: By side, a force for that hand to exert, in newtons in the hand's own frame. It
            shifts the arm's targets in the action that is sent, so a hand that meets nothing
            moves a little.
        openings: By side, how `let_go` opens a hand that pinches.
        grip_sizes: For each grip of an `Item` or a `Mesh` that is not round, by its site: the
            object's width along the site's x axis and its length along y, in metres.
        tuck_raise_m: How far above the start pose a free hand is kept, to clear a high table.
        is_careful: Set it in a script that works among things which topple, or in a tight place.
            The style's `veer` then fades out over the last metre of each `walk_to` or `head_for`,
            and is off in other skills that walk, such as `carry_load`. Also, `pick_up` takes a
            short prop lower.
        to_walk_m: How far the goal of the present `walk_to` or `head_for` is, or else 0.
        decided_on: The frames that were given to `decide_on` in this step.

    Example:
        ```python
        def waiter(me):
            yield from fetch(me, "can/grip", "bar")
            while me.pose.x < 1:
                me.action[me.layout.velocity] = (0.3, 0, 0)
                yield
        ```
    """

    model: mujoco.MjModel
    world: World
    step_s: float
    style: Style

    def __init__(
        self,
        agent: str,
        task: Task,
        rng: np.random.Generator,
        first_action: Array,
        layout: ActionLayout = STANDARD,
        options: Mapping[str, Json] | None = None,
    ) -> None:
        self.name = agent
        self.task = task
        self.options = dict(options or {})
        self.rng = rng
        self.action = first_action.astype(float)
        self.layout = layout
        self.hands: dict[str, HandPose] = {}
        self.forces: dict[str, Array] = {}
        self.openings: dict[str, Opening] = {}
        self.grip_sizes: Mapping[str, tuple[float, float]] = {}
        self.tuck_raise_m = 0.0
        self.is_careful = False
        self.to_walk_m = 0.0
        self.decided_on: list[str] = []

    def look(self, world: World, step_s: float, style: Style) -> None:
        """Begin a step. The expert's driver calls this, and a script does not.

        Args:
            world: The present state, as a batch of one.
            step_s: The length of the step in seconds.
            style: The expert's style.
        """
        self.world = world
        self.step_s = step_s
        self.style = style
        self.action[self.layout.velocity] = 0
        self.to_walk_m = 0.0
        self.decided_on.clear()

    @property
    def veer(self) -> float:
        """The part of the style's `veer` that applies in this step."""
        if not self.is_careful:
            return self.style.veer
        return float(np.interp(self.to_walk_m, _VEER_FADES_M, (0, self.style.veer)))

    def command(self) -> Array:
        """End a step. The expert's driver calls this, and a script does not.

        Returns:
            The float32 action within its bounds, with the arms moved towards `hands`.
        """
        legs = self._lower_body.legs(self._lower_angles()) if self.is_bent else None
        for side in g1.SIDES:
            self._move_arm(side, legs)
        action = self.action.copy()
        for side, force in self.forces.items():
            arm = self.layout.arm[side]
            action[arm] += shared_ik(side).deflection(action[arm], force)
        return np.clip(action, self.layout.low, self.layout.high).astype(np.float32)

    def _move_arm(self, side: str, legs: Legs | None) -> None:
        ik = shared_ik(side)
        joints = self.action[self.layout.arm[side]]
        if side in self.hands:
            origin, axes = self._torso_frame()
            position = (self.hands[side].position - origin) @ axes
            rotation = axes.T @ self.hands[side].rotation
            joints[:] = ik.track(joints, position, rotation, self.step_s, legs=legs)
        elif legs is not None and ik.intrusion(joints, legs) > 0:
            joints[:] = ik.track(joints, *ik.pose(joints), self.step_s, posture=joints, legs=legs)

    @functools.cached_property
    def _lower_body(self) -> LowerBody:
        return LowerBody()

    def _lower_angles(self) -> Array:
        index = self.world.index
        return self.world.qpos[0, index.joint_qpos[index.robots[self.name], g1.LOWER_BODY]]

    def _torso_frame(self) -> tuple[Array, Array]:
        torso = f"{self.name}/torso"
        return self.position(torso), self.rotation(torso)

    def decide_on(self, frame: str) -> None:
        """Note that the script has just based a decision on `frame`. It changes no action.

        A policy can imitate the decision only if the role's cameras show that frame. The benchmark
        of the built-in experts uses these notes to check that.
        """
        self.decided_on.append(frame)

    def position(self, frame: str) -> Array:
        """Returns the (x, y, z) of `frame`, such as `"can/grip"`, in metres in the room's frame."""
        return self.world.position(frame)[0]

    def rotation(self, frame: str) -> Array:
        """Returns the 3 x 3 matrix whose columns are the axes of `frame` in the room's frame."""
        return self.world.rotation(frame)[0]

    def pose_of(self, frame: str) -> Pose:
        """Returns the position and heading of `frame` on the floor, in the room's frame."""
        return pose_of(self.world, frame)

    def size_of(self, prop: str) -> Array:
        """Returns the lengths of the box around `prop` along its own x, y and z axes, in metres."""
        self.world.index.contacts.solid_ids[prop]  # refuses a wrong name
        return prop_size(self.model, prop)

    @functools.cached_property
    def _mapper(self) -> FloorMapper:
        return FloorMapper(self.model, self.world.index)

    def floor_map(self) -> FloorMap:
        """Returns all that stands on the floor now, with this robot, for `plan_path`."""
        return self._mapper.read(self.world)

    @property
    def pose(self) -> Pose:
        """The position and heading of this robot's pelvis on the floor."""
        return self.pose_of(self.name)

    @property
    def footing(self) -> Pose:
        """Where the robot stands, judged by its feet. Unlike `pose`, it stays put in a squat."""
        pelvis = (self.position(self.name), self.rotation(self.name))
        origin, axes = self._lower_body.ground_frame(self._lower_angles(), *pelvis)
        return Pose(origin[0], origin[1], float(yaw_of(axes)))

    @property
    def is_bent(self) -> bool:
        """Whether `action` asks for a lean, or for a squat below the standard mode's crouch."""
        if self.layout.lean is None:
            return False
        squats = self.action[self.layout.height] < STANDARD.low[STANDARD.height] - _ROUNDING_M
        return bool(squats or self.action[self.layout.lean] > 0)

    @property
    def partners(self) -> list[str]:
        """The names of the other robots."""
        return [agent for agent in self.task.agents if agent != self.name]

    def hand(self, side: str) -> HandPose:
        """Returns where the hand on `side`, `"left"` or `"right"`, is."""
        frame = f"{self.name}/{side}_hand"
        return HandPose(self.position(frame), self.rotation(frame))

    def aim(self, side: str) -> HandPose:
        """Where a hand is commanded to be. A load makes the hand sag below this.

        Args:
            side: `"left"` or `"right"`.

        Returns:
            The hand's goal in `hands`, or else where the arm's joint targets would put it.
        """
        if side in self.hands:
            return self.hands[side]
        origin, axes = self._torso_frame()
        position, rotation = shared_ik(side).pose(self.action[self.layout.arm[side]])
        return HandPose(origin + axes @ position, axes @ rotation)

    def ahead(self, forward: float, left: float, height: float, turn: float = 0.0) -> HandPose:
        """Make an upright hand pose relative to where the robot stands.

        The right hand works best around `me.ahead(0.35, -0.12, 0.9)`.

        Args:
            forward: Metres ahead of the pelvis.
            left: Metres to the left of the pelvis.
            height: Metres above the floor.
            turn: Radians by which the fingers point to the left of the robot's heading.

        Returns:
            The pose in the room's frame.
        """
        spot = self.pose.moved(forward, left, turn)
        return HandPose(np.array([spot.x, spot.y, height]), yaw_matrix(spot.yaw))

    def holds(self, prop: str, side: str) -> bool:
        """Whether one hand holds a prop: a finger touches it, opposed by the thumb or the palm.

        Args:
            prop: The name of a prop that can move.
            side: `"left"` or `"right"`.
        """
        index = self.world.index
        prop_number = index.movable_ids[prop]
        return bool(self.world.holds[0, prop_number, index.robots[self.name], g1.SIDES.index(side)])

    def touches(self, prop: str, side: str) -> set[str]:
        """Find the parts of one hand that touch a prop.

        Args:
            prop: The name of a solid prop.
            side: `"left"` or `"right"`.

        Returns:
            Some of `"thumb"`, `"palm"`, `"index"` and `"middle"`, or none.
        """
        hand = f"{self.name}/{side}"
        return {part for part in HAND_PARTS if self.world.touching(prop, f"{hand}_{part}")[0]}

    def sees(self, frame: str) -> bool:
        """Whether `frame` is in the field of view of one of the role's head cameras.

        Wrist cameras do not count, and neither does anything that hides the frame.
        """
        point = self.world.relative(frame, f"{self.name}/torso")[0]
        cameras = (g1.CAMERAS[name] for name in self.task.role(self.name).cameras)
        return any(camera.covers(point) for camera in cameras if camera.link == "torso_link")
