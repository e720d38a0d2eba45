"""Episodes of the other action modes, from the experts to exports and a scored checkpoint."""

import json
import shutil
from pathlib import Path

import gymnasium as gym
import minari
import numpy as np
import pytest

import mate_data
import mate_envs
from mate_data.augment.checks import ContactProbe
from mate_data.recording.collect import Setting, collect
from mate_envs import authoring
from mate_envs.base.extras import missing_lerobot
from mate_envs.robot.actions import JOINTS, WHOLE_BODY, modes
from tests.helpers import REFERENCE, ROOT, mate, mate_here, need, need_extra, need_page

pytestmark = pytest.mark.slow

NEW_MODES = pytest.mark.parametrize("layout", [WHOLE_BODY, JOINTS], ids=lambda layout: layout.mode)
FEW_STEPS = ("--steps", 2, "--batch_size=8", "--policy.scheduler_warmup_steps=1")
SHORT = ("--episodes", 1, "-o", "max_cycles=5")


def run(*arguments):
    result = mate_here(*arguments, "--json")
    assert result.returncode == 0, result.stdout + result.stderr
    return json.loads(result.stdout)


def refusal(*arguments):
    result = mate_here(*arguments)
    assert result.returncode != 0
    return " ".join(result.stderr.split())


@pytest.fixture(scope="module")
def all_modes(tmp_path_factory):
    """A whole episode of each of the two modes, and a short standard one."""
    store = mate_data.EpisodeStore(tmp_path_factory.mktemp("modes"))
    for options in ({"action_mode": "whole_body"}, {"action_mode": "joints"}, {"max_cycles": 10}):
        list(collect(Setting("BottleHandoff", options), store, 1))
    return store


@pytest.fixture
def store(all_modes):
    return mate_data.EpisodeStore(shutil.copytree(all_modes.folder, "store"))


def episode_of(store, layout):
    return next(episode for episode in store if episode.layout is layout)


def only(layout):
    return ("-o", f"action_mode={layout.mode}")


def export_lerobot(layout):
    need(not missing_lerobot(), missing_lerobot())
    state = ("--obs-mode", "state", "--fps", 5, "--workers", 1)
    run("export", "lerobot", "store", "--out", layout.mode, *state, *only(layout))
    return Path(layout.mode)


def test_the_experts_succeed_and_their_episodes_describe_themselves_and_verify(store):
    for layout in (WHOLE_BODY, JOINTS):
        episode = episode_of(store, layout)
        assert episode.success
        assert episode.action_names == layout.names
        assert episode.agent_pos_names == layout.agent_pos_names
        assert episode.provenance["env_options"]["action_mode"] == layout.mode
        assert episode.walker == b""
    assert run("verify", "store", "--workers", 1)["failed"] == 0
    assert run("info", "store")["by_action_mode"] == {"joints": 1, "standard": 1, "whole_body": 1}


def test_variants_are_made_of_whole_body_episodes_and_refused_without_a_walker(store):
    result = run("augment", "store", "--variants", 1, "--workers", 1)
    assert (result["sources"], result["variants"]) == (1, 1)
    (variant,) = (episode for episode in store if episode.provenance["parent_id"])
    assert variant.layout is WHOLE_BODY

    without_walker = "needs a walker, and action_mode='joints' has none"
    assert without_walker in refusal("augment", "store", "--source", episode_of(store, JOINTS).id)
    assert without_walker in refusal("build-dataset", "--out", "new", *only(JOINTS))
    assert not list(Path("new").glob("*.h5"))


def test_a_variant_squats_for_a_bottle_that_stands_elsewhere_on_the_floor():
    known = {"env": {"MATE_TASKS": str(ROOT / "examples/pick_from_floor.py")}}
    mate("collect", "PickFromFloor", "--out", "floor", "--episodes", 1, "--workers", 1, **known)
    result = mate("augment", "floor", "--variants", 1, "--workers", 1, **known)
    assert result.returncode == 0, result.stdout + result.stderr
    source, variant = mate_data.EpisodeStore("floor")
    assert variant.success
    assert np.linalg.norm(variant.objects["bottle"][0, :2] - source.objects["bottle"][0, :2]) > 0.09
    assert variant.actions["robot_0"][:, WHOLE_BODY.height].min() < -0.25


@pytest.mark.usefixtures("own_registry")
def test_a_variant_presses_a_button_from_another_start():
    bell = authoring.Button("bell", authoring.Pose(0.5, 0, 0), height_m=0.5)

    def ring():
        return authoring.Task(
            roles=[authoring.Role("visitor", "Press the red button.")],
            props=[authoring.Room(), bell],
            starts={"robot_0": authoring.standing_near(bell.pose.moved(-1.2))},
            milestones=[authoring.Rule("rung", bell.pressed, hold_s=0.2)],
            failures=[],
            time_limit_s=20,
            action_mode="whole_body",
        )

    def visitor(me):
        yield from authoring.press(me, "bell/cap")

    mate_envs.register_task("my_tasks/Ring-v0", ring, expert={"visitor": visitor})
    run("collect", "Ring", "--out", "rings", "--episodes", 1, "--workers", 1)
    run("augment", "rings", "--variants", 1, "--workers", 1)
    _, variant = mate_data.EpisodeStore("rings")
    assert variant.success
    assert variant.provenance["validation"]["geometry.shift_m"]["value"] >= 0.1


@pytest.mark.parametrize(("sunk_m", "passes"), [(0.02, True), (0.6, False)])
def test_a_variants_contact_check_excuses_only_the_feet_on_the_floor(sunk_m, passes):
    env = mate_envs.parallel_env("BottleRelay", action_mode="whole_body")
    env.reset(seed=0)
    env.data.joint("robot_0/floating_base_joint").qpos[2] -= sunk_m
    env.simulation.sense()
    probe = ContactProbe(env.simulation)
    probe()
    penetration, _ = probe.checks()
    assert penetration.passed == passes


def test_an_export_of_several_modes_is_refused(store):
    message = refusal("export", "minari", "store", "--id", "mate/mixed-v0")
    assert "several modes" in message
    assert "--option action_mode=MODE" in message


@NEW_MODES
def test_minaris_recovered_environment_repeats_the_episode(store, layout):
    run("export", "minari", "store", "--id", "mate/mode-v0", "--agent", "all", *only(layout))
    dataset = minari.load_dataset("mate/mode-v0")
    env = dataset.recover_environment()
    assert env.unwrapped.layout is layout
    (episode,) = dataset
    env.reset(seed=0)
    for t in range(50):
        seen = env.step({agent: actions[t] for agent, actions in episode.actions.items()})[0]
    stored = episode.observations["robot_1"]["agent_pos"][50]
    np.testing.assert_allclose(seen["robot_1"]["agent_pos"], stored, atol=1e-3)


@NEW_MODES
def test_an_episode_becomes_a_page_and_a_usd_scene(store, layout):
    need_page()
    need_extra("pxr")
    from pxr import Usd

    episode = episode_of(store, layout)
    assert mate_here("replay", "store", episode.id, "--out", "a.html").returncode == 0
    assert Path("a.html").stat().st_size > 0
    run("export", "usd", "store", episode.id, "--out", "usd", "--fps", 5)
    stage = Usd.Stage.Open("usd/episode.usdc")
    duration_s = stage.GetEndTimeCode() / stage.GetTimeCodesPerSecond()
    assert duration_s == pytest.approx(episode.duration_s, abs=0.3)


@NEW_MODES
def test_from_a_lerobot_dataset_to_a_checkpoint_that_brings_its_mode(store, layout):
    data = export_lerobot(layout)
    from lerobot.datasets import LeRobotDataset

    dataset = LeRobotDataset("mate/mode", root=data)
    assert dataset.features["action"]["names"] == list(layout.names)
    assert dataset[0]["observation.state"].shape == (len(layout.agent_pos_names),)
    assert "Action mode: " in (data / "README.md").read_text()
    weights = run("eais", data)
    assert 0 < weights["effective_sample_size"] < weights["frames"]

    train = ("train", "compact-state", "--dataset", data, "--out", "run", *FEW_STEPS)
    trained = mate_here(*train)
    assert trained.returncode == 0, trained.stderr

    score = ("eval", "BottleHandoff", "--policy", "run", *SHORT, "--workers", 1)
    assert run(*score)["options"]["action_mode"] == layout.mode
    message = refusal(*score, "-o", "action_mode=standard")
    assert f"action_mode={layout.mode!r}, but the environment has action_mode='standard'" in message


def test_a_checkpoint_is_not_trained_further_in_another_mode(store):
    data = export_lerobot(WHOLE_BODY)
    Path("tune.toml").write_text(f"[policy]\npath = {json.dumps(str(REFERENCE))}\ndevice = 'cpu'")
    message = refusal("train", "tune.toml", "--dataset", data, "--out", "run")
    assert "action_mode='standard', but the dataset has action_mode='whole_body'" in message


def test_one_file_adds_an_action_mode(monkeypatch):
    folder = Path(__file__).with_name("action_modes")
    monkeypatch.setattr(modes, "__path__", [*modes.__path__, str(folder)])
    env = gym.make("mate_envs/BottleRelay-v0", action_mode="three_fingers")
    env.reset(seed=0)
    assert env.step(env.unwrapped.layout.ready())[0]["agent_pos"].shape == (28,)
