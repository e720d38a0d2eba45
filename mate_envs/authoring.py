"""Everything that a task of your own and its experts are made from.

A task is a function that returns a `Task`: a `Role` for each robot, the props in a `Room`, a
`Start` for all that can move, and `Rule`s for its milestones and failures. An expert is a script
for each role, which runs skills such as `fetch` and `walk_to` on a `Robot`. Register both with
`mate_envs.register_task`.

Lengths are in metres and angles in radians, unless a name ends in `_deg`.
"""

from mate_envs.base.arrays import Array, anywhere
from mate_envs.base.options import number, whole_number
from mate_envs.base.pose import Pose
from mate_envs.drivers.experts.bending import bend, bend_to, stand_up
from mate_envs.drivers.experts.carrying import Team, carry_load, keep_height, lift_load, lower_load
from mate_envs.drivers.experts.clamping import clamp_box, lift_box, move_box, put_box, release_box
from mate_envs.drivers.experts.drawers import open_drawer, release_drawer
from mate_envs.drivers.experts.filling import lower_into, put_into
from mate_envs.drivers.experts.grasping import grasp_pose_at
from mate_envs.drivers.experts.handling import (
    EASY_TABLE_M,
    approach,
    carry_above,
    deliver,
    fetch,
    grasp,
    let_go,
    pick_up,
    place,
    put,
    raised,
    stance,
    standing_at,
)
from mate_envs.drivers.experts.handover import hand_over, opposite, take_over
from mate_envs.drivers.experts.hanging import hang_arm
from mate_envs.drivers.experts.hauling import hold_open, push, take_handle
from mate_envs.drivers.experts.low_carrying import rise_with_load, take_low_handle
from mate_envs.drivers.experts.low_handling import low_grasp_pose, pick_up_low, put_low
from mate_envs.drivers.experts.pinching import pinch
from mate_envs.drivers.experts.pouring import pour
from mate_envs.drivers.experts.pressing import press
from mate_envs.drivers.experts.robot import HandPose, Robot
from mate_envs.drivers.experts.skills import (
    Skill,
    crouch,
    exert,
    grip,
    head_for,
    hesitate,
    pause,
    reach,
    step_back,
    together,
    wait_for,
    walk_to,
)
from mate_envs.drivers.experts.wheeling import wheel
from mate_envs.motion.planning.floor_map import FloorMap
from mate_envs.motion.planning.footprint import Footprint
from mate_envs.motion.planning.path import FloorPath
from mate_envs.motion.planning.planner import plan_path
from mate_envs.motion.steering import stepping
from mate_envs.robot.g1 import SIDES
from mate_envs.scene.beads import Bead
from mate_envs.scene.bins import Bin
from mate_envs.scene.blocks import Box, Cube
from mate_envs.scene.containers import add_inside
from mate_envs.scene.crates import Ball, Crate
from mate_envs.scene.doors import Door, Doorway, Fridge, Partition
from mate_envs.scene.drawers import Cabinet, Drawer
from mate_envs.scene.fixtures import Button, Shelf
from mate_envs.scene.loads import Bed, Cart, TeamTable
from mate_envs.scene.models.mesh import Mesh
from mate_envs.scene.objects.items import Item, RandomItem
from mate_envs.scene.props import Bottle, Can, Lane, Prop, Spot, Table
from mate_envs.scene.room import Room
from mate_envs.scene.vessels import Cup, CupHolder, OpenBottle
from mate_envs.sim.role import Role
from mate_envs.sim.route import Route
from mate_envs.sim.rule import Rule, any_order
from mate_envs.sim.start import Start, around
from mate_envs.sim.task import Task
from mate_envs.sim.world import LIFTED_M, World
from mate_envs.tasks.arguments import Layout, arranged, checked_height, checked_scale, enclosing
from mate_envs.tasks.container_rules import put_away, unless_over
from mate_envs.tasks.objects import ObjectOption, chosen_object, noun_of, start_turn_deg, told_apart
from mate_envs.tasks.rules import (
    BLUE,
    BOTH_HEADS,
    GREEN,
    NOT_HELD_M,
    door_held,
    door_opened,
    handed_over,
    left_zone,
    lifted,
    mishandled,
    over_table,
    placed,
    pushed_by,
)
from mate_envs.tasks.starts import on_table, shuffled, standing_near, starts_in
from mate_envs.tasks.team_rules import leg_clearance, table_carried

__all__ = [
    "BLUE",
    "BOTH_HEADS",
    "EASY_TABLE_M",
    "GREEN",
    "LIFTED_M",
    "NOT_HELD_M",
    "SIDES",
    "Array",
    "Ball",
    "Bead",
    "Bed",
    "Bin",
    "Bottle",
    "Box",
    "Button",
    "Cabinet",
    "Can",
    "Cart",
    "Crate",
    "Cube",
    "Cup",
    "CupHolder",
    "Door",
    "Doorway",
    "Drawer",
    "FloorMap",
    "FloorPath",
    "Footprint",
    "Fridge",
    "HandPose",
    "Item",
    "Lane",
    "Layout",
    "Mesh",
    "ObjectOption",
    "OpenBottle",
    "Partition",
    "Pose",
    "Prop",
    "RandomItem",
    "Robot",
    "Role",
    "Room",
    "Route",
    "Rule",
    "Shelf",
    "Skill",
    "Spot",
    "Start",
    "Table",
    "Task",
    "Team",
    "TeamTable",
    "World",
    "add_inside",
    "any_order",
    "anywhere",
    "approach",
    "around",
    "arranged",
    "bend",
    "bend_to",
    "carry_above",
    "carry_load",
    "checked_height",
    "checked_scale",
    "chosen_object",
    "clamp_box",
    "crouch",
    "deliver",
    "door_held",
    "door_opened",
    "enclosing",
    "exert",
    "fetch",
    "grasp",
    "grasp_pose_at",
    "grip",
    "hand_over",
    "handed_over",
    "hang_arm",
    "head_for",
    "hesitate",
    "hold_open",
    "keep_height",
    "left_zone",
    "leg_clearance",
    "let_go",
    "lift_box",
    "lift_load",
    "lifted",
    "low_grasp_pose",
    "lower_into",
    "lower_load",
    "mishandled",
    "move_box",
    "noun_of",
    "number",
    "on_table",
    "open_drawer",
    "opposite",
    "over_table",
    "pause",
    "pick_up",
    "pick_up_low",
    "pinch",
    "place",
    "placed",
    "plan_path",
    "pour",
    "press",
    "push",
    "pushed_by",
    "put",
    "put_away",
    "put_box",
    "put_into",
    "put_low",
    "raised",
    "reach",
    "release_box",
    "release_drawer",
    "rise_with_load",
    "shuffled",
    "stance",
    "stand_up",
    "standing_at",
    "standing_near",
    "start_turn_deg",
    "starts_in",
    "step_back",
    "stepping",
    "table_carried",
    "take_handle",
    "take_low_handle",
    "take_over",
    "together",
    "told_apart",
    "unless_over",
    "wait_for",
    "walk_to",
    "wheel",
    "whole_number",
]
