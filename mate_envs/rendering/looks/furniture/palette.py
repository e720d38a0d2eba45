"""The few materials that all furniture of one room shares, so that it matches and is cheap."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from mate_envs.rendering.looks import surfaces
from mate_envs.rendering.looks.look import Look
from mate_envs.rendering.looks.modelling.material import Material, Texture
from mate_envs.rendering.looks.sampler import Rgb, Sampler

WHITE = Material((0.93, 0.93, 0.91), roughness=0.45)
GREY = Material((0.42, 0.44, 0.46), roughness=0.6)
BLACK = Material((0.09, 0.09, 0.1), roughness=0.5)
STEEL = Material((0.7, 0.72, 0.74), roughness=0.35, metallic=1)
GLASS = Material((0.66, 0.78, 0.82), roughness=0.1)
GLOW = Material((1, 0.94, 0.8), emission=0.7)
RED = Material((0.75, 0.12, 0.1), roughness=0.4)
YELLOW = Material((0.93, 0.74, 0.12), roughness=0.5)
BROWN = Material((0.33, 0.2, 0.11), roughness=0.5)
LEAF = Material((0.2, 0.38, 0.17), roughness=0.5)

_WILD_CHANCE = 0.5  # that a colour of a randomised look is not one of the scheme
_JITTER = 0.035


class Scheme(NamedTuple):
    """The RGB colours that suit a kind of room.

    Attributes:
        fronts: Of cabinets and machines.
        cloths: Of upholstery and curtains.
        accents: Of cushions and small things. A room takes three.
        worktops: Of stone and laminate.
    """

    fronts: Sequence[Rgb]
    cloths: Sequence[Rgb]
    accents: Sequence[Rgb]
    worktops: Sequence[Rgb] = ((0.88, 0.87, 0.84), (0.2, 0.2, 0.21), (0.62, 0.6, 0.57))


class Palette:
    """The materials of one room. Each texture is made when it is first used.

    Args:
        look: The room's look.
        scheme: The colours that it samples from.

    Attributes:
        front: The paint of cabinets and machines.
        accents: Three colours for cushions and small things.
        handle: The metal of handles and thin legs.
        has_framed_fronts: Whether doors and drawers have a frame and a knob, or a plain face and
            a bar.
    """

    def __init__(self, look: Look, scheme: Scheme) -> None:
        self._look = look
        self._scheme = scheme
        self._prints: dict[Callable[[Sampler], Material], Material] = {}
        sampler = look.sampler("palette")
        self.front = Material(self._colour("front", scheme.fronts), roughness=0.45)
        order = sampler.rng.permutation(len(scheme.accents))[:3]
        self.accents = [Material(self._colour(f"accent {i}", [scheme.accents[i]])) for i in order]
        self.handle = sampler.choice([STEEL, STEEL, BLACK])
        self.has_framed_fronts = sampler.chance(0.5)

    def _sampler(self, name: str) -> Sampler:
        return self._look.sampler(f"furniture {name}")

    def _colour(self, name: str, colours: Sequence[Rgb]) -> Rgb:
        sampler = self._sampler(f"{name} colour")
        if self._look.is_randomized and sampler.chance(_WILD_CHANCE):
            return sampler.colour(saturation=(0, 0.75), value=(0.15, 0.95))
        shift = sampler.uniform(-_JITTER, _JITTER) + sampler.rng.uniform(-0.01, 0.01, 3)
        red, green, blue = (sampler.choice(colours) + shift).clip(0, 1).tolist()
        return red, green, blue

    @cached_property
    def wood(self) -> Material:
        """The wood of all furniture."""
        return surfaces.wood(self._sampler("wood"))

    @cached_property
    def upright_wood(self) -> Material:
        """The same wood with its grain running up, for doors and planks."""
        level = self.wood.texture
        assert level is not None and level.size_m is not None
        upright = Texture(level.pixels.swapaxes(0, 1), level.size_m[::-1])
        return replace(self.wood, texture=upright)

    @cached_property
    def worktop(self) -> Material:
        """Stone or laminate."""
        colour = self._colour("worktop", self._scheme.worktops)
        return surfaces.stone(self._sampler("worktop"), colour)

    @cached_property
    def tiles(self) -> Material:
        """The tiles of splashbacks."""
        return surfaces.tiles(self._sampler("tiles"))

    @cached_property
    def cloth(self) -> Material:
        """Upholstery and bedding."""
        return surfaces.cloth(self._sampler("cloth"), self._colour("cloth", self._scheme.cloths))

    @cached_property
    def curtain(self) -> Material:
        """Curtains and blinds."""
        return Material(self._colour("curtain", self._scheme.cloths), roughness=1)

    @cached_property
    def cardboard(self) -> Material:
        """Cardboard and sacking."""
        return surfaces.cardboard(self._sampler("cardboard"))

    @cached_property
    def screen(self) -> Material:
        """What monitors show."""
        return surfaces.screen(self._sampler("screen"))

    @cached_property
    def outdoors(self) -> Material:
        """The view through the windows."""
        return surfaces.outdoors(self._sampler("outdoors"))

    def printed(self, make: Callable[[Sampler], Material]) -> Material:
        """Returns the material that the function `make` samples. It is called once per room."""
        if make not in self._prints:
            self._prints[make] = make(self._sampler(make.__name__))
        return self._prints[make]
