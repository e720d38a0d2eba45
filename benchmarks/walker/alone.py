"""The trials of one robot with empty hands. Lengths are of the pelvis, in centimetres."""

import numpy as np

from benchmarks.walker.rig import Failed, Rig
from mate_envs.base.clock import TICK_S
from mate_envs.base.pose import Pose
from mate_envs.drivers.experts.skills import ease, walk_to
from mate_envs.robot import g1

REACHING = "reaching"
MOVING = "moving"
ARM_USES = ("down", REACHING, MOVING)
# Angles of a right arm.
HANGING = np.array([0.2, -0.25, 0, 1.3, 0, 0, 0])
FORWARD = np.array([-1.1, -0.1, 0, 1.0, 0, 0, 0])
_SWING_PERIOD_S = 3
#: Forward, leftward and yaw rate. The slowest are just outside the dead zone.
SPEEDS = (
    *((forward, 0, 0) for forward in (0.06, 0.1, 0.3, 0.6, 0.9, -0.1, -0.4)),
    *((0, leftward, 0) for leftward in (0.06, -0.15, 0.3)),
    *((0, 0, turn) for turn in (0.15, -0.5, 0.9)),
)


def both_arms(left, right):
    return np.r_[left * g1.ARM_MIRROR, right]


def swinging(near, far, time_s):
    """The angles of an arm that swings from `near` to `far` and back."""
    return near + (far - near) * np.sin(np.pi * time_s / _SWING_PERIOD_S) ** 2


def wander(rig):
    """Three random commands of 1 to 2 s, and an abrupt stop."""
    velocity = rig.layout.velocity
    for _ in range(3):
        speeds = 0.8 * rig.rng.uniform(rig.layout.low[velocity], rig.layout.high[velocity])
        for _ in rig.ticks(rig.rng.uniform(1, 2)):
            rig.me.action[velocity] = speeds


def drift_cm(walker, arm_use, seed=None, seconds=30):
    """While it stands, from 2 s after its last command. With a seed, it first walks at random."""
    rig = Rig(walker, seed or 0)
    right_arm = FORWARD if arm_use == REACHING else HANGING
    rig.play(ease(rig.me, rig.layout.arms, both_arms(HANGING, right_arm), 1))
    if arm_use == REACHING:
        rig.pull_on_hand((0, 0, -9.81))  # 1 kg
    if seed is not None:
        wander(rig)
    for time_s in rig.ticks(2 + seconds + TICK_S):
        if time_s <= 2:
            start = rig.me.pose
        if arm_use == MOVING:
            swung = swinging(HANGING, FORWARD, time_s)
            rig.me.action[rig.layout.arms] = both_arms(swung, swung)
    return 100 * rig.metres_from(start)


def speed_error_percent(walker, speeds):
    """Of the mean over 8 s, from 3 s after the command begins."""
    rig = Rig(walker)
    travelled = np.zeros(3)
    before = rig.me.pose
    for time_s in rig.ticks(11):
        if time_s >= 3:
            travelled += before.error_to(rig.me.pose)
        before = rig.me.pose
        rig.me.action[rig.layout.velocity] = speeds
    share_of_command = travelled @ speeds / 8 / np.dot(speeds, speeds)
    return 100 * abs(share_of_command - 1)


def pose_error(walker, seed):
    """Centimetres and degrees, 1 s after walking, as the experts do, to a pose up to 2 m away."""
    rig = Rig(walker, seed)
    goal = Pose(*rig.rng.uniform(-1.4, 1.4, 2), rig.rng.uniform(-np.pi, np.pi))
    rig.play(walk_to(rig.me, goal))
    rig.wait(1)
    return 100 * rig.metres_from(goal), abs(np.degrees(goal.error_to(rig.me.pose)[2]))


def yield_cm(walker, direction):
    """Standing: how far from its place it is, 3 s after 20 N have acted on a hand for 5 s."""
    rig = Rig(walker)
    rig.wait(2)
    start = rig.me.pose
    for time_s in rig.ticks(10):
        newtons = 20 * np.interp(time_s, (0, 1, 6, 7), (0, 1, 1, 0))
        rig.pull_on_hand(newtons * np.array([*direction, 0]))
    return 100 * rig.metres_from(start)


def falls(walker, seed):
    """In 20 s of uniformly random actions, each held for 0.02 to 1 s."""
    return falls_under(Rig(walker, seed))


def falls_under(rig, longest_s=1, standing_share=0):
    next_s = 0
    try:
        for time_s in rig.ticks(20):
            if time_s >= next_s:
                action = rig.rng.uniform(rig.layout.low, rig.layout.high)
                next_s = time_s + rig.rng.uniform(0.02, longest_s)
                if standing_share and rig.rng.random() < standing_share:
                    action[rig.layout.velocity] = 0
            rig.me.action[:] = action
    except Failed:
        return True
    return False
