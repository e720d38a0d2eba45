"""The trials of `pick_up_low` and `put_low`."""

from collections.abc import Iterator

import numpy as np

from benchmarks.skills.parts import GREEN, ROBOT, Trial, either_hand, robot_before, strict_task
from mate_envs import authoring as mate

_TABLE = mate.Pose(1.2, 1.5, np.pi / 2)
_FLOOR = mate.Pose(0, 0, 0)
_ON_THE_FLOOR = mate.Start(x=(-0.3, 0.3), y=(-0.4, 0.4), yaw_deg=(-180, 180))


def _bottle(rng: np.random.Generator) -> mate.Bottle:
    return mate.Bottle(
        diameter_m=rng.uniform(0.05, 0.075),
        height_m=rng.uniform(0.2, 0.28),
        mass_kg=rng.uniform(0.1, 0.6),
    )


def _can(rng: np.random.Generator) -> mate.Can:
    return mate.Can(
        diameter_m=rng.uniform(0.055, 0.07),
        height_m=rng.uniform(0.115, 0.17),
        mass_kg=rng.uniform(0.1, 0.5),
    )


def _milestones(prop: str, off: str, on: str) -> list[mate.Rule]:
    return [
        mate.lifted("lifted", f"{prop}/grip", by=ROBOT, off=off),
        mate.placed("placed", prop, on=on, at="spot", hold_s=1),
    ]


def _risen(prop: str, on: str) -> mate.Rule:
    """The robot is upright again, and has left the prop standing."""
    standing = mate.placed("placed", prop, on=on, at="spot").condition
    return mate.Rule(
        "risen", lambda world: standing(world) & (world.position(ROBOT)[:, 2] > 0.72), hold_s=1
    )


def _floor_to_table(rng: np.random.Generator, prop: mate.Prop) -> Trial:
    table_m = rng.uniform(0.65, 0.85)
    side = either_hand(rng)
    name = prop.name

    def script(me: mate.Robot) -> Iterator[None]:
        yield from mate.pick_up_low(me, f"{name}/grip", side=side)
        if table_m > 0.78:
            yield from mate.carry_above(me, name, table_m, side)
        yield from mate.approach(me, "table")
        yield from mate.place(me, f"{name}/grip", "spot", _TABLE.yaw, side)

    back_on_the_floor = mate.Rule(
        "back_on_the_floor", lambda world: world.touching(name, "room") & world.after(1)
    )
    task = strict_task(
        props=[mate.Table("table", _TABLE, table_m), prop, mate.Spot("spot", GREEN)],
        starts={
            ROBOT: robot_before(_FLOOR),
            name: _ON_THE_FLOOR,
            "spot": mate.on_table(_TABLE, table_m),
        },
        milestones=_milestones(name, off="room", on="table"),
        failures=[*mate.mishandled(name, floor_allowed=True), back_on_the_floor],
    )
    return Trial(task, script)


def bottle_from_floor(rng: np.random.Generator) -> Trial:
    """Pick a bottle from the floor, and stand it on a spot on a table."""
    return _floor_to_table(rng, _bottle(rng))


def can_from_floor(rng: np.random.Generator) -> Trial:
    """The same with a can, which is so short that the hand takes it from above."""
    return _floor_to_table(rng, _can(rng))


def bottle_to_floor(rng: np.random.Generator) -> Trial:
    """Take a bottle from a table, and stand it on a spot on the floor."""
    table_m = rng.uniform(0.65, 0.85)
    side = either_hand(rng)

    def script(me: mate.Robot) -> Iterator[None]:
        yield from mate.approach(me, "table")
        yield from mate.pick_up_low(me, "bottle/grip", _TABLE.yaw, side)
        yield from mate.step_back(me)
        yield from mate.put_low(me, "bottle", me.position("spot"), side=side)

    task = strict_task(
        props=[mate.Table("table", _TABLE, table_m), _bottle(rng), mate.Spot("spot", GREEN)],
        starts={
            ROBOT: robot_before(_TABLE.moved(-0.2)),
            "bottle": mate.on_table(_TABLE, table_m),
            "spot": _ON_THE_FLOOR,
        },
        milestones=[*_milestones("bottle", off="table", on="room"), _risen("bottle", "room")],
        failures=mate.mishandled("bottle", floor_allowed=True),
    )
    return Trial(task, script)


def shelf_to_shelf(rng: np.random.Generator) -> Trial:
    """Take a bottle from one low shelf, and stand it on a spot on another."""
    first = mate.Shelf("first", mate.Pose(0.5, 0, 0), height_m=rng.uniform(0.1, 0.45))
    second = mate.Shelf("second", mate.Pose(-0.6, 1.5, np.pi / 2), height_m=rng.uniform(0.1, 0.45))
    side = either_hand(rng)

    def on(shelf: mate.Shelf) -> mate.Start:
        return mate.Start(x=(0.05, 0.09), y=(-0.15, 0.15), z=shelf.height_m, origin=shelf.pose)

    def script(me: mate.Robot) -> Iterator[None]:
        yield from mate.pick_up_low(me, "bottle/grip", first.pose.yaw, side)
        yield from mate.step_back(me)
        yield from mate.put_low(me, "bottle", me.position("spot"), second.pose.yaw, side)

    task = strict_task(
        props=[first, second, _bottle(rng), mate.Spot("spot", GREEN)],
        starts={ROBOT: robot_before(first.pose), "bottle": on(first), "spot": on(second)},
        milestones=[*_milestones("bottle", off="first", on="second"), _risen("bottle", "second")],
        failures=mate.mishandled("bottle"),
    )
    return Trial(task, script)
