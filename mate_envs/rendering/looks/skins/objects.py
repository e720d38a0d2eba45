"""The skin of an `Item`: the parts of its kind, in real materials and with a printed label."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.rendering.looks import surfaces
from mate_envs.rendering.looks.modelling import triangles
from mate_envs.rendering.looks.modelling.builder import Builder
from mate_envs.rendering.looks.modelling.material import Material
from mate_envs.rendering.looks.modelling.triangles import Triangles
from mate_envs.rendering.looks.sampler import Rgb
from mate_envs.rendering.looks.skins.target import SkinTarget
from mate_envs.rendering.looks.surfaces.colours import unlike_marks
from mate_envs.scene.objects.form import Finish, Outline, Part
from mate_envs.scene.objects.items import item_in

_SIDES = 16
_BEVEL_M = 0.0015
_GROOVE_M = 0.0015
_GROOVE_PITCH_M = 0.016
_WALL_M = 0.002
_LABEL_ASPECT = 2  # the width of a label's picture, over its height
_SQUEEZE = 1.6  # by how much print may be narrowed, so that a name fits on a face
_LARGEST_PRINT_M = 0.13
_CURVED = (Outline.ROUND, Outline.OVAL)
_QUAD = np.array([(0, 1, 2), (0, 2, 3)])
_STEEL = Material((0.8, 0.81, 0.83), roughness=0.3, metallic=1)
_WHITE = Material((0.95, 0.95, 0.92), roughness=0.5)
_BLACK = Material((0.09, 0.09, 0.1), roughness=0.45)
_CLEAR_PLASTIC = (0.85, 0.92, 0.97)


def _turned(slices: Array, closed: tuple[bool, bool]) -> Triangles:
    """A round or oval solid. `closed` says whether it has a bottom, and a top."""
    profile = [(width / 2, z) for width, _, z in slices]
    high_radius, top = profile[-1]
    if closed[0]:
        profile.insert(0, (0, slices[0, 2]))
    if closed[1] and top - profile[-2][1] > 4 * _BEVEL_M:
        profile[-1:] = [(high_radius, top - _BEVEL_M), (high_radius - _BEVEL_M, top)]
    if closed[1]:
        profile.append((0, top))
    mesh = triangles.lathe(profile, _SIDES)
    stretch = np.interp(mesh.vertices[:, 2], slices[:, 2], slices[:, 1] / slices[:, 0])
    factors = np.stack([np.ones_like(stretch), stretch, np.ones_like(stretch)], axis=1)
    normals = mesh.normals / factors
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    return mesh._replace(vertices=mesh.vertices * factors, normals=normals)


def _face(corners: Array) -> Triangles:
    """A flat face, anticlockwise from its lower left. It shows the middle of a label."""
    across = corners[1] - corners[0]
    up = corners[-1] - corners[0]
    normal = np.cross(across, up)
    aspect = np.linalg.norm(across) / np.linalg.norm(up)
    share = min(1, _SQUEEZE * aspect / _LABEL_ASPECT)
    uv = np.array([(-share, 1), (share, 1), (share, 0), (-share, 0)]) * (0.5, 1) + (0.5, 0)
    count = len(corners)
    normals = np.tile(normal / np.linalg.norm(normal), (count, 1))
    return Triangles(corners, normals, uv[:count], uv[:count], _QUAD[: count - 2])


def _faceted(corners: Array, closed: tuple[bool, bool]) -> Triangles:
    """A solid with flat sides, from the corners of its slices."""
    faces = []
    for lower, upper in pairwise(corners):
        for left, right in pairwise([*range(len(lower)), 0]):
            faces.append(_face(np.array([lower[left], lower[right], upper[right], upper[left]])))
    if closed[0]:
        faces.append(_face(corners[0, ::-1]))
    if closed[1]:
        faces.append(_face(corners[-1]))
    return triangles.joined(faces)


def _solid(part: Part, slices: Array, closed: tuple[bool, bool] = (True, True)) -> Triangles:
    if part.outline in _CURVED:
        return _turned(slices, closed)
    return _faceted(part.corners(slices), closed)


def _grooved(slices: Array, up_to_m: float) -> Array:
    """The slices of a straight bottle, with rings pressed into its lower part."""
    heights = np.arange(slices[0, 2] + _GROOVE_PITCH_M, up_to_m, _GROOVE_PITCH_M / 2)
    widths = slices[0, 0] - 2 * _GROOVE_M * (np.arange(len(heights)) % 2)
    grooves = np.stack([widths, widths, heights], axis=1)
    return np.concatenate([slices[:1], grooves, [(*slices[0, :2], up_to_m)], slices[1:]])


def _contents(parts: list[Part], size_m: Rgb, fill: float) -> Triangles:
    """The drink in the clear `parts` of a bottle, up to the share `fill` of its height."""
    slices = np.concatenate([part.slices(size_m) for part in parts])
    level_m = fill * size_m[2]
    heights = np.unique(slices[:, 2].clip(_WALL_M, level_m))
    widths = np.interp(heights, slices[:, 2], slices[:, 0]) - 2 * (_WALL_M + _GROOVE_M)
    return _turned(np.stack([widths, widths, heights], axis=1), (True, True))


def _with_large_print(part: Part, height_m: float) -> Part:
    """The same part, with a label over as much of it as a picture can be stretched."""
    bottom = part.rings[0].height
    top = part.rings[-1].height
    half = min(0.48 * (top - bottom), _LARGEST_PRINT_M / height_m / 2)
    middle = min(bottom + 0.6 * (top - bottom), top - 1.04 * half)
    return replace(part, label=(middle - half, middle + half))


def _materials(target: SkinTarget, own: Rgb, brand: Rgb) -> dict[Finish, Material]:
    gold = target.colour(own, (0.8, 0.65, 0.25))
    cap = target.sampler.choice((brand, brand, (0.93, 0.93, 0.9), (0.1, 0.1, 0.11), gold))
    tinted = np.average([own, _CLEAR_PLASTIC], axis=0, weights=(2, 1)).tolist()
    return {
        Finish.PRINTED: Material(brand, roughness=0.4),
        Finish.PLASTIC: Material(brand, roughness=0.3),
        Finish.CLEAR: Material((*tinted, 0.3), roughness=0.1),
        Finish.GLASS: Material(own, roughness=0.08),
        Finish.GLAZE: Material(own, roughness=0.15),
        Finish.STEEL: _STEEL,
        Finish.WHITE: _WHITE,
        Finish.BLACK: _BLACK,
        Finish.ACCENT: Material(cap, roughness=0.4),
    }


def item(target: SkinTarget) -> None:
    """Show the `target` as the kind of object that its scene names."""
    built = item_in(target.editor.spec, target.prop.name)
    if built is None:
        return
    sampler = target.sampler
    parts = built.form.parts
    size_m, _, own = built.parameters()
    any_colour = unlike_marks(sampler.colour(saturation=(0.5, 0.9), value=(0.4, 0.85)))
    brand = target.colour(own, sampler.choice((own, any_colour, any_colour)))
    materials = _materials(target, own, brand)
    if any(part.finish is Finish.WOOD for part in parts):
        materials[Finish.WOOD] = surfaces.wood(sampler, own)

    # A label that goes round has its front at +x, and robots come from -x.
    yaws = {Outline.ROUND: sampler.uniform(-np.pi, np.pi), Outline.OVAL: np.pi}
    thing = Builder().at(yaw=yaws.get(parts[0].outline, 0))
    if clear_parts := [part for part in parts if part.finish is Finish.CLEAR]:
        drink = _contents(clear_parts, size_m, sampler.uniform(0.6, 0.85))
        thing.add(drink, Material(own, roughness=0.15))
    for part in parts:
        slices = part.slices(size_m)
        axis = (part.shift * size_m[0], 0, 0)
        goes_on = any(other.rings[0] == part.rings[-1] for other in parts)
        closed = (True, not goes_on)
        if part.finish is Finish.CLEAR:
            closed = (part is clear_parts[0], False)  # or one would see floors inside the bottle
            if part is clear_parts[0] and part.label:
                slices = _grooved(slices, part.label[0] * size_m[2])
        thing.add(_solid(part, slices, closed), materials[part.finish], axis)
        if part.label:
            labelled = _with_large_print(part, size_m[2]) if part.finish is Finish.PRINTED else part
            sleeve = _solid(part, labelled.label_slices(size_m), (False, False))
            thing.add(sleeve, target.label(brand), axis)
    target.show(thing)
