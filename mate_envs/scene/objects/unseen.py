"""The kinds of object that only `object="unseen"` gives. Tune nothing on them."""

from mate_envs.scene.objects.form import Finish, Kind, Outline, detail, part

VASE = Kind(
    "vase",
    parts=(
        part(Finish.GLAZE, (0, 0.68), (0.08, 0.9), (0.2, 1), (0.32, 0.9), (0.46, 0.52)),
        part(Finish.GLAZE, (0.46, 0.52), (0.84, 0.46)),
        part(Finish.GLAZE, (0.84, 0.46), (1, 0.72)),
        detail(Finish.BLACK, (1, 1.002), 0.6),
    ),
    width_m=(0.078, 0.096),
    height_m=(0.19, 0.29),
    kg_per_litre=(0.45, 0.8),
    colours=((0.75, 0.38, 0.22), (0.5, 0.68, 0.66), (0.9, 0.87, 0.8), (0.15, 0.2, 0.45)),
)
PEPPER_MILL = Kind(
    "pepper_mill",
    parts=(
        part(Finish.WOOD, (0, 1), (0.1, 1), (0.42, 0.66)),
        part(Finish.WOOD, (0.42, 0.66), (0.7, 0.9), (0.74, 0.9), (0.77, 0.55)),
        part(Finish.WOOD, (0.77, 0.55), (0.82, 0.86), (0.88, 0.92), (0.94, 0.74), (0.97, 0.4)),
        part(Finish.STEEL, (0.97, 0.2), (1, 0.2)),
    ),
    width_m=(0.056, 0.068),
    height_m=(0.16, 0.3),
    kg_per_litre=(0.55, 0.8),
    colours=((0.36, 0.2, 0.1), (0.72, 0.53, 0.32), (0.45, 0.14, 0.09)),
)
CHOCOLATE_BAR = Kind(
    "chocolate_bar",
    parts=(part(Finish.PRINTED, (0, 1), (1, 1), outline=Outline.TRIANGLE, label=(0.2, 0.32)),),
    width_m=(0.048, 0.06),
    oblong=(1.155, 1.155),
    height_m=(0.2, 0.3),
    kg_per_litre=(0.6, 0.85),
    colours=((0.9, 0.78, 0.45), (0.3, 0.16, 0.1), (0.7, 0.12, 0.14)),
)
FLASHLIGHT = Kind(
    "flashlight",
    parts=(
        part(Finish.BLACK, (0, 1), (0.12, 1), (0.26, 0.58)),
        part(Finish.PLASTIC, (0.26, 0.58), (0.93, 0.58)),
        part(Finish.BLACK, (0.93, 0.62), (1, 0.62)),
        detail(Finish.STEEL, (0, 0.025), 1.02),
        detail(Finish.BLACK, (0.34, 0.41), 0.22, shift=-0.21),
    ),
    width_m=(0.06, 0.076),
    height_m=(0.18, 0.3),
    kg_per_litre=(0.8, 1.4),
    colours=((0.95, 0.75, 0.1), (0.78, 0.1, 0.1), (0.35, 0.37, 0.4)),
)

UNSEEN_KINDS = (VASE, PEPPER_MILL, CHOCOLATE_BAR, FLASHLIGHT)
