"""A living room's furniture."""

from mate_envs.rendering.looks.furniture import ornaments
from mate_envs.rendering.looks.furniture.kit import Kit, Span
from mate_envs.rendering.looks.furniture.palette import BLACK, BROWN, GLASS, GLOW, WHITE, YELLOW
from mate_envs.rendering.looks.furniture.parts import (
    CONE,
    around,
    cupboard,
    drawers,
    fill,
    framed,
    inset,
    legs,
    middle,
    open_case,
    shelves,
    split,
)
from mate_envs.rendering.looks.modelling.material import Material

_FLAME = Material((1, 0.5, 0.1), emission=1)


def _seating(kit: Kit, y: Span, seats: int, cloth: Material) -> None:
    arm = kit.uniform(0.12, 0.22)
    arm_height = kit.uniform(0.56, 0.66)
    radius = kit.uniform(0.035, 0.07)
    clearance = kit.uniform(0.07, 0.15)
    inner = inset(y, arm)
    legs(kit, (0.05, 0.75), inset(y, 0.04), clearance + 0.02, 0.05, BROWN)
    kit.box((0.03, 0.78), inset(inner, -0.03), (clearance, 0.3), cloth)
    kit.box((0, 0.18), inset(y, 0.04), (clearance, 0.78), cloth, radius)
    for armrest in ((y[0], inner[0]), (inner[1], y[1])):
        kit.box((0.02, 0.8), armrest, (clearance, arm_height), cloth, radius)
    back = kit.at(0.17, 0, 0.42, pitch=-0.18)
    back_height = kit.uniform(0.42, 0.5)
    for seat in split(inner, seats, 0.008):
        kit.box((0.2, 0.83), seat, (0.3, 0.46), cloth, 0.055)
        back.box((0, 0.18), seat, (0, back_height), cloth, 0.07)
    for side in (1, -1)[:seats]:
        place = middle(y) - side * (inner[1] - inner[0] - 0.42) / 2
        cushion = kit.at(0.43, place, 0.45, side * kit.uniform(0.1, 0.4), -0.35)
        cushion.box(around(0, 0.13), around(0, 0.38), (0, 0.36), kit.accent(), 0.062)


def sofa(kit: Kit) -> None:
    """A sofa of two or three seats, behind a coffee table."""
    width = kit.uniform(1.8, 2.5)
    _seating(kit, around(0, width), 3 if width > 2.1 else 2, kit.palette.cloth)
    x = (1.08, 1.56)
    y = around(kit.uniform(-0.15, 0.15), 0.45 * width)
    kit.box(x, y, (0.35, 0.385), kit.palette.wood, 0.012)
    legs(kit, inset(x, 0.04), inset(y, 0.05), 0.35, 0.03, BLACK)
    fill(kit.at(middle(x), 0, 0.385), y, (ornaments.book_pile, ornaments.small_plant), 0.9, 0.4)


def armchair(kit: Kit) -> None:
    """An armchair, turned a little."""
    cloth = kit.choice([kit.palette.cloth, kit.palette.curtain])
    _seating(kit.at(yaw=kit.uniform(-0.08, 0.08)), (0, kit.uniform(0.85, 0.95)), 1, cloth)


def _low_cabinet(kit: Kit, y: Span, height: float) -> None:
    wood = kit.palette.wood
    front = kit.choice([wood, kit.palette.front])
    legs(kit, (0.03, 0.38), inset(y, 0.06), 0.15, 0.04, BLACK)
    kit.box((0, 0.43), inset(y, -0.015), (height - 0.03, height), wood)
    z = (0.15, height - 0.03)
    left, centre, right = split(y, 3)
    drawers(kit, 0.4, centre, z, front, round(height / 0.26))
    for side in (left, right):
        cupboard(kit, 0.4, side, z, front)


def television(kit: Kit) -> None:
    """A television on a low cabinet."""
    width = kit.uniform(1.1, 1.4)
    _low_cabinet(kit, around(0, width + 0.4), 0.5)
    kit.box((0.1, 0.32), around(0, 0.45), (0.5, 0.515), BLACK)
    kit.box((0.15, 0.19), around(0, 0.1), (0.5, 0.62), BLACK)
    picture = kit.choice([kit.palette.outdoors, kit.palette.screen])
    framed(kit.at(0.19), around(0, width), (0.59, 0.59 + 0.57 * width), picture, BLACK, 0.018)


def sideboard(kit: Kit) -> None:
    """A sideboard with ornaments."""
    y = (0, kit.uniform(1.2, 1.6))
    height = kit.uniform(0.72, 0.85)
    _low_cabinet(kit, y, height)
    fill(kit.at(0.2, 0, height), y, ornaments.DISPLAYED, 0.7, 0.36)


def bookcase(kit: Kit) -> None:
    """A tall bookcase, perhaps with doors below."""
    y = (0, kit.choice([0.62, 0.9, 0.9, 1.18]))
    material = kit.choice([kit.palette.wood, kit.palette.wood, WHITE])
    heights = [0.1 + 0.35 * i for i in range(kit.integer(5, 6))]
    open_case(kit, 0.3, y, heights[-1] + 0.36, material)
    if kit.chance(0.4):
        cupboard(kit, 0.29, y, (0.08, heights[2] - 0.025), material)
        heights = heights[2:]
    shelves(kit, 0.3, y, heights, material, ornaments.HOME, 0.85)


def fireplace(kit: Kit) -> None:
    """A fire in a mantelpiece, below a mirror."""
    y = around(0, kit.uniform(1.2, 1.45))
    opening = inset(y, 0.3)
    kit.box((0, 0.55), inset(y, -0.05), (0, 0.04), kit.palette.worktop)
    kit.box((0, 0.1), inset(y, 0.05), (0, 1.0), kit.palette.worktop)
    kit.panel(0.102, opening, (0.04, 0.72), BLACK)
    for side in ((y[0], y[0] + 0.17), (y[1] - 0.17, y[1])):
        kit.box((0, 0.22), side, (0.04, 0.88), WHITE)
    kit.box((0, 0.23), y, (0.88, 1.08), WHITE)
    kit.box((0, 0.3), inset(y, -0.06), (1.08, 1.13), WHITE)
    for x, z in ((0.16, 0.09), (0.26, 0.08), (0.2, 0.15)):
        kit.rod(0.1, [(x, opening[0] + 0.08, z), (x, opening[1] - 0.08, z + 0.02)], BROWN)
    for i, flame in enumerate(split(inset(opening, 0.12), 5)):
        size = (0.13, kit.uniform(0.2, 0.4))
        base = (0.17 + 0.02 * (i % 2), middle(flame), 0.14)
        kit.lathe(((0.3, 0), (0.5, 0.25), (0, 1)), size, base, YELLOW if i % 2 else _FLAME, 5)
    fill(kit.at(0.17, 0, 1.13), y, (ornaments.vase, ornaments.photograph), 0.6)
    framed(kit, inset(y, 0.2), (1.42, 2.1), GLASS, kit.palette.wood, 0.05)


def piano(kit: Kit) -> None:
    """An upright piano with its stool."""
    case = kit.choice([BLACK, BROWN])
    y = (0, 1.45)
    kit.box((0, 0.34), y, (0, 1.2), case)
    kit.box((0, 0.37), inset(y, -0.015), (1.2, 1.23), case)
    kit.box((0.34, 0.58), y, (0.62, 0.71), case)
    kit.box((0.4, 0.57), inset(y, 0.08), (0.71, 0.735), WHITE)
    for i, key in enumerate(split(inset(y, 0.08), 35, 0.016)):
        if i % 7 not in (2, 6):
            kit.sheet((0.4, 0.51), key, 0.737, BLACK)
    legs(kit, (0.3, 0.56), y, 0.62, 0.06, case)
    kit.at(0.385, 0, 0.8, pitch=-0.15).panel(0, around(0.72, 0.42), (0, 0.28), WHITE)
    legs(kit, (0.52, 0.82), around(0.72, 0.6), 0.43, 0.04, case)
    kit.box((0.5, 0.84), around(0.72, 0.64), (0.42, 0.5), kit.accent(), 0.03)
    fill(kit.at(0.18, 0, 1.23), y, ornaments.DISPLAYED, 0.4)


def side_table(kit: Kit) -> None:
    """A round table with a lamp."""
    height = kit.uniform(0.48, 0.58)
    kit.post((0.44, 0.03), (0, 0, height - 0.03), kit.palette.wood, 14)
    for x, y in ((0.19, 0), (-0.1, 0.16), (-0.1, -0.16)):
        kit.rod(0.03, [(x, y, 0.005), (0.6 * x, 0.6 * y, height - 0.02)], BLACK)
    ornaments.table_lamp(kit.at(z=height))


def floor_lamp(kit: Kit) -> None:
    """A standing lamp, on a disc or on three legs."""
    height = kit.uniform(1.25, 1.45)
    if kit.chance(0.5):
        kit.post((0.28, 0.025), (0, 0, 0), BLACK, 12)
        kit.rod(0.025, [(0, 0, 0), (0, 0, height)], BLACK)
    else:
        for x, y in ((0.22, 0), (-0.11, 0.19), (-0.11, -0.19)):
            kit.rod(0.03, [(x, y, 0.005), (0, 0, height + 0.05)], BROWN)
    kit.lathe(CONE, (kit.uniform(0.38, 0.46), 0.3), (0, 0, height), GLOW, 12)
