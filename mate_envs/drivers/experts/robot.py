"""What a script knows of its robot, and the levers that it can pull."""

from typing import NamedTuple

import numpy as np

from mate_envs.base.arrays import Array, yaw_matrix
from mate_envs.base.pose import Pose
from mate_envs.drivers.experts.style import Style
from mate_envs.motion.ik import ArmIK
from mate_envs.motion.steering import pose_of
from mate_envs.robot import g1
from mate_envs.robot.actions import STANDARD, ActionLayout
from mate_envs.sim.task import Task
from mate_envs.sim.world import World


class HandPose(NamedTuple):
    """Of the grasp point, in the room's frame. With no rotation, the fingers point along x and the hand is upright."""

    position: Array
    rotation: Array


class Robot:
    """Skills read ``world``, and write ``action`` and ``hands``. The speed command lasts one step; the rest is kept."""

    world: World
    step_s: float
    style: Style

    def __init__(
        self,
        name: str,
        task: Task,
        rng: np.random.Generator,
        first_action: Array,
        layout: ActionLayout = STANDARD,
    ) -> None:
        self.layout = layout
        self.name, self.task, self.rng, self.action = name, task, rng, first_action.astype(float)
        #: Where each hand should be. An arm that is not listed keeps its joint targets.
        self.hands: dict[str, HandPose] = {}
        #: How far above the start pose a free hand is kept, to clear a high table.
        self.tuck_raise_m = 0.0
        #: What the script has just based a decision on. The role's cameras must show it.
        self.decided_on: list[str] = []
        self._arms = {side: ArmIK(side) for side in g1.SIDES}

    def look(self, world: World, step_s: float, style: Style) -> None:
        self.world, self.step_s, self.style = world, step_s, style
        self.action[self.layout.velocity] = 0
        self.decided_on.clear()

    def decide_on(self, frame: str) -> None:
        self.decided_on.append(frame)

    def command(self) -> Array:
        """The action for this step."""
        for side, goal in self.hands.items():
            origin, axes = self.position(f"{self.name}/torso"), self.rotation(f"{self.name}/torso")
            joints = self.action[self.layout.arm[side]]
            local = (goal.position - origin) @ axes, axes.T @ goal.rotation
            joints[:] = self._arms[side].track(joints, *local, self.step_s)
        return np.clip(self.action, self.layout.low, self.layout.high).astype(np.float32)

    def position(self, frame: str) -> Array:
        return self.world.position(frame)[0]

    def rotation(self, frame: str) -> Array:
        return self.world.rotation(frame)[0]

    def pose_of(self, frame: str) -> Pose:
        return pose_of(self.world, frame)

    @property
    def pose(self) -> Pose:
        return self.pose_of(self.name)

    @property
    def partners(self) -> list[str]:
        return [agent for agent in self.task.agents if agent != self.name]

    def hand(self, side: str) -> HandPose:
        """Where the hand is."""
        return HandPose(
            self.position(f"{self.name}/{side}_hand"), self.rotation(f"{self.name}/{side}_hand")
        )

    def aim(self, side: str) -> HandPose:
        """The hand's goal, or where the arm's joint targets would put it. A load makes the hand sag below this."""
        if side in self.hands:
            return self.hands[side]
        origin, axes = self.position(f"{self.name}/torso"), self.rotation(f"{self.name}/torso")
        position, rotation = self._arms[side].pose(self.action[self.layout.arm[side]])
        return HandPose(origin + axes @ position, axes @ rotation)

    def ahead(self, forward: float, left: float, height: float, turn: float = 0.0) -> HandPose:
        """An upright hand pose, given from the floor below the pelvis in the robot's heading."""
        spot = self.pose.moved(forward, left, turn)
        return HandPose(np.array([spot.x, spot.y, height]), yaw_matrix(spot.yaw))

    def holds(self, prop: str, side: str) -> bool:
        index = self.world.index
        return bool(
            self.world.holds[
                0, index.contacts.holdable[prop], index.robots[self.name], g1.SIDES.index(side)
            ]
        )

    def sees(self, frame: str) -> bool:
        """Whether the frame lies in the view of one of the role's cameras. What may hide it is not considered."""
        point = self.world.relative(frame, f"{self.name}/torso")[0]
        cameras = (g1.CAMERAS[name] for name in self.task.role(self.name).cameras)
        return any(camera.covers(point) for camera in cameras if camera.link == "torso_link")
