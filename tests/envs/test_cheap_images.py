"""Images are rendered only when used, and what makes them cheap does not show in them."""

import gymnasium as gym
import numpy as np
import pytest

import mate_envs
from mate_envs.rendering import visual_model
from mate_envs.rendering.renderer import Renderer
from mate_envs.robot import g1
from mate_envs.robot.actions import STANDARD
from tests.helpers import at_milestone

SIZE = (168, 224)


@pytest.fixture
def rendered(monkeypatch):
    """The cameras that were rendered."""
    cameras = []
    render = Renderer._render
    monkeypatch.setattr(
        Renderer,
        "_render",
        lambda self, name, *rest, **more: cameras.append(name) or render(self, name, *rest, **more),
    )
    return cameras


def test_image_every_repeats_an_image_until_the_next_is_due(rendered):
    walk = STANDARD.ready() + 0.3 * np.eye(21)[0]
    options = {"obs_mode": "pixels", "control_hz": 10, "max_cycles": 9}
    lazy = gym.make("mate_envs/BottleRelay-v0", image_every=4, **options)
    eager = gym.make("mate_envs/BottleRelay-v0", image_every=1, **options)
    seen = [lazy.reset(seed=0)[0], *(lazy.step(walk)[0] for _ in range(9))]
    assert len(rendered) == 4
    truth = [eager.reset(seed=0)[0], *(eager.step(walk)[0] for _ in range(9))]
    for step, source in enumerate([0, 0, 0, 0, 4, 4, 4, 4, 8, 9]):
        np.testing.assert_array_equal(seen[step]["pixels"]["head"], truth[source]["pixels"]["head"])
        np.testing.assert_array_equal(seen[step]["agent_pos"], truth[step]["agent_pos"])
    assert not np.shares_memory(seen[1]["pixels"]["head"], seen[2]["pixels"]["head"])


def test_a_driver_that_plays_out_a_chunk_costs_one_image_per_chunk(rendered):
    class Chunked(mate_envs.Driver):
        obs_mode = "pixels"
        cameras = "head"
        left = 0

        def wants_images(self):
            return self.left == 0

        def act(self, observation):
            assert ("pixels" in observation) == (self.left == 0)
            self.left = (self.left or 10) - 1
            return STANDARD.ready()

    env = gym.make("mate_envs/BottleRelay-v0", partner=Chunked(), control_hz=5)
    env.reset(seed=0)
    for _ in range(3):
        env.step(STANDARD.ready())
    assert rendered == ["robot_0/head"] * 3


def views(renderer):
    return np.array(
        [
            renderer.rgb(name, SIZE)
            for name in ["scene", *(f"robot_1/{each}" for each in g1.CAMERAS)]
        ],
        float,
    )


def test_culling_changes_no_pixel_and_far_meshes_change_few(monkeypatch):
    renderer = at_milestone("BottleHandoff", 2).renderer()
    usual = views(renderer)
    renderer.rgb("robot_1/head", SIZE)
    shown = (renderer.model.geom_group < 3).sum()
    monkeypatch.setattr(
        visual_model, "in_view", lambda model, data, camera: np.ones(model.ngeom, bool)
    )
    np.testing.assert_array_equal(views(renderer), usual)
    assert shown < (renderer.model.geom_group < 3).sum() / 2
    monkeypatch.setattr(visual_model, "_FAR_PIXELS_PER_M", 0)
    assert 0 < np.abs(views(renderer) - usual).mean(axis=(1, 2, 3)).max() < 1


def test_fine_images_show_the_same_scene():
    def first_images(fine):
        env = mate_envs.parallel_env("BottleRelay", obs_mode="pixels", fine_images=fine)
        return env.reset(seed=0)[0]["robot_0"]["pixels"]

    plain = first_images(fine=False)
    fine = first_images(fine=True)
    assert 0 < np.abs(plain["head_wide"].astype(float) - fine["head_wide"]).mean() < 10


@pytest.mark.parametrize("task", ["BottleRelay", "CokeInFridge", "PushHospitalBed", "TeamCarry"])
def test_a_renderer_that_is_kept_across_seeds_renders_what_a_new_one_would(task):
    env = mate_envs.parallel_env(task, randomize=2)
    env.reset(seed=0)
    kept = env.renderer()
    for seed in (1, 2):
        env.reset(seed=seed)
        assert env.renderer() is kept
        new = Renderer(env.simulation.source)
        new.pose(*env.simulation.pose)
        np.testing.assert_array_equal(views(kept), views(new))
