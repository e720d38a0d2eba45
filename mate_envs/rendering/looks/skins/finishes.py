"""The materials that the props of one episode share."""

from functools import cached_property

from mate_envs.rendering.looks import surfaces
from mate_envs.rendering.looks.look import Look
from mate_envs.rendering.looks.modelling.material import Material

CHROME = Material((0.8, 0.81, 0.83), roughness=0.2, metallic=1)
STAINLESS = Material((0.68, 0.69, 0.71), roughness=0.4, metallic=1)
RUBBER = Material((0.09, 0.09, 0.1), roughness=0.9)
BLACK_STEEL = Material((0.13, 0.13, 0.14), roughness=0.5)
GREY_STEEL = Material((0.42, 0.44, 0.47), roughness=0.5)
WHITE_ENAMEL = Material((0.93, 0.93, 0.91), roughness=0.35)

_HOMES = ("kitchen", "living_room", "bedroom", "cafe")


class Finishes:
    """Each material is made when it is first needed, and only once, since textures take time.

    Args:
        look: The episode's look.

    Attributes:
        is_homely: Whether the room calls for wood and cloth, and not for steel and plastic.
    """

    def __init__(self, look: Look) -> None:
        self._look = look
        self.is_homely = look.room in _HOMES

    @cached_property
    def table_top(self) -> Material:
        """The top that most tables have."""
        return surfaces.table_top(self._look)

    @cached_property
    def wood(self) -> Material:
        """The wood of legs, boards and doors."""
        return surfaces.wood(self._look.sampler("wood of props"))

    @cached_property
    def cloth(self) -> Material:
        """The cloth of blankets."""
        printed = 0.7 if self.is_homely else 0.25
        return surfaces.cloth(self._look.sampler("cloth of props"), printed=printed)

    @cached_property
    def frame(self) -> Material:
        """The metal of legs and frames."""
        sampler = self._look.sampler("frames of props")
        if self._look.is_randomized and sampler.chance(0.4):
            return Material(sampler.colour(saturation=(0.3, 0.8), value=(0.3, 0.7)), roughness=0.45)
        return sampler.choice((CHROME, STAINLESS, BLACK_STEEL, GREY_STEEL, WHITE_ENAMEL))

    @cached_property
    def appliance(self) -> Material:
        """The outside of a fridge and of its door."""
        sampler = self._look.sampler("appliances")
        if sampler.chance(0.4 if self._look.is_randomized else 0.15):
            return Material(sampler.colour(saturation=(0.15, 0.6), value=(0.6, 0.9)), roughness=0.3)
        graphite = Material((0.25, 0.26, 0.28), roughness=0.35)
        cream = Material((0.93, 0.89, 0.78), roughness=0.3)
        return sampler.choice((WHITE_ENAMEL, STAINLESS, STAINLESS, graphite, cream))
