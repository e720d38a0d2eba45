"""Skills with which a team takes a load from the floor."""

import numpy as np

from mate_envs.base.arrays import Array, yaw_of
from mate_envs.base.options import number
from mate_envs.base.pose import Pose
from mate_envs.drivers.experts.bending import bend_to, need_whole_body, stand_up
from mate_envs.drivers.experts.carrying import Team, check_member
from mate_envs.drivers.experts.grasping import grasp_pose
from mate_envs.drivers.experts.handling import backed_off, prop_of, shifted, withdraw
from mate_envs.drivers.experts.hauling import HANDLE_AHEAD_M
from mate_envs.drivers.experts.low_work import walk_up
from mate_envs.drivers.experts.robot import HandPose, Robot
from mate_envs.drivers.experts.skills import Skill, grip, inward, pause, reach, together
from mate_envs.robot import g1
from mate_envs.robot.actions.layout import LEAN

#: With more lean, the waist has no torque left for the load, and the partner is out of view.
_MOST_LEAN_RAD = 0.4
_TRIES_PER_SQUAT = 2
#: A grip is thinner than a bottle, so the palm must come this much nearer to it.
_DEEPER_M = 0.015
_RISE_M_S = 0.2
_RISE_M_S2 = 0.4
_LEVELLING_PER_S = 4.0
_ARRIVING_PER_S = 3.0
_ARRIVED_M = 0.015
#: The robot is upright by the time that its hands are this high.
_UPRIGHT_AT_M = 0.85
_HIGHEST_BASE_M = 0.9
#: The most that the hands aim above where they are. A load that stays down is not pulled harder.
_MOST_SAG_M = 0.12


def _grasp_poses(me: Robot, handle: str) -> dict[str, HandPose]:
    poses = {}
    for side in g1.SIDES:
        pose = grasp_pose(me, me.position(f"{handle}_{side}"), side)
        poses[side] = shifted(pose, np.array([0, inward(side) * _DEEPER_M, 0]))
    return poses


def _holds_firmly(me: Robot, handle: str, side: str) -> bool:
    """A grip between the fingertips would slip out under the load."""
    left_m = me.world.relative(f"{handle}_{side}", f"{me.name}/{side}_hand")[0, 1]
    is_in_the_palm = inward(side) * left_m < 0
    return me.holds(prop_of(handle), side) and bool(is_in_the_palm)


def take_low_handle(me: Robot, handle: str) -> Skill:
    """Walk to a handle near the floor, such as a `Crate`'s, squat, and take it with both hands.

    It is `take_handle` for the `whole_body` mode. Both hands must be open. A missed grasp is
    tried again, at first without standing up. It ends in the squat, ready for `rise_with_load`.

    Args:
        me: The robot.
        handle: The frame between the grips, 0.35 m or more above the floor. The hands close at the
            frames `<handle>_left` and `<handle>_right`.

    Yields:
        Once per step.
    """
    need_whole_body(me, "take_low_handle")
    _grasp_poses(me, handle)  # refuses a frame that is no handle
    while True:
        yield from walk_up(me, lambda: me.pose_of(handle).moved(-HANDLE_AHEAD_M))
        me.decide_on(handle)
        goals = _grasp_poses(me, handle)
        near = {side: backed_off(goal, side) for side, goal in goals.items()}
        yield from bend_to(me, goals, stop_at=near, max_lean_rad=_MOST_LEAN_RAD)
        for _ in range(_TRIES_PER_SQUAT):
            goals = _grasp_poses(me, handle)  # a partner may have nudged the load
            yield from together(*(reach(me, side, goal) for side, goal in goals.items()))
            yield from together(*(grip(me, side, 1) for side in g1.SIDES))
            yield from pause(me, 0.1)
            if all(_holds_firmly(me, handle, side) for side in g1.SIDES):
                return
            yield from together(*(withdraw(me, side) for side in g1.SIDES))
        me.hands.clear()
        yield from stand_up(me)


def _on_the_floor_plan(me: Robot, side: str) -> Array:
    """A hand's aim as seen from the pelvis: forward (m), left (m) and turn (rad)."""
    position, rotation = me.aim(side)
    return me.pose.error_to(Pose(position[0], position[1], float(yaw_of(rotation))))


def rise_with_load(me: Robot, team: Team, height_m: float) -> Skill:
    """Stand up from a squat with a shared load, and keep the load level.

    A robot whose side is the higher one slows down, so it waits for a partner that is late or
    slow, for however long that takes. Afterwards it is ready for `carry_load`.

    Args:
        me: The robot, holding the load with both hands, as after `take_low_handle`.
        team: The robots that share the load.
        height_m: How high above the floor the load's base ends, up to 0.9 m. The hands reach no
            higher than about 1.25 m.

    Yields:
        Once per step.
    """
    need_whole_body(me, "rise_with_load")
    check_member(me, team)
    height_m = number("height_m", height_m, 0, _HIGHEST_BASE_M)
    hold = team.holds[me.name]
    posture = [me.layout.height, me.layout.names.index(LEAN)]
    squat = me.action[posture]
    lowest_m = me.position(hold)[2]
    highest_m = height_m + me.world.relative(hold, team.load)[0, 2]
    upright_at_m = min(_UPRIGHT_AT_M, highest_m - 2 * _ARRIVED_M)
    squat_ahead_m = me.pose.error_to(me.pose_of(hold))[0]
    grips = {side: _on_the_floor_plan(me, side) for side in g1.SIDES}
    aim_m = lowest_m
    top_m_s = 0.0
    while me.position(team.load)[2] < height_m - _ARRIVED_M:
        own_m = me.position(hold)[2]
        lead_m = own_m - np.mean([me.position(each)[2] for each in team.holds.values()])
        top_m_s = min(top_m_s + _RISE_M_S2 * me.step_s, _RISE_M_S * min(me.style.pace, 1))
        speed_m_s = min(top_m_s, _ARRIVING_PER_S * (highest_m - own_m)) - _LEVELLING_PER_S * lead_m
        aim_m = min(aim_m + speed_m_s * me.step_s, own_m + _MOST_SAG_M)
        bent = np.interp(aim_m, (lowest_m, upright_at_m), (1, 0))
        me.action[posture] = bent * squat
        # The goals go with the pelvis. Hands that keep their place in the room let the robots sway.
        nearer_m = (1 - bent) * (squat_ahead_m - team.ahead_m)
        for side, (forward_m, left_m, turn) in grips.items():
            me.hands[side] = me.ahead(forward_m - nearer_m, left_m, aim_m, turn)
        yield
    me.action[posture] = 0
    me.hands.clear()
