"""A person's shapes and colours on a G1's skeleton, for a partner who will be a person on hardware."""

import mujoco

from mate_envs.scene.shapes import LOOKS_ONLY, ball, box, rod

_SKIN, _HAIR, _SHIRT = (0.8, 0.6, 0.48), (0.2, 0.14, 0.1), (0.25, 0.35, 0.5)
_TROUSERS, _SHOES = (0.2, 0.21, 0.25), (0.35, 0.25, 0.18)


def add_person(spec: mujoco.MjSpec, agent: str) -> list[mujoco.MjsGeom]:
    """Returns the geoms that it added."""

    def link(name: str) -> mujoco.MjsBody:
        return spec.body(f"{agent}/{name}")

    torso = link("torso_link")
    geoms = [
        rod(link("pelvis"), 0.18, (0, -0.05, -0.07), (0, 0.05, -0.07), _TROUSERS, **LOOKS_ONLY),
        *(
            rod(torso, 0.18, (0, y, 0.0), (0, 1.2 * y, 0.21), _SHIRT, **LOOKS_ONLY)
            for y in (-0.04, 0, 0.04)
        ),
        rod(torso, 0.08, (0, -0.14, 0.255), (0, 0.14, 0.255), _SHIRT, **LOOKS_ONLY),
        rod(torso, 0.07, (0, 0, 0.27), (0, 0, 0.36), _SKIN, **LOOKS_ONLY),
        rod(torso, 0.15, (0.01, 0, 0.39), (0.01, 0, 0.42), _SKIN, **LOOKS_ONLY),
        ball(torso, 0.16, (-0.008, 0, 0.435), _HAIR, **LOOKS_ONLY),
    ]
    for side, inward in (("left", -1), ("right", 1)):
        geoms += [
            rod(
                link(f"{side}_hip_yaw_link"),
                0.125,
                (0, 0, 0.12),
                (-0.07, 0, -0.17),
                _TROUSERS,
                **LOOKS_ONLY,
            ),
            rod(link(f"{side}_knee_link"), 0.1, (0, 0, 0), (0, 0, -0.26), _TROUSERS, **LOOKS_ONLY),
            rod(
                link(f"{side}_ankle_roll_link"),
                0.07,
                (-0.03, 0, 0),
                (0.11, 0, 0),
                _SHOES,
                **LOOKS_ONLY,
            ),
            rod(
                link(f"{side}_shoulder_yaw_link"),
                0.08,
                (0, 0, 0.1),
                (0.015, 0, -0.08),
                _SHIRT,
                **LOOKS_ONLY,
            ),
            rod(
                link(f"{side}_elbow_link"),
                0.065,
                (0, 0, -0.01),
                (0.13, 0, -0.01),
                _SKIN,
                **LOOKS_ONLY,
            ),
            rod(
                link(f"{side}_wrist_pitch_link"),
                0.052,
                (0, 0, 0),
                (0.09, 0, 0),
                _SKIN,
                **LOOKS_ONLY,
            ),
            box(
                link(f"{side}_wrist_yaw_link"),
                (0.085, 0.03, 0.08),
                (0.082, 0, 0),
                _SKIN,
                **LOOKS_ONLY,
            ),
        ]
        for joint in (0, 1):
            thumb = link(f"{side}_hand_thumb_{joint + 1}_link")
            geoms.append(rod(thumb, 0.023, (0, 0, 0), (0, inward * 0.042, 0), _SKIN, **LOOKS_ONLY))
            for finger, towards_middle in (
                ("index", -0.019),
                ("middle", 0.019),
            ):  # two fingers for each of the G1's
                bone = link(f"{side}_hand_{finger}_{joint}_link")
                geoms += [
                    rod(bone, 0.019, (0, 0, z), (0.043, 0, z), _SKIN, **LOOKS_ONLY)
                    for z in (0, towards_middle)
                ]
    return geoms
