"""The skin of `Table`. An episode's tables have the same legs, and mostly the same top."""

import numpy as np

from mate_envs.rendering.looks import surfaces
from mate_envs.rendering.looks.look import Look
from mate_envs.rendering.looks.modelling.builder import Builder
from mate_envs.rendering.looks.modelling.lofts import loft
from mate_envs.rendering.looks.modelling.material import Material
from mate_envs.rendering.looks.modelling.measures import Shape, measure
from mate_envs.rendering.looks.sampler import Families, Sampler
from mate_envs.rendering.looks.skins import legs, unseen_legs
from mate_envs.rendering.looks.skins.finishes import BLACK_STEEL, GREY_STEEL
from mate_envs.rendering.looks.skins.legs import Legs, Underframe
from mate_envs.rendering.looks.skins.parts import CORNERS, add_box
from mate_envs.rendering.looks.skins.target import SkinTarget

_AT_HOME = (legs.square_wood, legs.tapered_wood, legs.turned_wood, legs.steel_loops)
_AT_WORK = (legs.steel_tubes, legs.steel_loops, legs.bench_frame)
_LEGS_BY_ROOM: dict[str, tuple[Legs, ...]] = {
    "kitchen": (*_AT_HOME, legs.steel_tubes),
    "living_room": _AT_HOME,
    "office": (legs.steel_tubes, legs.steel_loops, legs.tapered_wood),
    "workshop": (legs.bench_frame, legs.square_wood),
}
_UNSEEN_LEGS = (
    unseen_legs.hairpins,
    unseen_legs.crossed_ends,
    unseen_legs.slatted_ends,
    unseen_legs.bamboo,
)
_CLOTH_M = 0.002
_FOLD_M = 0.07


def _sample_legs(look: Look, sampler: Sampler) -> Legs:
    return sampler.family(Families(_LEGS_BY_ROOM.get(look.room, _AT_WORK), _UNSEEN_LEGS))


def _add_tablecloth(thing: Builder, top: Shape, cloth: Material, sampler: Sampler) -> None:
    """It lies exactly at the height of the top, and hangs over the edges in folds."""
    depth, width = top.size[:2] + 2 * _CLOTH_M
    thing.sheet(depth, width, (0, 0, top.high[2]), cloth)
    corners = np.array(CORNERS) * (depth / 2, width / 2)
    sides = zip(corners, np.roll(corners, -1, axis=0), (depth, width) * 2, strict=True)
    edge = np.concatenate(
        [
            np.linspace(start, end, 2 * int(length / _FOLD_M / 2 + 1), endpoint=False)
            for start, end, length in sides
        ]
    )
    on_side = np.isclose(np.abs(edge), corners[2])
    outward = np.sign(edge) * on_side
    is_fold = np.arange(len(edge)) % 2 == 0
    flare_m = is_fold * sampler.rng.uniform(0.006, 0.02, len(edge))
    # A square cloth hangs lower at the corners.
    drop_m = sampler.uniform(0.09, 0.2) * (1 + 0.3 * on_side.all(axis=1))
    hem = np.column_stack([edge + outward * flare_m[:, None], top.high[2] - drop_m])
    rings = [np.column_stack([edge, np.full(len(edge), z)]) for z in (top.low[2], top.high[2])]
    thing.add(loft(np.stack([hem, *rings])), cloth)


def add_top(thing: Builder, top: Shape, target: SkinTarget, sampler: Sampler) -> None:
    """Add a table's top, with round edges or an edge band.

    Args:
        thing: What it is added to.
        top: The box that collides.
        target: The table.
        sampler: Samples the kind of edge.
    """
    look = target.look
    is_odd = look.is_randomized and target.sampler.chance(0.3)
    sampled = surfaces.table_top(look, target.prop.name) if is_odd else target.finishes.table_top
    surface = sampled if look.config.tables else target.material(top.colour, sampled)
    if target.finishes.is_homely or sampler.chance(0.4):
        add_box(thing, top, surface, radius=sampler.uniform(0.003, 0.007))
        return
    add_box(thing, top, surface)
    band = top._replace(size=top.size + (0.002, 0.002, -0.004))
    add_box(thing, band, sampler.choice((BLACK_STEEL, GREY_STEEL, target.finishes.frame)))


def table(target: SkinTarget) -> None:
    """Show the `target` as a table that suits the room, perhaps with a cloth."""
    sampler = target.look.sampler("tables")
    top, *_, leg = measure(target.body)
    thing = Builder()
    x, y, _ = leg.centre
    on_floor = thing.at((0, 0, leg.low[2]))
    add_legs = _sample_legs(target.look, sampler)
    add_legs(Underframe(on_floor, x, y, leg.size[2], leg.size[0], target.finishes))

    cloth = surfaces.tablecloth(target.look, target.prop.name if target.look.is_randomized else "")
    if cloth and not target.keeps_colour:
        _add_tablecloth(thing, top, cloth, sampler)
    else:
        add_top(thing, top, target, sampler)
    target.show(thing)
