"""`physics="warp"` on Warp's CPU device. One file, so that one worker compiles Warp's kernels."""

import copy
import warnings
from dataclasses import dataclass, replace

import gymnasium as gym
import mujoco
import numpy as np
import pytest
import torch
import warp

import mate_data
import mate_envs
from mate_envs import authoring as mate
from mate_envs.base.errors import InputError, ResetNeeded, SetupError
from mate_envs.suite.bottle_relay import bottle_relay
from mate_envs.warp.arrays.array import DeviceArray, as_array
from mate_envs.warp.physics import WarpPhysics
from tests.helpers import falcon_like
from tests.warp.devices import StaysOn

pytestmark = pytest.mark.slow

TASK = "mate_envs/BottleRelay-v0"
# In metres and radians, for the worst coordinate of the scenes. The docs state both.
#: After one second. A foot that lands a step of the physics sooner accounts for most of it.
TOLERANCE = 0.01
#: After one step from the same state, as the median of the steps.
STEP_TOLERANCE = 2e-4


def on_warp(count=2, task=TASK, **options):
    options = {"agent": "all", "num_starts": 2 * count, **options}
    return gym.make_vec(task, count, physics="warp", device="cpu", **options)


def on_mujoco(count=2, **options):
    return gym.make_vec(TASK, count, num_workers=0, **{"agent": "all", **options})


def ready(envs, device="cpu"):
    action = torch.tensor(envs.layout.ready(), device=device)
    return {agent: action.repeat(envs.num_envs, 1) for agent in envs.own}


def qpos(envs):
    return np.array([state["simulation"]["physics/qpos"] for state in envs.get_state()])


def failures(envs, infos):
    return [envs.failure_names[number] for number in infos["failure"]]


@pytest.mark.parametrize(
    "options",
    [
        {"reward_mode": "dense"},
        {"randomize": 2, "locked_waist": True, "torque_limits": "urdf"},
        {"action_mode": "whole_body", "control_hz": 25},
        {"action_mode": "joints"},
    ],
    ids=str,
)
def test_the_same_actions_give_the_same_states_for_a_second(options):
    envs = on_warp(**options)
    reference = on_mujoco(**options)
    stepwise = on_mujoco(**options)
    envs.reset(seed=0)
    reference.reset(seed=0)
    np.testing.assert_allclose(qpos(envs), qpos(reference), atol=1e-6)
    start = qpos(reference)
    expert = mate_envs.expert(reference)
    step_errors = []
    for _ in range(envs.config.control_hz):
        actions = expert.act()
        stepwise.set_state(envs.get_state())
        observations, rewards, *_ = envs.step(actions)
        expected, expected_rewards, *_ = stepwise.step(actions)
        reference.step(actions)
        np.testing.assert_allclose(rewards, expected_rewards, atol=1e-4)
        step_errors.append(abs(qpos(envs) - qpos(stepwise)).max())
    assert np.median(step_errors) < STEP_TOLERANCE
    assert abs(qpos(reference) - start).max() > 10 * TOLERANCE
    for key, values in expected["robot_0"].items():
        np.testing.assert_allclose(observations["robot_0"][key], values, atol=0.1, strict=True)
    if "randomize" in options:
        latencies = [state["randomization"]["latency"] for state in envs.get_state()]
        assert all(max(each[key] for each in latencies) for key in latencies[0])
        assert latencies[0] != latencies[1]
    else:  # noisy encoders round, which parts even two runs of MuJoCo this soon
        np.testing.assert_allclose(qpos(envs), qpos(reference), rtol=0, atol=TOLERANCE)


def test_a_robot_walks_grasps_carries_and_puts_down_and_the_recording_verifies():
    with pytest.warns(UserWarning, match="Partners run on the host"):
        envs = on_warp(1, agent="robot_0", control_hz=10)
    envs = mate_data.Record(envs, "store")
    _, infos = envs.reset(seed=0)
    expert = mate_envs.expert(envs)
    while infos["milestone"] < 2:
        _, _, terminated, truncated, infos = envs.step(expert.act())
        assert not terminated and not truncated, failures(envs.unwrapped, infos)
    world = envs.unwrapped.sub_envs[0].simulation.world
    assert world.still("bottle") and world.supported("bottle") and world.released("bottle")
    envs.close()

    (episode,) = mate_data.EpisodeStore("store")
    bottle = episode.objects["bottle"][:, :3]
    assert np.linalg.norm(bottle[-1] - bottle[0]) > 1
    assert bottle[:, 2].max() > bottle[0, 2] + 0.03
    assert episode.provenance["physics"] == "warp"
    assert "mujoco-warp" in episode.provenance["versions"]
    assert mate_data.verify(episode).problem == ""
    episode.qpos[100:, 0] += 0.05
    assert "recorded with physics='warp'" in mate_data.verify(episode).problem


def test_autoresets_and_their_recordings_go_as_on_mujoco():
    options = {"max_cycles": 2, "control_hz": 25, "randomize": 2, "reward_mode": "dense"}
    for mode, steps in (("NextStep", 7), ("SameStep", 5)):
        envs = mate_data.Record(on_warp(num_starts=6, autoreset_mode=mode, **options), mode)
        reference = on_mujoco(autoreset_mode=mode, **options)
        inner = envs.unwrapped
        envs.reset(seed=3)
        reference.reset(seed=3)
        for _ in range(steps):
            _, *outcome, infos = envs.step(ready(inner))
            _, *expected, expected_infos = reference.step(ready(inner))
            np.testing.assert_allclose(np.array(outcome), expected, atol=1e-3)
            assert failures(inner, infos) == list(expected_infos["failure"])
            assert inner.episode_seeds == reference.episode_seeds
            np.testing.assert_allclose(qpos(inner), qpos(reference), atol=TOLERANCE)
        envs.close()
        episodes = list(mate_data.EpisodeStore(mode))
        assert len({episode.provenance["seed"] for episode in episodes}) == 6
        assert [mate_data.verify(episode).problem for episode in episodes] == [""] * 6


@dataclass(frozen=True)
class Plinth:
    """Warp keeps the poses of fixed geoms apart from its model."""

    name: str = "plinth"
    height_m: float = 0.4

    def scaled(self, factor):
        return replace(self, height_m=self.height_m * factor)

    def build(self, body, spec):
        half = self.height_m / 2
        body.add_geom(type=mujoco.mjtGeom.mjGEOM_BOX, size=(0.1, 0.1, half), pos=(0, -1.5, half))


def test_each_episode_has_the_model_of_its_seed(own_registry):
    task = bottle_relay()
    mate_envs.register_task("own/Plinth-v0", lambda: replace(task, props=[*task.props, Plinth()]))
    envs = on_warp(task="own/Plinth-v0", randomize=2, max_cycles=1, autoreset_mode="SameStep")
    single = mate_envs.parallel_env("own/Plinth-v0", randomize=2)
    physics = envs._batch._physics
    envs.reset(seed=0)
    for _ in range(2):
        for env, seed in enumerate(envs.episode_seeds):
            single.reset(seed=seed)
            for name in ("body_mass", "geom_size", "geom_friction", "actuator_gainprm"):
                found = getattr(physics._model, name).numpy()[env]
                np.testing.assert_allclose(found, getattr(single.simulation.model, name), 1e-6)
            found = physics._data.geom_xpos.numpy()[env]
            np.testing.assert_allclose(found, single.simulation.data.geom_xpos, atol=1e-5)
        envs.step(ready(envs))


def test_an_environment_goes_on_with_the_next_ones_starts_when_its_own_are_used():
    envs = on_warp(max_cycles=1, autoreset_mode="SameStep")
    envs.reset(seed=[2**64 - 1, 7])
    seeds = [envs.episode_seeds]
    for _ in range(4):
        envs.step(ready(envs))
        seeds.append(envs.episode_seeds)
    assert seeds[0] == seeds[4] == [2**64 - 1, 7]
    assert seeds[2:4] == [seeds[0][::-1], seeds[1][::-1]]
    assert len({*seeds[0], *seeds[1]}) == 4


def test_same_step_gives_the_last_observation_of_an_episode():
    envs = mate_envs.FlatObservations(on_warp(max_cycles=1, autoreset_mode="SameStep"))
    plain = mate_envs.FlatObservations(on_warp(max_cycles=1))
    envs.reset(seed=0)
    plain.reset(seed=0)
    first, *_, infos = envs.step(ready(plain.unwrapped))
    last, *_ = plain.step(ready(plain.unwrapped))
    assert torch.equal(infos["final_obs"]["robot_1"], last["robot_1"])
    assert not torch.equal(first["robot_1"], last["robot_1"])
    assert infos["_final_obs"].all()
    assert failures(envs.unwrapped, infos["final_info"]) == ["time_limit"] * 2
    assert last["robot_1"].numpy() in plain.observation_space["robot_1"]


def test_without_autoreset_an_ended_episode_stands_still_until_its_mask_resets_it():
    envs = on_warp(max_cycles=2, autoreset_mode="Disabled")
    envs.reset(seed=0)
    envs.step(ready(envs))
    envs.reset(options={"reset_mask": torch.tensor([False, True])})
    seeds = envs.episode_seeds
    assert seeds[0] == 0 and seeds[1] != 1
    envs.step(ready(envs))
    before = envs.get_state()[0]["simulation"]
    truncated = envs.step(ready(envs))[3]
    np.testing.assert_equal(envs.get_state()[0]["simulation"], before)
    assert truncated.all()
    envs.reset(seed=[None, 9], options={"reset_mask": np.array([False, True])})
    assert envs.episode_seeds == [0, 9]


def test_a_snapshot_goes_on_alike_in_another_environment_and_from_mujoco():
    reference = on_mujoco(randomize=1)
    reference.reset(seed=5)
    envs = on_warp(randomize=1)
    envs.set_state(reference.get_state())
    assert envs.episode_seeds == [5, 6]
    for _ in range(3):
        envs.step(ready(envs))
        reference.step(ready(envs))
    np.testing.assert_allclose(qpos(envs), qpos(reference), atol=3 * STEP_TOLERANCE)
    states = envs.get_state()
    envs.step(ready(envs))
    expected = envs.state()
    envs.set_state(states[::-1])
    envs.step(ready(envs))
    torch.testing.assert_close(envs.state().flip(0), expected)


@pytest.mark.parametrize("cause", ["action", "speed"])
def test_a_scene_that_diverges_ends_alone_and_its_next_episode_is_sound(cause):
    envs = on_warp()
    healthy = on_warp()
    envs.reset(seed=0)
    healthy.reset(seed=0)
    start = qpos(envs)
    actions = ready(envs)
    if cause == "action":
        actions["robot_1"][0, 4] = torch.inf
    else:
        states = envs.get_state()
        states[0]["simulation"]["physics/qvel"][:] = 1e9
        envs.set_state(states)
    observations, _, terminated, _, infos = envs.step(actions)
    healthy.step(ready(envs))
    assert terminated.tolist() == [True, False]
    assert failures(envs, infos) == ["simulation_diverged", ""]
    assert all(values.isfinite().all() for values in observations["robot_0"].values())
    np.testing.assert_array_equal(qpos(envs), [start[0], qpos(healthy)[1]])
    for _ in range(3):
        assert not envs.step(ready(envs))[2].any()


@pytest.mark.parametrize("buffer", [{"nconmax": 1}, {"njmax": 16}], ids=str)
def test_a_full_buffer_ends_the_episode_and_says_so(buffer):
    envs = on_warp(autoreset_mode="Disabled", control_hz=10, **buffer)
    envs.reset(seed=0)
    _, _, terminated, _, infos = envs.step(ready(envs))
    assert terminated.all() and infos["overflow"].all()
    assert failures(envs, infos) == ["simulation_diverged"] * 2


@pytest.mark.parametrize("device", ["cpu", "meta"])
@pytest.mark.parametrize(
    "options",
    [
        {"randomize": 2, "reward_mode": "dense", "locked_waist": True},
        {"action_mode": "whole_body", "autoreset_mode": "SameStep"},
    ],
    ids=str,
)
def test_a_step_with_its_resets_never_waits_for_the_device(options, device, monkeypatch):
    """On "meta", Warp is left out, and every other tensor must be on that device."""
    if device == "meta":
        view = WarpPhysics._view
        monkeypatch.setattr(
            WarpPhysics, "_view", lambda *given: as_array(view(*given).tensor.to(device))
        )
        monkeypatch.setattr(WarpPhysics, "_launch", lambda *given: None)
    inner = on_warp(max_cycles=1, **options)
    inner.device = torch.device(device)
    envs = mate_envs.NumericInfos(mate_envs.FlatObservations(mate_envs.RelativeActions(inner)))
    actions = ready(inner, device)
    mask = torch.ones(2, dtype=bool, device=device)
    envs.reset(seed=0)
    envs.step(actions)  # uploads the constants
    inner.state()

    for kind, name in [(torch.Tensor, "numpy"), (torch.Tensor, "tolist"), (warp.array, "numpy")]:
        monkeypatch.setattr(kind, name, None)
    monkeypatch.setattr(warp, "launch", None)  # only the captured graphs may run
    monkeypatch.setattr(warp, "synchronize_device", None)
    with StaysOn(device) as watch:
        observations, rewards, *_ = envs.step(actions)
        envs.reset(options={"reset_mask": mask})
        state = inner.state()
    assert watch.operations > 100
    for tensor in (observations["robot_0"], rewards, state):
        assert tensor.device.type == device and tensor.dtype == torch.float32


def test_results_stay_as_they_are_and_the_callers_torch_modes_change_nothing():
    with torch.inference_mode():
        envs = on_warp()
    envs.reset(seed=0)
    first = envs.step(ready(envs))
    kept = copy.deepcopy(first)
    actions = {agent: action.requires_grad_() for agent, action in ready(envs).items()}
    assert not envs.step(actions)[0]["robot_0"]["agent_pos"].requires_grad
    envs.reset(seed=0)
    with torch.inference_mode(), torch.autocast("cpu"):
        again = envs.step(ready(envs))
    for result in (first, again):
        torch.testing.assert_close(result, kept, rtol=0, atol=0)


def test_the_callers_default_device_changes_nothing():
    def stepped():
        envs = on_warp(randomize=2)
        envs.reset(seed=0)
        return envs.step(ready(envs))

    expected = stepped()
    with torch.device("meta"):
        found = stepped()
    torch.testing.assert_close(found, expected, rtol=0, atol=0)


def test_an_action_in_bfloat16_is_taken_beside_a_partner():
    with pytest.warns(UserWarning, match="Partners run on the host"):
        envs = on_warp(1, agent="robot_0")
    envs.reset(seed=0)
    action = ready(envs)["robot_0"]
    action[:, envs.layout.height] = -0.125
    envs.step(action.bfloat16())
    (state,) = envs.get_state()
    assert state["simulation"]["actions"][0, 0, envs.layout.height] == -0.125


@pytest.mark.parametrize("wrapper", [mate_envs.RelativeActions, mate_envs.WristActions])
def test_an_action_wrapper_gives_the_same_actions_as_on_mujoco(wrapper):
    both = [wrapper(on_warp()), wrapper(on_mujoco())]
    both[0].action_space.seed(0)
    steps = [both[0].action_space.sample() for _ in range(3)]
    executed = []
    for envs in both:
        envs.reset(seed=0)
        for actions in steps:
            envs.step(actions)
        executed.append([state["simulation"]["actions"] for state in envs.unwrapped.get_state()])
    np.testing.assert_allclose(*executed, atol=1e-6)


def test_a_users_rule_runs_as_it_is_written_and_is_named_if_it_copies(own_registry):
    def are_low(world):
        return np.all([world.position(agent)[:, 2] < 0.7 for agent in world.index.agents], axis=0)

    def crouching():
        first = mate.Rule("first_low", lambda world: world.position("robot_0")[:, 2] < 0.72)
        return replace(bottle_relay(), milestones=[first, mate.Rule("all_low", are_low)])

    mate_envs.register_task("own/Crouch-v0", crouching)
    with pytest.warns(UserWarning, match="The rules all_low copy"):
        envs = on_warp(task="own/Crouch-v0", control_hz=5, autoreset_mode="Disabled")
    envs.reset(seed=0)
    actions = ready(envs)
    actions["robot_0"][:, envs.layout.height] = -0.15
    actions["robot_1"][0, envs.layout.height] = -0.15
    total = sum(envs.step(actions)[1] for _ in range(3))
    assert total.tolist() == [2, 1]


def test_a_start_may_be_at_a_milestone_and_scenes_can_be_shown():
    with warnings.catch_warnings(action="error", category=UserWarning):
        envs = on_warp(1, num_starts=1, render_mode="rgb_array")
    _, infos = envs.reset(seed=0, options={"milestone": 1})
    expert = mate_envs.expert(envs)
    copies = DeviceArray.copies_to_host
    for _ in range(10):
        *_, infos = envs.step(expert.act())
    assert DeviceArray.copies_to_host > copies
    assert infos["milestone"] == 1
    assert envs.sub_envs[0].simulation.world.held_by("bottle", "robot_0")
    assert envs.render()[0].std() > 10
    assert envs.task_descriptions == [envs.task_description]
    envs.close()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"obs_mode": "pixels"}, "observes no images"),
        ({"observe_instruction": True}, "task_descriptions"),
        ({"num_workers": 2}, "Leave out num_workers"),
        ({"object": "random"}, "same geoms and meshes"),
        ({"object": "soda_can"}, "object='juice_carton'"),
        ({"obstacles": 1}, "leave out obstacles"),
        ({"num_starts": 0}, "num_starts"),
        ({"njmax": -1}, "njmax"),
        ({"num_start": 4}, "Did you mean 'num_starts'"),
    ],
    ids=str,
)
def test_what_cannot_work_is_refused_when_the_environment_is_made(options, words):
    with pytest.raises(InputError, match=words):
        on_warp(**options)


def test_falcon_is_refused_as_a_file_and_before_it_is_fetched(own_cache, monkeypatch):
    monkeypatch.setenv("MATE_FALCON", "missing.onnx")
    for walker in ("falcon", falcon_like("other.onnx")):
        with pytest.raises(InputError, match="FALCON runs only with physics='mujoco'"):
            on_warp(walker=walker)


def test_without_a_gpu_the_default_device_is_the_cpu_and_says_so(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.warns(UserWarning, match="finds no GPU"):
        assert gym.make_vec(TASK, 1, physics="warp", agent="all").device.type == "cpu"


def test_a_driver_that_is_too_old_is_refused(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(warp, "get_cuda_device_count", lambda: 1)
    monkeypatch.setattr(warp, "is_conditional_graph_supported", lambda: False)
    with pytest.raises(SetupError, match=r"CUDA 12\.4"):
        gym.make_vec(TASK, 1, physics="warp", device="cuda:0")


@pytest.mark.parametrize("kind", ["food_tin", "snack_tube", "juice_carton", "cracker_box"])
def test_the_objects_that_the_docs_name_are_taken(kind):
    assert on_warp(object=kind, randomize=2).config.task_options["object"] == kind


def test_misuse_is_refused():
    with pytest.raises(InputError, match="Did you mean 'warp'"):
        gym.make_vec(TASK, 1, physics="wrap")
    with pytest.raises(InputError, match="make_vec"):
        gym.make(TASK, physics="warp")
    with pytest.raises(InputError, match="device must be"):
        gym.make_vec(TASK, 1, physics="warp", device="mps")
    with pytest.raises(SetupError, match="no device cuda:99"):
        gym.make_vec(TASK, 1, physics="warp", device="cuda:99")
    envs = on_warp()
    with pytest.raises(ResetNeeded):
        envs.step(ready(envs))
    with pytest.raises(ResetNeeded, match="first reset"):
        envs.reset(options={"reset_mask": np.array([True, False])})
    envs.reset(seed=0)
    with pytest.raises(InputError, match="reset_mask"):
        envs.reset(options={"reset_mask": torch.ones(3, dtype=bool)})
    with pytest.raises(InputError, match=r"must have shape \(2, 21\)"):
        envs.step(ready(envs) | {"robot_0": torch.zeros(2, 20)})
    with pytest.raises(InputError, match="nan"):
        envs.step(ready(envs) | {"robot_0": np.full((2, 21), np.nan)})
    with pytest.raises(InputError, match="get_state"):
        copy.deepcopy(envs)
