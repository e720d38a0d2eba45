"""Skills with upright things: grasp, pick up, carry and place."""

import numpy as np

from mate_envs.base.arrays import Array, yaw_matrix
from mate_envs.base.pose import Pose
from mate_envs.drivers.experts.robot import HandPose, Robot
from mate_envs.drivers.experts.skills import (
    Live,
    Skill,
    ease,
    grip,
    head_for,
    hesitate,
    inward,
    lock_arm,
    now,
    pause,
    reach,
    step_back,
    together,
    tuck,
    walk_to,
)
from mate_envs.robot import action as layout
from mate_envs.robot import g1

_REACH_M, _ASIDE_M = 0.38, 0.12  # where a thing is best handled, from the pelvis
_HAND_TURN_RAD = 0.2
#: The open hand is an L of thumb and fingers, so it comes in along the diagonal (here for the right hand).
_APPROACH_M = np.array([-0.08, -0.06, 0.0])
_LIFT_M = 0.07
_EASY_TABLE_M = 0.78  # a lower one calls for a crouch, and a higher one for raised hands
IN_VIEW_M = 0.66  # from this far, the head camera sees a whole table top


def stance(point: Array, yaw: float, side: str = "right") -> Pose:
    """Where to stand, facing ``yaw``, to handle something at ``point``."""
    return Pose(point[0], point[1], yaw).moved(-_REACH_M, inward(side) * _ASIDE_M)


def grasp_pose(me: Robot, point: Array, side: str) -> HandPose:
    return HandPose(point, yaw_matrix(me.pose.yaw + inward(side) * _HAND_TURN_RAD))


def in_front(me: Robot, side: str, forward_m: float, height_m: float) -> HandPose:
    """A pose that holds something upright before that hand's shoulder."""
    return me.ahead(forward_m, -inward(side) * _ASIDE_M, height_m, inward(side) * _HAND_TURN_RAD)


def backed_off(pose: HandPose, side: str) -> HandPose:
    """The pose from which an open hand reaches ``pose`` without touching what stands there."""
    return pose._replace(
        position=pose.position + pose.rotation @ (_APPROACH_M * (1, inward(side), 1))
    )


def raised(pose: HandPose, height_m: float) -> HandPose:
    return pose._replace(position=np.add(pose.position, (0, 0, height_m)))


def _suit(me: Robot, surface_m: float) -> Skill:
    """Take the posture for work at that height."""
    me.tuck_raise_m = max(0.0, surface_m - _EASY_TABLE_M)
    free = [side for side in g1.SIDES if me.action[layout.GRIP[side]] < 0.5]
    crouch = ease(me, layout.HEIGHT, min(0.0, surface_m - _EASY_TABLE_M), 0.7)
    yield from together(crouch, *(tuck(me, side, me.tuck_raise_m) for side in free))


def approach(me: Robot, furniture: str, distance_m: float = IN_VIEW_M, turn: float = 0.0) -> Skill:
    """Walk up to a table, along its x axis turned by ``turn``, in the posture for its height."""
    place = me.pose_of(furniture).moved(turn=turn).moved(-distance_m)
    yield from together(head_for(me, place, 0.1, 0.15), _suit(me, me.position(furniture)[2]))


def grasp(me: Robot, side: str, goal: Live[HandPose]) -> Skill:
    """Come in along the diagonal and close."""
    yield from reach(me, side, lambda: backed_off(now(goal), side))
    yield from reach(me, side, goal)
    yield from grip(me, side, 1.0)
    yield from pause(me, 0.1)


def let_go(me: Robot, side: str) -> Skill:
    """Open, withdraw the way the hand came, and tuck the arm."""
    yield from grip(me, side, 0.0, 0.8)
    yield from reach(me, side, backed_off(me.aim(side), side))
    yield from tuck(me, side, me.tuck_raise_m)


def pick_up(me: Robot, site: str, yaw: float, side: str = "right") -> Skill:
    """Step up facing ``yaw``, and lift a prop by a site such as ``bottle/grip``. A missed grasp is tried again."""
    prop = site.split("/")[0]
    me.decide_on(prop)
    while True:
        yield from walk_to(me, lambda: stance(me.position(prop), yaw, side))
        yield from hesitate(me)
        goal = grasp_pose(me, me.position(site), side)
        yield from grasp(me, side, goal)
        if me.holds(prop, side):
            yield from reach(me, side, raised(goal, _LIFT_M))
            if me.holds(prop, side) and not me.world.supported(prop)[0]:
                break
            yield from reach(me, side, goal)
        yield from let_go(me, side)
    yield from reach(me, side, in_front(me, side, 0.3, goal.position[2] + _LIFT_M + 0.01))
    lock_arm(me, side)


def carry_above(me: Robot, prop: str, surface_m: float, side: str = "right") -> Skill:
    """While standing, bring the held prop upright to where it clears a surface of that height."""
    over = in_front(me, side, 0.3, surface_m + _LIFT_M + 0.01).position
    yield from reach(me, side, standing_at(me, prop, over, side))
    lock_arm(me, side)


def standing_at(me: Robot, prop: str, point: Array, side: str) -> HandPose:
    """The hand's goal that stands the held prop upright at ``point``, however it lies in the hand and the arm sags."""
    aim, up = me.aim(side), me.rotation(prop)[:, 2]
    skew = np.cross(np.eye(3), np.cross(up, (0, 0, 1)))
    upright = np.eye(3) + skew + skew @ skew / (1 + up[2])
    return HandPose(point + upright @ (aim.position - me.position(prop)), upright @ aim.rotation)


def set_down(me: Robot, prop: str, point: Array, side: str = "right") -> Skill:
    """Stand the held prop at ``point``, lowering it until it touches, and let go."""
    yield from reach(me, side, standing_at(me, prop, np.add(point, (0, 0, 0.05)), side))
    yield from reach(me, side, standing_at(me, prop, np.add(point, (0, 0, 0.003)), side), 0.6)
    for _ in pause(me, 1.5):
        if me.world.supported(prop)[0]:
            break
        me.hands[side] = raised(me.hands[side], -0.04 * me.step_s)
        yield
    yield from reach(me, side, raised(me.hands[side], -0.005), 0.15)
    yield from let_go(me, side)


def put(me: Robot, prop: str, point: Live[Array], yaw: float, side: str = "right") -> Skill:
    """Step up facing ``yaw``, and stand the prop at ``point``, give or take the expert's ``placement``."""
    beside = np.append(me.rng.uniform(-1, 1, 2) * me.style.placement, 0)
    yield from walk_to(me, lambda: stance(now(point) + beside, yaw, side))
    yield from hesitate(me)
    yield from set_down(me, prop, now(point) + beside, side)


def place(me: Robot, site: str, spot: str, yaw: float, side: str = "right") -> Skill:
    """Put the prop that is held by ``site`` on a spot. If it ends up beside the spot, do it again."""
    prop = site.split("/")[0]
    me.decide_on(spot)
    while True:
        yield from put(me, prop, me.position(spot), yaw, side)
        if me.world.at(prop, spot)[0]:
            return
        yield from pick_up(me, site, yaw, side)


def fetch(me: Robot, site: str, table: str) -> Skill:
    """Go to the table, pick the prop up, and back away."""
    yield from hesitate(me)
    yield from approach(me, table)
    yield from pick_up(me, site, me.pose_of(table).yaw)
    yield from step_back(me)


def deliver(me: Robot, site: str, table: str, spot: str) -> Skill:
    """Carry the held prop to the table, and stand it on the spot."""
    yield from approach(me, table)
    yield from place(me, site, spot, me.pose_of(table).yaw)
