"""What a camera gives beside colours and depth, as LeRobot's columns.

LeRobot gives every image and video to the policy, and its merge tool fails on a column with two
dimensions. So a matrix is stored flat, and a segmentation image as text.
"""

import base64
import io
from collections.abc import Sequence

import numpy as np
from PIL import Image

from mate_data.datasets.tables import Feature
from mate_envs.base.arrays import Array


def segmentation_feature(labels: Sequence[str]) -> Feature:
    """Returns the description of a column of `png_text`, with the names of its `labels`."""
    info: dict[str, object] = {"encoding": "png_base64", "labels": list(labels)}
    return Feature(dtype="string", shape=(1,), names=None, info=info)


def matrix_feature(side: int) -> Feature:
    """Returns the description of a square matrix of that `side`, stored row by row."""
    names = [f"m{row}{column}" for row, column in np.ndindex(side, side)]
    return Feature(dtype="float32", shape=(len(names),), names=names)


def png_text(labels: Array) -> str:
    """Returns an image of `labels` as a 16-bit PNG file in base 64."""
    file = io.BytesIO()
    Image.fromarray(labels.astype(np.uint16)).save(file, "PNG")
    return base64.b64encode(file.getvalue()).decode()
