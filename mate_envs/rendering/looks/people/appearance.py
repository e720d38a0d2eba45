"""What a person looks like and wears."""

from typing import NamedTuple

import numpy as np

from mate_envs.rendering.looks import surfaces
from mate_envs.rendering.looks.modelling.material import Material
from mate_envs.rendering.looks.sampler import Rgb, Sampler

#: From the darkest to the lightest. Tones between them are sampled too.
_SKIN_TONES = np.array(
    [
        (0.24, 0.15, 0.11),
        (0.42, 0.27, 0.18),
        (0.62, 0.43, 0.3),
        (0.8, 0.61, 0.46),
        (0.9, 0.73, 0.6),
        (0.97, 0.83, 0.75),
    ]
)
_HAIR_COLOURS = (
    (0.06, 0.05, 0.05),
    (0.11, 0.08, 0.06),
    (0.24, 0.15, 0.09),
    (0.42, 0.28, 0.15),
    (0.75, 0.6, 0.33),
    (0.55, 0.24, 0.1),
    (0.68, 0.68, 0.67),
)
_TROUSER_COLOURS = ((0.17, 0.24, 0.38), (0.1, 0.1, 0.12), (0.62, 0.54, 0.4), (0.36, 0.37, 0.39))
_NEUTRALS = ((0.93, 0.93, 0.91), (0.1, 0.1, 0.11), (0.5, 0.5, 0.52), (0.35, 0.22, 0.13))


class Haircut(NamedTuple):
    """The shape of a person's hair, in metres.

    Attributes:
        thickness: How far it stands off the head.
        at_sides: How far it hangs below the crown, at the ears.
        at_back: The same at the back.
        has_bun: Whether it is tied up.
    """

    thickness: float
    at_sides: float
    at_back: float
    has_bun: bool = False


_SHORT = Haircut(0.009, 0.08, 0.135)
_HAIRCUTS = (
    _SHORT,
    Haircut(0.003, 0.075, 0.12),
    Haircut(0.012, 0.16, 0.17),
    Haircut(0.011, 0.2, 0.26),
    Haircut(0.028, 0.1, 0.14),
    Haircut(0.006, 0.08, 0.13, has_bun=True),
    None,
)


class Appearance(NamedTuple):
    """One person. The defaults have the colours of the person in the plain room.

    Attributes:
        skin: The skin.
        hair: The hair, the eyebrows and a beard.
        shirt: The shirt.
        trousers: The trousers or shorts.
        shoes: The shoes.
        haircut: The shape of the hair, or None for a bald head.
        has_beard: Whether there is a beard.
        has_long_sleeves: Whether the sleeves reach the wrists.
        wears_shorts: Whether the trousers end above the knees.
        girth: A factor on the thickness of the trunk and the limbs. The robot sets their lengths.
        waist: A further factor on the waist.
    """

    skin: Material = Material((0.8, 0.6, 0.48))
    hair: Material = Material((0.2, 0.14, 0.1))
    shirt: Material = Material((0.25, 0.35, 0.5), roughness=1)
    trousers: Material = Material((0.2, 0.21, 0.25), roughness=1)
    shoes: Material = Material((0.35, 0.25, 0.18))
    haircut: Haircut | None = _SHORT
    has_beard: bool = False
    has_long_sleeves: bool = False
    wears_shorts: bool = False
    girth: float = 1.0
    waist: float = 1.0


def _sample_skin(sampler: Sampler) -> Material:
    steps = np.arange(len(_SKIN_TONES))
    step = sampler.uniform(0, steps[-1])
    return Material(tuple(float(np.interp(step, steps, channel)) for channel in _SKIN_TONES.T))


def _sample_garment(sampler: Sampler, usual: tuple[Rgb, ...], usual_share: float) -> Material:
    colour = sampler.choice(usual) if sampler.chance(usual_share) else sampler.colour()
    return (
        surfaces.cloth(sampler, colour, printed=0.8)
        if sampler.chance(0.45)
        else Material(colour, roughness=1)
    )


def sample_appearance(sampler: Sampler) -> Appearance:
    """Returns a person who is sampled with the `sampler`."""
    haircut = sampler.choice(_HAIRCUTS)
    has_short_hair = haircut is None or (haircut.at_sides < 0.12 and not haircut.has_bun)
    return Appearance(
        skin=_sample_skin(sampler),
        hair=Material(sampler.choice(_HAIR_COLOURS)),
        shirt=_sample_garment(sampler, _NEUTRALS, 0.25),
        trousers=_sample_garment(sampler, _TROUSER_COLOURS, 0.75),
        shoes=Material(sampler.choice((*_NEUTRALS, sampler.colour()))),
        haircut=haircut,
        has_beard=has_short_hair and sampler.chance(0.25),
        has_long_sleeves=sampler.chance(0.5),
        wears_shorts=sampler.chance(0.25),
        girth=sampler.uniform(0.88, 1.2),
        waist=sampler.uniform(0.92, 1.2),
    )
