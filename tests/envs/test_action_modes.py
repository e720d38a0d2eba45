"""The three action modes in the environments: layouts, fingers, the fall rule and the joints."""

import pickle
from dataclasses import replace

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import mate_envs
from mate_envs import InputError
from mate_envs.control.controller import start_pose
from mate_envs.robot import fingers, g1, hand
from mate_envs.robot.actions import JOINTS, STANDARD, WHOLE_BODY

pytestmark = pytest.mark.slow

RELAY = "mate_envs/BottleRelay-v0"
NEW_MODES = pytest.mark.parametrize("layout", [WHOLE_BODY, JOINTS], ids=lambda layout: layout.mode)
HAND_VALUES = arrays(float, (2, 8), elements=st.floats(0, 1))


def team(layout, **options):
    env = mate_envs.parallel_env(RELAY, action_mode=layout.mode, **options)
    env.reset(seed=0)
    return env


def hold(env, action, seconds):
    """Give both robots the action, until the time is up or the episode ends."""
    for _ in range(round(seconds * env.control_hz)):
        if env.agents:
            observations = env.step(dict.fromkeys(env.agents, action))[0]
    return observations["robot_0"]


def pelvis_height(env, agent="robot_0"):
    return env.simulation.world.position(agent)[0, 2]


def bent(height, lean):
    action = WHOLE_BODY.ready()
    action[WHOLE_BODY.height] = height
    action[WHOLE_BODY.lean] = lean
    return action


def test_each_mode_has_its_entries_and_agent_pos_lines_up_with_them():
    layouts = (STANDARD, WHOLE_BODY, JOINTS)
    assert [layout.size for layout in layouts] == [21, 28, 43]
    assert [len(layout.agent_pos_names) for layout in layouts] == [24, 31, 49]
    assert WHOLE_BODY.names[:19] == STANDARD.names[:19]
    assert WHOLE_BODY.names[19:24] == (
        "torso_lean",
        "left_thumb_rotation",
        "left_thumb_curl",
        "left_index_curl",
        "left_middle_curl",
    )
    assert WHOLE_BODY.agent_pos_names[3:28] == WHOLE_BODY.names[3:]
    assert JOINTS.agent_pos_names[3:46] == JOINTS.names == mate_envs.JOINT_NAMES


@given(HAND_VALUES)
def test_a_hands_values_are_measured_back_from_its_finger_angles(values):
    angles = fingers.finger_targets(values)
    np.testing.assert_allclose(fingers.measured_values(angles), values, atol=1e-6)
    low, high = g1.JOINT_RANGE[g1.FINGERS].T
    assert ((low - 1e-3 <= angles) & (angles <= high + 1e-3)).all()


@given(arrays(float, (2, 2), elements=st.floats(0, 1)))
def test_three_equal_curls_are_the_standard_grip(grips):
    values = np.repeat(grips, 4, axis=1)
    values[:, ::4] = fingers.THUMB_CENTRED
    np.testing.assert_array_equal(fingers.finger_targets(values), hand.finger_targets(grips))


@given(HAND_VALUES, st.integers(0, 7))
def test_a_value_moves_its_own_finger_alone(values, entry):
    changed = values.copy()
    changed[:, entry] = np.where(values[:, entry] < 0.5, 1, 0)
    moved = (fingers.finger_targets(changed) != fingers.finger_targets(values)).any(axis=0)
    side, finger, _ = WHOLE_BODY.names[WHOLE_BODY.hands][entry].split("_")
    names = np.array(g1.JOINT_NAMES[g1.FINGERS])[moved]
    assert len(names) and all(name.startswith(f"{side}_hand_{finger}") for name in names)


@given(arrays(float, (1, 14), elements=st.floats(-3, 3)))
def test_any_finger_angles_are_measured_from_zero_to_one(angles):
    values = fingers.measured_values(angles)
    assert ((values >= 0) & (values <= 1)).all()


@pytest.mark.parametrize(("rotation", "facing"), [(0, "middle"), (1, "index")])
def test_the_thumbs_rotation_turns_it_towards_the_same_finger_on_both_hands(rotation, facing):
    env = team(WHOLE_BODY)
    action = WHOLE_BODY.ready()
    action[WHOLE_BODY.hands] = (rotation, 0.7, 0.5, 0.5) * 2
    hold(env, action, 1)
    for side in g1.SIDES:
        link = f"robot_0/{side}_hand_{{}}_link"
        thumb = env.data.body(link.format("thumb_2")).xipos
        distances = {
            finger: np.linalg.norm(env.data.body(link.format(f"{finger}_1")).xipos - thumb)
            for finger in ("index", "middle")
        }
        assert min(distances, key=distances.get) == facing


def test_agent_pos_measures_what_the_whole_body_action_commands():
    env = team(WHOLE_BODY)
    action = bent(height=-0.25, lean=0.6)
    action[WHOLE_BODY.hands] = (0.2, 0.3, 0.9, 0.1, 0.8, 0.1, 0.2, 0.7)
    observation = hold(env, action, 3)
    assert observation in env.observation_space("robot_0")
    np.testing.assert_allclose(observation["agent_pos"][3:28], action[3:], atol=0.1)


def test_within_the_standard_ranges_the_whole_body_mode_moves_as_the_standard_one():
    standard = team(STANDARD)
    whole_body = team(WHOLE_BODY)
    rng = np.random.default_rng(0)
    for _ in range(4):
        action = STANDARD.checked(STANDARD.ready() + rng.uniform(-0.3, 0.3, 21), "robot_0")
        wider = WHOLE_BODY.ready()
        wider[:19] = action[:19]
        for side in g1.SIDES:
            wider[WHOLE_BODY.curls[side]] = STANDARD.grip(action, side)
        hold(standard, action, 0.5)
        hold(whole_body, wider, 0.5)
    np.testing.assert_allclose(whole_body.data.qpos, standard.data.qpos, atol=1e-4)
    assert "action_mode" not in standard.env_options


@pytest.mark.parametrize("lean", [0, g1.MAX_LEAN_RAD])
def test_the_deepest_squat_is_no_fall(lean):
    env = team(WHOLE_BODY)
    hold(env, bent(height=-0.4, lean=lean), 3)
    assert env.agents, env.info()
    assert pelvis_height(env) < g1.FALLEN_HEIGHT_M
    assert not env.simulation.world.fallen("robot_0")[0]


@pytest.mark.parametrize("force_n", [(400, 0), (-400, 0), (0, 400)])
def test_a_robot_that_is_pushed_over_in_a_squat_has_fallen(force_n):
    env = team(WHOLE_BODY)
    squat = bent(height=-0.4, lean=0.5)
    hold(env, squat, 2)
    env.data.body("robot_0/torso_link").xfrc_applied[:2] = force_n
    hold(env, squat, 0.3)
    env.data.xfrc_applied[:] = 0
    if env.agents:
        hold(env, squat, 3)
    assert env.info()["failure"] == "robot_0_fell"


@pytest.mark.parametrize(
    ("layout", "height_m", "has_fallen"),
    [(STANDARD, 0.41, False), (STANDARD, 0.39, True), (JOINTS, 0.26, False), (JOINTS, 0.24, True)],
)
def test_the_height_of_a_fall_is_the_modes_own(layout, height_m, has_fallen):
    env = team(layout)
    env.data.joint("robot_0/floating_base_joint").qpos[2] = height_m
    env.simulation.sense()
    assert env.simulation.world.fallen("robot_0")[0] == has_fallen


def test_the_joints_mode_has_the_models_ranges_and_gains_and_starts_at_its_ready_action():
    env = team(JOINTS)
    joints = [env.model.joint(f"robot_0/{name}_joint") for name in mate_envs.JOINT_NAMES]
    ranges = [joint.range for joint in joints]
    np.testing.assert_allclose(np.c_[JOINTS.low, JOINTS.high], ranges, atol=1e-4)
    np.testing.assert_allclose(JOINTS.ready(), start_pose(), atol=1e-6)

    before = env.observe(["robot_0"])["robot_0"]
    action = JOINTS.checked(JOINTS.ready() + 0.02, "robot_0")
    after = hold(env, action, 0.02)
    np.testing.assert_array_equal(before["agent_pos"][JOINTS.measured], before["joint_pos"])
    motors = np.arange(env.model.nu)[env.simulation.index.motors][: JOINTS.size]
    np.testing.assert_array_equal(env.data.ctrl[motors], action)
    np.testing.assert_array_equal(env.model.actuator_gainprm[motors, 0], mate_envs.JOINT_KP)
    damping = -env.model.actuator_biasprm[motors, 2]
    np.testing.assert_array_equal(damping, mate_envs.JOINT_KD)
    assert after in env.observation_space("robot_0")


@pytest.mark.parametrize("partner", ["expert", "zero"])
def test_with_joints_nothing_balances_your_robot_but_a_scripted_partner_stands(partner):
    env = gym.make(RELAY, action_mode="joints", partner=partner, control_hz=10).unwrapped
    env.reset(seed=0)
    while env.team.agents:
        info = env.step(JOINTS.ready())[4]
    assert info["failure"] == "robot_1_fell"
    assert pelvis_height(env.team) > 0.7


@NEW_MODES
@pytest.mark.parametrize("partner", ["expert:noise=0.02", "zero"])
def test_a_vector_environment_a_single_one_and_a_copy_agree(layout, partner):
    options = {"action_mode": layout.mode, "partner": partner, "randomize": 2}
    envs = gym.make_vec(RELAY, 2, **options)
    single = gym.make(RELAY, **options).unwrapped
    envs.reset(seed=0)
    single.reset(seed=1)
    noise = np.random.default_rng(0).normal(0, 0.1, (20, 2, layout.size))
    for step, actions in enumerate(layout.ready() + noise):
        if step == 10:
            single = pickle.loads(pickle.dumps(single))
        batch = envs.step(actions)[0]
        observation = single.step(actions[1])[0]
    assert batch in envs.observation_space
    assert data_equivalence({key: values[1] for key, values in batch.items()}, observation, True)


def test_relative_actions_move_each_finger_by_its_own_entry():
    envs = mate_envs.RelativeActions(gym.make_vec(RELAY, 2, action_mode="whole_body", control_hz=5))
    envs.reset(seed=0)
    actions = np.zeros((2, 28))
    actions[1, envs.action_names.index("right_index_curl")] = 1
    for _ in range(4):
        observations = envs.step(actions)[0]
    angles = dict(zip(mate_envs.JOINT_NAMES, observations["joint_pos"].T, strict=True))
    np.testing.assert_allclose(angles["right_hand_index_0"], [0, 1], atol=0.05)
    np.testing.assert_allclose(angles["right_hand_middle_0"], [0, 0], atol=0.05)


def test_relative_actions_move_a_joints_target_by_ten_radians_a_second():
    env = mate_envs.RelativeActions(team(JOINTS))
    elbow = JOINTS.names.index("left_elbow")
    hold(env, np.eye(43)[elbow], 0.04)
    moved = env.unwrapped.simulation.holding_actions()[0] - JOINTS.ready()
    np.testing.assert_allclose(moved, 0.4 * np.eye(43)[elbow], atol=1e-6)


@NEW_MODES
def test_wrist_actions_replace_the_arms_and_keep_all_other_entries(layout):
    env = mate_envs.WristActions(team(layout))
    given = layout.checked(layout.ready() + 0.02, "robot_0")
    poses = [0.3, 0.15, 0.1, 0, 0, 0, 0.3, -0.15, 0.1, 0, 0, 0]
    hold(env, np.r_[given[: layout.arms.start], poses, given[layout.arms.stop :]], 0.6)
    simulation = env.unwrapped.simulation
    others = np.r_[layout.targets.start : layout.arms.start, layout.arms.stop : layout.size]
    np.testing.assert_array_equal(simulation.holding_actions()[0, others], given[others])
    reached = simulation.world.relative("robot_0/right_hand", "robot_0/torso")[0]
    np.testing.assert_allclose(reached, poses[6:9], atol=0.05)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"action_mode": "joints", "walker": "mate"}, "'joints' has no walker"),
        ({"action_mode": "whole_body", "walker": "mate"}, "needs a walker that squats"),
        ({"action_mode": "whole_body", "locked_waist": True}, "waist is not locked"),
        ({"action_mode": "wholebody"}, "Did you mean 'whole_body'"),
    ],
)
def test_options_that_contradict_the_mode_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        gym.make(RELAY, **options)


def test_an_expert_cannot_balance_at_a_lower_rate():
    with pytest.raises(InputError, match="needs control_hz=50, not 10"):
        mate_envs.expert(team(JOINTS, control_hz=10))


def test_an_action_or_a_driver_of_another_mode_is_refused_before_anything_moves():
    env = team(WHOLE_BODY)
    with pytest.raises(InputError, match=r"shape \(28,\).*action_mode='whole_body'"):
        env.step(dict.fromkeys(env.agents, STANDARD.ready()))
    assert env.simulation.tick == 0

    def stand(observation):
        return STANDARD.ready()

    stand.action_mode = "standard"
    with pytest.raises(InputError, match=r"'standard', but .*'whole_body'.*action_mode=standard"):
        gym.make(RELAY, action_mode="whole_body", partner=stand)


def test_a_task_cannot_declare_an_unknown_mode():
    with pytest.raises(InputError, match="Did you mean 'joints'"):
        replace(team(STANDARD).task, action_mode="joint")
