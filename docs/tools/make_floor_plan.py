"""Makes images/floor_plan.png from the declaration of Bottle Relay.

python docs/tools/make_floor_plan.py
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from mate_envs.authoring import Pose, Start, Table, around
from mate_envs.suite.bottle_relay import bottle_relay

PIXELS_PER_M = 200
LEFT_M = -2.6
TOP_M = 2.4
SIZE = (1000, 760)
INK = "#222222"
FAINT = "#999999"
WOOD = "#e3cfb4"
#: The label and the colour of each start range.
STARTS = {
    "robot_0": ("Person starts", "#f3d9c4"),
    "robot_1": ("Robot starts, within 20 degrees", "#d5d9e0"),
    "bottle": ("Bottle", "#e6591a"),
    "midway_spot": ("Blue spot", "#2666e6"),
    "goal_spot": ("Green spot", "#1ab34d"),
}
CAPTION = (
    "x runs to the right and y up, from the midway table's centre. "
    "Coloured areas show where a centre may lie."
)

#: x and y in metres. Further entries, such as a pose's yaw, are ignored.
Point = Sequence[float]

image = Image.new("RGB", SIZE, "white")
pen = ImageDraw.Draw(image)


def _pixel(point: Point) -> tuple[float, float]:
    return (point[0] - LEFT_M) * PIXELS_PER_M, (TOP_M - point[1]) * PIXELS_PER_M


def _text(centre: Point, text: str) -> None:
    halo = {"stroke_width": 3, "stroke_fill": "white"}
    pen.text(_pixel(centre), text, INK, anchor="mm", align="center", font_size=16, **halo)


def _line(start: Point, end: Point, colour: str = INK, width: int = 1) -> None:
    pen.line([_pixel(start), _pixel(end)], colour, width)


def _rectangle(origin: Pose, x: Sequence[float], y: Sequence[float], colour: str) -> None:
    corners = [(x[0], y[0]), (x[0], y[1]), (x[1], y[1]), (x[1], y[0])]
    pen.polygon([_pixel(origin.moved(*corner)) for corner in corners], colour, INK)


def _arrow(pose: Pose) -> None:
    tip = pose.moved(0.22)
    _line(pose, tip, width=3)
    head = [(0.06, 0), (-0.02, 0.04), (-0.02, -0.04)]
    pen.polygon([_pixel(tip.moved(*corner)) for corner in head], INK)


def _dimension(start: Point, end: Point) -> None:
    """A horizontal or vertical line, with a tick at each end and its length in the middle."""
    is_horizontal = start[1] == end[1]
    tick = np.array([0, 0.04] if is_horizontal else [0.04, 0])
    _line(start, end)
    for point in (start, end):
        _line(point - tick, point + tick)
    length_m = np.linalg.norm(np.subtract(end, start))
    _text(np.mean([start, end], axis=0), f"{length_m:.2f} m")


def _table(table: Table) -> None:
    x, y, _ = table.pose
    _line((x, y), (x, -1.1), FAINT)
    _rectangle(table.pose, around(0, table.depth_m / 2), around(0, table.width_m / 2), WOOD)
    title = table.name.replace("_", " ").capitalize()
    above_m = 0.6 if table.name == "midway_table" else 0.35
    _text((x, y + above_m), f"{title}\n{table.width_m} by {table.depth_m} m")


def _start(start: Start, label: str, colour: str, is_robot: bool) -> None:
    _rectangle(start.origin, start.x, start.y, colour)
    below_m = 0.42 if is_robot else 0.27
    _text((start.origin.x, start.origin.y - below_m), label)
    if is_robot:
        _arrow(start.origin)


def _dimensions(pickup: Pose, goal: Pose) -> None:
    _dimension((pickup.x, -1.0), (0, -1.0))
    _dimension((0, -1.0), (goal.x, -1.0))
    for y in (0, goal.y):
        _line((goal.x + 0.5, y), (2.2, y), FAINT)
    _dimension((2.1, 0), (2.1, goal.y))
    _dimension((goal.x - 0.3, 0.42), (goal.x + 0.3, 0.42))


def main() -> None:
    """Write the picture."""
    task = bottle_relay()
    tables = {prop.name: prop for prop in task.props if isinstance(prop, Table)}
    for table in tables.values():
        _table(table)
    for name, (label, colour) in STARTS.items():
        _start(task.starts[name], label, colour, is_robot=name in task.agents)
    _dimensions(tables["pickup_table"].pose, tables["goal_table"].pose)
    _text((-0.1, -1.25), CAPTION)
    image.quantize(32).save(Path(__file__).parents[1] / "images/floor_plan.png", optimize=True)


if __name__ == "__main__":
    main()
