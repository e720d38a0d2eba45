"""Skills with upright things: grasp, pick up, carry and place."""

import numpy as np

from mate_envs.arrays import Array, yaw_matrix
from mate_envs.experts.robot import HandPose, Robot
from mate_envs.experts.skills import Skill, grip, inward, lock_arm, pause, reach, tuck, walk_to
from mate_envs.motion.steering import Pose

_REACH_M, _ASIDE_M = 0.38, 0.12  # where a thing is best handled, from the pelvis
_HAND_TURN_RAD = 0.2
#: The open hand is an L of thumb and fingers, so it comes in along the diagonal (here for the right hand).
_APPROACH_M = np.array([-0.08, -0.06, 0.0])
_LIFT_M = 0.07


def stance(point: Array, yaw: float, side: str = "right") -> Pose:
    """Where to stand, facing ``yaw``, to handle something at ``point``."""
    return Pose(point[0], point[1], yaw).moved(-_REACH_M, inward(side) * _ASIDE_M)


def facing(me: Robot, frame: str, yaw: float, distance_m: float) -> Pose:
    """The pose at a distance in front of a piece of furniture."""
    return me.pose_of(frame)._replace(yaw=yaw).moved(-distance_m)


def grasp_pose(me: Robot, point: Array, side: str) -> HandPose:
    return HandPose(point, yaw_matrix(me.pose.yaw + inward(side) * _HAND_TURN_RAD))


def backed_off(pose: HandPose, side: str) -> HandPose:
    """The pose from which an open hand reaches ``pose`` without touching what stands there."""
    return pose._replace(position=pose.position + pose.rotation @ (_APPROACH_M * (1, inward(side), 1)))


def raised(pose: HandPose, height_m: float) -> HandPose:
    return pose._replace(position=np.add(pose.position, (0, 0, height_m)))


def grasp(me: Robot, side: str, goal: HandPose) -> Skill:
    """Come in along the diagonal and close."""
    yield from reach(me, side, backed_off(goal, side))
    yield from reach(me, side, goal)
    yield from grip(me, side, 1.0)
    yield from pause(me, 0.1)


def let_go(me: Robot, side: str) -> Skill:
    """Open, withdraw the way the hand came, and tuck the arm."""
    yield from grip(me, side, 0.0, 0.8)
    yield from reach(me, side, backed_off(me.hands.get(side) or me.aim(side), side))
    yield from tuck(me, side)


def pick_up(me: Robot, prop: str, yaw: float, side: str = "right", site: str = "grip") -> Skill:
    """Step up to the prop facing ``yaw``, and lift it. A missed grasp is tried again."""
    while True:
        yield from walk_to(me, lambda: stance(me.position(prop), yaw, side))
        goal = grasp_pose(me, me.position(f"{prop}/{site}"), side)
        yield from grasp(me, side, goal)
        if me.holds(prop, side):
            yield from reach(me, side, raised(goal, _LIFT_M))
            if me.holds(prop, side) and not me.world.supported(prop)[0]:
                break
            yield from reach(me, side, goal)
        yield from let_go(me, side)
    yield from reach(
        me, side, me.ahead(0.3, -inward(side) * 0.13, goal.position[2] + _LIFT_M + 0.01, inward(side) * _HAND_TURN_RAD)
    )
    lock_arm(me, side)


def _standing_at(me: Robot, prop: str, point: Array, side: str) -> HandPose:
    """The hand's goal that stands the held prop upright at ``point``, however it lies in the hand and the arm sags."""
    aim, up = me.hands.get(side) or me.aim(side), me.rotation(prop)[:, 2]
    skew = np.cross(np.eye(3), np.cross(up, (0, 0, 1)))
    upright = np.eye(3) + skew + skew @ skew / (1 + up[2])
    return HandPose(point + upright @ (aim.position - me.position(prop)), upright @ aim.rotation)


def set_down(me: Robot, prop: str, point: Array, side: str = "right") -> Skill:
    """Stand the held prop at ``point``, lowering it until it touches, and let go."""
    yield from reach(me, side, _standing_at(me, prop, np.add(point, (0, 0, 0.04)), side))
    yield from reach(me, side, _standing_at(me, prop, np.add(point, (0, 0, 0.003)), side), 0.6)
    for _ in pause(me, 1.5):
        if me.world.supported(prop)[0]:
            break
        me.hands[side] = raised(me.hands[side], -0.04 * me.step_s)
        yield
    yield from reach(me, side, raised(me.hands[side], -0.005), 0.15)
    yield from let_go(me, side)


def place(me: Robot, prop: str, spot: str, yaw: float, side: str = "right") -> Skill:
    """Step up to the spot facing ``yaw`` and stand the prop on it. If it ends up beside the spot, do it again."""
    while True:
        yield from walk_to(me, lambda: stance(me.position(spot), yaw, side))
        yield from set_down(me, prop, me.position(spot), side)
        if me.world.at(prop, spot)[0]:
            return
        yield from pick_up(me, prop, yaw, side)
