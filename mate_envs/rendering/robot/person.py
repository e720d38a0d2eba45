"""A person's shapes and colours on a G1's skeleton, for a partner who will be a real person."""

from collections.abc import Iterator
from typing import NamedTuple

import mujoco

from mate_envs.scene.shapes import LOOKS_ONLY, Vector, box, capsule, sphere

_SKIN = (0.8, 0.6, 0.48)
_HAIR = (0.2, 0.14, 0.1)
_SHIRT = (0.25, 0.35, 0.5)
_TROUSERS = (0.2, 0.21, 0.25)
_SHOES = (0.35, 0.25, 0.18)


class _Capsule(NamedTuple):
    """A part of the body, in the frame of one of the robot's links."""

    link: str
    diameter: float
    start: Vector
    end: Vector
    colour: Vector


def _trunk() -> Iterator[_Capsule]:
    yield _Capsule("pelvis", 0.18, (0, -0.05, -0.07), (0, 0.05, -0.07), _TROUSERS)
    for y in (-0.04, 0, 0.04):
        yield _Capsule("torso_link", 0.18, (0, y, 0.0), (0, 1.2 * y, 0.21), _SHIRT)
    yield _Capsule("torso_link", 0.08, (0, -0.14, 0.255), (0, 0.14, 0.255), _SHIRT)  # shoulders
    yield _Capsule("torso_link", 0.07, (0, 0, 0.27), (0, 0, 0.36), _SKIN)  # neck
    yield _Capsule("torso_link", 0.15, (0.01, 0, 0.39), (0.01, 0, 0.42), _SKIN)  # head


def _limbs(side: str) -> Iterator[_Capsule]:
    yield _Capsule(f"{side}_hip_yaw_link", 0.125, (0, 0, 0.12), (-0.07, 0, -0.17), _TROUSERS)
    yield _Capsule(f"{side}_knee_link", 0.1, (0, 0, 0), (0, 0, -0.26), _TROUSERS)
    yield _Capsule(f"{side}_ankle_roll_link", 0.07, (-0.03, 0, 0), (0.11, 0, 0), _SHOES)
    yield _Capsule(f"{side}_shoulder_yaw_link", 0.08, (0, 0, 0.1), (0.015, 0, -0.08), _SHIRT)
    yield _Capsule(f"{side}_elbow_link", 0.065, (0, 0, -0.01), (0.13, 0, -0.01), _SKIN)
    yield _Capsule(f"{side}_wrist_pitch_link", 0.052, (0, 0, 0), (0.09, 0, 0), _SKIN)


def _fingers(side: str) -> Iterator[_Capsule]:
    inward = 1 if side == "right" else -1
    for joint in (0, 1):
        thumb = f"{side}_hand_thumb_{joint + 1}_link"
        yield _Capsule(thumb, 0.023, (0, 0, 0), (0, inward * 0.042, 0), _SKIN)
        for finger, towards_middle in (("index", -0.019), ("middle", 0.019)):
            link = f"{side}_hand_{finger}_{joint}_link"
            for z in (0, towards_middle):  # two fingers for each of the G1's
                yield _Capsule(link, 0.019, (0, 0, z), (0.043, 0, z), _SKIN)


def add_person(spec: mujoco.MjSpec, agent: str) -> list[mujoco.MjsGeom]:
    """Add the visual geoms of a person to a robot's links.

    Args:
        spec: The scene.
        agent: The robot's name.

    Returns:
        The new geoms.
    """

    def link(name: str) -> mujoco.MjsBody:
        return spec.body(f"{agent}/{name}")

    def add(part: _Capsule) -> mujoco.MjsGeom:
        body = link(part.link)
        return capsule(body, part.diameter, part.start, part.end, part.colour, **LOOKS_ONLY)

    geoms = [add(part) for part in _trunk()]
    geoms.append(sphere(link("torso_link"), 0.16, (-0.008, 0, 0.435), _HAIR, **LOOKS_ONLY))
    for side in ("left", "right"):
        geoms += [add(part) for part in _limbs(side)]
        palm = link(f"{side}_wrist_yaw_link")
        geoms.append(box(palm, (0.085, 0.03, 0.08), (0.082, 0, 0), _SKIN, **LOOKS_ONLY))
        geoms += [add(part) for part in _fingers(side)]
    return geoms
