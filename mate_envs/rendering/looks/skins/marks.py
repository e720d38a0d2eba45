"""The skin of `Spot` and `Lane`."""

import numpy as np

from mate_envs.rendering.looks.modelling.builder import Builder
from mate_envs.rendering.looks.modelling.material import Material
from mate_envs.rendering.looks.modelling.measures import Shape, measure
from mate_envs.rendering.looks.modelling.triangles import Triangles
from mate_envs.rendering.looks.skins.parts import CORNERS
from mate_envs.rendering.looks.skins.target import SkinTarget

_WHITE_TAPE = Material((0.96, 0.96, 0.94), roughness=0.9)
_OUTLINE_SHARE = 0.05  # of a mark's length
_WIDEST_OUTLINE_M = 0.025
#: Vertices 0 to 3 are the mark's corners, and 4 to 7 those of its outline.
_FACES = np.array(
    [(0, 4, 5), (0, 5, 1), (1, 5, 6), (1, 6, 2), (2, 6, 7), (2, 7, 3), (3, 7, 4), (3, 4, 0)]
)
_UPWARD = np.tile((0.0, 0.0, 1.0), (8, 1))
_NO_UV = np.zeros((8, 2))
_ON_TOP = np.array([(x, y, 1) for x, y in CORNERS])


def _outline_of(tape: Shape) -> Triangles:
    width = min(_OUTLINE_SHARE * tape.size.max(), _WIDEST_OUTLINE_M)
    inner = _ON_TOP * tape.size / 2
    outer = inner + _ON_TOP * (width, width, 0)
    vertices = np.concatenate([inner, outer]) @ tape.axes.T + tape.centre
    return Triangles(vertices, _UPWARD, _NO_UV, _NO_UV, _FACES)


def outline(target: SkinTarget) -> None:
    """Keep the `target` as it is, and outline it in white, so that it shows on its own colour."""
    for body in (target.body, *target.body.bodies):
        thing = Builder()
        for tape in measure(body):
            thing.add(_outline_of(tape), _WHITE_TAPE)
        target.editor.add(body, thing)
