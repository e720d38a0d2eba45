"""What follows from joint angles and the IMU alone: gravity torques, pelvis height and tilt.

Nothing is simulated here, so the real robot's controller uses this module too. Everything is in
the pelvis frame. Link `i` is the rigid body that joint `i` of `g1.JOINT_NAMES` turns. The fingers
count as part of the wrists, with their angles at zero.
"""

import functools
import math

import mujoco
import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.base.compiled import compiled
from mate_envs.base.dispatch import dispatched
from mate_envs.robot import g1
from mate_envs.robot.model import robot_model
from mate_envs.robot.readings import GRAVITY, JOINT_POS, Readings

GRAVITY_M_S2 = 9.81
ANKLE_HEIGHT_M = 0.035
_LINKS = g1.BODY.stop
_LEG_LINKS = g1.LEGS.stop
LEFT_FOOT = g1.JOINT_NAMES.index("left_ankle_roll")
RIGHT_FOOT = g1.JOINT_NAMES.index("right_ankle_roll")
PELVIS = -1  # in place of a link's index

_Vector = tuple[float, float, float]
_Quat = tuple[float, float, float, float]


#: One record per link, where a parent comes before its children. `position` and `quat` are the pose
#: in the parent's frame, with the joint at zero. The joint's `axis` passes through the origin.
_LINK = np.dtype(
    [
        ("parent", np.int64),
        ("position", np.float64, 3),
        ("quat", np.float64, 4),
        ("axis", np.float64, 3),
        ("mass", np.float64),
        ("centre_of_mass", np.float64, 3),
    ]
)


@functools.cache
def link_tree() -> Array:
    """Returns the robot's links, as the records that compiled code reads."""
    model = robot_model()
    joints = [model.joint(f"{name}_joint").id for name in g1.JOINT_NAMES[g1.BODY]]
    bodies = model.jnt_bodyid[joints]
    link_of_body = {body: link for link, body in enumerate(bodies)}
    parents = [link_of_body.get(body, PELVIS) for body in model.body_parentid[bodies]]

    masses = model.body_mass[bodies]
    centres = model.body_ipos[bodies]
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    mujoco.mj_comPos(model, data)
    for side in g1.SIDES:  # a wrist takes on the mass of its fingers
        link = g1.JOINT_NAMES.index(f"{side}_wrist_yaw")
        wrist = data.body(bodies[link])
        masses[link] = model.body_subtreemass[wrist.id]
        centres[link] = (wrist.subtree_com - wrist.xpos) @ wrist.xmat.reshape(3, 3)

    tree = np.zeros(_LINKS, _LINK)
    tree["parent"] = parents
    tree["position"] = model.body_pos[bodies]
    tree["quat"] = model.body_quat[bodies]
    tree["axis"] = model.jnt_axis[joints]
    tree["mass"] = masses
    tree["centre_of_mass"] = centres
    return tree


def gravity_torques(readings: Readings) -> Array:
    """The torque with which each joint holds up the links beyond it, as if the pelvis were fixed.

    Args:
        readings: The robots' joint angles and directions of gravity.

    Returns:
        The torques of `g1.BODY` in N m, of shape (robots, 29).
    """
    torques = np.empty((len(readings.rows), _LINKS))
    write_gravity_torques(link_tree(), readings.rows, torques)
    return torques


def pelvis_heights(readings: Readings) -> Array:
    """The height of each pelvis above the sole of its lower foot.

    Args:
        readings: The robots' joint angles and directions of gravity.

    Returns:
        The heights in metres, of shape (robots,).
    """
    heights = np.empty(len(readings.rows), like=readings.rows)
    write_pelvis_heights(readings.rows, link_tree(), heights)
    return heights


def torso_leans(readings: Readings) -> Array:
    """How far each torso tips forward: the pelvis's pitch and the waist's together.

    Args:
        readings: The robots' joint angles and directions of gravity.

    Returns:
        The leans in rad, of shape (robots,).
    """
    pelvis_pitch = np.arctan2(readings.gravity[:, 0], -readings.gravity[:, 2])
    return pelvis_pitch + readings.joint_pos[:, g1.WAIST_PITCH]


def tilt_quat(gravity: Array) -> Array:
    """The orientation of a body, apart from its heading, which an IMU cannot know.

    Args:
        gravity: The direction of gravity in the body's frame, of shape (3,).

    Returns:
        The quaternion (w, x, y, z) of the body in a frame whose z axis points up.
    """
    upright_in_body = np.zeros(4)
    mujoco.mju_quatZ2Vec(upright_in_body, -gravity)
    body_in_upright = np.zeros(4)
    mujoco.mju_negQuat(body_in_upright, upright_in_body)
    return body_in_upright


@compiled
def write_gravity_torques(tree: Array, rows: Array, torques: Array) -> None:
    """As `gravity_torques`, for compiled code: from the `tree` and the `rows` into `torques`."""
    positions = np.empty((_LINKS, 3))
    quats = np.empty((_LINKS, 4))
    # Of each link and all beyond it: the mass, and the sum of mass times position.
    masses = np.empty(_LINKS)
    moments = np.empty((_LINKS, 3))
    for robot in range(len(rows)):
        _forward_kinematics(tree, rows[robot, JOINT_POS], positions, quats)
        for link in range(_LINKS):
            centre = _rotate(_quat(quats, link), _vector(tree["centre_of_mass"], link))
            masses[link] = tree["mass"][link]
            for i in range(3):
                moments[link, i] = tree["mass"][link] * (positions[link, i] + centre[i])

        down = _vector(rows[:, GRAVITY], robot)
        for link in range(_LINKS - 1, -1, -1):  # children first
            moment_about_joint = (
                moments[link, 0] - masses[link] * positions[link, 0],
                moments[link, 1] - masses[link] * positions[link, 1],
                moments[link, 2] - masses[link] * positions[link, 2],
            )
            axis = _rotate(_quat(quats, link), _vector(tree["axis"], link))
            torques[robot, link] = -GRAVITY_M_S2 * _dot(axis, _cross(moment_about_joint, down))
            parent = tree["parent"][link]
            if parent != PELVIS:
                masses[parent] += masses[link]
                for i in range(3):
                    moments[parent, i] += moments[link, i]


@dispatched
@compiled
def write_pelvis_heights(rows: Array, tree: Array, heights: Array) -> None:
    """As `pelvis_heights`: from the `rows` of the readings and the `tree` into `heights`."""
    positions = np.empty((_LEG_LINKS, 3))
    quats = np.empty((_LEG_LINKS, 4))
    for robot in range(len(rows)):
        _forward_kinematics(tree, rows[robot, JOINT_POS], positions, quats)
        down = _vector(rows[:, GRAVITY], robot)
        left = _dot(down, _vector(positions, LEFT_FOOT))
        right = _dot(down, _vector(positions, RIGHT_FOOT))
        heights[robot] = max(left, right) + ANKLE_HEIGHT_M


@compiled
def _forward_kinematics(tree: Array, angles: Array, positions: Array, quats: Array) -> None:
    """Fill in the poses of the first links, as many as `positions` has room for."""
    for link in range(len(positions)):
        parent = tree["parent"][link]
        parent_position = (0.0, 0.0, 0.0)
        parent_quat = (1.0, 0.0, 0.0, 0.0)
        if parent != PELVIS:
            parent_position = _vector(positions, parent)
            parent_quat = _quat(quats, parent)

        offset = _rotate(parent_quat, _vector(tree["position"], link))
        for i in range(3):
            positions[link, i] = parent_position[i] + offset[i]

        at_zero = _multiply(parent_quat, _quat(tree["quat"], link))
        quat = _multiply(at_zero, _rotation_about(_vector(tree["axis"], link), angles[link]))
        for i in range(4):
            quats[link, i] = quat[i]


# Vectors and quaternions are tuples, which compiled code keeps in registers.


@compiled
def _vector(vectors: Array, index: int) -> _Vector:
    return vectors[index, 0], vectors[index, 1], vectors[index, 2]


@compiled
def _quat(quats: Array, index: int) -> _Quat:
    return quats[index, 0], quats[index, 1], quats[index, 2], quats[index, 3]


@compiled
def _dot(a: _Vector, b: _Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@compiled
def _cross(a: _Vector, b: _Vector) -> _Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@compiled
def _rotation_about(axis: _Vector, angle: float) -> _Quat:
    sin = math.sin(angle / 2)
    return math.cos(angle / 2), sin * axis[0], sin * axis[1], sin * axis[2]


@compiled
def _multiply(a: _Quat, b: _Quat) -> _Quat:
    return (
        a[0] * b[0] - a[1] * b[1] - a[2] * b[2] - a[3] * b[3],
        a[0] * b[1] + a[1] * b[0] + a[2] * b[3] - a[3] * b[2],
        a[0] * b[2] - a[1] * b[3] + a[2] * b[0] + a[3] * b[1],
        a[0] * b[3] + a[1] * b[2] - a[2] * b[1] + a[3] * b[0],
    )


@compiled
def _rotate(quat: _Quat, vector: _Vector) -> _Vector:
    w, x, y, z = quat
    once = _cross((x, y, z), vector)
    twice = _cross((x, y, z), once)
    return (
        vector[0] + 2 * (w * once[0] + twice[0]),
        vector[1] + 2 * (w * once[1] + twice[1]),
        vector[2] + 2 * (w * once[2] + twice[2]),
    )
