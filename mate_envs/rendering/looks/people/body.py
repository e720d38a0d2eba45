"""A person's trunk and limbs, fitted to the links of a G1."""

import functools
from collections import defaultdict

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.rendering.looks.modelling.builder import Builder
from mate_envs.rendering.looks.modelling.lofts import ovals
from mate_envs.rendering.looks.modelling.material import Material
from mate_envs.rendering.looks.modelling.triangles import Triangles
from mate_envs.rendering.looks.people.appearance import Appearance
from mate_envs.rendering.looks.people.head import add_head

# Each of these lists sections as for `ovals`: along the part, its depth, its width, and the offset.
_HIPS = np.array(
    [
        (-0.175, 0.01, 0.01, 0),
        (-0.155, 0.13, 0.2, -0.003),
        (-0.1, 0.175, 0.265, -0.008),
        (-0.04, 0.155, 0.235, -0.003),
        (0.05, 0.12, 0.17, 0),
    ]
)
_CHEST = np.array(
    [
        (-0.1, 0.185, 0.27, 0),
        (-0.03, 0.172, 0.24, 0.002),
        (0.05, 0.162, 0.218, 0.004),
        (0.13, 0.174, 0.236, 0.008),
        (0.195, 0.17, 0.262, 0.007),
        (0.235, 0.148, 0.33, 0.003),
        (0.262, 0.122, 0.32, 0),
        (0.286, 0.096, 0.2, -0.003),
        (0.305, 0.074, 0.084, -0.002),
    ]
)
_WAIST_SHARES = np.array([0.3, 0.8, 1, 0.5, 0, 0, 0, 0, 0])
_GIRTH_SHARES = np.array([1, 1, 1, 1, 0.8, 0.4, 0.3, 0.3, 0])
_THIGH = np.array(
    [
        (-0.222, 0.004, 0.004, -0.078),
        (-0.207, 0.07, 0.068, -0.078),
        (-0.177, 0.094, 0.09, -0.078),
        (-0.08, 0.112, 0.106, -0.058),
        (0.04, 0.138, 0.128, -0.03),
        (0.13, 0.145, 0.135, -0.016),
        (0.19, 0.09, 0.08, -0.01),
    ]
)
_SHIN = np.array(
    [
        (-0.305, 0.058, 0.052, 0),
        (-0.24, 0.058, 0.054, -0.002),
        (-0.1, 0.092, 0.084, -0.008),
        (0, 0.088, 0.084, 0),
        (0.03, 0.06, 0.06, 0),
    ]
)
_TROUSER_LEG = np.array(
    [
        (-0.285, 0.08, 0.072, 0),
        (-0.1, 0.096, 0.09, -0.004),
        (0, 0.094, 0.09, 0),
        (0.03, 0.065, 0.065, 0),
    ]
)
_UPPER_ARM = np.array(
    [
        (-0.112, 0.004, 0.004, 0.016),
        (-0.102, 0.044, 0.044, 0.016),
        (-0.081, 0.06, 0.06, 0.016),
        (0.0, 0.072, 0.068, 0.008),
        (0.085, 0.078, 0.07, 0),
        (0.114, 0.058, 0.05, 0),
        (0.125, 0.004, 0.004, 0),
    ]
)
_FOREARM = np.array(
    [
        (-0.028, 0.004, 0.004, 0),
        (-0.018, 0.044, 0.044, 0.002),
        (0.005, 0.06, 0.06, 0.004),
        (0.05, 0.064, 0.06, 0.008),
        (0.138, 0.05, 0.046, 0.01),
        (0.155, 0.03, 0.03, 0.01),
    ]
)
_WRIST = np.array([(-0.015, 0.036, 0.036, 0), (0, 0.05, 0.046, 0), (0.052, 0.047, 0.038, 0)])
_PALM = np.array(
    [
        (-0.018, 0.02, 0.02, 0),
        (0, 0.048, 0.039, 0),
        (0.035, 0.056, 0.038, 0),
        (0.07, 0.082, 0.04, 0),
        (0.118, 0.088, 0.03, 0),
        (0.13, 0.06, 0.004, 0),
    ]
)
_SHOE = np.array(
    [
        (-0.06, 0.004, 0.004, 0.005),
        (-0.053, 0.056, 0.052, 0),
        (-0.005, 0.086, 0.07, -0.011),
        (0.05, 0.06, 0.078, 0.003),
        (0.11, 0.042, 0.07, 0.012),
        (0.133, 0.024, 0.04, 0.017),
        (0.137, 0.002, 0.002, 0.018),
    ]
)
_SOLE = Material((0.85, 0.84, 0.8))


def _thickened(sections: Array, factor: float | Array) -> Array:
    thickened = sections.copy()
    thickened[:, 1:3] *= np.reshape(factor, (-1, 1))
    return thickened


def _forward(thing: Builder) -> Builder:
    """A frame in which `ovals` lie along x. Their depth is then vertical, and their offset down."""
    return thing.at(pitch=np.pi / 2)


@functools.cache
def _phalanx(diameter: float, length: float) -> Triangles:
    """Half of a finger, along z, with round ends."""
    outline = [(-0.5 * diameter, 0.05), (0, 1), (length, 0.92), (length + 0.42 * diameter, 0.3)]
    outline.append((length + 0.45 * diameter, 0.01))
    return ovals([(z, share * diameter, share * diameter, 0) for z, share in outline], 6)


def _add_leg(links: dict[str, Builder], side: str, person: Appearance) -> None:
    inward = 1 if side == "right" else -1
    # The robot's hips are wider than a person's, so the thigh leans in from the knee.
    thigh = links[f"{side}_hip_yaw_link"].at((0, 0.022 * inward, 0), roll=-0.125 * inward)
    sections = _thickened(_THIGH, person.girth)
    if person.wears_shorts:
        thigh.add(ovals(sections[:5]), person.skin)
        thigh.add(ovals(_thickened(sections[3:], np.array([1.15, 1.05, 1, 1]))), person.trousers)
    else:
        thigh.add(ovals(sections), person.trousers)
    shin = links[f"{side}_knee_link"]
    if person.wears_shorts:
        shin.add(ovals(_thickened(_SHIN, person.girth)), person.skin)
    else:
        shin.add(ovals(_thickened(_TROUSER_LEG, person.girth)), person.trousers)
    foot = links[f"{side}_ankle_roll_link"]
    _forward(foot).add(ovals(_SHOE), person.shoes)
    foot.add(ovals([(z, 0.208, 0.084, 0.038) for z in (-0.035, -0.022)], 12), _SOLE)
    foot.add(ovals([(-0.022, 0.208, 0.084, 0.038), (-0.021, 0.01, 0.01, 0.038)], 12), _SOLE)


def _add_arm(links: dict[str, Builder], side: str, person: Appearance) -> None:
    upper_arm = links[f"{side}_shoulder_yaw_link"]
    sections = _thickened(_UPPER_ARM, person.girth)
    if person.has_long_sleeves:
        upper_arm.add(ovals(_thickened(sections, 1.07)), person.shirt)
    else:
        upper_arm.add(ovals(sections[:5]), person.skin)
        upper_arm.add(
            ovals(_thickened(sections[3:], np.array([1.17, 1.08, 1.07, 1]))), person.shirt
        )
    sleeve = person.shirt if person.has_long_sleeves else person.skin
    forearm = _thickened(_FOREARM, 1.08 if person.has_long_sleeves else 1)
    forearm[:4] = _thickened(forearm[:4], person.girth)
    _forward(links[f"{side}_elbow_link"]).add(ovals(forearm), sleeve)
    _forward(links[f"{side}_wrist_pitch_link"]).add(ovals(_WRIST), person.skin)


def _add_hand(links: dict[str, Builder], side: str, skin: Material) -> None:
    """Every person's hands are as large as the robot's, since they hold things."""
    inward = 1 if side == "right" else -1
    _forward(links[f"{side}_wrist_yaw_link"]).add(ovals(_PALM), skin, (0, -0.003 * inward, 0))
    for joint, taper in ((0, 1.0), (1, 0.9)):
        length = 0.046 * taper
        thumb = links[f"{side}_hand_thumb_{joint + 1}_link"].at(roll=-inward * np.pi / 2)
        thumb.add(_phalanx(0.026 * taper, length), skin)
        for finger, upward in (("index", 1), ("middle", -1)):
            link = _forward(links[f"{side}_hand_{finger}_{joint}_link"])
            for z in (0.003, -0.018):  # two fingers for each of the G1's
                link.add(_phalanx(0.021 * taper, length), skin, (-upward * z, 0, 0))


def model_person(person: Appearance) -> dict[str, Builder]:
    """Returns the parts of the `person`, by the link of the robot that each is fixed to."""
    links: dict[str, Builder] = defaultdict(Builder)
    links["pelvis"].add(ovals(_thickened(_HIPS, person.girth), 12), person.trousers)
    girths = (1 + (person.girth - 1) * _GIRTH_SHARES) * (1 + (person.waist - 1) * _WAIST_SHARES)
    links["torso_link"].add(ovals(_thickened(_CHEST, girths), 14), person.shirt)
    add_head(links["torso_link"], person)
    for side in ("left", "right"):
        _add_leg(links, side, person)
        _add_arm(links, side, person)
        _add_hand(links, side, person.skin)
    return links
