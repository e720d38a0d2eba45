import io
import json
import pickle
from pathlib import Path

import numpy as np
import pytest

import mate_envs
from mate_envs import InputError
from mate_envs.control.walkers.finding import shipped_walker
from mate_policies.walking.settings import COMMITTED, settings_from
from tests.helpers import mate, mate_here, need_teacher, ready

pytestmark = pytest.mark.slow

SMALL = {"robots": 4, "threads": 1, "steps": 4 * 24 * 14, "critic_first": 100, "coarse": 0.3}


def run(out, **given):
    from mate_policies.walking.run import Run

    return Run(settings_from(SMALL | given), Path(out)).train()


def weights(out, **given):
    list(run(out, **given))
    return Path(out, "walker.npz").read_bytes()


def test_the_command_writes_a_walker_that_any_environment_loads():
    before = COMMITTED.read_bytes()
    result = mate(
        "train", "walker", "--steps", 2000, "--robots=16", "--critic-first=0", "--threads=1"
    )
    assert result.returncode == 0 and "falls per minute" in result.stdout, result.stderr
    env = mate_envs.parallel_env("BottleHandoff", walker="runs/walker")
    env.reset(seed=0)
    for _ in range(100):
        env.step(ready(env))
    assert env.agents and env.walker_sha256 != shipped_walker().sha256
    assert COMMITTED.read_bytes() == before


@pytest.mark.parametrize("given", [{"coarse": 0.3}, {"coarse": 0.9}, {"whole_body": True}])
def test_a_run_that_was_stopped_ends_as_one_that_was_not(given):
    whole = weights("whole", **given)
    assert next(run("stopped", **given))[1]["done"] < SMALL["steps"]
    assert weights("stopped", **given) == whole == weights("whole", **given)


def test_a_whole_body_run_learns_to_bend_and_leaves_the_walk_of_its_start_alone():
    upright = dict(np.load(io.BytesIO(weights("upright", steps=300))))
    first, second = (
        dict(np.load(io.BytesIO(weights(out, steps=300, whole_body=True, start=start))))
        for out, start in (("first", "upright"), ("second", "first"))
    )
    for name, values in upright.items():
        assert (first[name] == values).all() and (second[name] == values).all()
    assert (first["bent_actor_w1"] != upright["actor_w1"]).any()
    assert (second["bent_actor_w1"] != first["bent_actor_w1"]).any()
    mate_envs.parallel_env("BottleHandoff", action_mode="whole_body", walker="second")

    with pytest.raises(InputError, match="Add --whole-body=true"):
        run("third", start="first")


def test_a_run_that_names_no_kind_of_walker_is_resumed_as_an_upright_one():
    import torch

    next(run("stopped"))
    checkpoint = torch.load("stopped/checkpoint.pt")
    del checkpoint["run"]["settings"]["whole_body"]
    torch.save(checkpoint, "stopped/checkpoint.pt")
    with pytest.raises(InputError, match="whose whole_body is False"):
        run("stopped", whole_body=True)
    assert weights("stopped") == weights("whole")


def test_another_seed_gives_another_walker_and_a_run_can_start_from_a_run():
    first = weights("first", steps=300)
    assert first != weights("second", steps=300, seed=1)
    assert first != weights("third", steps=300, start="first")


def test_a_run_from_zero_imitates_and_then_learns_by_ppo():
    need_teacher()
    stages = list(
        run(
            "zero", start="zero", imitation_steps=32 * 24 * 5, robots=32, steps=1000, critic_first=0
        )
    )
    assert [stage for stage, _ in stages] == ["imitation"] * 5 + ["ppo"]
    losses = [figures["estimator_loss"] for _, figures in stages]
    assert np.isfinite(losses).all() and stages[-1][1]["kl"] > 0
    assert not list(
        run("zero", start="zero", imitation_steps=3840, robots=32, steps=1000, critic_first=0)
    )


def test_a_folder_with_something_else_is_left_as_it_is():
    kept = weights("run", steps=300)
    Path("other").mkdir()
    Path("other/notes.txt").touch()
    refused = [
        ("run", {"seed": 1}, "whose seed is 0"),
        ("run", {"start": "run"}, "whose start is"),
        ("other", {}, "no run"),
    ]
    for out, given, message in [*refused, (COMMITTED.parent, {}, "no run")]:
        with pytest.raises(InputError, match=message):
            run(out, steps=300, **given)
    assert Path("run/walker.npz").read_bytes() == kept


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("ran"),)


def test_a_checkpoint_that_does_not_fit_is_refused_and_runs_no_code():
    import torch

    Path("trap.pt").write_bytes(pickle.dumps(Trap(), 2))
    torch.save({"agent": {}}, "empty.pt")
    torch.save({"agent": {}, "format": 2}, "newer.pt")
    wrong = {
        "trap.pt": "damaged",
        "empty.pt": "does not fit",
        "newer.pt": "Upgrade",
        "nowhere": "no checkpoint at",
    }
    for start, message in wrong.items():
        with pytest.raises(InputError, match=message):
            run("out", start=start)
    with pytest.raises(InputError, match="not the teacher"):
        run("out", start="zero", teacher="trap.pt")
    assert not Path("ran").exists() and not Path("out").exists()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["walker", "--payload=3"], "Did you mean 'payload_kg'"),
        (["walker", "--payload-kg=30"], "from 0 to 10"),
        (["walker", "--kl=0.1"], "must be a list"),
        (["walker", "--steps", 9, "--critic-first=9"], "would learn nothing"),
        (["walker", "--steps", 40_000, "--critic-first=1"], "an iteration takes 49152"),
        (["walker", "--whole-body=true", "--from", "zero"], "builds on one that walks"),
        (["walker", "--dataset", "x"], "takes no --dataset"),
        (["act-cpu", "--from", "zero"], "is for `mate train walker`"),
        (["walkr"], "Did you mean 'walker'"),
    ],
)
def test_wrong_settings_get_one_message(flags, message):
    result = mate_here("train", *flags)
    assert result.returncode and message in result.stderr and "Traceback" not in result.stderr


def test_a_folder_named_zero_is_a_run_and_a_short_run_trains_the_actor():
    settings = settings_from({"start": "./zero", "steps": 40_000})
    assert (settings.start, settings.critic_first) == ("./zero", 0)


def test_schedules_follow_the_steps():
    shown = json.loads(
        mate_here(
            "train",
            "walker",
            "--from",
            "zero",
            "--steps",
            100,
            "--kl=[0.04, 0.01, 0.01]",
            "--dry-run",
        ).stdout
    )
    settings = settings_from(shown)
    assert settings.imitation_steps and [
        settings.at(settings.kl, done) for done in (0, 25, 50, 200)
    ] == pytest.approx([0.04, 0.02, 0.01, 0.01])
