"""Which floors, walls and table tops each kind of room has."""

from collections.abc import Sequence
from typing import NamedTuple

from mate_envs.rendering.looks.sampler import Families
from mate_envs.rendering.looks.surfaces.colours import (
    BLACK,
    CHARCOAL,
    CLINICAL,
    CREAM,
    DEEP,
    DYED,
    GREY,
    KRAFT,
    LIGHT_GREY,
    MUTED,
    OAK,
    PALE_WOOD,
    PASTEL,
    SAND,
    SLATE,
    STEEL,
    STONES,
    TERRACOTTA,
    WALNUT,
    WEATHERED,
    WHITE,
    WOODS,
    Tones,
)
from mate_envs.rendering.looks.surfaces.pattern import PatternFamily
from mate_envs.rendering.looks.surfaces.patterns import (
    cloth,
    coatings,
    stone,
    tiles,
    unseen_hard,
    unseen_soft,
    wood,
)


class Finish(NamedTuple):
    """A family of patterns, the colours that it really comes in, and its size in pixels."""

    family: PatternFamily
    tones: Sequence[Tones]
    size: int = 512


#: The finishes of each kind of room. One that is listed twice is twice as likely.
ByRoom = dict[str, list[Finish]]

_PLANKS = Finish(wood.planks, WOODS)
_FLOOR_TILES = Finish(tiles.floor_tiles, (CREAM, SAND, LIGHT_GREY, GREY, CHARCOAL, TERRACOTTA))
_PALE_TILES = Finish(tiles.floor_tiles, (LIGHT_GREY, CREAM, GREY))
_LINOLEUM = Finish(stone.linoleum, (CLINICAL, CLINICAL, LIGHT_GREY, SAND))
_TERRAZZO = Finish(stone.terrazzo, (LIGHT_GREY, CREAM, GREY))
_CONCRETE = Finish(stone.concrete, (GREY, GREY, LIGHT_GREY, SLATE))
_CARPET_TILES = Finish(cloth.carpet_tiles, (GREY, CHARCOAL, SLATE))
_HERRINGBONE = Finish(unseen_hard.herringbone, WOODS)
_CHIPBOARD = Finish(unseen_hard.chipboard, (PALE_WOOD, OAK))
_CORK = Finish(unseen_hard.cork, (OAK, KRAFT))
_BAMBOO = Finish(unseen_hard.bamboo, (PALE_WOOD, OAK, WALNUT))
_TRAVERTINE = Finish(unseen_hard.travertine, (CREAM, SAND, CHARCOAL))

FLOORS: ByRoom = {
    "kitchen": [
        _FLOOR_TILES,
        _FLOOR_TILES,
        _PLANKS,
        Finish(tiles.chequered_tiles, (WHITE, CREAM, CHARCOAL)),
        _TERRAZZO,
    ],
    "living_room": [
        _PLANKS,
        _PLANKS,
        _PLANKS,
        Finish(wood.block_parquet, WOODS),
        Finish(cloth.carpet, (SAND, GREY, CREAM)),
    ],
    "office": [_CARPET_TILES, _CARPET_TILES, Finish(cloth.carpet, (GREY, SLATE)), _PLANKS],
    "ward": [_LINOLEUM, _LINOLEUM, _LINOLEUM, _TERRAZZO, Finish(wood.planks, [PALE_WOOD])],
    "workshop": [_CONCRETE, _CONCRETE, _CONCRETE, Finish(wood.planks, [WEATHERED])],
    "lab": [_LINOLEUM, _LINOLEUM, _PALE_TILES, _TERRAZZO, Finish(stone.concrete, [LIGHT_GREY])],
    "bedroom": [_HERRINGBONE, _CORK, _BAMBOO, Finish(unseen_soft.sisal, (SAND, KRAFT, GREY))],
    "cafe": [
        _HERRINGBONE,
        Finish(unseen_hard.hexagons, (WHITE, TERRACOTTA, CHARCOAL, SAND)),
        Finish(unseen_hard.encaustic_tiles, (CREAM, GREY, SLATE)),
        _TRAVERTINE,
    ],
    "storeroom": [
        _CHIPBOARD,
        Finish(unseen_hard.tread_plate, (STEEL, GREY)),
        Finish(unseen_hard.studded_rubber, (CHARCOAL, GREY, SLATE)),
    ],
}

_WHITE_PAINT = Finish(coatings.plaster, (WHITE, WHITE, LIGHT_GREY), 128)
_WARM_PAINT = Finish(coatings.plaster, (WHITE, CREAM, PASTEL), 128)
_CLINICAL_PAINT = Finish(coatings.plaster, (CLINICAL, WHITE, CREAM), 128)
_WALL_TILES = Finish(tiles.glazed_tiles, [WHITE], 256)
_BRICKS = Finish(tiles.bricks, (TERRACOTTA, WHITE), 256)
_BLOCKS = Finish(tiles.painted_blocks, (WHITE, LIGHT_GREY, CREAM), 256)
_SPONGED = Finish(unseen_soft.sponged_paint, (CREAM, PASTEL, SAND), 256)
_SCALLOPS = Finish(unseen_soft.scalloped_wallpaper, (CREAM, PASTEL, SLATE), 256)
_RIBS = Finish(unseen_hard.ribbed_panels, (WHITE, LIGHT_GREY, SLATE, SAND), 256)

WALLS: ByRoom = {
    "kitchen": [_WARM_PAINT, _WARM_PAINT, _WHITE_PAINT, _WARM_PAINT, _WALL_TILES, _BRICKS],
    "living_room": [
        _WARM_PAINT,
        _WARM_PAINT,
        Finish(coatings.plaster, (SAND, SLATE, CLINICAL), 128),
        Finish(coatings.striped_wallpaper, (CREAM, PASTEL), 128),
        Finish(coatings.trellis_wallpaper, (CREAM, PASTEL, SLATE), 128),
    ],
    "office": [_WHITE_PAINT, _WHITE_PAINT, _WARM_PAINT, _CLINICAL_PAINT, _BRICKS],
    "ward": [_CLINICAL_PAINT],
    "workshop": [_BLOCKS, _BLOCKS, _BRICKS, Finish(stone.concrete, [LIGHT_GREY], 256)],
    "lab": [_WHITE_PAINT, _WHITE_PAINT, _CLINICAL_PAINT, _BLOCKS, _WALL_TILES],
    "bedroom": [_SPONGED, _SCALLOPS],
    "cafe": [_SPONGED, _SCALLOPS, _RIBS],
    "storeroom": [_RIBS, _RIBS, _SPONGED, _CHIPBOARD._replace(size=256)],
}

_VENEER = Finish(wood.veneer, WOODS)
_BOARDS = Finish(wood.glued_boards, WOODS)
_STAVES = Finish(wood.butcher_block, (PALE_WOOD, OAK, WALNUT))
_MARBLE = Finish(stone.marble, (WHITE, WHITE, CREAM, BLACK), 256)
_GRANITE = Finish(stone.granite, STONES, 256)
_PALE_LAMINATE = Finish(stone.laminate, (WHITE, LIGHT_GREY, CREAM))
_DARK_LAMINATE = Finish(stone.laminate, (BLACK, CHARCOAL, SLATE))
_STEEL = Finish(coatings.brushed_metal, [STEEL], 256)
_CLOTH_TONES = (DYED, DYED, MUTED, SLATE, DEEP, WHITE)
_CLOTHS = [
    Finish(family, _CLOTH_TONES, 256)
    for family in (cloth.stripes, cloth.gingham, cloth.windowpane, cloth.floral, cloth.plain_weave)
]
_UNSEEN_CLOTHS = [
    Finish(family, _CLOTH_TONES, 256)
    for family in (unseen_soft.dots, unseen_soft.tartan, unseen_soft.chevrons)
]

TABLE_TOPS: ByRoom = {
    "kitchen": [_BOARDS, _BOARDS, _STAVES, _MARBLE, _GRANITE, _PALE_LAMINATE],
    "living_room": [_VENEER, _VENEER, _VENEER, _BOARDS, _BOARDS, _MARBLE],
    "office": [_VENEER, _VENEER, _PALE_LAMINATE, _DARK_LAMINATE],
    "ward": [
        _PALE_LAMINATE,
        Finish(wood.veneer, [PALE_WOOD]),
        Finish(stone.laminate, [CLINICAL]),
        _STEEL,
    ],
    "workshop": [_STAVES, _BOARDS, _BOARDS, _STEEL, _DARK_LAMINATE],
    "lab": [_PALE_LAMINATE, _PALE_LAMINATE, _DARK_LAMINATE, _DARK_LAMINATE, _STEEL],
    "bedroom": [_BAMBOO, _BAMBOO, _CORK, _TRAVERTINE],
    "cafe": [_BAMBOO, _TRAVERTINE, Finish(unseen_hard.hexagons, (WHITE, CHARCOAL), 256)],
    "storeroom": [_CHIPBOARD, _CORK, Finish(unseen_hard.galvanised_steel, (STEEL, CHARCOAL), 256)],
}
TABLECLOTHS = Families(usual=[_CLOTHS[0], *_CLOTHS], unseen=_UNSEEN_CLOTHS)
#: In a randomised look, the other rooms have them too.
ROOMS_WITH_TABLECLOTHS = ("kitchen", "living_room")
