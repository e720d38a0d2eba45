"""A person's neck, head, face and hair, in the frame of the robot's torso."""

import functools

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.rendering.looks.modelling import triangles
from mate_envs.rendering.looks.modelling.builder import Builder
from mate_envs.rendering.looks.modelling.lofts import loft, ovals, patch, sweep
from mate_envs.rendering.looks.modelling.material import Material
from mate_envs.rendering.looks.modelling.triangles import Triangles
from mate_envs.rendering.looks.people.appearance import Appearance, Haircut

#: The sections of the head, as for `ovals`, from the chin to the crown.
_SKULL = np.array(
    [
        (0.332, 0.002, 0.002, 0.045),
        (0.338, 0.07, 0.056, 0.036),
        (0.362, 0.126, 0.102, 0.018),
        (0.398, 0.15, 0.126, 0.01),
        (0.44, 0.158, 0.134, 0.006),
        (0.474, 0.142, 0.122, 0.003),
        (0.499, 0.094, 0.082, 0.0),
        (0.51, 0.002, 0.002, 0.0),
    ]
)
_CROWN_Z = 0.51
_WIDEST_Z = 0.44
_EYES_Z = 0.422
_FRINGE_M = 0.042  # below the crown
_SIDES = 14
_EYE_WHITE = Material((0.92, 0.91, 0.88), roughness=0.3)
_IRIS = Material((0.11, 0.07, 0.05), roughness=0.3)


def _on_skull(angles: Array, z: Array, lift: float | Array) -> Array:
    """Points that are `lift` off the head, at `angles` from the nose and at the heights `z`."""
    depth, width, x = (np.interp(z, _SKULL[:, 0], column) for column in _SKULL[:, 1:].T)
    forward = x + (depth / 2 + lift) * np.cos(angles)
    return np.stack([forward, (width / 2 + lift) * np.sin(angles), z], axis=-1)


def _pair(mesh: Triangles) -> Triangles:
    """A mesh on the left of the face, and its mirror image."""
    mirror = (1, -1, 1)
    mirrored = mesh._replace(
        vertices=mesh.vertices * mirror, normals=mesh.normals * mirror, faces=mesh.faces[:, ::-1]
    )
    return triangles.joined([mesh, mirrored])


def _blob(size: tuple[float, float, float], centre: tuple[float, float, float]) -> Triangles:
    ball = triangles.ellipsoid(size, 6)
    return ball._replace(vertices=ball.vertices + centre)


@functools.cache
def _features() -> dict[str, Triangles]:
    """The meshes that every head has."""
    neck = ovals([(0.28, 0.085, 0.09, 0), (0.315, 0.07, 0.07, 0), (0.38, 0.075, 0.074, 0.005)])
    nostrils = [(0.386, 0.002, 0.002, 0.083), (0.391, 0.03, 0.028, 0.084)]
    nose = ovals([*nostrils, (0.399, 0.032, 0.022, 0.084), (0.43, 0.008, 0.01, 0.081)], 6)
    ears = _pair(_blob((0.022, 0.014, 0.038), (0.002, 0.066, 0.412)))
    brow = _on_skull(np.array([0.2, 0.45, 0.72]), _EYES_Z + np.array([0.014, 0.018, 0.014]), -0.001)
    lips = _on_skull(np.linspace(-0.38, 0.38, 4), np.array([0.373, 0.369, 0.369, 0.373]), -0.001)
    return {
        "skin": triangles.joined([ovals(_SKULL, _SIDES), neck, nose, ears]),
        "brows": _pair(sweep(brow, (0.006, 0.006, 0.004), 4)),
        "whites": _pair(_blob((0.014, 0.028, 0.012), (0.0725, 0.028, _EYES_Z))),
        "irises": _pair(_blob((0.006, 0.012, 0.011), (0.0775, 0.027, _EYES_Z))),
        "lips": sweep(lips, (0.004, 0.009, 0.009, 0.004), 4),
    }


@functools.cache
def _hair(cut: Haircut) -> Triangles:
    angles = np.linspace(-np.pi, np.pi, 20, endpoint=False)
    lengths = (_FRINGE_M, _FRINGE_M + 0.006, cut.at_sides, cut.at_sides, cut.at_back)
    hanging = np.interp(np.abs(angles), (0, 0.7, 1.25, 1.6, 2.4), lengths)
    shares = np.array([1, 0.92, 0.65, 0.4, 0.2, 0.07, 0.001])[:, None]
    z = _CROWN_Z - shares * hanging
    # Its edge tapers to the skin. Below the head's widest part, long hair hangs straight down.
    lift = 0.003 + cut.thickness * np.array([0, 1, 1, 1, 0.85, 0.5, 0])[:, None]
    lift[-1] = 0
    follows_down_to = _WIDEST_Z if cut.at_sides > 0.12 else 0.39
    rings = _on_skull(angles, np.maximum(z, follows_down_to), lift)
    rings[..., 2] = z + (0.002 + cut.thickness) * (1 - shares)
    return loft(rings)


@functools.cache
def _beard() -> Triangles:
    angles = np.linspace(-1.45, 1.45, 9)
    upper_edge = 0.362 + 0.022 * angles**2
    z = 0.333 + np.linspace(0, 1, 4)[:, None] * (upper_edge - 0.333)
    return patch(_on_skull(angles, z, np.array([[0.012], [0.009], [0.006], [0.001]])))


def add_head(thing: Builder, person: Appearance) -> None:
    """Add the neck and the head of the `person` to the `thing`."""
    features = _features()
    red, green, blue = person.skin.colour
    thing.add(features["skin"], person.skin)
    thing.add(features["lips"], Material((0.85 * red, 0.62 * green, 0.7 * blue)))
    thing.add(features["whites"], _EYE_WHITE)
    thing.add(features["irises"], _IRIS)
    thing.add(features["brows"], person.hair)
    if person.has_beard:
        thing.add(_beard(), person.hair)
    if person.haircut is not None:
        thing.add(_hair(person.haircut), person.hair)
        if person.haircut.has_bun:
            thing.ellipsoid((0.07, 0.07, 0.07), (-0.08, 0, 0.485), person.hair, 8)
