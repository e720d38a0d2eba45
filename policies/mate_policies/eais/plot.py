"""A picture of one episode's weights."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from mate_data.store.whole_file import written_whole
from mate_envs.base.arrays import Array
from mate_policies.eais.weights import Weights

_WIDTH, _ROW, _GAP, _LEFT, _RIGHT, _TOP = 1000, 110, 34, 44, 20, 30
_INK, _FAINT, _EVENT = "#222222", "#d8d8d8", "#d1495b"


def plot(
    weights: Weights, events: Array, fps: float, title: str, path: Path, overwrite: bool
) -> None:
    """The weight and its two factors over time, with a red mark at each frame that has an event."""
    rows = {
        "weight": weights.product,
        "progress": weights.progress,
        "interaction": weights.interaction,
    }
    bottom = _TOP + len(rows) * (_ROW + _GAP)
    image = Image.new("RGB", (_WIDTH, bottom + 26), "white")
    pen, frames = ImageDraw.Draw(image), len(events)
    edges = np.linspace(_LEFT, _WIDTH - _RIGHT, frames + 1)
    pen.text((_LEFT, 8), title, _INK, font_size=15)
    for number, ((name, values), colour) in enumerate(
        zip(rows.items(), ("#00798c", "#8d96a3", "#edae49"), strict=True)
    ):
        base, most = _TOP + (number + 1) * (_ROW + _GAP), np.ceil(values.max())
        steps = zip(
            np.repeat(edges, 2)[1:-1], np.repeat(base - _ROW * values / most, 2), strict=True
        )
        pen.line([(_LEFT, base - _ROW), (edges[-1], base - _ROW)], _FAINT)
        pen.polygon([(_LEFT, base), *steps, (edges[-1], base)], colour)
        pen.text((_LEFT, base - _ROW - 4), name, _INK, anchor="lb", font_size=13)
        for value, y in ((0, base), (most, base - _ROW)):
            pen.text((_LEFT - 6, y), f"{value:g}", _INK, anchor="rm", font_size=12)
    for x in edges[:-1][events]:
        pen.line([(x, bottom), (x, bottom - 14)], _EVENT, 2)
    for share in np.linspace(0, 1, 9):
        x = _LEFT + share * (edges[-1] - _LEFT)
        pen.text((x, bottom + 6), f"{share * frames / fps:.1f} s", _INK, anchor="mt", font_size=12)
    with written_whole(path, ".png", overwrite) as file:
        image.save(file, "png")
