"""Doors and windows. They are no furniture, so usual and unseen rooms share them."""

from mate_envs.rendering.looks.furniture.kit import Kit, Span
from mate_envs.rendering.looks.furniture.palette import BLACK, GLASS, GREY, STEEL, WHITE, YELLOW
from mate_envs.rendering.looks.furniture.parts import (
    around,
    glazing,
    inset,
    middle,
    pleats,
    shaded,
    split,
)

_DOOR_M = 2.05


def _door_frame(kit: Kit, y: Span) -> None:
    for jamb in ((y[0] - 0.07, y[0]), (y[1], y[1] + 0.07)):
        kit.box((0, 0.045), jamb, (0, _DOOR_M), WHITE)
    kit.box((0, 0.045), inset(y, -0.07), (_DOOR_M, _DOOR_M + 0.07), WHITE)
    kit.panel(0.02, y, (0, _DOOR_M), GREY)
    kit.box((0, 0.025), around(y[1] + 0.18, 0.08), around(1.1, 0.08), WHITE)  # the light switch


def house_door(kit: Kit) -> None:
    """A panelled door with a lever."""
    y = (0, 0.86)
    leaf = kit.choice([WHITE, kit.palette.upright_wood])
    _door_frame(kit, y)
    kit.box((0, 0.03), inset(y, 0.005), (0.008, _DOOR_M - 0.005), leaf)
    for column in split(inset(y, 0.07), kit.integer(1, 2), 0.1):
        for z in ((0.2, 0.85), (1.1, 1.9)):
            kit.panel(0.031, column, z, shaded(leaf))
    kit.box((0.03, 0.04), around(0.79, 0.04), around(0.98, 0.16), kit.palette.handle)
    kit.box((0.04, 0.08), (0.68, 0.8), around(1.02, 0.02), kit.palette.handle)


def swing_door(kit: Kit) -> None:
    """One or two leaves with a pane and a kick plate."""
    count = kit.integer(1, 2)
    y = (0, 0.95 if count == 1 else 1.5)
    material = kit.choice([kit.palette.front, kit.palette.upright_wood])
    _door_frame(kit, y)
    for i, leaf in enumerate(split(y, count, 0.01)):
        kit.box((0, 0.03), leaf, (0.008, _DOOR_M - 0.005), material)
        kit.panel(0.031, inset(leaf, 0.02), (0.03, 0.28), STEEL)
        kit.panel(0.031, around(middle(leaf), 0.3), (1.15, 1.85), GREY)
        kit.panel(0.033, around(middle(leaf), 0.25), (1.175, 1.825), GLASS)
        edge = leaf[0] + 0.08 if i else leaf[1] - 0.08
        kit.box((0.03, 0.08), around(edge, 0.025), (0.9, 1.25), STEEL)


def roller_door(kit: Kit) -> None:
    """A shutter of steel slats, between striped guards."""
    y = (0, kit.uniform(1.9, 2.4))
    kit.panel(0.02, y, (0, 2.3), GREY)
    for slat in split((0, 2.3), 18, 0.016):
        kit.panel(0.03, y, slat, STEEL)
    kit.box((0, 0.28), inset(y, -0.1), (2.3, 2.58), GREY)
    kit.box((0.03, 0.06), around(middle(y), 0.25), (0.45, 0.48), BLACK)
    for guard in ((y[0] - 0.1, y[0]), (y[1], y[1] + 0.1)):
        kit.box((0, 0.08), guard, (0, 2.3), YELLOW)
        for stripe in split((0, 1.2), 4, 0.15):
            kit.panel(0.081, guard, stripe, BLACK)


def _radiator(kit: Kit, y: Span) -> None:
    kit.box((0.03, 0.11), y, (0.16, 0.72), WHITE)
    for groove in split(y, int((y[1] - y[0]) / 0.06)):
        kit.panel(0.111, around(middle(groove), 0.018), (0.19, 0.69), shaded(WHITE, 0.7))
    for pipe in inset(y, 0.04):
        kit.box((0.06, 0.08), around(pipe, 0.02), (0, 0.16), STEEL)


def curtained_window(kit: Kit) -> None:
    """A window above a radiator, between long curtains."""
    y = (0, kit.uniform(1.2, 1.7))
    glazing(kit, y, (0.9, 2.25))
    _radiator(kit, inset(y, 0.22))
    for side in ((-0.25, kit.uniform(0.1, 0.25)), (y[1] - kit.uniform(0.1, 0.25), y[1] + 0.25)):
        pleats(kit, 0.17, side, (0.04, 2.38), kit.palette.curtain)
    kit.box((0.155, 0.185), inset(y, -0.3), (2.38, 2.405), kit.palette.handle)
    for bracket in inset(y, -0.26):
        kit.box((0, 0.17), around(bracket, 0.02), (2.38, 2.4), kit.palette.handle)


def _blind(kit: Kit, y: Span, top: float) -> None:
    slats = kit.integer(3, 8)
    kit.box((0.055, 0.11), y, (top - 0.03, top + 0.03), WHITE)
    for slat in split((top - 0.03 - 0.06 * slats, top - 0.03), slats, 0.016):
        kit.panel(0.08, y, slat, WHITE)


def tall_window(kit: Kit) -> None:
    """A window above a radiator, with a Venetian blind."""
    y = (0, kit.uniform(1.2, 1.7))
    glazing(kit, y, (0.92, 2.35))
    _blind(kit, y, 2.35)
    _radiator(kit, inset(y, 0.15))


def high_window(kit: Kit) -> None:
    """A window that leaves room for a desk or a bench below it."""
    y = (0, kit.uniform(1.1, 1.4))
    glazing(kit, y, (1.42, 2.35))
    _blind(kit, y, 2.35)
