"""The kinds of room that only `look="unseen"` gives. All their furniture is unseen too."""

from mate_envs.rendering.looks.furniture import unseen_bedroom as bedroom
from mate_envs.rendering.looks.furniture import unseen_cafe as cafe
from mate_envs.rendering.looks.furniture import unseen_decor as decor
from mate_envs.rendering.looks.furniture import unseen_storeroom as storeroom
from mate_envs.rendering.looks.furniture.palette import Scheme
from mate_envs.rendering.looks.rooms import colours
from mate_envs.rendering.looks.rooms.architecture import (
    curtained_window,
    high_window,
    house_door,
    roller_door,
    swing_door,
    tall_window,
)
from mate_envs.rendering.looks.rooms.plan import Plan, Row

_DRESSING = (bedroom.clothes_rail, bedroom.linen_shelves, bedroom.laundry_basket, decor.cactus)
_HANGINGS = (decor.round_mirror, decor.wall_hanging, decor.bunting, decor.hanging_basket)

BEDROOM = Plan(
    scheme=Scheme(colours.PAINTED, colours.UPHOLSTERY, colours.WARM),
    backs=[Row((bedroom.double_bed, bedroom.wardrobe, curtained_window), _DRESSING, _HANGINGS)],
    sides=(
        Row((bedroom.dressing_table, curtained_window), _DRESSING, _HANGINGS),
        Row((house_door, bedroom.wardrobe), _DRESSING, _HANGINGS),
    ),
    front=Row((house_door, bedroom.dressing_table), _DRESSING, _HANGINGS),
    corner=[decor.cactus],
    is_homely=True,
    rug_chance=0.7,
)

_SEATS = (cafe.bistro_table, cafe.bar_ledge, cafe.booth, decor.cactus)

CAFE = Plan(
    scheme=Scheme(colours.PAINTED, colours.UPHOLSTERY, colours.WARM),
    backs=[Row([cafe.coffee_bar], (*_SEATS, cafe.sandwich_board), (high_window, *_HANGINGS))],
    sides=(
        Row((cafe.booth, cafe.bistro_table), _SEATS, (high_window, *_HANGINGS)),
        Row((swing_door, cafe.sandwich_board), _SEATS, _HANGINGS),
    ),
    front=Row((tall_window, cafe.bistro_table), _SEATS, _HANGINGS),
    corner=(decor.cactus, decor.umbrella_stand),
    is_homely=True,
)

_GOODS = (storeroom.crates, storeroom.drums, storeroom.sack_truck)

STOREROOM = Plan(
    scheme=Scheme(colours.MACHINE, colours.LINEN, colours.BRIGHT),
    backs=[
        Row(
            main=(storeroom.pallet_rack, storeroom.pallet_rack, storeroom.loaded_pallet),
            fillers=(storeroom.pallet_rack, *_GOODS),
            hung=(storeroom.bay_label, high_window),
        )
    ],
    sides=(
        Row((storeroom.pallet_rack, storeroom.loaded_pallet), _GOODS, [storeroom.bay_label]),
        Row((roller_door, storeroom.loaded_pallet), _GOODS, [storeroom.bay_label]),
    ),
    front=Row([swing_door], _GOODS, (high_window, storeroom.bay_label)),
    corner=[decor.umbrella_stand],
    has_safety_line=True,
)

PLANS = {"bedroom": BEDROOM, "cafe": CAFE, "storeroom": STOREROOM}
