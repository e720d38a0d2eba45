"""Skills with which several robots lift, carry and lower one load.

No robot leads. Each one computes the same motion of the load, and follows its own part of it.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.base.errors import InputError
from mate_envs.base.options import number
from mate_envs.base.pose import Pose
from mate_envs.drivers.experts.arguments import check_pose
from mate_envs.drivers.experts.handling import raised
from mate_envs.drivers.experts.hauling import HANDLE_AHEAD_M
from mate_envs.drivers.experts.robot import Robot
from mate_envs.drivers.experts.skills import Live, Skill, current, pause
from mate_envs.motion.planning.navigator import warn_of_no_way
from mate_envs.motion.planning.path import FloorPath
from mate_envs.motion.planning.planner import plan_path
from mate_envs.motion.steering import stepping
from mate_envs.robot import g1

_HAND_SPEED_M_S = 0.12
_TOP_SPEED_M_S = 0.25  # any robot may have to keep this up sideways or backwards
_GAIN_PER_S = 1.5
_LOOK_AHEAD_M = 0.3
_MARGIN_M = 0.25
#: The team plans again whenever it has come this much nearer to its goal.
_STAGE_M = 0.25
#: Without a new path, it keeps to the old one if that is free for this far.
_STOPPING_M = 0.8
_RETRY_S = 1.0
_TRIES_BEFORE_WARNING = 5
_SHOULDER_PITCH = g1.ARM_JOINTS.index("shoulder_pitch")
_SHOULDER_GAIN_PER_S = 4.0  # in radians per metre that the load is too low
_MOST_SHOULDER_RAD = 0.25


class Team(NamedTuple):
    """The robots that share a load, and where each holds it. Give all of them the same one.

    Attributes:
        load: The prop that they carry.
        holds: By robot, a frame of the load between that robot's hands. The robot faces along the
            frame's x axis. The kind of grip does not matter.
        ahead_m: How far each of these frames is ahead of its robot's pelvis.

    Example:
        ```python
        team = Team("table", {"robot_0": "table/handle_0", "robot_1": "table/handle_1"})
        ```
    """

    load: str
    holds: Mapping[str, str]
    ahead_m: float = HANDLE_AHEAD_M

    def stand(self, me: Robot, agent: str) -> Pose:
        """Returns where the robot `agent` stands to hold the load, as `me` sees the room now."""
        return me.pose_of(self.holds[agent]).moved(-self.ahead_m)


def check_member(me: Robot, team: Team) -> None:
    """Refuse a `team` that `me` is not in."""
    if me.name not in team.holds:
        raise InputError(
            f"{me.name} is not in the team that carries {team.load!r}. "
            f"Its holds are for {', '.join(team.holds)}."
        )


def _move_hands(me: Robot, speed_m_s: float) -> None:
    for side in g1.SIDES:
        me.hands[side] = raised(me.aim(side), speed_m_s * me.step_s)


def lift_load(me: Robot, team: Team, height_m: float = 0.09) -> Skill:
    """Raise both hands until this robot's part of a shared load has risen. It stays upright.

    All robots of the team must begin at about the same time, so let each first `wait_for` the
    others to hold. The skill gives up after 4 s. Afterwards the hands travel with the body. For a
    box on the floor, use `move_box` instead.

    Args:
        me: The robot, holding the load with both hands.
        team: The robots that share the load.
        height_m: By how much its hold rises, up to 0.3 m.

    Yields:
        Once per step.
    """
    check_member(me, team)
    hold = team.holds[me.name]
    target_m = me.position(hold)[2] + number("height_m", height_m, 0, 0.3)
    # The arms sag, so the hands aim well above the target in the end.
    for _ in pause(me, 4):
        if me.position(hold)[2] > target_m:
            break
        _move_hands(me, _HAND_SPEED_M_S)
        yield
    me.hands.clear()


def _velocity_of(me: Robot, team: Team, agent: str, twist: Array) -> Array:
    """The velocity command with which a robot follows a twist, given in the load's frame."""
    forward, leftward, yaw_rate = twist
    x, y, yaw = me.pose_of(team.load).error_to(team.stand(me, agent))
    in_load_frame = (forward - yaw_rate * y, leftward + yaw_rate * x)
    in_robot_frame = Pose(0, 0, -yaw).moved(*in_load_frame)
    return np.array([in_robot_frame.x, in_robot_frame.y, yaw_rate])


def _step_with_load(me: Robot, team: Team, error: Array) -> None:
    """Command this robot's part of one step that reduces `error`, given in the load's frame."""
    speeds = [np.hypot(*_velocity_of(me, team, agent, error)[:2]) for agent in team.holds]
    twist = error * min(_GAIN_PER_S, _TOP_SPEED_M_S / max(speeds))
    correction = me.pose.error_to(team.stand(me, me.name)) * (0, 1, 1.5)
    me.action[me.layout.velocity] = stepping(_velocity_of(me, team, me.name, twist) + correction)


def _contents(me: Robot, load: str) -> list[str]:
    index = me.world.index
    if load not in index.containers:
        return []
    return [prop for prop in index.movable if prop != load and me.world.inside(prop, load)[0]]


def _replanned(me: Robot, team: Team, goal: Pose, old: FloorPath | None) -> FloorPath | None:
    """A path from where the load is now, or None if the team has to wait."""
    pose = me.pose_of(team.load)
    moving = (team.load, *_contents(me, team.load), *team.holds)
    everything = me.floor_map()
    footprint = everything.footprint(pose, *moving)
    floor = everything.without(*moving)
    path = plan_path(floor, footprint, pose, goal, _MARGIN_M)
    if path is not None or old is None:
        return path
    # The planner may miss a narrow gap that it has found before.
    ahead = [old.ahead_of(pose, along_m) for along_m in np.linspace(0, _STOPPING_M, 9)]
    return old if floor.clearance(footprint, ahead).min() > 0 else None


def load_targets(me: Robot, team: Team, goal: Live[Pose]) -> Iterator[Pose | None]:
    """Lead a load along a planned path.

    Robots that begin in different steps see slightly different rooms, and may find different
    paths. But they all see the load pass a whole `_STAGE_M` from the goal in the same step, and so
    they agree from then on.

    Args:
        me: The robot.
        team: The robots that share the load.
        goal: As in `carry_load`.

    Yields:
        For each step, the pose that the load should head for, or None while there is no way.
    """
    while callable(goal):
        yield goal()
    path = None
    planned_stage = np.inf
    failed_tries = 0
    while True:
        pose = me.pose_of(team.load)
        stage = np.hypot(*pose.error_to(goal)[:2]) // _STAGE_M
        if path is None or stage < planned_stage:
            path = _replanned(me, team, goal, path)
            planned_stage = stage
        if path is not None:
            yield path.ahead_of(pose, _LOOK_AHEAD_M)
            continue
        failed_tries += 1
        if failed_tries == _TRIES_BEFORE_WARNING:
            warn_of_no_way(f"{me.name} with {team.load}", pose, goal)
        yield from pause(me, _RETRY_S)


def carry_load(me: Robot, team: Team, goal: Live[Pose], within: float = 0.08) -> Skill:
    """Walk with the team until a shared load is at a pose, and come to a stand.

    The team follows a planned path round walls, furniture and other robots. While there is no
    way, as at a shut door, it stands and waits. All its robots must begin at about the same time.
    The fastest of them walks at 0.25 m/s, whatever their `pace`, because they must agree on the
    speed.

    Args:
        me: The robot, holding the load in the air, with no goals in `me.hands`.
        team: The robots that share the load.
        goal: The pose for the load's frame, in the room's frame. Or a function without arguments
            that returns it, to which the team heads directly and avoids nothing. Use that to follow
            a line of your own, or to bring the load above a table, where no path leads.
        within: The error that is small enough: in metres along each of the load's axes, and in
            radians for its heading.

    Yields:
        Once per step.

    Example:
        ```python
        yield from lift_load(me, team)
        yield from carry_load(me, team, me.pose_of("mat"))
        yield from lower_load(me, team)
        ```
    """
    check_member(me, team)
    within = number("within", within, 0.01, 1)
    check_pose(goal, "carry_load")
    for target in load_targets(me, team, goal):
        pose = me.pose_of(team.load)
        largest_error = np.abs(pose.error_to(current(goal))).max()
        # A partner that finds it near enough sets its end down.
        partner_has_stopped = me.world.supported(team.load)[0] and largest_error < 2.5 * within
        if largest_error <= within or partner_has_stopped:
            break
        if target is not None:
            _step_with_load(me, team, pose.error_to(target))
        yield
    yield from pause(me, 0.8)


def keep_height(me: Robot, team: Team, walking: Skill) -> Skill:
    """Run a skill that walks with a shared load, and keep this robot's side at its present height.

    Arms that hold a load high sag further as the robots drift apart. The shoulders make up for it.

    Args:
        me: The robot, holding the load in the air, with no goals in `me.hands`.
        team: The robots that share the load.
        walking: The skill, such as `carry_load(me, team, goal)`.

    Yields:
        Once per step.
    """
    check_member(me, team)
    hold = team.holds[me.name]
    height_m = me.position(hold)[2]
    shoulders = [me.layout.arm[side].start + _SHOULDER_PITCH for side in g1.SIDES]
    at_first = me.action[shoulders]
    raise_rad = 0.0
    for _ in walking:
        raise_rad += _SHOULDER_GAIN_PER_S * me.step_s * (height_m - me.position(hold)[2])
        raise_rad = np.clip(raise_rad, -_MOST_SHOULDER_RAD, _MOST_SHOULDER_RAD)
        me.action[shoulders] = at_first - raise_rad
        yield


def lower_load(me: Robot, team: Team) -> Skill:
    """Lower both hands until a shared load stands, and they bear no weight. They still hold it.

    The robot stays upright, so the surface must be just below the load. The skill gives up after
    5 s.

    Args:
        me: The robot, holding the load with both hands.
        team: The robots that share the load.

    Yields:
        Once per step.
    """
    check_member(me, team)
    for _ in pause(me, 5):
        sag_m = min(me.aim(side).position[2] - me.hand(side).position[2] for side in g1.SIDES)
        if me.world.supported(team.load)[0] and sag_m < 0.01:
            break
        _move_hands(me, -_HAND_SPEED_M_S)
        yield
