"""Draws images/floor_plan.png from Bottle Relay's declaration: python docs/make_floor_plan.py"""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from mate_envs.scene.props import Table
from mate_envs.tasks.bottle_relay import bottle_relay

PIXELS_PER_M, LEFT_M, TOP_M, SIZE = 200, -2.6, 2.4, (1000, 760)
INK, FAINT = "#222222", "#999999"
THINGS = {
    "robot_0": ("Person starts", "#f3d9c4"),
    "robot_1": ("Robot starts, within 20 degrees", "#d5d9e0"),
    "bottle": ("Bottle", "#e6591a"),
    "midway_spot": ("Blue spot", "#2666e6"),
    "goal_spot": ("Green spot", "#1ab34d"),
}
image = Image.new("RGB", SIZE, "white")
pen = ImageDraw.Draw(image)


def at(x, y, *_):
    return (x - LEFT_M) * PIXELS_PER_M, (TOP_M - y) * PIXELS_PER_M


def write(x, y, text):
    pen.text(
        at(x, y),
        text,
        INK,
        anchor="mm",
        align="center",
        font_size=16,
        stroke_width=3,
        stroke_fill="white",
    )


def rectangle(pose, x, y, colour):
    pen.polygon(
        [at(*pose.moved(x[i], y[j])) for i, j in ((0, 0), (0, 1), (1, 1), (1, 0))], colour, INK
    )


def dimension(start, end):
    tick = 0.04 * np.abs(np.sign(np.subtract(end, start)))[::-1]
    for line in ((start, end), (start - tick, start + tick), (end - tick, end + tick)):
        pen.line([at(*point) for point in line], INK)
    write(*np.mean([start, end], axis=0), f"{np.hypot(*np.subtract(end, start)):.2f} m")


task = bottle_relay()
tables = {prop.name: prop for prop in task.props if isinstance(prop, Table)}
for name, table in tables.items():
    x, y, _ = table.pose
    pen.line([at(x, y), at(x, -1.1)], FAINT)
    rectangle(
        table.pose,
        np.array([-0.5, 0.5]) * table.depth_m,
        np.array([-0.5, 0.5]) * table.width_m,
        "#e3cfb4",
    )
    write(
        x,
        y + 0.6 if y == 0 else y + 0.35,
        f"{name.replace('_', ' ').capitalize()}\n{table.width_m} by {table.depth_m} m",
    )
for name, (label, colour) in THINGS.items():
    start = task.starts[name]
    rectangle(start.origin, start.x, start.y, colour)
    write(start.origin.x, start.origin.y - (0.42 if name in task.agents else 0.27), label)
    if name in task.agents:
        tip = start.origin.moved(0.22)
        pen.line([at(*start.origin), at(*tip)], INK, 3)
        pen.polygon(
            [at(*tip.moved(*corner)) for corner in ((0.06, 0), (-0.02, 0.04), (-0.02, -0.04))], INK
        )
first, _, last = (table.pose for table in tables.values())
dimension((first.x, -1.0), (0, -1.0))
dimension((0, -1.0), (last.x, -1.0))
for y in (0, last.y):
    pen.line([at(last.x + 0.5, y), at(2.2, y)], FAINT)
dimension((2.1, 0), (2.1, last.y))
dimension((last.x - 0.3, 0.42), (last.x + 0.3, 0.42))
write(
    -0.1,
    -1.25,
    "x runs to the right and y up, from the midway table's centre. Coloured areas show where a centre may lie.",
)
image.quantize(32).save(Path(__file__).with_name("images") / "floor_plan.png", optimize=True)
