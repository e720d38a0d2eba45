"""Looks in `mate replay`, `mate eval`, `mate collect`, checkpoints and the stand-in."""

import io
import json
import re
import sys
from contextlib import closing
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image

import mate_envs
from deploy_g1.standin import camera
from deploy_g1.standin.options import Options
from deploy_g1.standin.shared_scene import SharedScene
from mate_data import EpisodeStore
from mate_data.recording.collect import Setting, collect
from mate_envs import InputError
from mate_envs.base.extras import missing_lerobot
from mate_envs.base.seeds import EVALUATION_SEEDS
from mate_policies import evaluate
from mate_policies.contract import Contract
from mate_policies.evaluation.markdown import markdown
from tests.helpers import REFERENCE, mate_here, need
from tests.policies.test_checkpoint import edited

pytestmark = pytest.mark.slow

TASK = "BottleRelay"
BRIEF = {"max_cycles": 1, "image_size": 32}


def difference(first, second):
    return np.abs(np.asarray(first, float) - second).mean()


def scene_in(video, size):
    """The first frame, without the robots' views beside it."""
    with av.open(str(video)) as container:
        frame = next(container.decode(video=0)).to_ndarray(format="rgb24")
    return frame[:, : size[1]]


def scene_of(seed, look, size):
    with closing(mate_envs.parallel_env(TASK, look=look)) as env:
        env.reset(seed=seed)
        return env.renderer().rgb("scene", size)


def stand(observation):
    return [0, 0, 0, *observation["agent_pos"][3:21]]


def test_a_replay_shows_the_room_of_the_episodes_seed_or_of_a_copy():
    list(collect(Setting(TASK, {"max_cycles": 1}), EpisodeStore("store"), 1, seed=7))
    line = ("replay", "store", TASK, "--width", 240)
    size = (180, 240)
    assert mate_here(*line, "--look", "random", "--out", "0.mp4").returncode == 0
    assert mate_here(*line, "--look", "random", "--copy", 1, "--out", "1.mp4").returncode == 0
    expected = scene_of(7, "random", size)
    assert difference(scene_in("0.mp4", size), expected) < 8
    assert difference(scene_in("1.mp4", size), expected) > 15
    assert "Give --look too" in mate_here(*line, "--copy", 1).stderr
    assert "Give --out" in mate_here(*line, "--renderer", "filament").stderr


def test_a_result_says_its_look_and_is_never_taken_for_one_of_another():
    seen = []

    def watch(observation):
        seen.append(observation["pixels"]["head"])
        return stand(observation)

    result = evaluate(TASK, watch, 1, options=BRIEF | {"look": "office"}, out="office")
    env = mate_envs.parallel_env(TASK, obs_mode="pixels", image_size=32, look="office")
    shown = env.reset(seed=EVALUATION_SEEDS[0])[0]["robot_1"]["pixels"]["head"]
    np.testing.assert_array_equal(seen[0], shown)
    assert result["look"] == "office"
    assert "Look: office." in Path("office/result.md").read_text()
    size = (360, 480)
    filmed = scene_in(Path("office", result["videos"][0]), size)
    assert difference(filmed, scene_of(EVALUATION_SEEDS[0], "office", size)) < 8

    Path("office/result.json").rename("office.json")  # as if it had been interrupted
    Path("office/result.md").unlink()
    with pytest.raises(InputError, match="another look"):
        evaluate(TASK, watch, 2, options=BRIEF, out="office")
    plain = evaluate(TASK, watch, 1, options=BRIEF, against="office.json")
    assert (plain["look"], plain["comparison"]["differs_in"]) == ("plain", ["look"])


def test_a_report_names_a_look_of_ones_own_in_a_few_words():
    Image.new("RGB", (64, 64)).save("floor.png")
    look = {"base": "lab", "floor": "floor.png", "clutter": 2}
    result = evaluate(TASK, "zero", 1, options=BRIEF | {"look": look}, videos=0)
    trained = ["random", json.dumps(result["look"], sort_keys=True)]
    result["drivers"]["robot_1"]["trained_looks"] = trained
    text = markdown(result)
    (name,) = re.findall(r"Look: (lab with its own clutter, floor \(\w{12}\))\.", text)
    assert f"trained_looks random and {name} |" in text
    result["look"]["clutter"] = 3
    assert f"Look: {name}" not in markdown(result)


def test_a_result_from_before_looks_is_one_of_the_plain_room():
    result = evaluate(TASK, "zero", 1, options=BRIEF, out="old", videos=0)
    del result["look"]
    Path("old/result.json").write_text(json.dumps(result))
    assert "look" not in json.loads(Path("old/attempts.jsonl").read_text().splitlines()[0])
    options = BRIEF | {"look": "plain"}
    again = evaluate(TASK, "zero", 1, options=options, out="old", videos=0, against="old")
    assert again["comparison"]["differs_in"] == []
    with pytest.raises(InputError, match=r"differ in their options \(object\)"):
        evaluate(TASK, "zero", 1, options=BRIEF | {"object": "unseen"}, against="old")


@pytest.mark.parametrize(
    ("trained", "options"),
    [
        ({}, {}),
        ({"looks": ["kitchen"]}, {"look": "kitchen"}),
        ({"looks": ["kitchen", "plain"]}, {}),
        ({"looks": ["kitchen", "random"]}, {"look": "random"}),
        ({"looks": ['{"base": "lab", "clutter": 2}']}, {"look": '{"base": "lab", "clutter": 2}'}),
        ({"looks": ['{"floor": "/a/floor.jpg"}', '{"floor": ["a.jpg"]}', "[", "7"]}, {}),
        ({"renderings": ["filament_fine"]}, {"fine_images": True, "renderer": "filament"}),
        ({"renderings": ["filament", "opengl"]}, {}),
    ],
)
def test_a_checkpoint_asks_for_the_images_of_its_training(trained, options):
    Contract.parse({"format": 1, "control_hz": 10, **trained}, "a test").write(Path())
    assert Contract.of_checkpoint(Path()).image_options == options


def test_a_checkpoint_is_scored_in_its_look_and_so_is_its_rival(monkeypatch):
    need(not missing_lerobot(), missing_lerobot())
    from mate_policies.plugin.env import MateEnvConfig

    folder = edited(looks=["ward"])
    line = ("eval", TASK, "--policy", folder, "--episodes", 1, "-o", "max_cycles=1", "--json")
    result = json.loads(mate_here(*line, "--against", REFERENCE).stdout)
    assert (result["look"], result["drivers"]["robot_1"]["trained_looks"]) == ("ward", ["ward"])
    assert result["comparison"]["differs_in"] == []
    assert json.loads(mate_here(*line, "--look", "plain").stdout)["look"] == "plain"
    assert "not both" in mate_here(*line, "--look", "lab", "-o", "look=ward").stderr
    assert "would get filament" in mate_here(*line, "--renderer", "filament").stderr

    monkeypatch.setattr(sys, "argv", ["lerobot-eval", f"--policy.path={folder}"])
    assert MateEnvConfig().sim_settings()["kwargs"]["gym_kwargs"]["look"] == "ward"
    assert MateEnvConfig(look="lab").sim_settings()["kwargs"]["gym_kwargs"]["look"] == "lab"

    contract = json.loads((folder / "mate.json").read_text()) | {"looks": ['{"floor": "ours.jpg"}']}
    (folder / "mate.json").write_text(json.dumps(contract))
    assert "Give that look again with --look" in mate_here(*line).stderr
    with pytest.raises(InputError, match=r"--env\.look"):
        MateEnvConfig()


def test_a_policys_episodes_in_two_looks_are_two_episodes_and_an_experts_are_one():
    driver = {"robot_1": f"{__name__}:stand"}
    for look in ("plain", "lab"):
        options = {"max_cycles": 1, "look": look}
        list(collect(Setting(TASK, options, driver), EpisodeStore("policy"), 1))
        list(collect(Setting(TASK, options), EpisodeStore("expert"), 1))
    assert {episode.provenance.get("look") for episode in EpisodeStore("policy")} == {None, "lab"}
    assert len(EpisodeStore("expert")) == 1


def test_collect_reads_a_look_file_again_after_it_has_changed():
    driver = {"robot_1": f"{__name__}:stand"}
    setting = Setting(TASK, {"max_cycles": 1, "look": "look.json"}, driver)
    for base in ("lab", "ward"):
        Path("look.json").write_text(json.dumps({"base": base}))
        list(collect(setting, EpisodeStore("store"), 1))
    assert {episode.provenance["look"] for episode in EpisodeStore("store")} == {"lab", "ward"}


def test_the_stand_ins_camera_shows_the_room_of_its_seed():
    env = mate_envs.parallel_env(TASK)
    env.reset(seed=0)
    scene = SharedScene(env.simulation.source, "robot_1", env.simulation.pose)

    def picture(**options):
        with closing(camera._Camera(scene, Options(TASK, **options))) as head:
            return np.asarray(Image.open(io.BytesIO(head.jpeg(1))))

    room = picture(look="random", seed=1)
    assert room.shape == (camera.HEIGHT, camera.WIDTH, 3)
    np.testing.assert_array_equal(picture(look="random", seed=1), room)
    assert difference(picture(look="random", seed=2), room) > 10
    assert difference(picture(seed=1), room) > 10
    with pytest.raises(InputError, match="kitchen"):
        Options(TASK, look="kitchn")
