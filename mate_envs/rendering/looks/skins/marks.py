"""The skin of `Spot` and `Lane`."""

import numpy as np

from mate_envs.base.arrays import yaw_of
from mate_envs.rendering.looks import surfaces
from mate_envs.rendering.looks.look import Look
from mate_envs.rendering.looks.modelling.builder import Builder
from mate_envs.rendering.looks.modelling.material import Material
from mate_envs.rendering.looks.modelling.measures import Shape, measure
from mate_envs.rendering.looks.modelling.triangles import Triangles
from mate_envs.rendering.looks.skins.parts import CORNERS
from mate_envs.rendering.looks.skins.target import SkinTarget
from mate_envs.scene.props import Table

#: Tape glows a little, so that its colour shows in a dim room and in a shadow.
_GLOW = 0.2
_WHITE_TAPE = Material((0.96, 0.96, 0.94), roughness=0.9, emission=_GLOW)
_OUTLINED_SHARE = 0.15
#: Colours at least this far apart are easy to tell from each other.
_DISTINCT_RGB = 0.35
_OUTLINE_WIDTH = 0.05  # of a mark's length
_WIDEST_OUTLINE_M = 0.025
#: Vertices 0 to 3 are the mark's corners, and 4 to 7 those of its outline.
_FACES = np.array(
    [(0, 4, 5), (0, 5, 1), (1, 5, 6), (1, 6, 2), (2, 6, 7), (2, 7, 3), (3, 7, 4), (3, 4, 0)]
)
_UPWARD = np.tile((0.0, 0.0, 1.0), (8, 1))
_NO_UV = np.zeros((8, 2))
_ON_TOP = np.array([(x, y, 1) for x, y in CORNERS])


def _outline_of(tape: Shape) -> Triangles:
    width = min(_OUTLINE_WIDTH * tape.size.max(), _WIDEST_OUTLINE_M)
    inner = _ON_TOP * tape.size / 2
    outer = inner + _ON_TOP * (width, width, 0)
    vertices = np.concatenate([inner, outer]) @ tape.axes.T + tape.centre
    return Triangles(vertices, _UPWARD, _NO_UV, _NO_UV, _FACES)


def _blends_in(tape: Shape, look: Look) -> bool:
    """Whether the user's floor or tables have the tape's colour. Sampled ones never have."""
    own = [surfaces.floor(look)] if look.config.floor else []
    if look.config.tables:
        tables = [prop.name for prop in look.task.props if isinstance(prop, Table)]
        own += [surfaces.table_top(look, name) for name in ("", *tables)]
    for material in own:
        colour = np.array(material.colour[:3], float)
        if material.texture is not None:
            colour *= material.texture.pixels[::8, ::8, :3].mean(axis=(0, 1)) / 255
        if np.linalg.norm(colour - tape.colour[:3]) < _DISTINCT_RGB:
            return True
    return False


def taped(target: SkinTarget) -> None:
    """Show the `target` as tape. It has a white outline where it would be hard to see."""
    # Some random looks have one too, so that a policy knows a mark with it and without.
    is_outlined = target.look.is_randomized and target.sampler.chance(_OUTLINED_SHARE)
    for body in (target.body, *target.body.bodies):
        thing = Builder()
        tapes = measure(body)
        if tapes and not is_outlined:
            is_outlined = _blends_in(tapes[0], target.look)
        for tape in tapes:
            heading = float(yaw_of(tape.axes))
            material = Material(tape.colour, roughness=0.9, emission=_GLOW)
            thing.at(tape.centre.tolist(), heading).box(tape.size.tolist(), (0, 0, 0), material)
            if is_outlined:
                thing.add(_outline_of(tape), _WHITE_TAPE)
        target.show(thing, body)
