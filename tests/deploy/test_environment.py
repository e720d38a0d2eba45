"""What can be said of the real-robot environment without a robot."""

import io
import json
import threading

import gymnasium as gym
import minari
import numpy as np
import pytest
from PIL import Image

import mate_data
from deploy_g1.client.options import check_names_the_object
from deploy_g1.client.overlap import play
from deploy_g1.client.trial import Trial, TrialSetup
from deploy_g1.control.delay_compensation import DelayCompensation
from deploy_g1.protocol import sdk
from deploy_g1.protocol.messages import Report
from mate_data.episode.provenance import describe_driver
from mate_data.exports.instructions import instructions_of
from mate_data.playback.looks import LookKey
from mate_envs import InputError, parallel_env
from mate_envs.base.errors import ResetNeeded
from mate_envs.base.extras import missing_lerobot
from mate_envs.control.controller import Controller
from mate_envs.robot import g1
from mate_envs.robot.actions import STANDARD
from mate_envs.robot.motors import MotorCommand
from mate_envs.robot.readings import Readings
from mate_envs.tasks.registry import find_task
from mate_policies import Checkpoint
from tests.helpers import REFERENCE, mate_here, need
from tests.real_time.rig import real_env

pytestmark = pytest.mark.slow


@pytest.fixture
def with_sdk():
    need(not sdk.missing_sdk(), sdk.missing_sdk())


@pytest.mark.parametrize(
    "options",
    [
        {"obs_mode": "pixels"},
        {"obs_mode": "proprio", "control_hz": 10},
        {"obs_mode": "pixels", "image_size": (64, 80), "observe_instruction": True},
    ],
)
def test_the_spaces_are_the_simulators(with_sdk, options):
    real = real_env(**options)
    simulated = gym.make("mate_envs/BottleRelay-v0", **options)
    assert (real.observation_space, real.action_space) == (
        simulated.observation_space,
        simulated.action_space,
    )
    for name in ("task_description", "_max_episode_steps"):
        assert real.get_wrapper_attr(name) == simulated.get_wrapper_attr(name)
    ours = real.unwrapped.observation_names("robot_1")
    theirs = simulated.unwrapped.observation_names("robot_1")
    vectors = real.observation_space.keys() - {"pixels", "instruction"}
    assert ours == {key: theirs[key] for key in vectors}
    with pytest.raises(ResetNeeded):
        real.unwrapped.step(STANDARD.ready())


def test_the_whole_body_spaces_and_walker_are_the_simulators(with_sdk):
    options = {"action_mode": "whole_body", "obs_mode": "proprio"}
    real = real_env(walking="lowlevel", **options).unwrapped
    simulated = gym.make("mate_envs/BottleRelay-v0", **options).unwrapped
    assert real.observation_space == simulated.observation_space
    assert real.action_space == simulated.action_space
    assert real.walker_sha256 == simulated.team.walker_sha256


def test_a_policy_of_another_mode_is_refused_before_anything_is_reached(with_sdk):
    need(not missing_lerobot(), missing_lerobot())
    line = ("deploy", "run", REFERENCE, "--interface", "lo", "--walking", "lowlevel")
    result = mate_here(*line, "--allow", "walker", "-o", "action_mode=whole_body")
    assert result.returncode != 0
    assert "action_mode=standard" in result.stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"obs_mode": "state"}, "only a simulator knows"),
        ({"depth": True}, "no depth"),
        ({"agent": "robot_0"}, "head camera only, not head_wide"),
        ({"agent": "all"}, "Unknown robot 'all'"),
        ({"partner": "expert"}, "the partner are real"),
        ({"wording": "unseen"}, "Give the sentence itself"),
        ({"task_description": " "}, "must be a sentence"),
        ({"locked_waist": True}, "reports its own build"),
        ({"max_sped": 1}, "Did you mean 'max_speed'"),
        ({"max_speed": 2}, "max_speed must be a number from 0 to 0.9"),
        ({"interface": 'eth"/>'}, "Unknown network interface"),
        ({"walking": "built-in"}, "Did you mean 'builtin'"),
        ({"index_first": "rigth"}, "Did you mean 'right'"),
        ({"camera_host": "tcp://x"}, "HOST or HOST:PORT"),
        ({"dry_run": "no"}, "True or False"),
        ({"action_mode": "standart"}, "Did you mean 'standard'"),
        ({"action_mode": "whole_body"}, "Give walking='lowlevel'"),
        ({"action_mode": "joints", "walking": "lowlevel"}, "for simulation only"),
    ],
)
def test_bad_options_are_refused_before_anything_is_reached(options, message):
    with pytest.raises(InputError, match=message):
        real_env(**options)


def test_no_trial_starts_until_the_user_says_which_object_is_meant(with_sdk):
    env = real_env(task="StowInDrawer", obs_mode="proprio").unwrapped
    with pytest.raises(InputError, match="does not say which object"):
        env.reset()
    check_names_the_object("Put the red can into the drawer.", env.task, env.agent)


def test_a_checkpoint_takes_unitrees_walking_only_when_told_to(with_sdk):
    need(not missing_lerobot(), missing_lerobot())
    policy = Checkpoint(REFERENCE)
    policy.check(real_env(walking="lowlevel", **policy.env_options))
    with pytest.raises(InputError, match="but this is unitree"):
        policy.check(real_env(**policy.env_options))
    with pytest.raises(InputError, match="control_hz=10"):
        Checkpoint(REFERENCE, allow="walker").check(
            real_env(**policy.env_options | {"control_hz": 25})
        )


@pytest.mark.parametrize(("compensated_s", "falls"), [(0, True), (0.04, False)])
def test_the_walker_survives_45_ms_of_delay_only_with_compensation(env, compensated_s, falls):
    simulation = env.simulation
    controller = Controller(2)
    compensations = [DelayCompensation(compensated_s, g1.KP, g1.KD) for _ in range(2)]
    underway = []

    def late(actions, readings):
        seen = [
            each(Readings(values[None])).rows[0]
            for each, values in zip(compensations, readings.rows, strict=True)
        ]
        underway.append(MotorCommand(*np.array(controller(actions, Readings(np.array(seen))))))
        for robot, each in enumerate(compensations):
            each.sent(MotorCommand(*np.array(underway[-1])[:, robot]))
        return underway[-3:][0]

    simulation.batch.controller = late
    simulation.scene.motor_delay_substeps = 1
    actions = np.tile(STANDARD.ready(), (2, 1))
    for tick in range(300):
        actions[:, :3] = np.multiply((-0.5, 0.25, 0.5), (1, -1, 0)[tick // 75 % 3])
        simulation.step(actions)
    assert simulation.world.falls().any() == falls


class Counting:
    """An environment that observes its step's number. Each prediction takes `slow` steps."""

    def __init__(self, slow, length):
        self.slow = slow
        self.length = length
        self.steps = 0
        self.asked = []
        self._changed = threading.Condition()

    def predict(self, step):
        with self._changed:
            self.asked.append(step)
            self._changed.wait_for(
                lambda: not step or self.steps >= min(step + self.slow, 20), timeout=0.2
            )
        return [(step, step + ahead) for ahead in range(self.length)]

    def step(self, action):
        with self._changed:
            self.steps += 1
            self._changed.notify()
        threading.Event().wait(0.02)
        return self.steps, 0, self.steps == 20, False, {}


@pytest.mark.parametrize(("slow", "length"), [(1, 12), (3, 12), (50, 6), (50, 1)])
def test_each_action_is_executed_at_the_step_that_it_was_predicted_for(slow, length):
    env = Counting(slow, length)
    origins, meant = np.array([action for action, _ in play(env, 0, env.predict, 4)]).T
    assert meant.tolist() == list(range(20))
    assert len(set(origins)) > 3
    # It went on while the policy computed.
    assert length == 1 or (meant[origins > 0] > origins[origins > 0]).all()


@pytest.fixture
def hardware_store():
    return store_with_trial(find_task("BottleRelay").task({}).instruction("robot_1"))


def store_with_trial(sentence):
    """One made-up trial of a second, whose two frames are red and blue."""
    env = parallel_env("BottleRelay", obs_mode="proprio")
    seen = env.reset(seed=0)[0]["robot_1"]
    proprio = {name: seen[name].tobytes() for name in STANDARD.proprio_parts}
    trial = Trial(env.task, sentence, crop=(0.125, 0, 0.875, 1))
    for tick in range(51):
        report = Report(
            kind="report",
            trial=1,
            step=tick // 5,
            phase="running" if tick < 50 else "holding",
            reason="" if tick < 50 else "success",
            detail="",
            time=tick / 50,
            state_age_s=0.0,
            is_standin=False,
            mode_machine=5,
            proprio=proprio,
            action=STANDARD.ready().tobytes(),
        )
        trial.add(report)
    for tick, colour in ((0, "red"), (25, "blue")):
        file = io.BytesIO()
        Image.new("RGB", (160, 90), colour).save(file, "JPEG")
        trial.frames.append((tick, file.getvalue()))
    setup = TrialSetup(
        entry=find_task("BottleRelay"),
        agent="robot_1",
        task_options={},
        layout=STANDARD,
        control_hz=10,
        walker_sha256="unitree",
        robot={},
    )
    store = mate_data.EpisodeStore("store")
    store.add(
        trial.episode(setup, describe_driver(env.task, "robot_1", {"kind": "policy"}, sentence))
    )
    return store


def test_an_episode_without_a_scene_is_audited_and_exported_from_its_frames(hardware_store):
    assert mate_here("verify", "store").returncode == 0
    assert json.loads(mate_here("info", "store", "--json").stdout)["by_origin"] == {"policy": 1}
    assert mate_here("report", "store", "--out", "r.html").returncode == 0
    line = ("export", "minari", "store", "--id", "mine/trials-v0")
    assert "--agent robot_1" in mate_here(*line).stderr
    assert "no scene state" in mate_here(*line, "--agent", "robot_1").stderr
    result = mate_here(*line, "--agent", "robot_1", "--obs-mode", "pixels")
    assert result.returncode == 0, result.stderr
    images = minari.load_dataset("mine/trials-v0")[0].observations["pixels"]["head"]
    assert images.mean(axis=(1, 2)).argmax(axis=1).tolist() == [0] * 25 + [2] * 26


def test_an_export_rewords_a_trial_unless_the_user_wrote_its_sentence():
    role = find_task("BottleRelay").task({}).role("robot_1")
    (unseen,) = store_with_trial(role.unseen_wordings[0])
    assert instructions_of(unseen, "recorded", LookKey(0)) == {"robot_1": role.instruction}
    unseen.provenance["drivers"]["robot_1"]["instruction"] = "Fetch my tea."
    assert instructions_of(unseen, "random", LookKey(0)) == {"robot_1": "Fetch my tea."}


def test_lerobot_reads_such_an_episode(hardware_store):
    need(not missing_lerobot(), missing_lerobot())
    from lerobot.datasets.lerobot_dataset import LeRobotDataset

    from mate_data.exports.to_lerobot import export_lerobot
    from mate_data.exports.view import View
    from mate_data.store.selection import Selection

    root = hardware_store.folder.resolve().with_name("data")
    export_lerobot(
        hardware_store, root, View("robot_1", "pixels", image_size=64), Selection(), fps=10
    )
    frames = LeRobotDataset("local/mate", root, video_backend="pyav")
    assert [int(frames[k]["observation.images.head"].mean((1, 2)).argmax()) for k in (4, 5)] == [
        0,
        2,
    ]
    assert frames[0]["provenance.world"] == "hardware"
