"""The two sides of a handover. Both robots use the right hand, one low and the other high."""

import numpy as np

from mate_envs.base.errors import InputError
from mate_envs.base.pose import Pose
from mate_envs.drivers.experts.grasping import grasp_pose_at
from mate_envs.drivers.experts.handling import grasp, in_front, let_go, prop_of, stance, standing_at
from mate_envs.drivers.experts.robot import Robot
from mate_envs.drivers.experts.skills import Skill, hesitate, reach, wait_for, walk_to

_OFFER_AHEAD_M = 0.36
_OFFER_HEIGHT_M = 0.82  # of the prop's base
#: A hand that shakes never holds a prop still. The taker waits this long for that, at most.
_PATIENCE_S = 2.0
#: A grasp that has been loose for this long in all is made again, if the giver still holds on.
_LOOSE_S = 1.0
_OTHER_GRIP = {"low": "high", "high": "low"}


def opposite(partner: Pose) -> Pose:
    """Find where to stand for a handover, so that the two right hands meet.

    Args:
        partner: Where the other robot stands.

    Returns:
        A pose that faces it, 0.74 m ahead of it and 0.24 m to its right.
    """
    return partner.moved(0.74, -0.24, np.pi)


def hand_over(me: Robot, prop: str, taker: str) -> Skill:
    """Hold out a prop, and let go once a partner has held it for 0.6 s. The robot does not walk.

    The prop is always offered upright and at the same height, wherever the hand holds it. The
    robot aims beside that place by up to its style's `placement`. Its role needs `"head_wide"`.

    Args:
        me: The robot. It stands `opposite` the partner, with the prop in its right hand.
        prop: The name of a `two_handed` prop.
        taker: The partner, such as `"robot_1"`. It may run `take_over`.

    Yields:
        Once per step.

    Example:
        ```python
        yield from fetch(me, "bottle/low", "table")
        yield from walk_to(me, opposite(me.pose_of("robot_1")))
        yield from hand_over(me, "bottle", "robot_1")
        ```
    """

    def is_taken() -> bool:
        return bool(me.world.held_by(prop, taker)[0])

    yield from hesitate(me)
    offset = me.rng.uniform(-1, 1, 3) * me.style.placement
    offer = in_front(me, "right", _OFFER_AHEAD_M, _OFFER_HEIGHT_M).position + offset
    yield from reach(me, "right", standing_at(me, prop, offer, "right"))
    yield from wait_for(me, is_taken, watching=f"{taker}/right_hand", for_s=0.6)
    yield from let_go(me, "right")


def take_over(me: Robot, site: str, giver: str) -> Skill:
    """Wait until a prop is held out, grasp it, and wait until the partner has let go.

    The robot steps to the prop if that is not well in reach, and tries again if it misses. Use
    `carry_above` before it walks on.

    Args:
        me: The robot. It faces the partner, and its right hand is open.
        site: The grip that the partner leaves free: `<prop>/high` or `<prop>/low` of a
            `two_handed` prop.
        giver: The partner, such as `"robot_0"`. It may run `hand_over`.

    Yields:
        Once per step.
    """
    prop, _, grip = site.partition("/")
    if grip not in _OTHER_GRIP:
        raise InputError(
            f"take_over needs the site high or low of a two_handed prop, such as '{prop}/high', "
            f"not {site!r}."
        )

    def is_free() -> bool:
        return bool(me.world.reach(giver, f"{prop}/{_OTHER_GRIP[grip]}")[0] > 0.09)

    while True:
        yield from _wait_for_offer(me, site, giver)
        yield from hesitate(me)
        yield from walk_to(me, lambda: stance(me.position(prop), me.pose.yaw), within_m=0.035)
        yield from grasp(me, "right", lambda: grasp_pose_at(me, site))
        if me.holds(prop, "right"):
            loose_s = 0.0
            for _ in wait_for(me, is_free, watching=site):
                if not me.holds(prop, "right"):
                    loose_s += me.step_s
                if loose_s > _LOOSE_S and me.world.held_by(prop, giver)[0]:
                    break
                yield
            else:
                return
        yield from let_go(me, "right")


def _wait_for_offer(me: Robot, site: str, giver: str) -> Skill:
    prop = prop_of(site)
    giver_stood_s = 0.0

    def is_held_out() -> bool:
        nonlocal giver_stood_s
        giver_stands = np.linalg.norm(me.world.velocity(giver)) < 0.08
        giver_stood_s = giver_stood_s + me.step_s if giver_stands else 0.0
        distance_m = np.hypot(*me.pose.error_to(me.pose_of(prop))[:2])
        speed_m_s = np.linalg.norm(me.world.velocity(prop))
        return bool(distance_m < 0.5 and (speed_m_s < 0.12 or giver_stood_s > _PATIENCE_S))

    yield from wait_for(me, is_held_out, watching=site, for_s=0.8)
