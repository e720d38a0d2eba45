"""What a kind of room is made of."""

from collections.abc import Sequence
from typing import NamedTuple

from mate_envs.rendering.looks.furniture.palette import Scheme
from mate_envs.rendering.looks.furniture.parts import Family


class Row(NamedTuple):
    """The furniture of one wall.

    Attributes:
        main: Each of these comes once, in a sampled order, near the middle of the wall.
        fillers: These fill the rest of it.
        hung: Each of these hangs in a free place, if there is one.
        is_fitted: Whether the pieces touch, like a kitchen's cabinets.
        flanks: These come once too, to the sides of the main pieces.
    """

    main: Sequence[Family]
    fillers: Sequence[Family]
    hung: Sequence[Family] = ()
    is_fitted: bool = False
    flanks: Sequence[Family] = ()


class Plan(NamedTuple):
    """A kind of room.

    Attributes:
        scheme: Its colours.
        backs: Alternatives for the wall that the `scene` camera faces. Each must show what kind of
            room this is.
        sides: The two side walls, in either order.
        front: The wall behind that camera.
        corner: What may stand for the plant's pot of the task's `Room`, which collides. Each is a
            drum of 0.3 m by at least 0.35 m around its origin.
        is_homely: Whether it has a cornice and round lamps, or a painted dado and strip lights.
        rug_chance: How often it has a rug.
        has_safety_line: Whether a yellow line on the floor marks where the robots' space ends.
    """

    scheme: Scheme
    backs: Sequence[Row]
    sides: tuple[Row, Row]
    front: Row
    corner: Sequence[Family]
    is_homely: bool = False
    rug_chance: float = 0.0
    has_safety_line: bool = False
