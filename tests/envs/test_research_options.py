"""Dense rewards, randomisation, partners, task arguments and starting part-way through."""

import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

import mate_envs
from mate_data import EpisodeStore, Record, verify
from mate_data.exports.view import View, rendered
from mate_envs import InputError
from mate_envs.drivers.experts import handling
from mate_envs.robot.actions import STANDARD
from tests.helpers import expert_states, perform, ready, wiggle

pytestmark = pytest.mark.slow


def relay(**options):
    return mate_envs.parallel_env("BottleRelay", **options)


def finish(env, expert):
    while env.agents:
        infos = env.step(expert.act())[-1]
    return infos["robot_0"]


def test_the_dense_reward_cannot_be_farmed_by_repeating_a_step():
    def again_and_again(me):
        yield from handling.approach(me, "pickup_table")
        while True:
            yield from handling.pick_up(me, "bottle/grip", np.pi / 2)
            yield from handling.put(me, "bottle", home, np.pi / 2)
            totals.append(sum(episode.rewards))

    class Tally:
        def __init__(self):
            self.rewards = []

        def before_step(self):
            pass

        def on_tick(self, actions, intended, reward):
            self.rewards.append(reward)

    env = relay(reward_mode="dense")
    episode = Tally()
    totals = []
    env.reset(seed=0)
    home = env.simulation.world.position("bottle")[0]
    env.listeners.append(episode)
    perform(env, 32, robot_0=again_and_again)
    assert len(totals) >= 3
    assert np.ptp(totals) < 0.02


def test_each_level_adds_its_own_randomization_to_the_same_start():
    def sampled(level, seed):
        env = relay(randomize=level)
        env.reset(seed=seed)
        model = env.model
        looks = (
            model.geom_rgba,
            model.tex_data,
            model.light_dir,
            model.geom_size[model.body("bottle").geomadr],
        )
        physics = (
            model.body("bottle").mass,
            model.body("robot_1/pelvis").mass,
            model.geom_friction,
            model.actuator_gainprm,
        )
        return env.data.qpos, looks, physics

    def differing(first, second):
        return [not np.array_equal(a, b) for a, b in zip(first, second, strict=True)]

    plain = sampled(0, 1)
    looks = sampled(1, 1)
    all_of_it = sampled(2, 1)
    other = sampled(2, 2)
    assert np.array_equal(plain[0], all_of_it[0])
    assert all(differing(plain[1], looks[1]))
    assert not any(differing(plain[2], looks[2]) + differing(looks[1], all_of_it[1]))
    assert all(
        differing(looks[2], all_of_it[2])
        + differing(all_of_it[1], other[1])
        + differing(all_of_it[2], other[2])
    )


def test_level_2_adds_the_sampled_sensor_noise_and_latency():
    env = relay(randomize=2)
    delays = set()
    for seed in range(6):
        observation = env.reset(seed=seed)[0]["robot_0"]
        sampled = env.simulation.randomization
        assert 0 < np.abs(observation["agent_pos"][:3]).max() <= sampled["sensor_noise"]["gyro"]
        targets = []
        for _ in range(4):
            env.step(ready(env) | {"robot_0": STANDARD.ready() + np.eye(21)[20]})
            targets.append(env.simulation.batch.controller.memory["grip_targets"][0, 1])
        assert np.flatnonzero(targets)[0] == sampled["latency"]["action_ticks"]
        delays.add(sampled["latency"]["action_ticks"])
    assert len(delays) > 1


def test_a_randomised_episode_restores_verifies_and_is_sampled_again_as_it_was_seen():
    options = {
        "obs_mode": "pixels",
        "cameras": ["head_wide"],
        "image_size": 64,
        "partner_look": "person",
    }
    env = Record(relay(randomize=2, max_cycles=20, **options), "store")
    rng = np.random.default_rng(0)
    env.reset(seed=3)
    actions = [wiggle(env, rng) for _ in range(20)]
    early = [env.step(action) for action in actions[:10]]
    twin = pickle.loads(pickle.dumps(env.unwrapped))
    late = [env.step(action) for action in actions[10:]]
    assert data_equivalence([twin.step(action) for action in actions[10:]], late, exact=True)

    (episode,) = EpisodeStore("store")
    assert episode.provenance["variation"] == env.simulation.randomization
    assert verify(episode).drift == 0
    (again,) = rendered(episode, View("robot_1", **options).observation_configs(episode), [10])
    assert (
        np.abs(
            again["robot_1"]["pixels"]["head_wide"].astype(int)
            - early[-1][0]["robot_1"]["pixels"]["head_wide"]
        ).mean()
        < 0.1
    )


def test_partner_look_changes_the_partner_and_nothing_else():
    def seen(look):
        env = relay(
            obs_mode="pixels", partner_look=look, cameras="head_wide", render_mode="rgb_array"
        )
        env.set_state(expert_states("BottleRelay")[2])
        return env.observe(["robot_1"])["robot_1"]["pixels"]["head_wide"], env.render()

    (robot, scene), (person, scene_too), (hidden, _) = map(seen, ("robot", "person", "hidden"))
    for first, second in ((robot, person), (robot, hidden), (person, hidden)):
        assert 300 < (first != second).any(axis=2).sum() < 4000
        np.testing.assert_array_equal(first[-25:, :90], second[-25:, :90])  # its own left hand
    np.testing.assert_array_equal(scene, scene_too)


def test_a_slow_noisy_sloppy_expert_succeeds_and_is_recorded_with_what_it_intended(episode):
    env = Record(relay(), "store")
    env.reset(seed=0)
    assert finish(env, mate_envs.expert(env, pace=0.8, hesitation=2, placement=0.03, noise=0.02))[
        "is_success"
    ]
    (sloppy,) = EpisodeStore("store")
    noise = sloppy.actions["robot_0"] - sloppy.intended_actions["robot_0"]
    assert noise[:, STANDARD.arms].std() == pytest.approx(0.02, rel=0.2)
    assert not noise[~sloppy.intended_actions["robot_0"][:, :3].any(axis=1), :3].any()
    assert sloppy.duration_s > episode.duration_s + 4


def test_a_veering_expert_strays_only_while_it_walks_and_keeps_the_clean_label():
    env = Record(relay(max_cycles=200), "store")
    env.reset(seed=0)
    finish(env, mate_envs.expert(env, veer=1))
    (episode,) = EpisodeStore("store")
    intended = episode.intended_actions["robot_1"]
    veer = episode.actions["robot_1"] - intended
    assert np.abs(veer[:, :3]).max() > 0.15
    assert not veer[:, 3:].any()
    assert not veer[~intended[:, :3].any(axis=1)].any()


def test_a_partners_style_is_given_as_text_and_recorded():
    env = Record(
        gym.make("mate_envs/BottleRelay-v0", partner="expert:pace=0.5, noise=0.01", max_cycles=1),
        "store",
    )
    env.reset(seed=0)
    env.step(STANDARD.ready())
    (episode,) = EpisodeStore("store")
    assert (
        episode.provenance["drivers"]["robot_0"].items()
        >= {"kind": "expert", "pace": 0.5, "noise": 0.01}.items()
    )
    assert np.abs(episode.intended_actions["robot_0"][0, 0]) <= 0.5 * 0.65 + 1e-6


def test_a_lab_can_match_its_own_room():
    layout = {"goal_table": (1.4, -3.2, -90), "midway_table": (0.1, 0.2, 10)}
    env = relay(table_height=0.7, object_scale=1.1, layout=layout, control_hz=25)
    env.reset(seed=0)
    np.testing.assert_allclose(env.data.body("goal_table").xpos, (1.4, -3.2, 0.7))
    assert env.model.geom_size[env.model.body("bottle").geomadr, 0] == pytest.approx(0.033)
    assert finish(env, mate_envs.expert(env))["is_success"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"table_height": 78}, "table_height must be a number from 0.65 to 0.9"),
        ({"object_scale": float("nan")}, "object_scale"),
        ({"layout": {"goal": (0, 0, 0)}}, "Did you mean 'goal_table'"),
        ({"layout": {"goal_table": (0, 0)}}, "yaw in degrees"),
        ({"layout": "small"}, "must be a dict"),
        ({"randomize": 3}, "from 0 to 2"),
        ({"reward_mode": "shaped"}, "sparse, dense"),
        ({"partner_look": "human"}, "robot, person, hidden"),
        ({"partner": "expert:speed=2"}, "pace"),
        ({"partner": "expert:fast"}, "look like"),
        ({"partner": "expert:noise=1"}, "from 0 to 0.1"),
    ],
)
def test_a_bad_option_says_what_is_valid(options, message):
    with pytest.raises(InputError, match=message):
        gym.make("mate_envs/BottleRelay-v0", **options).reset(seed=0)


def test_a_layout_that_puts_things_inside_each_other_is_refused():
    env = mate_envs.parallel_env("BottleIntoCart", layout={"pickup_table": (-1.7, -0.4, 0)})
    with pytest.raises(InputError, match="cart and pickup_table overlap"):
        env.reset(seed=0)


def test_an_episode_can_start_part_way_through_with_the_experts_going_on():
    env = Record(
        gym.make("mate_envs/BottleHandoff-v0", control_hz=10, partner="expert:pace=0.8"), "store"
    )
    _, info = env.reset(seed=0, options={"milestone": 2})
    assert info["milestone"] == 2
    expert = mate_envs.expert(env)
    total = 0
    done = False
    while not done:
        _, reward, done, truncated, info = env.step(expert.act())
        total = total + reward
        done = done or truncated
    assert (info["is_success"], total) == (True, 2)
    (episode,) = EpisodeStore("store")
    assert (
        episode.milestones[0],
        episode.provenance["first_milestone"],
        verify(episode).problem,
    ) == (2, 2, "")


def test_starting_part_way_is_repeatable_checked_and_leaves_the_whole_time_limit():
    env = relay(max_cycles=2)
    first = env.reset(seed=0, options={"milestone": 1})
    assert not env.step(ready(env))[3]["robot_0"]
    assert data_equivalence(env.reset(seed=0, options={"milestone": 1}), first, exact=True)
    with pytest.raises(InputError, match="from 0 to 3"):
        env.reset(options={"milestone": 4})
    with pytest.warns(UserWarning, match="Did you mean 'milestone'"):
        env.reset(options={"milestones": 1})


def test_the_callers_experts_follow_set_state():
    def run(env, expert):
        return [env.step(expert.act()) for _ in range(10)]

    env = relay(control_hz=5, layout={"goal_table": np.array([1.3, 1.5, 90])})
    env.reset(seed=0)
    expert = mate_envs.expert(env)
    run(env, expert), run(env, expert)
    state = pickle.loads(pickle.dumps(env.get_state()))
    expected = run(env, expert)
    env.set_state(state)
    assert data_equivalence(run(env, expert), expected, exact=True)
