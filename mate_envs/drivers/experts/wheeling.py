"""The skill with which one robot moves something that stands on casters."""

import numpy as np

from mate_envs.base.pose import Pose
from mate_envs.drivers.experts.arguments import check_pose
from mate_envs.drivers.experts.carrying import Team, load_targets
from mate_envs.drivers.experts.robot import Robot
from mate_envs.drivers.experts.skills import Skill, pause
from mate_envs.motion.steering import MAX_PACE, limited, stepping

#: Forward, leftward and turning. The target is at most 0.3 m ahead, so this also sets the speed.
_GAINS_PER_S = np.array([1.2, 1.2, 1.5])
_WITHIN = (0.05, 0.05, 0.08)
_SETTLE_S = 0.6


def wheel(me: Robot, prop: str, goal: Pose) -> Skill:
    """Move a `Bin` to a pose, and come to a stand. It may go sideways and backwards.

    The robot must hold the handle, as after `take_handle`, and still holds it afterwards. It
    follows a planned path round walls, furniture and other robots, and waits while there is none.

    Args:
        me: The robot.
        prop: The name of a prop on four casters that has the frame `<prop>/handle`.
        goal: The pose for the prop's frame, in the room's frame. It is reached to about 0.05 m.

    Yields:
        Once per step.

    Example:
        ```python
        yield from take_handle(me, "bin/handle")
        yield from wheel(me, "bin", me.pose_of("mat"))
        ```
    """
    check_pose(goal, "wheel", may_move=False)
    pace = min(me.style.pace, MAX_PACE)
    for target in load_targets(me, Team(prop, {me.name: f"{prop}/handle"}), goal):
        pose = me.pose_of(prop)
        if np.all(np.abs(pose.error_to(goal)) < _WITHIN):
            break
        if target is not None:
            # The robot keeps its place at the handle, and steers its own pose.
            error = me.pose.error_to(target.moved(*pose.error_to(me.pose)))
            me.action[me.layout.velocity] = stepping(limited(pace * _GAINS_PER_S * error))
        yield
    yield from pause(me, _SETTLE_S)
