"""The trials of `lift_box` and `put_box`."""

from collections.abc import Iterator

import numpy as np

from benchmarks.skills.parts import GREEN, ROBOT, Trial, robot_before, strict_task
from mate_envs import authoring as mate
from mate_envs.base.arrays import Array

_CARRY_M = 2.0
_MAX_TILT_RAD = np.radians(20)


def _between_the_palms(world: mate.World) -> Array:
    left = world.touching("box", f"{ROBOT}/left_palm")
    right = world.touching("box", f"{ROBOT}/right_palm")
    return left & right & ~world.supported("box")


def _carry(rng: np.random.Generator, surface_m: float) -> Trial:
    """Both ends of the way are at the same height: on the floor, or on tables."""
    box = mate.Box(
        depth_m=rng.uniform(0.16, 0.24),
        width_m=rng.uniform(0.24, 0.38),
        height_m=rng.uniform(0.2, 0.3),
    )
    start = mate.Pose(rng.uniform(-0.3, 0.3), rng.uniform(-1.3, -0.7), rng.uniform(-0.5, 0.5))
    goal = mate.Pose(start.x + rng.uniform(-1.0, 0.0), start.y + 2.4, rng.uniform(1.1, 2.1))
    tables = [mate.Table("first", start, surface_m), mate.Table("second", goal, surface_m)]
    off, on = ("first", "second") if surface_m else ("room", "room")

    def script(me: mate.Robot) -> Iterator[None]:
        if surface_m:
            yield from mate.approach(me, "first")
        yield from mate.lift_box(me, "box/hold")
        if surface_m:
            yield from mate.step_back(me)
        yield from mate.put_box(me, "box/hold", me.position("spot"), goal.yaw)

    def lifted(world: mate.World) -> Array:
        return _between_the_palms(world) & (world.relative("box", off)[:, 2] > 0.03)

    def carried(world: mate.World) -> Array:
        distance_m = np.linalg.norm(world.position("box")[:, :2] - start[:2], axis=1)
        return _between_the_palms(world) & (distance_m > _CARRY_M)

    def lost(world: mate.World) -> Array:
        return world.after(1) & ~_between_the_palms(world)

    def exactly_at(pose: mate.Pose) -> mate.Start:
        return mate.Start(x=(0, 0), y=(0, 0), z=surface_m, origin=pose)

    task = strict_task(
        props=[box, mate.Spot("spot", GREEN, 0.3, 0.45), *(tables if surface_m else ())],
        starts={
            ROBOT: robot_before(start.moved(-0.2)),
            "box": exactly_at(start),
            "spot": exactly_at(goal),
        },
        milestones=[
            mate.Rule("lifted", lifted),
            mate.Rule("carried", carried),
            mate.placed("placed", "box", on=on, at="spot", hold_s=1),
        ],
        failures=[
            mate.Rule("left_the_palms", lost, hold_s=0.1),
            mate.Rule("tilted", lambda world: world.leans("box", _MAX_TILT_RAD)),
            *mate.mishandled("box", floor_allowed=True),
        ],
    )
    return Trial(task, script)


def box_from_floor(rng: np.random.Generator) -> Trial:
    """Lift a box of 2 kg from the floor, carry it for more than 2 m, and set it on the floor."""
    return _carry(rng, surface_m=0)


def box_from_table(rng: np.random.Generator) -> Trial:
    """The same, from one table to another."""
    return _carry(rng, surface_m=rng.uniform(0.65, 0.78))
