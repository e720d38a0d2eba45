"""Rules and colours that several tasks share.

The rules run every tick. Each checks a cheap contact condition first, and skips the rest when no
simulation of the batch meets it. `anywhere` is the fastest test for that.
"""

import numpy as np

from mate_envs.base.arrays import Array, anywhere
from mate_envs.scene.props import Spot, Table
from mate_envs.sim.facts import STILL_M_S
from mate_envs.sim.rule import Rule
from mate_envs.sim.world import LIFTED_M, World

BLUE = (0.15, 0.4, 0.9)
"""The RGB of a blue mark."""
GREEN = (0.1, 0.7, 0.3)
"""The RGB of a green mark."""
BOTH_HEADS = ("head", "head_wide")
"""The cameras of a role that must see its hands and a partner."""
NOT_HELD_M = 0.2
"""What a missing grasp adds to a milestone's distance."""

#: Each of these two is a free fall of 4 to 5 cm.
_DROP_S = 0.1
_DROP_M_S = 0.9
_TOPPLED_RAD = np.radians(60)
_CORNERS = np.array([(1, 1, 1), (1, -1, 1), (-1, 1, 1), (-1, -1, 1)])


def _to_grasp(world: World, agent: str, site: str) -> Array:
    prop = site.partition("/")[0]
    return world.reach(agent, site) + np.where(world.held_by(prop, agent), 0.0, NOT_HELD_M)


def lifted(name: str, site: str, *, by: str, off: str) -> Rule:
    """Make the milestone that a robot holds a prop in the air, 3 cm or more above a table.

    Args:
        name: The milestone's name.
        site: Where the prop is best held, as `<prop>/<site>`, such as `"bottle/grip"`. The dense
            reward leads a hand there, but a grasp anywhere on the prop counts.
        by: The robot, such as `"robot_0"`.
        off: The table or the fixed `Mesh`, or a frame at the height that the prop starts from.

    Returns:
        A rule for a task's `milestones`.
    """
    prop = site.partition("/")[0]

    def condition(world: World) -> Array:
        return world.lifted_by(prop, by, above=off)

    return Rule(name, condition, distance=lambda world: _to_grasp(world, by, site))


def placed(name: str, prop: str, *, on: str, at: str, hold_s: float = 0.2) -> Rule:
    """Make the milestone that a prop stands at a spot: upright, still, and touched by no robot.

    Args:
        name: The milestone's name.
        prop: The prop, such as `"bottle"`.
        on: The prop that it must stand on, such as a `Table`'s name.
        at: The frame, such as a `Spot`'s name, that its base must be within 0.06 m of, along each
            of that frame's axes.
        hold_s: For how many seconds it must stand so.

    Returns:
        A rule for a task's `milestones`.
    """

    def condition(world: World) -> Array:
        resting = world.resting_on(prop, on)
        if not anywhere(resting):
            return resting
        return resting & world.at(prop, at)

    return Rule(name, condition, hold_s, distance=lambda world: world.distance(prop, at))


def handed_over(name: str, site: str, *, by: str, to: str) -> Rule:
    """Make the milestone that a robot holds a prop in the air, and another has let go of it.

    Both must be so for 0.2 s. The rule does not ask how the prop got there: `mishandled` fails a
    throw.

    Args:
        name: The milestone's name.
        site: Where the prop is best taken, such as `"bottle/high"`. The dense reward leads a hand
            there, but a grasp anywhere on the prop counts.
        by: The robot that gives it.
        to: The robot that takes it.

    Returns:
        A rule for a task's `milestones`.
    """
    prop = site.partition("/")[0]

    def condition(world: World) -> Array:
        is_held = world.held_by(prop, to)
        return is_held & ~world.touching(prop, by) & ~world.supported(prop)

    return Rule(name, condition, hold_s=0.2, distance=lambda world: _to_grasp(world, to, site))


def left_zone(agent: str, zone: Spot) -> Rule:
    """Make the failure `<agent>_left_zone`: a robot's pelvis is no longer above a mat.

    Args:
        agent: The robot. It must start above the mat.
        zone: The mat, which is one of the task's props.

    Returns:
        A rule for a task's `failures`.
    """
    within_m = (zone.length_m / 2, zone.width_m / 2, np.inf)
    return Rule(f"{agent}_left_zone", lambda world: ~world.at(agent, zone.name, within_m))


def mishandled(prop: str, *, floor_allowed: bool = False, may_tilt: bool = False) -> list[Rule]:
    """Make the failures of something that must be carried and stay upright.

    The reason is `<prop>_dropped` if it falls by about 5 cm or touches the room, and
    `<prop>_knocked_over` if it leans by more than 60 degrees on a support for 0.2 s.

    Args:
        prop: The prop, such as `"bottle"`.
        floor_allowed: Whether it may touch the room, as a prop that starts or ends on the floor
            must. A fall still counts.
        may_tilt: Whether it may lean on something while a hand holds it, as a bottle does on the
            rim of a cup.

    Returns:
        A list of rules. Unpack it among others: `failures=[*mishandled("can"), other_rule]`.
    """

    def dropped(world: World) -> Array:
        if floor_allowed:
            return world.flying(prop)
        return world.flying(prop) | world.touching(prop, "room")

    def slipping(world: World) -> Array:
        """It falls, though it may still brush the fingers."""
        loose = world.loose(prop)
        if not anywhere(loose):
            return loose
        return loose & (world.velocity(prop)[:, 2] < -_DROP_M_S)

    def toppled(world: World) -> Array:
        supported = world.supported(prop)
        if may_tilt:
            supported = supported & ~world.held(prop)
        if not anywhere(supported):
            return supported
        return supported & world.leans(prop, _TOPPLED_RAD)

    return [
        Rule(f"{prop}_dropped", dropped, hold_s=_DROP_S),
        Rule(f"{prop}_dropped", slipping),
        Rule(f"{prop}_knocked_over", toppled, hold_s=0.2),
    ]


def over_table(world: World, prop: str, table: Table) -> Array:
    """Whether all that a large prop stands on is on a table's top, or straight above it.

    Args:
        world: The simulations.
        prop: A prop with the frame `<prop>/corner`, such as a `Crate`. That frame and its mirror
            images in the prop's x and y axes are the corners of its base.
        table: The table, as it is declared.

    Returns:
        Booleans of shape (envs,).
    """
    in_prop = _CORNERS * world.relative(f"{prop}/corner", prop)[:, None]
    axes = world.rotation(prop).mT @ world.rotation(table.name)
    feet = world.relative(prop, table.name)[:, None] + in_prop @ axes
    is_within = np.abs(feet[:, :, :2]) < (table.depth_m / 2, table.width_m / 2)
    return is_within.all(axis=(1, 2)) & (feet[:, :, 2] > -LIFTED_M).all(axis=1)


def door_held(world: World, agent: str, angle_rad: float) -> Array:
    """Whether, in `world`, the door is open by `angle_rad` or more and `agent` touches it."""
    return (world.joint("door/hinge") >= angle_rad) & world.touching("door", agent)


def door_opened(*, by: str, angle_rad: float) -> Rule:
    """Returns the milestone that the robot `by` holds the door open by `angle_rad` or more."""

    def distance(world: World) -> Array:
        remaining_rad = np.maximum(0, angle_rad - world.joint("door/hinge"))
        return world.reach(by, "door/handle") + remaining_rad

    return Rule("door_opened", lambda world: door_held(world, by, angle_rad), 0.5, distance)


def pushed_by(world: World, prop: str, agent: str) -> Array:
    """Whether, in `world`, the robot `agent` touches `prop` while that rolls."""
    velocity = world.velocity(prop)
    return world.touching(prop, agent) & (np.vecdot(velocity, velocity) > STILL_M_S**2)
