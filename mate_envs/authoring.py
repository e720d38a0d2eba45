"""Everything that a task of your own and its experts are made from.

A task is a function that returns a `Task`: a `Role` for each robot, the props in a `Room`, a
`Start` for all that can move, and `Rule`s for its milestones and failures. An expert is a script
for each role, which runs skills such as `fetch` and `walk_to` on a `Robot`. Register both with
`mate_envs.register_task`.

Lengths are in metres and angles in radians, unless a name ends in `_deg`.
"""

from mate_envs.base.pose import Pose
from mate_envs.drivers.experts.bending import bend, bend_to, stand_up
from mate_envs.drivers.experts.clamping import clamp_box, lift_box, move_box, put_box, release_box
from mate_envs.drivers.experts.grasping import grasp_pose_at
from mate_envs.drivers.experts.handling import (
    approach,
    carry_above,
    deliver,
    fetch,
    grasp,
    let_go,
    pick_up,
    place,
    put,
)
from mate_envs.drivers.experts.hauling import hold_open, push, take_handle
from mate_envs.drivers.experts.low_handling import low_grasp_pose, pick_up_low, put_low
from mate_envs.drivers.experts.pinching import pinch
from mate_envs.drivers.experts.pressing import press
from mate_envs.drivers.experts.robot import HandPose, Robot
from mate_envs.drivers.experts.skills import (
    exert,
    grip,
    pause,
    reach,
    step_back,
    together,
    wait_for,
    walk_to,
)
from mate_envs.scene.blocks import Box, Cube
from mate_envs.scene.doors import Door, Doorway, Fridge
from mate_envs.scene.fixtures import Button, Shelf
from mate_envs.scene.loads import Bed, Cart
from mate_envs.scene.models.mesh import Mesh
from mate_envs.scene.objects.items import Item, RandomItem
from mate_envs.scene.props import Bottle, Can, Prop, Spot, Table
from mate_envs.scene.room import Room
from mate_envs.sim.task import Role, Rule, Start, Task, around
from mate_envs.sim.world import World
from mate_envs.tasks.objects import chosen_object, noun_of
from mate_envs.tasks.rules import lifted, mishandled, placed
from mate_envs.tasks.starts import on_table, standing_near

__all__ = [
    "Bed",
    "Bottle",
    "Box",
    "Button",
    "Can",
    "Cart",
    "Cube",
    "Door",
    "Doorway",
    "Fridge",
    "HandPose",
    "Item",
    "Mesh",
    "Pose",
    "Prop",
    "RandomItem",
    "Robot",
    "Role",
    "Room",
    "Rule",
    "Shelf",
    "Spot",
    "Start",
    "Table",
    "Task",
    "World",
    "approach",
    "around",
    "bend",
    "bend_to",
    "carry_above",
    "chosen_object",
    "clamp_box",
    "deliver",
    "exert",
    "fetch",
    "grasp",
    "grasp_pose_at",
    "grip",
    "hold_open",
    "let_go",
    "lift_box",
    "lifted",
    "low_grasp_pose",
    "mishandled",
    "move_box",
    "noun_of",
    "on_table",
    "pause",
    "pick_up",
    "pick_up_low",
    "pinch",
    "place",
    "placed",
    "press",
    "push",
    "put",
    "put_box",
    "put_low",
    "reach",
    "release_box",
    "stand_up",
    "standing_near",
    "step_back",
    "take_handle",
    "together",
    "wait_for",
    "walk_to",
]
