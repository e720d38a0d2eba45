"""What is asked of a camera, and what comes back."""

from typing import NamedTuple

from mate_envs.base.arrays import Array

FAR_M = 20.0


class RenderRequest(NamedTuple):
    camera: int
    height: int
    width: int
    depth: bool
    geoms: bool


class RenderResult(NamedTuple):
    """Colours (uint8), metres along the optical axis (float32), and the geom at each pixel (-1 for none)."""

    rgb: Array
    depth: Array | None
    geoms: Array | None
