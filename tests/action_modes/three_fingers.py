"""A second action mode, in one file: the standard action with a grip for each finger."""

import numpy as np

from mate_envs.robot import g1, hand
from mate_envs.robot.actions import STANDARD, ActionEntry, ActionLayout, Part

FINGERS = ("thumb", "middle", "index")
#: The finger that each of the 14 joints belongs to.
FINGER_OF_JOINT = np.array([FINGERS.index(name.split("_")[0]) for name in g1.FINGER_JOINTS * 2])


def finger_targets(grips):
    by_finger = grips.reshape(len(grips), len(g1.SIDES), len(FINGERS))
    angles = np.zeros((len(grips), len(FINGER_OF_JOINT)))
    for finger in range(len(FINGERS)):
        joints = finger == FINGER_OF_JOINT
        angles[:, joints] = hand.finger_targets(by_finger[..., finger])[:, joints]
    return angles


def measure(readings, pelvis_heights):
    standard = STANDARD.measure(readings, pelvis_heights)
    return np.hstack([standard[:, :-2], standard[:, -2:].repeat(len(FINGERS), axis=1)])


LAYOUT = ActionLayout(
    mode="three_fingers",
    entries=[
        *STANDARD.entries[: STANDARD.hands.start],
        *(
            ActionEntry(f"{side}_{finger}", Part(f"{side}_hand"), 0, 1, g1.GRIP_SPEED_PER_S)
            for side in g1.SIDES
            for finger in FINGERS
        ),
    ],
    finger_targets=finger_targets,
    measure=measure,
)
