"""A picture of one episode's weights."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from mate_data.eais.weights import Weights
from mate_data.store.whole_file import written_whole
from mate_envs.base.arrays import Array

# Lengths are in pixels, and y grows downwards.
_WIDTH = 1000
_CHART_LEFT = 44
_CHART_RIGHT = 980
_CHART_HEIGHT = 110
_CHART_GAP = 34
_TITLE_HEIGHT = 30
_TIME_AXIS_HEIGHT = 26
_EVENT_MARK_HEIGHT = 14
_TIME_LABELS = 9

_TEXT_COLOUR = "#222222"
_GRID_COLOUR = "#d8d8d8"
_EVENT_COLOUR = "#d1495b"


def plot(
    weights: Weights, events: Array, fps: float, title: str, path: Path, overwrite: bool
) -> None:
    """Plot the weight and its two factors over time, with a red mark at each event.

    Args:
        weights: The weights of one episode.
        events: Whether each frame has an event, of shape (frames,).
        fps: The frames per second.
        title: The text at the top.
        path: The PNG file to write.
        overwrite: Whether to replace a file that is there.
    """
    charts = [
        ("weight", weights.product, "#00798c"),
        ("progress", weights.progress, "#8d96a3"),
        ("interaction", weights.interaction, "#edae49"),
    ]
    bottom = _TITLE_HEIGHT + len(charts) * (_CHART_GAP + _CHART_HEIGHT)
    image = Image.new("RGB", (_WIDTH, bottom + _TIME_AXIS_HEIGHT), "white")
    pen = ImageDraw.Draw(image)
    pen.text((_CHART_LEFT, 8), title, _TEXT_COLOUR, font_size=15)

    baseline = _TITLE_HEIGHT
    for name, values, colour in charts:
        baseline += _CHART_GAP + _CHART_HEIGHT
        _add_chart(pen, name, values, colour, baseline)
    _add_time_axis(pen, events, fps, bottom)
    with written_whole(path, ".png", overwrite) as file:
        image.save(file, "png")


def _frame_edges(frames: int) -> Array:
    """The x of each frame's left edge, and of the last frame's right edge."""
    return np.linspace(_CHART_LEFT, _CHART_RIGHT, frames + 1)


def _add_chart(
    pen: ImageDraw.ImageDraw, name: str, values: Array, colour: str, baseline: int
) -> None:
    top = baseline - _CHART_HEIGHT
    highest = np.ceil(values.max())
    edges = _frame_edges(len(values))
    outline: list[tuple[float, float]] = [(_CHART_LEFT, baseline)]
    for t, value in enumerate(values):
        y = baseline - _CHART_HEIGHT * value / highest
        outline += [(edges[t], y), (edges[t + 1], y)]
    outline.append((_CHART_RIGHT, baseline))

    pen.line([(_CHART_LEFT, top), (_CHART_RIGHT, top)], _GRID_COLOUR)
    pen.polygon(outline, colour)
    pen.text((_CHART_LEFT, top - 4), name, _TEXT_COLOUR, anchor="lb", font_size=13)
    for label, y in (("0", baseline), (f"{highest:g}", top)):
        pen.text((_CHART_LEFT - 6, y), label, _TEXT_COLOUR, anchor="rm", font_size=12)


def _add_time_axis(pen: ImageDraw.ImageDraw, events: Array, fps: float, y: int) -> None:
    frames = len(events)
    left_edges = _frame_edges(frames)[:-1]
    for x in left_edges[events]:
        pen.line([(x, y), (x, y - _EVENT_MARK_HEIGHT)], _EVENT_COLOUR, 2)
    for share in np.linspace(0, 1, _TIME_LABELS):
        x = _CHART_LEFT + share * (_CHART_RIGHT - _CHART_LEFT)
        label = f"{share * frames / fps:.1f} s"
        pen.text((x, y + 6), label, _TEXT_COLOUR, anchor="mt", font_size=12)
