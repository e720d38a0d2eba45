"""The default action: walking, pelvis height, waist yaw, 14 arm joints and one grip per hand."""

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.base.compiled import compiled
from mate_envs.base.dispatch import dispatched
from mate_envs.robot import g1, hand
from mate_envs.robot.actions.layout import ActionEntry, ActionLayout, Part
from mate_envs.robot.readings import JOINT_POS, Readings

_TARGETS = 18  # the height, the waist's yaw, 14 arm joints and two grips


def _arm_entries() -> list[ActionEntry]:
    entries = []
    joints = zip(g1.JOINT_NAMES[g1.ARMS], g1.ARM_RANGE, g1.ARMS_READY, strict=True)
    for name, (low, high), ready in joints:
        part = Part.LEFT_ARM if name.startswith("left") else Part.RIGHT_ARM
        entries.append(ActionEntry(name, part, low, high, g1.ARM_SPEED_RAD_S, ready))
    return entries


def _measure(readings: Readings, pelvis_heights: Array) -> Array:
    measured = np.empty((len(readings.rows), _TARGETS), like=pelvis_heights)
    write_measured(readings.rows, pelvis_heights, measured)
    return measured


@dispatched
@compiled
def write_measured(rows: Array, pelvis_heights: Array, measured: Array) -> None:
    """Fill in the `measured` targets, from the `rows` of the readings and the `pelvis_heights`."""
    angles = rows[:, JOINT_POS]
    for robot in range(len(rows)):
        measured[robot, 0] = pelvis_heights[robot] - g1.STANDING_HEIGHT_M
        measured[robot, 1] = angles[robot, g1.WAIST.start]
        for number, angle in enumerate(angles[robot, g1.ARMS]):
            measured[robot, 2 + number] = angle
    hand.locate_on_paths(angles[:, g1.FINGERS], measured[:, -2:])


LAYOUT = ActionLayout(
    mode="standard",
    entries=[
        ActionEntry("forward_speed", Part.VELOCITY, -0.6, 0.9),
        ActionEntry("leftward_speed", Part.VELOCITY, -0.35, 0.35),
        ActionEntry("yaw_rate", Part.VELOCITY, -0.9, 0.9),
        ActionEntry("pelvis_height", Part.POSTURE, -0.2, 0.01, g1.HEIGHT_SPEED_M_S),
        ActionEntry("waist_yaw", Part.POSTURE, -0.8, 0.8, g1.WAIST_SPEED_RAD_S),
        *_arm_entries(),
        ActionEntry("left_grip", Part.LEFT_HAND, 0, 1, g1.GRIP_SPEED_PER_S),
        ActionEntry("right_grip", Part.RIGHT_HAND, 0, 1, g1.GRIP_SPEED_PER_S),
    ],
    finger_targets=hand.finger_targets,
    measure=_measure,
)
