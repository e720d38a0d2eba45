"""The materials of furniture and small things.

Each function takes the `Sampler` of the thing, and optionally the mean colour that the material
should have. A material with a texture costs up to a millisecond, so sample one for each thing or
set of things, and not for each part.
"""

from collections.abc import Sequence
from dataclasses import replace

from mate_envs.rendering.looks.modelling.material import Material, Texture
from mate_envs.rendering.looks.sampler import Families, Rgb, Sampler
from mate_envs.rendering.looks.surfaces import colours
from mate_envs.rendering.looks.surfaces.colours import Tones, sample_colour, unlike_marks
from mate_envs.rendering.looks.surfaces.pattern import PatternFamily
from mate_envs.rendering.looks.surfaces.patterns import cloth as cloths
from mate_envs.rendering.looks.surfaces.patterns import (
    coatings,
    labels,
    pictures,
    rugs,
    unseen_hard,
    unseen_pictures,
    unseen_rugs,
    unseen_soft,
)
from mate_envs.rendering.looks.surfaces.patterns import stone as stones
from mate_envs.rendering.looks.surfaces.patterns import tiles as tilings
from mate_envs.rendering.looks.surfaces.patterns import wood as woods
from mate_envs.rendering.looks.surfaces.picture import PictureFamily

_SKY = Tones((0.55, 0.61), (0.2, 0.5), (0.88, 1))
_WOODS = Families[PatternFamily](
    [woods.veneer], [unseen_hard.bamboo, unseen_hard.bamboo, unseen_hard.chipboard]
)
_STONES = Families[PatternFamily](
    [stones.marble, stones.granite, stones.terrazzo], [unseen_hard.travertine]
)
_TILES = Families[PatternFamily](
    [tilings.glazed_tiles], [unseen_hard.hexagons, unseen_hard.encaustic_tiles]
)
_PLAIN_CLOTHS = Families[PatternFamily]([cloths.plain_weave], [unseen_soft.corduroy])
_PRINTED_CLOTHS = Families[PatternFamily](
    [cloths.stripes, cloths.gingham, cloths.windowpane, cloths.floral],
    [unseen_soft.dots, unseen_soft.tartan, unseen_soft.chevrons],
)
_CARDS = Families[PatternFamily]([coatings.corrugated_card], [unseen_soft.sponged_paint])
_RUGS = Families[PatternFamily](
    [rugs.medallion_rug, rugs.bordered_rug, rugs.rag_rug],
    [unseen_rugs.harlequin_rug, unseen_rugs.braided_rug],
)
_POSTERS = Families[PictureFamily](
    [pictures.landscape_print, pictures.abstract_print, pictures.notice],
    [unseen_pictures.triangle_print, unseen_pictures.botanical_print],
)
_SCREENS = Families[PictureFamily](
    [pictures.desktop_screen, pictures.traces_screen], [unseen_pictures.menu_screen]
)
_VIEWS = Families[PictureFamily](
    [pictures.park_view, pictures.city_view],
    [unseen_pictures.sea_view, unseen_pictures.mountain_view],
)
_LABELS = Families[PictureFamily](
    [labels.banded_label, labels.badge_label, labels.fruit_label],
    [unseen_pictures.sunburst_label, unseen_pictures.slashed_label],
)


def _repeating(
    sampler: Sampler,
    families: Families[PatternFamily],
    colour: Rgb | None,
    tones: Sequence[Tones],
    size: int = 128,
) -> Material:
    family = sampler.family(families)
    return family(sampler, colour or sample_colour(sampler, tones), size).material(colour)


def _picture(
    sampler: Sampler, families: Families[PictureFamily], colour: Rgb | None, tones: Sequence[Tones]
) -> Texture:
    family = sampler.family(families)
    return family(sampler, colour or sample_colour(sampler, tones)).texture(colour)


def wood(sampler: Sampler, colour: Rgb | None = None) -> Material:
    """Returns wood for furniture, with level grain."""
    return _repeating(sampler, _WOODS, colour, colours.WOODS, 256)


def stone(sampler: Sampler, colour: Rgb | None = None) -> Material:
    """Returns a worktop's stone."""
    return _repeating(sampler, _STONES, colour, colours.STONES, 256)


def tiles(sampler: Sampler, colour: Rgb | None = None) -> Material:
    """Returns tiles for a wall."""
    tones = (colours.WHITE, colours.WHITE, colours.PASTEL, colours.SLATE)
    return _repeating(sampler, _TILES, colour, tones, 256)


def cloth(sampler: Sampler, colour: Rgb | None = None, printed: float = 0.15) -> Material:
    """Returns upholstery, curtains or bedding. It is `printed` with that probability."""
    families = _PRINTED_CLOTHS if sampler.chance(printed) else _PLAIN_CLOTHS
    tones = (colours.MUTED, colours.SLATE, colours.SAND, colours.GREY, colours.CREAM)
    return _repeating(sampler, families, colour, tones)


def cardboard(sampler: Sampler, colour: Rgb | None = None) -> Material:
    """Returns cardboard."""
    return _repeating(sampler, _CARDS, colour, [colours.KRAFT])


def rug(sampler: Sampler, colour: Rgb | None = None) -> Material:
    """Returns a whole rug, as a picture. It is never as blue or green as a goal mark."""
    tones = (colours.MUTED, colours.TERRACOTTA, colours.SAND, colours.SLATE, colours.CREAM)
    pattern = sampler.family(_RUGS)(sampler, colour or sample_colour(sampler, tones), 512)
    pattern = replace(pattern, palette=[unlike_marks(entry) for entry in pattern.palette])
    pixels = pattern.pixels(colour and unlike_marks(colour))
    return Material(texture=Texture(pixels), roughness=pattern.roughness)


def poster(sampler: Sampler, colour: Rgb | None = None) -> Material:
    """Returns a picture for a wall."""
    tones = (colours.MUTED, colours.DYED, colours.SLATE)
    return Material(texture=_picture(sampler, _POSTERS, colour, tones), roughness=0.5)


def screen(sampler: Sampler, colour: Rgb | None = None) -> Material:
    """Returns what a monitor shows, as a picture that glows."""
    texture = _picture(sampler, _SCREENS, colour, (colours.SLATE, colours.VIVID))
    return Material(texture=texture, roughness=0.2, emission=0.7)


def outdoors(sampler: Sampler, colour: Rgb | None = None) -> Material:
    """Returns the view through a window, as a picture that glows."""
    return Material(texture=_picture(sampler, _VIEWS, colour, [_SKY]), roughness=1, emission=1)


def label(sampler: Sampler, colour: Rgb | None = None) -> Material:
    """Returns a product's label with an invented name, as a picture twice as wide as high."""
    tones = (colours.VIVID, colours.VIVID, colours.DYED, colours.WHITE, colours.DEEP)
    return Material(texture=_picture(sampler, _LABELS, colour, tones), roughness=0.4)
