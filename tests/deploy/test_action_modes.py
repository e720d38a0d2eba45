"""The real robot with action layouts other than the standard one."""

import numpy as np
import pytest

from deploy_g1.control.motion import Motion
from deploy_g1.control.safety import limited
from deploy_g1.link.state import RobotState
from deploy_g1.protocol.settings import Limits, check_layout
from mate_envs import InputError
from mate_envs.control.walkers.finding import shipped_walker
from mate_envs.robot import g1
from mate_envs.robot.actions import STANDARD, ActionEntry, ActionLayout, Part


def with_entry(index, entry):
    entries = list(STANDARD.entries)
    entries.insert(index, entry)
    return ActionLayout("other", entries, STANDARD.finger_targets, STANDARD.measure)


def one_entry_per_finger_joint():
    """Each entry closes its joint by up to 0.1 rad, in 2 s."""
    fingers = [
        ActionEntry(name, Part(f"{name.split('_')[0]}_hand"), 0, 1, max_rate=0.5)
        for name in g1.JOINT_NAMES[g1.FINGERS]
    ]

    def measure(readings, heights):
        body = STANDARD.measure(readings, heights)[:, :-2]
        return np.hstack([body, 10 * readings.joint_pos[:, g1.FINGERS]])

    entries = [*STANDARD.entries[: STANDARD.hands.start], *fingers]
    return ActionLayout("fingers", entries, lambda closures: 0.1 * closures, measure)


def test_unitrees_walking_refuses_a_posture_that_it_cannot_follow():
    layout = with_entry(5, ActionEntry("torso_lean", Part.POSTURE, 0, 0.5, 1))
    with pytest.raises(InputError, match="cannot follow torso_lean of action_mode='other'"):
        check_layout(layout, "builtin")


def test_no_layout_has_a_velocity_without_a_speed_limit():
    with pytest.raises(ValueError, match="must begin with forward_speed, leftward_speed, yaw_rate"):
        with_entry(3, ActionEntry("upward_speed", Part.VELOCITY, -1, 1))


@pytest.mark.parametrize("walking", ["builtin", "lowlevel"])
def test_a_posture_that_is_declared_as_a_velocity_is_refused(walking):
    entries = list(STANDARD.entries)
    entries[STANDARD.height] = ActionEntry("pelvis_height", Part.VELOCITY, -1, 1)
    layout = ActionLayout("other", entries, STANDARD.finger_targets, STANDARD.measure)
    with pytest.raises(InputError, match="pelvis_height, but a real robot follows exactly"):
        check_layout(layout, walking)


def test_ranges_and_rates_are_those_of_the_layout():
    layout = one_entry_per_finger_joint()
    check_layout(layout, "builtin")
    goal = np.full(layout.size, 9.0)
    action = limited(goal, layout.ready().astype(float), Limits(), layout)
    assert action[layout.hands] == pytest.approx([0.5 / 50] * 14)
    for _ in range(200):
        action = limited(goal, action, Limits(), layout)
    assert action[layout.hands] == pytest.approx([1] * 14)
    assert action[layout.arms] == pytest.approx(layout.high[layout.arms] - 0.05)


def test_commands_and_agent_pos_follow_the_layout():
    layout = one_entry_per_finger_joint()
    motion = Motion(None, shipped_walker(), layout)
    readings = RobotState().readings
    motion.start_controller()
    goal = layout.ready().astype(float)
    goal[layout.names.index("right_hand_index_0")] = 1
    for _ in range(110):
        motion.follow(goal)
        command = motion.command(readings)
    assert command.position[g1.FINGERS] == pytest.approx(0.1 * goal[layout.hands])
    assert len(motion.proprioception(readings)["agent_pos"]) == len(layout.agent_pos_names)
