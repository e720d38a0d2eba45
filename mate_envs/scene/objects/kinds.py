"""The kinds of object that can be named, and that `object="random"` samples from.

A ring is (height, width), or (height, width, length), in shares of the object's size. The order of
the kinds and their ranges are part of what a seed means.
"""

from mate_envs.scene.objects.form import Finish, Kind, Outline, detail, part

_RED = (0.8, 0.1, 0.1)
_ORANGE = (0.93, 0.5, 0.1)
_YELLOW = (0.95, 0.78, 0.15)
_PURPLE = (0.45, 0.2, 0.55)
_PINK = (0.92, 0.45, 0.6)
_TEAL = (0.1, 0.52, 0.55)
_NAVY = (0.12, 0.18, 0.42)
_BRIGHT = (_RED, _ORANGE, _YELLOW, _PURPLE, _TEAL, _NAVY)
_BOX = Outline.RECTANGLE

WATER_BOTTLE = Kind(
    "water_bottle",
    parts=(
        part(Finish.CLEAR, (0, 1), (0.74, 1), label=(0.42, 0.66)),
        part(Finish.CLEAR, (0.74, 1), (0.81, 0.88), (0.87, 0.66), (0.92, 0.38)),
        part(Finish.ACCENT, (0.92, 0.45), (1, 0.45)),
    ),
    width_m=(0.056, 0.076),
    height_m=(0.19, 0.29),
    kg_per_litre=(0.3, 0.9),
    colours=((0.6, 0.8, 0.93), (0.72, 0.86, 0.92), (0.55, 0.82, 0.8)),
)
SODA_BOTTLE = Kind(
    "soda_bottle",
    parts=(
        part(Finish.CLEAR, (0, 0.88), (0.05, 1), (0.13, 1), (0.28, 0.82)),
        part(Finish.CLEAR, (0.28, 0.82), (0.44, 1)),
        part(Finish.CLEAR, (0.44, 1), (0.64, 1), (0.76, 0.8), (0.93, 0.36), label=(0.45, 0.63)),
        part(Finish.ACCENT, (0.93, 0.44), (1, 0.44)),
    ),
    width_m=(0.06, 0.076),
    height_m=(0.2, 0.3),
    kg_per_litre=(0.4, 0.95),
    colours=((0.2, 0.09, 0.05), (0.95, 0.5, 0.08), (0.85, 0.82, 0.3)),
)
WINE_BOTTLE = Kind(
    "wine_bottle",
    parts=(
        part(Finish.GLASS, (0, 1), (0.62, 1), label=(0.18, 0.5)),
        part(Finish.GLASS, (0.62, 1), (0.67, 0.92), (0.71, 0.7), (0.74, 0.4)),
        part(Finish.GLASS, (0.74, 0.39), (0.86, 0.39)),
        part(Finish.ACCENT, (0.86, 0.4), (1, 0.4)),
    ),
    width_m=(0.066, 0.076),
    height_m=(0.28, 0.32),
    kg_per_litre=(0.5, 1.0),
    colours=((0.1, 0.22, 0.1), (0.22, 0.06, 0.08), (0.5, 0.5, 0.18)),
)
SHAMPOO_BOTTLE = Kind(
    "shampoo_bottle",
    parts=(
        part(
            Finish.PLASTIC,
            *((0, 0.88), (0.3, 1), (0.7, 0.98), (0.82, 0.84), (0.87, 0.7, 0.5)),
            outline=Outline.OVAL,
            label=(0.25, 0.68),
        ),
        part(Finish.WHITE, (0.87, 0.7), (1, 0.7)),
    ),
    width_m=(0.042, 0.052),
    oblong=(1.5, 1.8),
    height_m=(0.17, 0.23),
    kg_per_litre=(0.4, 1.0),
    colours=(_PINK, _TEAL, _PURPLE, _YELLOW),
)
SODA_CAN = Kind(
    "soda_can",
    parts=(
        part(Finish.PRINTED, (0, 1), (0.92, 1), label=(0.42, 0.62)),
        part(Finish.STEEL, (0.92, 1), (0.985, 0.82)),
        detail(Finish.STEEL, (0.985, 1), 0.85),
        detail(Finish.BLACK, (1, 1.003), 0.25, shift=0.2),
    ),
    width_m=(0.053, 0.066),
    height_m=(0.115, 0.168),
    kg_per_litre=(0.5, 1.0),
    colours=_BRIGHT,
)
SPRAY_CAN = Kind(
    "spray_can",
    parts=(
        part(Finish.PRINTED, (0, 1), (0.86, 1), label=(0.3, 0.6)),
        part(Finish.STEEL, (0.86, 0.96), (0.91, 0.8), (0.94, 0.45)),
        part(Finish.WHITE, (0.94, 0.3), (1, 0.3)),
        detail(Finish.STEEL, (0, 0.015), 1.03),
        detail(Finish.STEEL, (0.85, 0.865), 1.03),
    ),
    width_m=(0.045, 0.065),
    height_m=(0.16, 0.28),
    kg_per_litre=(0.3, 0.75),
    colours=_BRIGHT,
)
FOOD_TIN = Kind(
    "food_tin",
    parts=(
        part(Finish.STEEL, (0, 1), (1, 1), label=(0.07, 0.93)),
        detail(Finish.STEEL, (0, 0.03), 1.03),
        detail(Finish.STEEL, (0.97, 1.005), 1.03),
    ),
    width_m=(0.066, 0.078),
    height_m=(0.105, 0.125),
    kg_per_litre=(0.9, 1.1),
    colours=(_RED, _TEAL, _YELLOW, _ORANGE),
)
JAM_JAR = Kind(
    "jam_jar",
    parts=(
        part(Finish.GLASS, (0, 0.92), (0.05, 1), (0.76, 1), (0.87, 0.8), label=(0.22, 0.62)),
        part(Finish.ACCENT, (0.87, 0.87), (1, 0.87)),
    ),
    width_m=(0.062, 0.08),
    height_m=(0.11, 0.15),
    kg_per_litre=(0.6, 1.2),
    colours=((0.55, 0.06, 0.1), (0.88, 0.5, 0.08), (0.25, 0.08, 0.25)),
)
COFFEE_CUP = Kind(
    "coffee_cup",
    parts=(
        part(Finish.WHITE, (0, 0.64), (0.9, 0.95), label=(0.3, 0.68)),
        part(Finish.BLACK, (0.9, 1), (0.94, 1), (1, 0.8)),
    ),
    width_m=(0.076, 0.09),
    height_m=(0.115, 0.16),
    kg_per_litre=(0.3, 0.85),
    colours=((0.62, 0.44, 0.26), (0.4, 0.22, 0.12), _RED),
)
SNACK_TUBE = Kind(
    "snack_tube",
    parts=(
        part(Finish.PRINTED, (0, 1), (1, 1), label=(0.55, 0.8)),
        detail(Finish.STEEL, (0, 0.012), 1.02),
        detail(Finish.WHITE, (0.965, 1.003), 1.04),
    ),
    width_m=(0.066, 0.078),
    height_m=(0.2, 0.27),
    kg_per_litre=(0.12, 0.25),
    colours=_BRIGHT,
)
VACUUM_FLASK = Kind(
    "vacuum_flask",
    parts=(
        part(Finish.PLASTIC, (0, 1), (0.76, 1)),
        part(Finish.STEEL, (0.76, 1), (0.97, 0.92), (1, 0.8)),
        detail(Finish.BLACK, (0.745, 0.775), 1.02),
        detail(Finish.STEEL, (0, 0.06), 1.02),
    ),
    width_m=(0.06, 0.076),
    height_m=(0.21, 0.3),
    kg_per_litre=(0.4, 0.75),
    colours=(_RED, _NAVY, (0.25, 0.33, 0.22), _ORANGE),
)
MILK_CARTON = Kind(
    "milk_carton",
    parts=(
        part(Finish.WHITE, (0, 1), (0.84, 1), outline=_BOX, label=(0.06, 0.66)),
        part(Finish.PLASTIC, (0.84, 1), (0.95, 0.06, 1), outline=_BOX),
        part(Finish.WHITE, (0.95, 0.06, 1), (1, 0.06, 1), outline=_BOX),
        detail(Finish.WHITE, (0.87, 0.935), 0.3, shift=-0.27),
    ),
    width_m=(0.055, 0.07),
    height_m=(0.15, 0.26),
    kg_per_litre=(0.3, 0.8),
    colours=(_RED, _NAVY, _TEAL),
)
JUICE_CARTON = Kind(
    "juice_carton",
    parts=(
        part(Finish.PRINTED, (0, 1), (0.94, 1), outline=_BOX, label=(0.55, 0.78)),
        part(Finish.WHITE, (0.94, 0.5), (1, 0.5)),
    ),
    width_m=(0.045, 0.06),
    oblong=(1.3, 1.55),
    height_m=(0.13, 0.26),
    kg_per_litre=(0.3, 0.8),
    colours=(_ORANGE, _YELLOW, _RED, _PURPLE),
)
CRACKER_BOX = Kind(
    "cracker_box",
    parts=(part(Finish.PRINTED, (0, 1), (1, 1), outline=_BOX, label=(0.6, 0.85)),),
    width_m=(0.045, 0.06),
    oblong=(1.8, 2.3),
    height_m=(0.16, 0.26),
    kg_per_litre=(0.15, 0.3),
    colours=_BRIGHT,
)

KINDS = (
    WATER_BOTTLE,
    SODA_BOTTLE,
    WINE_BOTTLE,
    SHAMPOO_BOTTLE,
    SODA_CAN,
    SPRAY_CAN,
    FOOD_TIN,
    JAM_JAR,
    COFFEE_CUP,
    SNACK_TUBE,
    VACUUM_FLASK,
    MILK_CARTON,
    JUICE_CARTON,
    CRACKER_BOX,
)
