"""Exports give each episode its own sentence, and unseen ones only on request."""

import dataclasses
import json
from pathlib import Path

import minari
import pytest

import mate_data
import mate_envs
from mate_data.augment.rerun import shifted_start
from mate_data.exports.instructions import instructions_of
from mate_data.playback.looks import LookKey
from mate_data.recording.collect import Setting, collect
from mate_data.store.selection import Selection
from mate_data.store.statistics import grouped
from mate_envs import InputError
from mate_envs.base.extras import missing_lerobot
from mate_envs.tasks.registry import find_task
from tests.helpers import mate_here, need, ready

pytestmark = pytest.mark.slow
SHORT = {"max_cycles": 10}
RECEIVER = find_task("BottleRelay").task({}).role("robot_1")


@pytest.fixture(scope="module")
def worded(tmp_path_factory):
    """Seeds 0 to 2 with the default wording and with a random one, and seed 0 with an unseen."""
    store = mate_data.EpisodeStore(tmp_path_factory.mktemp("worded"))
    for wording, count in (("default", 3), ("random", 3), ("unseen", 1)):
        list(collect(Setting("BottleRelay", SHORT | {"wording": wording}), store, count))
    return store


def sentence_in(provenance):
    return provenance["drivers"]["robot_1"]["instruction"]


def to_minari(store, *flags):
    line = ("export", "minari", store.folder, "--id", "mine/words-v0", "--agent", "robot_1")
    return mate_here(*line, "--observe-instruction", *flags)


def exported(store, *flags):
    """The dataset, and the record and the sentence of each of its episodes."""
    result = to_minari(store, *flags)
    assert result.returncode == 0, result.stderr
    dataset = minari.load_dataset("mine/words-v0")
    records = list(dataset.storage.get_episode_metadata(range(len(dataset))))
    sentences = []
    for episode, record in zip(dataset, records, strict=True):
        assert episode.observations["instruction"] == [sentence_in(record["provenance"])] * 11
        sentences.append(episode.observations["instruction"][0])
    return dataset, records, sentences


def card_of(dataset):
    return (Path(dataset.storage.data_path).parent / "README.md").read_text()


def test_episodes_record_their_wording_and_verify(worded):
    groups = grouped(worded.summaries().values())["wording"]
    assert {name: len(group) for name, group in groups.items()} == {
        "default": 3,
        "random": 3,
        "unseen": 1,
    }
    assert Selection(options={"wording": "default"}).of(worded) == groups["default"]
    # To name the default changes no id.
    assert not any(each.new for each in collect(Setting("BottleRelay", SHORT), worded, 3))
    for summary in (*groups["random"], *groups["unseen"]):
        episode = worded[summary.id]
        assert mate_data.verify(episode).ok
        variants_env = shifted_start(episode, {})
        assert variants_env.instruction("robot_1") == sentence_in(episode.provenance)
        assert variants_env.env_options == episode.provenance["env_options"]


def test_by_default_an_export_keeps_the_sentences_but_holds_no_unseen_one(worded):
    dataset, records, sentences = exported(worded)
    for record, sentence in zip(records, sentences, strict=True):
        recorded = sentence_in(worded[record["mate_id"]].provenance)
        is_unseen = recorded in RECEIVER.unseen_wordings
        assert sentence == (RECEIVER.instruction if is_unseen else recorded)
        assert record.get("wording") == ("default" if is_unseen else None)
    assert len(sentences) == 7
    assert len(set(sentences)) > 1
    for role in find_task("BottleRelay").task({}).roles:
        assert not any(sentence in json.dumps(records) for sentence in role.unseen_wordings)
    assert "`unseen` wording have the default one: 1." in card_of(dataset)
    assert dataset.env_spec.kwargs["wording"] == "random"


def test_copies_take_the_wordings_in_turn_and_the_first_is_the_environments(worded):
    flags = ("-o", "wording=default", "--wording", "random", "--copies")
    assert "enough sentences for 4 copies" in to_minari(worded, *flags, 5).stderr
    dataset, records, sentences = exported(worded, *flags, 4)
    env = dataset.recover_environment()
    for first in (0, 4, 8):
        assert sorted(sentences[first : first + 4]) == sorted(RECEIVER.usual_wordings)
        assert env.reset(seed=int(records[first]["seed"]))[0]["instruction"] == sentences[first]


def test_an_export_with_unseen_wordings_says_that_it_is_test_data(worded):
    assert "Did you mean 'unseen'" in to_minari(worded, "--wording", "unsen").stderr
    dataset, _, sentences = exported(worded, "--wording", "unseen")
    assert set(sentences) == set(RECEIVER.unseen_wordings)
    assert "all episodes are test data" in card_of(dataset)


def test_another_wording_names_the_episodes_own_object():
    store = mate_data.EpisodeStore("store")
    options = {"object": "random", "wording": "unseen"}
    list(collect(Setting("BottleRelay", SHORT | options), store, 1, seed=5))
    (episode,) = store
    env = mate_envs.parallel_env("BottleRelay", object="random", wording="random")
    env.reset(seed=5)
    assert instructions_of(episode, "random", LookKey(5))["robot_1"] == env.instruction("robot_1")

    episode.provenance["drivers"]["robot_1"]["instruction"] = "Drop the bottle."
    with pytest.raises(InputError, match="the installed task does not have"):
        instructions_of(episode, "random", LookKey(5))


def test_lerobot_reads_each_episodes_own_sentence(worded):
    need(not missing_lerobot(), missing_lerobot())
    from lerobot.datasets.lerobot_dataset import LeRobotDataset

    line = ("export", "lerobot", worded.folder, "--out", "data", "--obs-mode", "proprio")
    result = mate_here(*line, "--outcome", "all", "--fps", 10, "--wording", "random")
    assert result.returncode == 0, result.stderr
    lines = Path("data/meta/mate_episodes.jsonl").read_text().splitlines()
    sentences = [sentence_in(json.loads(line)["provenance"]) for line in lines]
    assert len(set(sentences)) > 2
    assert set(sentences) <= set(RECEIVER.usual_wordings)
    frames = LeRobotDataset("local/mate", "data")
    tasks = [frames[index]["task"] for index in range(len(frames))]
    assert tasks == [sentence for sentence in sentences for _ in range(2)]


def test_a_task_keeps_its_own_argument_named_wording(own_registry, tmp_path):
    def declare(wording="short"):
        return dataclasses.replace(find_task("BottleRelay").task({}), time_limit_s=len(wording))

    mate_envs.register_task("tests/Own-v0", declare, find_task("BottleRelay").expert)
    store = mate_data.EpisodeStore(tmp_path / "store")

    def record(wording):
        env = mate_data.Record(mate_envs.parallel_env("Own", wording=wording, **SHORT), store)
        env.reset(seed=0)
        state = env.unwrapped.get_state()
        while env.agents:
            env.step(ready(env))
        return state

    state = record("lengthy")
    dataset, _, _ = exported(store)
    assert dataset.env_spec.kwargs["wording"] == "lengthy"
    with pytest.raises(InputError, match="set_state needs"):
        mate_envs.parallel_env("Own").set_state(state)

    record("short")
    assert "these episodes have several" in to_minari(store, "--overwrite").stderr
