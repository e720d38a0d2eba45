"""The trials of `pinch` and `press`."""

from collections.abc import Iterator

import numpy as np

from benchmarks.skills.parts import GREEN, ROBOT, Trial, either_hand, robot_before, strict_task
from mate_envs import authoring as mate
from mate_envs.base.arrays import Array

_AHEAD = mate.Pose(0.5, 0, 0)
_LIFTED_M = 0.05


def _only(world: mate.World, prop: str, side: str, *parts: str) -> Array:
    """Whether these parts of a hand touch the prop, and the hand's other parts do not."""
    matches = [
        world.touching(prop, f"{ROBOT}/{side}_{part}") == (part in parts)
        for part in ("thumb", "index", "middle", "palm")
    ]
    return np.all(matches, axis=0)


def pinch_cube(rng: np.random.Generator) -> Trial:
    """Pinch a cube of 3 cm on a table, hold it in the air for 2 s, and put it on a spot."""
    table_m = rng.uniform(0.65, 0.85)
    side = either_hand(rng)
    cube = mate.Cube(mass_kg=rng.uniform(0.01, 0.2))

    def script(me: mate.Robot) -> Iterator[None]:
        yield from mate.approach(me, "table")
        yield from mate.pinch(me, "cube/grip", _AHEAD.yaw, side)
        yield from mate.pause(me, 1)
        yield from mate.put_low(me, "cube", me.position("spot"), _AHEAD.yaw, side)

    def pinched(world: mate.World) -> Array:
        is_high = world.relative("cube", "table")[:, 2] > _LIFTED_M
        return is_high & _only(world, "cube", side, "thumb", "index")

    task = strict_task(
        props=[mate.Table("table", _AHEAD, table_m), cube, mate.Spot("spot", GREEN)],
        starts={
            ROBOT: robot_before(_AHEAD.moved(-0.2)),
            "cube": mate.on_table(_AHEAD, table_m, turn_deg=180),
            "spot": mate.on_table(_AHEAD, table_m),
        },
        milestones=[
            mate.Rule("pinched", pinched, hold_s=2),
            mate.placed("placed", "cube", on="table", at="spot", hold_s=1),
        ],
        failures=mate.mishandled("cube"),
    )
    return Trial(task, script)


def press_button(rng: np.random.Generator) -> Trial:
    """Press a button with the index finger alone, and let it come out again."""
    side = either_hand(rng)
    button = mate.Button(
        "button",
        _AHEAD.moved(turn=rng.uniform(-0.5, 0.5)),
        height_m=rng.uniform(0.3, 1.2),
        diameter_m=rng.uniform(0.02, 0.04),
        force_n=rng.uniform(2, 5),
    )

    def pressed(world: mate.World) -> Array:
        return button.pressed(world) & _only(world, "button", side, "index")

    def left_alone(world: mate.World) -> Array:
        is_upright = world.position(ROBOT)[:, 2] > 0.72
        return ~button.pressed(world) & world.released("button") & is_upright

    task = strict_task(
        props=[button],
        starts={ROBOT: robot_before(_AHEAD)},
        milestones=[mate.Rule("pressed", pressed, 0.3), mate.Rule("released", left_alone, 1)],
        failures=[],
    )
    return Trial(task, lambda me: mate.press(me, "button/cap", side))
