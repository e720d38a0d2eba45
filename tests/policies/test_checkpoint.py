import copy
import json
import shutil
from pathlib import Path

import gymnasium
import numpy as np
import pytest

from mate_data import EpisodeStore
from mate_data.recording.collect import Setting, collect
from mate_envs import ACTION_NAMES, InputError
from mate_policies import Checkpoint, evaluate
from mate_policies.drivers.real import RealPolicy
from tests.helpers import REFERENCE, RELEASED, changed_walker, mate_here

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("lerobot")]
RELAY = "mate_envs/BottleRelay-v0"


def edited(name="mate.json", **changes):
    folder = Path(shutil.copytree(REFERENCE, "edited"))
    (folder / name).write_text(json.dumps(json.loads((folder / name).read_text()) | changes))
    return folder


@pytest.mark.parametrize(("folder", "look"), [(REFERENCE, "unseen"), (RELEASED, "plain")])
def test_a_shipped_policy_relays_the_bottle_from_pixels_in_a_users_own_loop(folder, look):
    assert sum(path.stat().st_size for path in folder.iterdir()) < 25e6
    policy = Checkpoint(folder)
    successes = []
    env = gymnasium.make(RELAY, **policy.env_options, image_every=4, look=look)
    policy.check(env)
    while len(successes) < 3 and not any(successes):
        observation, info = env.reset(seed=len(successes))
        ended = False
        policy.reset(0)
        while not ended:
            observation, _, terminated, truncated, info = env.step(policy.act(observation))
            ended = terminated or truncated
        successes.append(info["is_success"])
    assert any(successes) and "environment_state" not in observation


def test_the_released_policy_gives_its_optimiser_the_parameters_in_the_released_order():
    policy = Checkpoint(RELEASED)._model._policy
    names = {parameter: name for name, parameter in policy.named_parameters()}
    parts = [names.pop(each).partition(".")[0] for each in policy.get_optim_params()]
    assert list(dict.fromkeys(parts)) == ["encoders", "entry", "blocks", "head"] and not names


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (
            {"action_names": [*ACTION_NAMES[:19], "right_grip", "left_grip"]},
            "action layout: right_grip at index 19",
        ),
        ({"state_names": []}, "another state layout"),
        ({"control_hz": 30}, "trained at 30 Hz"),
        ({"cameras": ["chest"]}, "Unknown camera 'chest'"),
        ({"walkers": ["0" * 64]}, "walker 000000000000, but"),
        ({"tasks": ["mate_envs/BottleHandoff-v0"]}, "--allow task"),
        ({"agents": ["all"]}, "all robots at once"),
        ({"environment_state_names": ["x"]}, "another environment_state"),
        ({"format": 2}, "Upgrade"),
        ({"format": "1"}, "format must be a whole number"),
        ({"image_size": [96.0, 128.0]}, r"must be a list\[int\]"),
        ({"camras": []}, "Did you mean 'cameras'"),
        ({"control_hz": "10"}, "control_hz must be"),
    ],
)
def test_a_mismatch_is_refused_while_the_environment_is_made(changes, message):
    with pytest.raises(InputError, match=message):
        gymnasium.make(RELAY, agent="robot_0", partner=str(edited(**changes)))


@pytest.mark.parametrize(
    "option", [{"control_hz": 50}, {"cameras": "head_wide"}, {"image_size": 64}]
)
def test_other_options_than_the_checkpoints_are_refused(option):
    policy = Checkpoint(REFERENCE)
    with pytest.raises(InputError, match=f"trained with {next(iter(option))}="):
        policy.check(gymnasium.make(RELAY, **policy.env_options | option))
    with pytest.raises(InputError, match=f"trained with {next(iter(option))}="):
        evaluate(RELAY, REFERENCE, options=option)


def test_the_reference_policy_needs_the_flag_on_another_walker(own_cache_with_meshes):
    options = {"walker": changed_walker("other.npz"), "max_cycles": 1}
    with pytest.raises(InputError, match=r"--allow walker.*walker=mate"):
        evaluate(RELAY, REFERENCE, 1, options=options)
    with pytest.raises(InputError, match="--allow walker"):
        gymnasium.make(RELAY, agent="robot_0", partner=str(REFERENCE), **options)
    line = (
        "collect",
        RELAY,
        "--driver",
        f"robot_1={REFERENCE}",
        "-o",
        "walker=other.npz",
        "-o",
        "max_cycles=1",
    )
    assert mate_here(*line, "--episodes", 1, "--out", "store", "--allow", "walker").returncode == 0
    assert (
        next(iter(EpisodeStore("store"))).provenance["drivers"]["robot_1"]["name"] == REFERENCE.name
    )
    result = evaluate(RELAY, "zero", 1, options=options, out="score")
    shipped = evaluate(RELAY, "zero", 1, options={"max_cycles": 1}, against="score")
    assert "walker_sha256" in shipped["comparison"]["differs_in"]
    assert (
        result["walker_sha256"]
        == result["changed_options"]["walker"]
        != Checkpoint(REFERENCE).contract.walkers[0]
    )


def test_another_walker_runs_when_it_is_allowed_and_a_slower_environment_does_not():
    result = evaluate(
        RELAY, edited(walkers=["0" * 64]), 1, allow=["walker"], options={"max_cycles": 2}
    )
    assert result["episodes"] == 1 and len(result["drivers"]["robot_1"]["checkpoint_sha256"]) == 64
    with pytest.raises(InputError, match="control_hz=10, but this has 5"):
        list(
            collect(
                Setting(RELAY, {"control_hz": 5}, {"robot_1": str(REFERENCE)}),
                EpisodeStore("store"),
                1,
            )
        )


def test_max_cycles_counts_its_own_steps_and_a_rival_gets_the_same_time():
    result = evaluate(
        RELAY, REFERENCE, 1, options={"max_cycles": 4}, against="zero", out="score", videos=0
    )
    rival = json.loads(Path("score/against/result.json").read_text())
    assert [each["attempts"][0]["seconds"] for each in (result, rival)] == [0.4, 0.4]


def test_for_a_real_robot_it_predicts_its_whole_chunk_and_is_asked_as_often_as_in_simulation():
    config = json.loads((REFERENCE / "config.json").read_text())
    policy = RealPolicy(str(REFERENCE), (), None)
    assert (
        policy.every
        == config["n_action_steps"]
        < config["chunk_size"]
        == policy.driver.n_action_steps
    )
    assert RealPolicy(str(REFERENCE), (), 5).every == 5


def test_the_command_line_gives_it_one_robot_and_the_episode_names_it():
    line = ("collect", "BottleRelay", "--out", "store", "--episodes", 1, "-o", "max_cycles=10")
    assert mate_here(*line, "--driver", f"robot_1={REFERENCE}").returncode == 0
    provenance = next(iter(EpisodeStore("store"))).provenance
    assert [each["kind"] for each in provenance["drivers"].values()] == [
        "expert",
        provenance["origin"],
    ]
    assert provenance["drivers"]["robot_1"]["name"] == "bottle-relay-pixels"


def test_a_checkpoint_runs_no_code_and_takes_no_partial_weights(monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    Path("payload.py").write_text("open('ran', 'w')")
    folder = edited("policy_preprocessor.json", steps=[{"class": "payload.Step", "config": {}}])
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"trust_remote_code": True}))
    with pytest.raises(InputError, match="trust_remote_code"):
        Checkpoint(folder).reset(0)
    assert not Path("ran").exists()
    (folder / "config.json").write_text(json.dumps(config | {"blocks": config["blocks"] + 1}))
    with pytest.raises(InputError, match="cannot load"):
        Checkpoint(folder).reset(0)


def test_as_a_partner_it_is_part_of_a_snapshot_and_of_a_copy():
    env = gymnasium.make(RELAY, agent="robot_0", partner=Checkpoint(REFERENCE)).unwrapped
    env.reset(seed=0)

    def run(env, steps):
        for _ in range(steps):
            env.step(np.zeros(21))
        return env.data.qpos.copy()

    start = env.data.qpos.copy()
    middle = run(env, 27)
    state = env.get_state()
    twin = copy.deepcopy(env)
    end = run(env, 30)
    env.set_state(state)
    assert not np.allclose(start, middle)
    np.testing.assert_array_equal(run(env, 30), end)
    np.testing.assert_array_equal(run(twin, 30), end)
