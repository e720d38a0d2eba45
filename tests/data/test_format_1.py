"""A scripted episode as format 1 stored it. Every release must take this very file as it is."""

import numpy as np

from mate_data import EpisodeStore, Event, verify
from mate_data.episode.lineage import digest
from mate_data.playback.replay import frames
from tests.helpers import ROOT


def test_it_opens_whole_verifies_and_can_be_rendered():
    (episode,) = EpisodeStore(ROOT / "tests/data/format_1")
    assert (episode.task, len(episode), episode.success, episode.extras) == (
        "mate_envs/CokeInFridge-v0",
        189,
        True,
        {},
    )
    assert episode.action_names == episode.layout.names  # which this file does not list
    assert episode.events[-1] == Event(189, "milestone", object="shelved")
    assert episode.observations["robot_1"]["joint_pos"].shape == (190, 43)
    assert not np.array_equal(episode.actions["robot_1"], episode.intended_actions["robot_1"])
    # Variants name their parents by this hash, so it may never change either.
    assert digest(episode) == "ce1c43e1c7053a22d6fe30517151af7fec3cedd9baff5559c7b27e15001c57f8"
    assert verify(episode).problem == ""
    assert next(frames(episode, [100], 128)).std() > 10
