"""A target angle for each of the 43 joints, and no walker: the user keeps the robot up."""

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.robot import g1, hand
from mate_envs.robot.actions.layout import ActionEntry, ActionLayout, Part
from mate_envs.robot.readings import Readings

# The servos get each target at once. This is only the rate of a relative action of 1.
_RELATIVE_SPEED_RAD_S = 10.0


def _entries() -> list[ActionEntry]:
    parts = [Part.LOWER_BODY] * g1.LOWER_BODY.stop
    for limb, names in (("arm", g1.ARM_JOINTS), ("hand", g1.FINGER_JOINTS)):
        for side in g1.SIDES:
            parts += [Part(f"{side}_{limb}")] * len(names)
    start_pose = np.concatenate([g1.LOWER_BODY_READY, g1.ARMS_READY, hand.OPEN])
    joints = zip(g1.JOINT_NAMES, parts, g1.JOINT_RANGE, start_pose, strict=True)
    return [
        ActionEntry(name, part, low, high, _RELATIVE_SPEED_RAD_S, ready, closes_hand=False)
        for name, part, (low, high), ready in joints
    ]


def _measure(readings: Readings, pelvis_heights: Array) -> Array:
    return readings.joint_pos.copy()


LAYOUT = ActionLayout(
    mode="joints",
    entries=_entries(),
    finger_targets=np.copy,
    measure=_measure,
    fallen_height_m=g1.FALLEN_FROM_SQUAT_M,
)
