import minari
import pytest

from benchmarks.teleop.success import operate
from mate_data import EpisodeStore, verify
from tests.helpers import ROOT, mate_here, python

pytestmark = pytest.mark.slow


def test_two_operators_on_poor_links_hand_the_bottle_over_and_their_episode_is_usable(
    page_built, tmp_path
):
    store = EpisodeStore(tmp_path / "store")
    for seed in range(3):  # it runs in real time, so no two tries are alike
        operate("BottleHandoff", store.folder, 1, lagging=True, seed=seed)
        if successes := [episode for episode in store if episode.success]:
            break
    (episode,) = successes
    assert episode.provenance["origin"] == "scripted"
    assert verify(episode).ok
    assert all(streams["input_age_s"].min() > 0.14 for streams in episode.streams.values())

    result = mate_here("augment", store.folder, "--variants", 1, "--kind", "timing")
    assert result.returncode == 0, result.stdout + result.stderr
    assert [verify(each).ok for each in store if each.provenance["parent_id"] == episode.id] == [
        True
    ]
    operator = episode.provenance["drivers"]["robot_1"]["operator"]
    result = mate_here(
        "export", "minari", store.folder, "--id", "mate/operated-v0", "--operator", operator
    )
    assert result.returncode == 0, result.stderr
    assert minari.load_dataset("mate/operated-v0").total_episodes == 2


def test_an_operator_with_bare_hands_takes_a_bottle_from_the_floor_to_a_table(page_built, tmp_path):
    store = tmp_path / "store"
    result = python("benchmarks.teleop.floor_pick", store, "--episodes", 1, cwd=ROOT, command="-m")
    assert "verified: 1 of 1" in result.stdout, result.stdout + result.stderr
    (episode,) = EpisodeStore(store)
    assert episode.success
    assert episode.provenance["origin"] == "scripted"
    streams = episode.streams["robot_0"]
    assert not streams["left_controls"].any()
    assert not streams["right_controls"].any()
    assert not {"lean", "clutch"} & streams.keys()
