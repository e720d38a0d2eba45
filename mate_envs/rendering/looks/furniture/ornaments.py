"""Small things for the shelves of homes and offices. Each is centred, and under 0.28 m wide."""

from mate_envs.rendering.looks.furniture import prints
from mate_envs.rendering.looks.furniture.kit import Kit
from mate_envs.rendering.looks.furniture.palette import BLACK, GLASS, GLOW, LEAF, WHITE
from mate_envs.rendering.looks.furniture.parts import CONE, GOLDEN_ANGLE, TUB, around, split

_VASE = ((0.3, 0), (0.5, 0.35), (0.2, 0.8), (0.27, 1))


def books(kit: Kit) -> None:
    """Books that stand in a row."""
    spines = kit.palette.printed(prints.spines)
    for run in split((-0.14, kit.uniform(0.06, 0.14)), 3):
        kit.box((-0.1, kit.uniform(0.06, 0.11)), run, (0, kit.uniform(0.17, 0.27)), spines)


def book_pile(kit: Kit) -> None:
    """Books that lie on each other."""
    for i in range(kit.integer(2, 3)):
        book = kit.at(z=0.035 * i, yaw=kit.uniform(-0.15, 0.15))
        book.box(around(0, 0.17), around(0, 0.24 - 0.02 * i), (0, 0.035), kit.accent())
        book.panel(0.086, around(0, 0.22 - 0.02 * i), (0.006, 0.029), WHITE)


def vase(kit: Kit) -> None:
    """A vase."""
    size = (kit.uniform(0.11, 0.17), kit.uniform(0.17, 0.28))
    kit.lathe(_VASE, size, (0, 0, 0), kit.choice([WHITE, kit.accent()]))


def small_plant(kit: Kit) -> None:
    """A plant in a small pot."""
    kit.lathe(TUB, (0.12, 0.1), (0, 0, 0), kit.choice([WHITE, kit.accent()]), 7)
    for i in range(7):
        stalk = kit.at(z=0.09, yaw=GOLDEN_ANGLE * i, pitch=-0.75 - 0.12 * i)
        stalk.leaf(kit.uniform(0.14, 0.19), 0.07, LEAF)


def photograph(kit: Kit) -> None:
    """A photograph in a standing frame."""
    frame = kit.at(yaw=kit.uniform(-0.3, 0.3), pitch=-0.15)
    frame.box((0, 0.015), around(0, 0.16), (0, 0.2), kit.choice([BLACK, WHITE]))
    frame.panel(0.016, around(0, 0.12), (0.02, 0.18), kit.choice([GLASS, kit.accent()]))


def storage_box(kit: Kit) -> None:
    """A box with a lid and a label."""
    colour = kit.choice([WHITE, kit.accent()])
    height = kit.uniform(0.12, 0.2)
    kit.box(around(0, 0.22), around(0, 0.25), (0, height), colour)
    kit.box(around(0, 0.23), around(0, 0.26), (height, height + 0.03), colour)
    kit.panel(0.111, around(0, 0.08), around(0.6 * height, 0.03), BLACK)


def binders(kit: Kit) -> None:
    """Ring binders in a row."""
    colour = kit.choice([BLACK, kit.accent(), kit.accent()])
    for spine in split((-0.14, 0.14), 4, 0.007)[: kit.integer(3, 4)]:
        kit.box((-0.12, 0.13), spine, (0, 0.3), colour)
        kit.panel(0.131, (spine[0] + 0.012, spine[1] - 0.012), (0.13, 0.27), WHITE)


def table_lamp(kit: Kit) -> None:
    """A lamp with a shade. It is too high for a shelf."""
    kit.lathe(_VASE, (0.15, 0.26), (0, 0, 0), kit.accent())
    kit.lathe(CONE, (0.28, kit.uniform(0.17, 0.23)), (0, 0, 0.26), GLOW, 10)


HOME = (books, books, books, books, book_pile, vase, small_plant, photograph, storage_box)
DISPLAYED = (book_pile, vase, small_plant, photograph)
FILES = (binders, binders, binders, books, storage_box)
