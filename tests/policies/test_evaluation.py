import json
import pickle
from pathlib import Path

import av
import numpy as np
import pytest

import mate_envs
from mate_data import EpisodeStore
from mate_data.jobs.versions import library_versions
from mate_data.recording.collect import Setting, collect
from mate_envs import InputError
from mate_envs.base.seeds import EVALUATION_SEEDS
from mate_envs.robot.actions import STANDARD
from mate_policies import evaluate
from mate_policies.drivers.names import policy_named
from mate_policies.evaluation.markdown import markdown
from mate_policies.evaluation.statistics import paired, wilson
from tests.helpers import mate, mate_here

pytestmark = pytest.mark.slow

SHORT = {"max_cycles": 20}


def outcomes(*successes):
    return {
        "task": "",
        "options": {},
        "attempts": [{"seed": k, "success": won} for k, won in enumerate(successes)],
    }


def test_the_intervals_are_those_of_newcombes_papers():
    assert wilson(81, 263) == pytest.approx([0.2553, 0.3662], abs=1e-4)
    assert wilson(0, 20) == pytest.approx([0, 0.1611], abs=1e-4)
    result = paired(outcomes(*[1] * 48, 0, 0), outcomes(*[1] * 36, *[0] * 12, 1, 1))
    assert (result["difference"], result["only_this"], result["only_other"]) == (
        pytest.approx(0.2),
        12,
        2,
    )
    assert result["ci95"] == pytest.approx([0.0569, 0.3404], abs=1e-4)
    assert result["p_value"] == pytest.approx(2 * (1 + 14 + 91) / 2**14)


def test_the_paired_interval_covers_the_true_difference():
    rng = np.random.default_rng(0)
    covered = 0
    for _ in range(200):
        hardness = rng.random(40)
        low, high = paired(
            *(
                outcomes(*np.where(rng.random(40) < 0.5, hardness, rng.random(40)) < p)
                for p in (0.7, 0.5)
            )
        )["ci95"]
        covered += low <= 0.2 <= high
    assert 180 <= covered < 200


def test_the_expert_succeeds_where_zero_does_not_and_is_labelled_privileged():
    line = (
        "eval",
        "bottle_relay",
        "--policy",
        "expert",
        "--episodes",
        1,
        "--against",
        "zero",
        "-o",
        "max_cycles=1800",
    )
    result = json.loads(mate_here(*line, "--json").stdout)
    assert (result["episodes"], result["successes"], result["ci95"]) == (1, 1, wilson(1, 1))
    assert (result["track"], result["privileged"], result["pairing"]) == ("state", True, "expert")
    assert (result["comparison"]["only_this"], result["reached"]["delivered"]) == (1, 1)
    assert "state (privileged)" in markdown(
        result
    ) and "Against zero on the same seeds: +100" in markdown(result)


def test_evaluation_seeds_are_fixed_and_collection_cannot_reach_them():
    starts = []
    evaluate(
        "BottleRelay",
        lambda seen: starts.append(seen) or np.tile(STANDARD.ready(), (20, 1)),
        2,
        7,
        options=SHORT | {"obs_mode": "state"},
    )
    env = mate_envs.parallel_env("BottleRelay")
    for seen, seed in zip(starts, (7, 8), strict=True):
        np.testing.assert_array_equal(
            seen["environment_state"],
            env.reset(seed=2**32 + seed)[0]["robot_1"]["environment_state"],
        )
    with pytest.raises(InputError, match="seed must be"):
        collect(Setting("BottleRelay"), EpisodeStore("store"), 1, EVALUATION_SEEDS[0])


def test_on_the_main_track_each_learned_robot_sees_only_its_own_cameras():
    seen = []

    def policy(observation):
        seen.append((tuple(observation["pixels"]), "environment_state" in observation))
        return STANDARD.ready()

    options = {"max_cycles": 2, "control_hz": 5, "image_size": 32}
    result = evaluate("BottleRelay", policy, 1, agent="all", options=options)
    assert (result["track"], result["privileged"], result["pairing"]) == (
        "pixels",
        False,
        "learned",
    )
    assert seen == [(("head", "head_wide"), False), (("head",), False)] * 2


def test_the_sloppy_partner_is_late():
    options = {"max_cycles": 450}
    reached = [
        evaluate("BottleRelay", "zero", 1, partner=each, options=options)
        for each in ("expert", "sloppy")
    ]
    assert [(each["pairing"], each["attempts"][0]["milestone"]) for each in reached] == [
        ("expert", 1),
        ("sloppy", 0),
    ]


def test_workers_give_the_same_attempts_and_the_folder_has_reports_and_videos():
    Path("my pölicy.py").write_text(
        "def wander(seen):\n"
        "    with open('starts', 'a') as file:\n"
        "        print(seen['environment_state'].sum(), file=file)\n"
        "    return [[0.3] * 21] * 25"
    )
    line = (
        "eval",
        "BottleRelay",
        "--policy",
        "my pölicy.py:wander",
        "--track",
        "state",
        "-o",
        "max_cycles=25",
    )
    alone = json.loads(mate_here(*line, "--episodes", 3, "--json").stdout)
    printed = mate(*line, "--episodes", 3, "--workers", 2, "--out", "out", "--videos", 1)
    result = json.loads(Path("out/result.json").read_text())
    assert result["attempts"] == alone["attempts"] and sum(result["failures"].values()) == 3
    starts = Path("starts").read_text().split()
    assert len(set(starts)) == 3 and sorted(starts[:3]) == sorted(starts[3:])
    assert "0 of 3" in printed.stdout and "failures/seed-0.mp4" in Path("out/result.md").read_text()
    assert [path.name for path in Path("out/failures").iterdir()] == ["seed-0.mp4"]
    with av.open("out/failures/seed-0.mp4") as video:
        assert len(list(video.decode(video=0))) == 6
    assert "--overwrite" in mate_here(*line, "--episodes", 3, "--out", "out").stderr


def test_an_interrupted_evaluation_resumes_and_can_be_compared_with():
    class Policy(mate_envs.Driver):
        def reset(self, seed):
            seeds.append(seed - EVALUATION_SEEDS[0])
            if seeds == [0, 1, 2]:
                raise KeyboardInterrupt

        def act(self, observation):
            return STANDARD.ready()

    seeds = []
    how = {"options": SHORT, "out": "out", "videos": 0}
    with pytest.raises(KeyboardInterrupt):
        evaluate("BottleRelay", Policy(), 4, **how)
    with Path("out/attempts.jsonl").open("a") as log:
        log.write('{"seed": 2, "succ')
    assert evaluate("BottleRelay", Policy(), 4, **how)["episodes"] == 4
    assert seeds == [0, 1, 2, 1, 2, 3]  # it repeats one, to show that it is the same policy
    assert (
        evaluate("BottleRelay", "zero", 4, options=SHORT, against="out")["comparison"]["neither"]
        == 4
    )
    with pytest.raises(InputError, match="different seeds"):
        evaluate("BottleRelay", "zero", 5, against="out/result.json")
    with pytest.raises(InputError, match="another evaluation"):
        evaluate("BottleRelay", "zero", 4, **how)


def test_a_finished_rival_that_may_have_changed_is_not_reused():
    how = {"options": SHORT | {"obs_mode": "proprio"}, "out": "out", "videos": 0}
    evaluate("BottleRelay", "zero", 1, against=lambda seen: STANDARD.ready(), **how)
    with pytest.raises(InputError, match="against holds a finished result"):
        evaluate("BottleRelay", "zero", 1, against=lambda seen: np.zeros(21), **how)


def test_max_cycles_counts_steps_of_control_hz_as_in_an_environment():
    result = evaluate("BottleRelay", "expert", 1, options={"control_hz": 10, "max_cycles": 5})
    assert result["attempts"][0]["seconds"] == 0.5


def test_a_named_function_is_the_same_policy_when_it_collects():
    Path("mine.py").write_text(
        "def act(seen):\n    return [[0] * 21] * len(seen['pixels']['head'])"
    )
    store = EpisodeStore("store")
    list(
        collect(
            Setting("BottleRelay", SHORT, {"robot_0": "expert", "robot_1": "mine.py:act"}), store, 1
        )
    )
    assert next(iter(store)).provenance["drivers"]["robot_1"]["kind"] == "policy"


def test_names_stay_text_in_markdown():
    def policy(observation):
        return STANDARD.ready()

    policy.__name__ = "<img src=x>|[a](b)"
    text = markdown(evaluate("BottleRelay", policy, 1, options=SHORT | {"obs_mode": "proprio"}))
    assert "<img" not in text and "[a]" not in text and "img src" in text


@pytest.mark.parametrize(
    ("policy", "changes", "message"),
    [
        ("exprt", {}, "No driver 'exprt'"),
        ("policies/bottle-relay-pixels", {}, "in the root of a clone"),
        (".", {}, "holds no LeRobot checkpoint"),
        ("missing.py:act", {}, "cannot be imported"),
        ("json:nothing", {}, "no function or driver named nothing"),
        (lambda seen: np.zeros(7), {}, r"shape \(7,\)"),
        (lambda seen: np.full(21, np.nan), {}, "robot_1 has nan"),
        (lambda seen: np.zeros(21), {"workers": 2}, "Workers cannot be sent"),
        (mate_envs.Driver(), {"agent": "all"}, "cannot drive several robots"),
        ("zero", {"episodes": 0}, "episodes must be"),
        ("zero", {"seed": -1}, "seed must be"),
        ("zero", {"agent": "robot_2"}, "Unknown agent"),
        ("zero", {"partner": {"robot_1": "zero"}}, "Unknown robot to partner"),
        ("zero", {"options": {"obs_mode": "pixel"}}, "Did you mean 'pixels'"),
    ],
)
def test_bad_input_is_named(policy, changes, message):
    with pytest.raises(InputError, match=message):
        evaluate("BottleRelay", policy, **changes)


@pytest.mark.parametrize(
    "code",
    ["def mine(seen): return [{}] * 21", "class mine:\n    def act(self, seen): return [{}] * 21"],
    ids=["function", "class"],
)
def test_two_policies_of_one_name_share_no_episode_and_no_score(code):
    store = EpisodeStore("store")
    short = {"max_cycles": 2}
    for name, value in (("a", 0), ("b", 0.1)):
        Path(f"{name}.py").write_text(code.format(value))
        list(collect(Setting("BottleRelay", short, {"robot_1": f"{name}.py:mine"}), store, 1))
    assert len(store) == 2
    evaluate("BottleRelay", "a.py:mine", 1, options=short, out="out", videos=0)
    for written_at_the_end in ("result.json", "result.md"):
        Path("out", written_at_the_end).unlink()
    with pytest.raises(InputError, match="another evaluation"):
        evaluate("BottleRelay", "b.py:mine", 2, options=short, out="out", videos=0)


def test_what_a_policy_is_shown_is_part_of_an_episodes_id():
    Path("mine.py").write_text("def act(seen): return [0] * 21")
    store = EpisodeStore("store")
    for look in ({}, {"partner_look": "robot", "fine_images": False}, {"partner_look": "hidden"}):
        list(
            collect(
                Setting("BottleRelay", {"max_cycles": 1, **look}, {"robot_1": "mine.py:act"}),
                store,
                1,
            )
        )
    assert len(store) == 2


def test_a_result_grows_but_is_not_cut_down_or_credited_to_other_versions(monkeypatch):
    how = {"options": SHORT, "out": "out", "videos": 0}
    assert [evaluate("BottleRelay", "zero", count, **how)["episodes"] for count in (1, 2)] == [1, 2]
    with pytest.raises(InputError, match="finished result"):
        evaluate("BottleRelay", "zero", 1, **how)
    monkeypatch.setitem(library_versions(), "mujoco", "99")
    with pytest.raises(InputError, match="other library versions"):
        evaluate("BottleRelay", "zero", 2, **how)


def test_a_packages_frozen_driver_is_known_by_the_file_that_defines_it_and_still_pickles(
    monkeypatch,
):
    monkeypatch.syspath_prepend(Path.cwd())
    Path("bots").mkdir()
    Path("bots/__init__.py").write_text("from bots.inner import bot")
    code = (
        "import dataclasses\n"
        "@dataclasses.dataclass(frozen=True)\n"
        "class Bot:\n"
        "    def act(self, seen): ...\n"
        "bot = Bot()"
    )
    hashes = set()
    for ending in ("", "\n# edited"):
        Path("bots/inner.py").write_text(code + ending)
        hashes.add(pickle.loads(pickle.dumps(policy_named("bots:bot"))).describe()["source_sha256"])
    assert len(hashes) == 2


class Weighted:
    obs_mode = "proprio"

    def __init__(self, weight, last_seed=None):
        self.weight = weight
        self.last_seed = last_seed

    def reset(self, seed):
        if self.last_seed is not None and seed > EVALUATION_SEEDS[self.last_seed]:
            raise KeyboardInterrupt

    def __call__(self, observation):
        return STANDARD.ready() + self.weight


def test_an_interrupted_evaluation_does_not_go_on_with_other_weights():
    how = {"options": SHORT, "out": "out", "videos": 0}
    with pytest.raises(KeyboardInterrupt):
        evaluate("BottleRelay", Weighted(0, last_seed=0), 2, **how)
    with pytest.raises(InputError, match="weights may have changed"):
        evaluate("BottleRelay", Weighted(0.001), 2, **how)
    assert evaluate("BottleRelay", Weighted(0), 2, **how)["episodes"] == 2


def test_a_second_evaluation_into_the_same_folder_is_refused_while_the_first_runs():
    def policy(observation):
        line = ("eval", "BottleRelay", "--policy", "zero", "--out", "out", "--overwrite")
        refusals.append(mate(*line).stderr)
        return np.tile(STANDARD.ready(), (20, 1))

    refusals = []
    evaluate("BottleRelay", policy, 1, options=SHORT | {"obs_mode": "proprio"}, out="out", videos=0)
    assert refusals == [
        "Error: Another command is writing to out. Wait until it ends, or choose another place.\n"
    ]
    assert {path.name for path in Path("out").iterdir()} == {
        "attempts.jsonl",
        "result.json",
        "result.md",
    }


def test_overwrite_leaves_the_users_files_and_edits():
    how = {"options": {"max_cycles": 2}, "out": "out", "videos": 1}
    evaluate("BottleRelay", "zero", 1, **how)
    own = [
        Path("out", name)
        for name in ("notes.txt", "failures/seed-0 annotated.mp4", "failures/seed-best.h5")
    ]
    for path in own:
        path.write_text("mine")
    assert evaluate("BottleRelay", "zero", 1, 5, overwrite=True, **how)["videos"] == [
        "failures/seed-5.mp4"
    ]
    assert [path.read_text() for path in own] == ["mine"] * 3

    with Path("out/result.md").open("a") as report:
        report.write("My notes.")
    for overwrite in (False, True):
        with pytest.raises(InputError, match=r"result\.md .* your edits"):
            evaluate("BottleRelay", "zero", 2, 5, overwrite=overwrite, **how)
    assert Path("out/result.md").read_text().endswith("My notes.")

    Path("other").mkdir()
    Path("other/attempts.jsonl").write_text('{"mine": 1}\n')
    with pytest.raises(InputError, match="holds no evaluation"):
        evaluate("BottleRelay", "zero", 1, out="other", overwrite=True)
