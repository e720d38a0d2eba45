"""Facts about the Unitree G1 with Dex3 hands: joints, ranges, gains, poses and cameras."""

from dataclasses import dataclass

import numpy as np

from mate_envs.base.arrays import Array, yaw_matrix

STANDING_HEIGHT_M = 0.75
#: The pelvis's height in the deepest squat.
SQUAT_HEIGHT_M = 0.35
#: A robot has fallen when its pelvis is lower than this, unless its action lets it squat.
FALLEN_HEIGHT_M = 0.4
#: The same for a robot that may squat. It lies between the deepest squat and sitting on the floor.
FALLEN_FROM_SQUAT_M = 0.25
#: The torso's largest forward lean. There, the waist needs 31 of the 35 N m in Unitree's URDF.
MAX_LEAN_RAD = 1.0
CAMERA_ASPECT = 4 / 3

# How fast the controller follows the targets of an action.
HEIGHT_SPEED_M_S = 0.3
WAIST_SPEED_RAD_S = 1.5
LEAN_SPEED_RAD_S = 0.8
ARM_SPEED_RAD_S = 3.0  # faster arms can knock the walker over
GRIP_SPEED_PER_S = 2.0

SIDES = ("left", "right")
LEG_JOINTS = ("hip_pitch", "hip_roll", "hip_yaw", "knee", "ankle_pitch", "ankle_roll")
WAIST_JOINTS = ("waist_yaw", "waist_roll", "waist_pitch")
ARM_JOINTS = (
    "shoulder_pitch",
    "shoulder_roll",
    "shoulder_yaw",
    "elbow",
    "wrist_roll",
    "wrist_pitch",
    "wrist_yaw",
)
FINGER_JOINTS = ("thumb_0", "thumb_1", "thumb_2", "middle_0", "middle_1", "index_0", "index_1")

#: The link that each finger starts at.
FINGER_LINKS = {finger: f"hand_{finger}_0_link" for finger in ("thumb", "middle", "index")}
#: The 29 body joints in Unitree's motor order, then the left and the right hand.
JOINT_NAMES = (
    *(f"{side}_{joint}" for side in SIDES for joint in LEG_JOINTS),
    *WAIST_JOINTS,
    *(f"{side}_{joint}" for side in SIDES for joint in ARM_JOINTS),
    *(f"{side}_hand_{joint}" for side in SIDES for joint in FINGER_JOINTS),
)
LEGS = slice(0, 12)
WAIST = slice(12, 15)
ARMS = slice(15, 29)
FINGERS = slice(29, 43)
#: The joints that the walker moves.
LOWER_BODY = slice(0, ARMS.start)
#: All joints but the fingers.
BODY = slice(0, FINGERS.start)
#: The joint with which the torso leans.
WAIST_PITCH = JOINT_NAMES.index("waist_pitch")


def _per_joint(leg: list[float], waist: float, arm: list[float], finger: float) -> Array:
    waists = [waist] * len(WAIST_JOINTS)
    hand = [finger] * len(FINGER_JOINTS)
    return np.array([*leg, *leg, *waists, *arm, *arm, *hand, *hand], float)


#: The servos' stiffness in N m/rad. The walker was trained with these gains, and it feels a load on
#: the arms by the deflection of the waist.
KP = _per_joint(
    leg=[100, 100, 80, 150, 60, 40], waist=300, arm=[90, 60, 40, 60, 20, 20, 20], finger=5
)
#: The servos' damping in N m s/rad.
KD = _per_joint(leg=[3, 5, 3, 5, 2, 2], waist=5, arm=[4, 3, 2, 3, 1, 1, 1], finger=0.2)

#: Multiply a right arm's joint angles by this to get the left arm's mirror image.
ARM_MIRROR = np.array([1, -1, -1, 1, -1, 1, -1])
_RIGHT_ARM_RANGE = np.array(
    [
        (-3.0892, 2.6704),
        (-2.2515, 1.5882),
        (-2.618, 2.618),
        (-1.0472, 2.0944),
        (-1.97222, 1.97222),
        (-1.61443, 1.61443),
        (-1.61443, 1.61443),
    ]
)
_LEFT_ARM_RANGE = np.sort(_RIGHT_ARM_RANGE * ARM_MIRROR[:, None])
#: The lowest and the highest angle of each arm joint in rad, of shape (14, 2).
ARM_RANGE = np.concatenate([_LEFT_ARM_RANGE, _RIGHT_ARM_RANGE])
_RIGHT_ARM_READY = np.array([0.5, -0.35, 0, -0.5, 0, 0, 0])
#: Elbows back and forearms level, so that the hands clear a table. Episodes start in this pose.
ARMS_READY = np.concatenate([_RIGHT_ARM_READY * ARM_MIRROR, _RIGHT_ARM_READY])
#: The angles of the legs and the waist in which episodes start, at `STANDING_HEIGHT_M`.
LOWER_BODY_READY = np.array([*(-0.3535, 0, 0, 0.71675, -0.36325, 0) * 2, 0, 0, 0])

_RIGHT_LEG_RANGE = np.array(
    [
        (-2.5307, 2.8798),
        (-2.9671, 0.5236),
        (-2.7576, 2.7576),
        (-0.087267, 2.8798),
        (-0.87267, 0.5236),
        (-0.2618, 0.2618),
    ]
)
_LEG_MIRROR = np.array([1, -1, -1, 1, 1, -1])
_WAIST_RANGE = np.array([(-2.618, 2.618), (-0.52, 0.52), (-0.52, 0.52)])
_RIGHT_HAND_RANGE = np.array(
    [(-1.0472, 1.0472), (-1.0472, 0.724312), (-1.74533, 0), *[(0, 1.5708), (0, 1.74533)] * 2]
)
#: The lowest and the highest angle of each of `JOINT_NAMES` in rad, of shape (43, 2).
JOINT_RANGE = np.concatenate(
    [
        np.sort(_RIGHT_LEG_RANGE * _LEG_MIRROR[:, None]),
        _RIGHT_LEG_RANGE,
        _WAIST_RANGE,
        ARM_RANGE,
        np.sort(-_RIGHT_HAND_RANGE),
        _RIGHT_HAND_RANGE,
    ]
)

#: Where an object should be for an open hand to grasp it, in the frame of the right
#: `wrist_yaw_link`. For the left hand, negate y.
GRASP_POINT_M = (0.112, 0.064, 0.0)


@dataclass(frozen=True)
class Camera:
    """A 4:3 camera on a link. With zero angles it looks along the link's x axis, z up.

    Attributes:
        link: The name of the link.
        position_m: Its position in the link's frame.
        pitch_down_rad: How far it looks down.
        fovy_deg: Its vertical field of view.
        yaw_rad: How far it looks to the left.
    """

    link: str
    position_m: tuple[float, float, float]
    pitch_down_rad: float
    fovy_deg: float
    yaw_rad: float = 0.0

    @property
    def axes(self) -> Array:
        """Its forward, left and up directions in the link's frame, as columns."""
        cos = np.cos(self.pitch_down_rad)
        sin = np.sin(self.pitch_down_rad)
        return yaw_matrix(self.yaw_rad) @ np.array([[cos, 0, sin], [0, 1, 0], [-sin, 0, cos]])

    def covers(self, point: Array) -> bool:
        """Whether `point`, in metres in the link's frame, is within the field of view."""
        forward, left, up = (point - self.position_m) @ self.axes
        half_height = forward * np.tan(np.radians(self.fovy_deg) / 2)
        return bool(abs(up) < half_height and abs(left) < CAMERA_ASPECT * half_height)


CAMERAS = {
    "head": Camera("torso_link", (0.0576, 0.0175, 0.4299), 0.8308, 42),
    "head_wide": Camera("torso_link", (0.085, 0.0, 0.44), 0.45, 85),
    "left_wrist": Camera("left_wrist_yaw_link", (0.05, -0.03, 0.1), 0.7, 80, -0.2),
    "right_wrist": Camera("right_wrist_yaw_link", (0.05, 0.03, 0.1), 0.7, 80, 0.2),
}
