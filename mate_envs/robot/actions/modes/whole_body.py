"""The standard action with a deep squat, a forward lean, and four values for each hand."""

from dataclasses import replace

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.robot import fingers, g1
from mate_envs.robot.actions.layout import LEAN, ActionEntry, ActionLayout, Part
from mate_envs.robot.actions.modes.standard import LAYOUT as STANDARD
from mate_envs.robot.kinematics import torso_leans
from mate_envs.robot.readings import Readings


def _body_entries() -> list[ActionEntry]:
    entries = list(STANDARD.entries[: STANDARD.hands.start])
    lowest = g1.SQUAT_HEIGHT_M - g1.STANDING_HEIGHT_M
    entries[STANDARD.height] = replace(entries[STANDARD.height], low=lowest)
    return [*entries, ActionEntry(LEAN, Part.POSTURE, 0, g1.MAX_LEAN_RAD, g1.LEAN_SPEED_RAD_S)]


def _hand_entries(side: str) -> list[ActionEntry]:
    rotation, *curls = (
        ActionEntry(f"{side}_{name}", Part(f"{side}_hand"), 0, 1, g1.GRIP_SPEED_PER_S)
        for name in fingers.VALUES
    )
    return [replace(rotation, ready=fingers.THUMB_CENTRED, closes_hand=False), *curls]


def _measure(readings: Readings, pelvis_heights: Array) -> Array:
    without_grips = STANDARD.measure(readings, pelvis_heights)[:, : -len(g1.SIDES)]
    hands = fingers.measured_values(readings.joint_pos[:, g1.FINGERS])
    return np.column_stack([without_grips, torso_leans(readings), hands])


LAYOUT = ActionLayout(
    mode="whole_body",
    entries=[*_body_entries(), *_hand_entries("left"), *_hand_entries("right")],
    finger_targets=fingers.finger_targets,
    measure=_measure,
    fallen_height_m=g1.FALLEN_FROM_SQUAT_M,
)
