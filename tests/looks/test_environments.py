"""The option `look` in the environments: it follows the episode, and changes only the images."""

import copy
import json
import pickle

import gymnasium as gym
import numpy as np
import pytest
from PIL import Image

import mate_data
import mate_envs
from mate_data.playback.rebuild import source_of
from mate_envs.observations.observer import images
from mate_envs.observations.spaces import picked
from mate_envs.rendering.looks.option import LOOK_NAMES
from mate_envs.rendering.renderer import Renderer
from mate_envs.robot.actions import STANDARD
from tests.helpers import python, wiggle

pytestmark = pytest.mark.slow

RELAY = "mate_envs/BottleRelay-v0"
SMALL = {"obs_mode": "pixels", "image_size": 64}
EVERYTHING = {**SMALL, "look": "random", "depth": True, "segmentation": True, "camera_info": True}
WALK = STANDARD.ready() + 0.3 * np.eye(21, dtype=np.float32)[0]


@pytest.fixture
def renderers_made(monkeypatch):
    """The look of each renderer that was made."""
    looks = []
    construct = Renderer.__init__

    def counting(self, *arguments, **options):
        construct(self, *arguments, **options)
        looks.append(self.look)

    monkeypatch.setattr(Renderer, "__init__", counting)
    return looks


def head(observation):
    return observation["pixels"]["head"]


def play(look):
    env = mate_envs.parallel_env("BottleRelay", look=look, randomize=2, control_hz=10, **SMALL)
    env.reset(seed=3)
    rng = np.random.default_rng(0)
    states = []
    for _ in range(4):
        observations, *_ = env.step(wiggle(env, rng))
        states.append(env.data.qpos.tobytes() + env.data.qvel.tobytes() + env.state().tobytes())
    return states, env.simulation.source, env.env_options, head(observations["robot_1"]).tobytes()


def test_every_look_gives_the_same_states_bit_for_bit_and_other_images():
    plain, *others = [play(look) for look in LOOK_NAMES]
    assert all(other[:3] == plain[:3] for other in others)
    assert len({image for *_, image in (plain, *others)}) == len(LOOK_NAMES)


def test_plain_images_are_those_of_the_simulated_scene_also_after_a_look():
    env = gym.make(RELAY, **SMALL)
    before = env.reset(seed=0)[0]
    gym.make(RELAY, **EVERYTHING).reset(seed=0)
    after = gym.make(RELAY, look="plain", renderer="classic", **SMALL).reset(seed=0)[0]
    np.testing.assert_equal(after, before)
    assert env.unwrapped.look is None
    shown = env.unwrapped.team.renderer().model
    for field in ("cam_pos", "cam_quat", "cam_fovy", "light_diffuse", "tex_data"):
        np.testing.assert_array_equal(getattr(shown, field), getattr(env.unwrapped.model, field))


def test_a_look_costs_no_renderer_until_an_image_is_made(renderers_made):
    env = gym.make(RELAY, look="random", render_mode="rgb_array")
    for seed in range(3):
        env.reset(seed=seed)
        env.step(WALK)
    assert renderers_made == []
    env.render()
    assert renderers_made == [env.unwrapped.look]
    assert env.unwrapped.look.seed == 2


def test_snapshots_and_copies_show_the_same_room_with_the_same_noise():
    env = gym.make(RELAY, image_every=3, **EVERYTHING).unwrapped
    env.reset(seed=5)
    env.step(WALK)
    snapshot = env.get_state()
    copies = [copy.deepcopy(env), pickle.loads(pickle.dumps(env))]
    expected = [env.step(WALK)[0] for _ in range(3)]
    env.reset(seed=6)
    env.set_state(snapshot)
    for other in (env, *copies):
        np.testing.assert_equal([other.step(WALK)[0] for _ in range(3)], expected)


def test_a_snapshot_of_the_plain_room_serves_in_any_look():
    plain = gym.make(RELAY).unwrapped
    plain.reset(seed=5)
    kitchen = gym.make(RELAY, look="kitchen", **SMALL).unwrapped
    kitchen.reset(seed=5)
    snapshot = plain.get_state()
    expected = kitchen.step(WALK)[0]
    kitchen.reset(seed=6)
    kitchen.set_state(snapshot)
    np.testing.assert_equal(kitchen.step(WALK)[0], expected)


def test_a_start_at_a_milestone_has_the_look_of_its_seed(renderers_made):
    env = gym.make(RELAY, look="random", **SMALL)
    env.reset(seed=4, options={"milestone": 1})
    assert [look.seed for look in renderers_made] == [4]


def test_a_driver_sees_what_the_caller_would_see():
    class Watcher(mate_envs.Driver):
        obs_mode = "pixels"
        image_size = 64
        depth = True
        segmentation = True
        camera_info = True

        def act(self, observation):
            self.seen = observation
            return STANDARD.ready()

    watcher = Watcher()
    env = gym.make(RELAY, partner=watcher, look="random")
    env.reset(seed=1)
    env.step(WALK)
    expected = gym.make(RELAY, agent="robot_0", **EVERYTHING).reset(seed=1)[0]
    np.testing.assert_equal(watcher.seen, expected)


def test_a_stored_episode_renders_to_exactly_the_images_of_its_environment():
    team = mate_envs.parallel_env("BottleRelay", max_cycles=3, **EVERYTHING)
    env = mate_data.Record(team, "store")
    rng = np.random.default_rng(0)
    seen = [env.reset(seed=2)[0], *(env.step(wiggle(team, rng))[0] for _ in range(3))]
    env.close()
    (episode,) = mate_data.EpisodeStore("store")
    renderer = Renderer(source_of(episode), look=team.look)
    for tick in (3, 0, 1):
        renderer.pose(*episode.pose(tick))
        again = images(renderer, "robot_0", team.observation_config["robot_0"])
        np.testing.assert_equal(again, {key: seen[tick]["robot_0"][key] for key in again})


def test_a_vector_environment_shows_each_episode_as_a_single_one_does(renderers_made):
    options = {"max_cycles": 3, **EVERYTHING}
    envs = gym.make_vec(RELAY, 2, autoreset_mode="SameStep", num_threads=1, **options)
    first, _ = envs.reset(seed=7)
    for _ in range(3):
        observations, *_, infos = envs.step(np.array([WALK, WALK]))
    assert observations in envs.observation_space
    assert [look.seed for look in renderers_made] == [7, 8, *envs.episode_seeds]
    assert envs.looks == renderers_made[2:]

    single = gym.make(RELAY, **options)
    np.testing.assert_equal(picked(first, 1), single.reset(seed=8)[0])
    last = [single.step(WALK)[0] for _ in range(3)][-1]
    np.testing.assert_equal(infos["final_obs"][1], last)
    np.testing.assert_equal(picked(observations, 1), single.reset()[0])


def test_plain_rooms_share_one_renderer(renderers_made):
    gym.make_vec(RELAY, 3, randomize=1, num_threads=1, **SMALL).reset(seed=0)
    assert renderers_made == [None]


def test_plain_rooms_with_other_objects_make_no_renderer_at_a_step(renderers_made):
    envs = gym.make_vec(RELAY, 4, object="random", num_threads=1, **SMALL)
    envs.reset(seed=0)
    made_at_reset = len(renderers_made)
    observations, *_ = envs.step(np.array([WALK] * 4))
    assert 1 < made_at_reset == len(renderers_made) <= 4
    single = gym.make(RELAY, object="random", **SMALL)
    for seed in range(4):
        single.reset(seed=seed)
        np.testing.assert_equal(head(single.step(WALK)[0]), head(observations)[seed])
        assert single.unwrapped.segmentation_names == envs.segmentation_names


def test_without_opengl_a_look_is_ray_cast():
    code = f"""
import gymnasium as gym, mate_envs
env = gym.make("{RELAY}", agent="robot_0", cameras="head_wide", **{EVERYTHING})
seen = env.reset(seed=0)[0]
assert seen in env.observation_space and seen["pixels"]["head_wide"].std() > 10
print(*(env.unwrapped.segmentation_names[i] for i in set(seen["segmentation_head_wide"].flat)))
"""
    result = python(code, env={"MUJOCO_GL": "off"})
    assert "ray cast" in result.stderr
    assert {"room", "pickup_table", "robot_0"} <= set(result.stdout.split()), result.stderr


def test_a_look_of_files_fits_in_a_spec_and_is_copied_from_another_folder(tmp_path, monkeypatch):
    Image.new("RGB", (8, 8), (200, 30, 30)).save("floor.png")
    relative = (tmp_path / "floor.png").relative_to(tmp_path)
    env = gym.make(RELAY, look={"base": "plain", "floor": relative}, **SMALL)
    expected = env.reset(seed=0)[0]
    assert json.loads(env.spec.to_json())["kwargs"]["look"]["floor"] == "floor.png"
    monkeypatch.chdir(tmp_path.parent)
    np.testing.assert_equal(copy.deepcopy(env).reset(seed=0)[0], expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"look": "kitchn"}, "Did you mean 'kitchen'"),
        ({"renderer": "filment"}, "Did you mean 'filament'"),
        ({"segmentation": True}, "need obs_mode='pixels'"),
        ({"camera_info": 1, "obs_mode": "pixels"}, "camera_info must be True or False"),
    ],
)
def test_a_wrong_option_is_refused_before_the_first_image(options, message):
    with pytest.raises(mate_envs.InputError, match=message):
        mate_envs.parallel_env("BottleRelay", **options)
