"""The session, tick by tick and without a network."""

import textwrap

import numpy as np
import pytest

from mate_data import EpisodeStore, verify
from mate_data.episode.joint_episode import StoreError
from mate_data.episode.timeline import timeline_of
from mate_envs import Driver, parallel_env
from mate_envs.base.errors import InputError
from mate_envs.robot.actions import STANDARD
from mate_teleop.openxr.lines import board_lines
from mate_teleop.protocol import Hand, Refusal
from mate_teleop.server.touch import Touches
from mate_teleop.session.scenes import fresh_seeds
from mate_teleop.session.seats import SEAT_KEPT_TICKS
from mate_teleop.session.status import status
from tests.teleop.table import Table, hello


def test_one_operator_records_with_an_expert_and_the_episode_says_who_did_what(table):
    table.action[0] = 0.3
    table.run(40)
    table.record()
    table.run(50, lag=4)
    episode = table.finish()
    drivers = episode.provenance["drivers"]
    streams = episode.streams["robot_1"]
    assert (episode.provenance["origin"], episode.provenance["seed"], episode.failure) == (
        "mixed",
        5,
        "interrupted",
    )
    assert drivers["robot_0"]["kind"] == "expert"
    assert [drivers["robot_1"][key] for key in ("kind", "operator", "device")] == [
        "human",
        "ada",
        "test rig",
    ]
    assert {len(rows) for rows in streams.values()} == {len(episode)}
    assert streams["input_age_s"][[25, -1]] == pytest.approx([0.1, 0.02])
    assert streams["right"][10] == pytest.approx(table.input_for(table.action).right.pose)
    assert episode.actions["robot_1"][:, 0] == pytest.approx(0.3)
    assert verify(episode).ok
    table.session.env.begin(5)
    assert episode.qpos[0] == pytest.approx(
        table.session.env.data.qpos
    )  # practice has left no trace
    assert (table.session.phase, table.session.seed, table.session.archive.kept) == (
        "practice",
        6,
        1,
    )


@pytest.mark.parametrize(
    ("automated", "origin"),
    [((False, False), "human"), ((True, False), "mixed"), ((True, True), "scripted")],
)
def test_all_must_be_ready_and_only_people_count_as_human(tmp_path, automated, origin):
    table = Table(tmp_path)
    for agent, each in zip(("robot_0", "robot_1"), automated, strict=True):
        table.seat(agent, agent, each)
    table.press("a", by="robot_0")
    table.run(5)
    assert table.session.phase == "practice"
    table.press("a", by="robot_1")
    assert status(table.session, "robot_0")["lines"][0] == "Recording in 3"
    table.run(150)
    assert table.finish().provenance["origin"] == origin


def test_gaps_are_marked_and_the_seat_is_kept(table):
    table.record()
    table.action[0] = 0.4
    table.action[STANDARD.hands] = 1
    table.run(40)
    table.sending.clear()
    table.run(30)
    table.session.leave("robot_1", for_good=False)
    table.run(10)
    assert "LINK LOST" in status(table.session, None)["lines"][3]
    with pytest.raises(Refusal, match="kept for ada"):
        table.session.join("robot_1", hello("bob"))
    table.seat("robot_1", device="other rig")
    table.run(10, lag=40)  # what was sent long ago is not obeyed
    table.run(20)
    table.run(10, left=Hand())
    episode = table.finish()
    gaps = [
        (event.tick, event.kind, event.object)
        for event in episode.events
        if event.kind.endswith(("lost", "back"))
    ]
    assert gaps == [
        (51, "link_lost", ""),
        (90, "link_back", ""),
        (110, "tracking_lost", "left"),
        (120, "tracking_back", "left"),
    ]
    actions = episode.actions["robot_1"]
    assert np.flatnonzero(actions[:, 0] == 0).tolist() == [*range(51, 90), *range(110, 120)]
    assert (actions[51:90, 3:] == actions[50, 3:]).all()
    assert episode.provenance["drivers"]["robot_1"]["device"] == "test rig, then other rig"
    lost = {"kind": "lost", "what": "the link", "beginS": 1.02, "endS": 1.8}
    assert lost in timeline_of(episode)["lanes"][1]["spans"]


def test_discarding_repeats_the_scene_and_b_skips_it(table):
    table.record()
    table.press("b")
    table.hold("discard")
    assert (table.session.phase, table.session.seed, len(table.store)) == ("practice", 5, 0)
    table.press("b")
    assert table.session.seed == 6


def test_a_press_that_was_meant_for_the_phase_before_does_nothing(table):
    table.record()
    table.press("b")
    table.run(20)
    table.run(1, lag=22, buttons=(True, False))
    assert table.session.phase == "review"


def test_a_late_comer_watches_and_an_abandoned_seat_goes_back_to_the_expert(table):
    table.record()
    table.seat("robot_0", "bob")
    table.press("b", by="robot_0")
    assert table.session.phase == "recording"
    table.press("b", by="robot_1")
    table.press("b", by="robot_0")
    assert table.session.phase == "review"
    table.keep(by="robot_1")
    assert next(iter(table.store)).provenance["drivers"]["robot_0"]["kind"] == "expert"
    table.sending.remove("robot_0")
    table.session.leave("robot_0", for_good=False)
    table.press("a")
    assert table.session.phase == "practice"
    table.session.tick(table.session.now + SEAT_KEPT_TICKS)
    table.run(2)
    assert (table.session.phase, list(table.session.seats.operators)) == ("countdown", ["robot_1"])


def test_an_episode_that_cannot_be_saved_is_not_counted_or_lost(table):
    table.record()
    table.press("b")
    table.store.folder.rmdir()
    table.store.folder.touch()
    table.keep()
    assert (table.session.phase, table.session.archive.kept) == ("review", 0)
    assert table.news == "Not saved. File exists. Take 1 stays in review: try again."
    assert str(table.store.folder) in table.session.archive.save_failure
    table.store.folder.unlink()
    table.keep()
    assert (table.session.archive.kept, len(table.store)) == (1, 1)


def test_a_partner_that_raises_ends_the_episode_and_not_the_session(tmp_path):
    answers = iter([STANDARD.ready()] * 10)
    table = Table(tmp_path, partner=lambda observation: next(answers))
    table.seat("robot_1")
    table.record()
    table.run(20)
    assert (table.session.phase, table.session.log.last(2)) == (
        "review",
        [
            "A driver failed with StopIteration. The server's terminal says more.",
            "Take 1 ended after 0 s: a driver failed.",
        ],
    )
    table.keep()
    assert [(len(each), len(each.streams["robot_1"]["head"])) for each in table.store] == [(10, 10)]


def test_closing_keeps_the_episode_in_progress_and_a_new_session_goes_on_after_it(tmp_path):
    table = Table(tmp_path)
    table.seat("robot_0")
    table.record()
    table.run(5)
    table.session.close()
    assert [len(episode) for episode in table.store] == [5]
    assert Table(tmp_path).session.seed == 1


def test_the_time_limit_ends_a_recording(tmp_path):
    table = Table(tmp_path, time_limit_s=1)
    table.seat("robot_0")
    table.record()
    table.run(60)
    assert status(table.session, None)["lines"][0] == "Failure: time ran out, after 1 s"
    with pytest.raises(InputError, match="time limit must be a number from 1 to 600"):
        Table(tmp_path, time_limit_s=1e6)


def test_a_hand_that_meets_something_counts_once_and_a_fist_does_not(env):
    touches = Touches(2)
    action = STANDARD.ready()
    action[STANDARD.hands] = 1

    def run(ticks):
        for _ in range(ticks):
            env.advance({"robot_0": STANDARD.ready(), "robot_1": action})
            touches.update(env.simulation)
        return touches.counts.tolist()

    assert run(50) == [[0, 0], [0, 0]]
    action[STANDARD.arm["right"]] = (0, 0.2, 0, 1.5, 0, 0, 0)  # against the thigh
    assert run(70) == [[0, 0], [0, 1]]


def test_a_new_device_is_measured_by_its_own_first_pose(table):
    table.run(3)
    table.seat("robot_1", device="a headset")
    table.session.tick(table.session.now + 1)
    table.run(2, head=(0, 1.25, 0, 0, 0, 0, 1), space=7)
    assert table.session.seats.operators["robot_1"].retargeter.calibration.eyes_m == pytest.approx(
        1.25
    )


def test_a_recording_that_all_have_left_is_ended_and_kept(table):
    table.record()
    table.run(5)
    table.sending.clear()
    table.session.leave("robot_1", for_good=True)
    table.run(3)
    assert (table.session.phase, len(table.session.episode)) == ("saving", 6)


def test_a_partner_that_cannot_start_leaves_the_session_in_practice(tmp_path):
    class Broken(Driver):
        def reset(self, seed):
            raise OSError("no weights")

    table = Table(tmp_path, partner="zero")
    table.session.partners.drivers["robot_0"] = Broken()
    table.seat("robot_1")
    table.press("a")
    table.run(155)
    assert (table.session.phase, table.news) == (
        "practice",
        "A driver failed with OSError. The server's terminal says more.",
    )
    assert list(table.session.archive.journal) == ["A driver failed: OSError('no weights')"]


def test_seeds_at_which_things_overlap_are_passed_over(tmp_path):
    crowded = {"layout": {"robot_1": (0.5, 0, 180)}}
    env = parallel_env("BottleRelay", **crowded)
    refused = []
    for seed in range(8):
        try:
            env.begin(seed)
        except InputError:
            refused.append(seed)
    assert 0 < len(refused) < 8
    seeds = fresh_seeds(env, EpisodeStore(tmp_path), 0)
    assert [next(seeds) for _ in range(8 - len(refused))] == sorted(set(range(8)) - set(refused))


def test_nobody_else_can_discard_a_recording_whose_operator_is_gone(table):
    table.record()
    table.press("b")
    table.sending.clear()
    table.session.leave("robot_1", for_good=False)
    with pytest.raises(Refusal, match="kept for ada"):
        table.session.join("robot_1", hello("eve"))
    table.seat("robot_0", "bob")
    table.hold("discard")
    assert table.session.phase == "review"
    table.session.tick(table.session.now + SEAT_KEPT_TICKS)
    assert table.session.phase == "saving"


def test_an_operator_who_is_connected_but_silent_holds_nobody_up(table):
    table.session.join("robot_0", hello("bob"))
    table.press("a")
    assert table.session.phase == "practice"
    table.session.tick(table.session.now + SEAT_KEPT_TICKS)
    table.run(160)
    assert [each["kind"] for each in table.finish().provenance["drivers"].values()] == [
        "expert",
        "human",
    ]


def test_an_episode_that_the_store_refuses_at_the_end_goes_to_the_cache(tmp_path, own_cache):
    table = Table(tmp_path / "store")
    table.seat("robot_1")
    table.record()
    table.run(5)
    table.store.folder.rmdir()
    table.store.folder.touch()
    with pytest.raises(StoreError, match=r"Cannot write.*The last one is in"):
        table.session.close()
    assert [len(episode) for episode in EpisodeStore(own_cache / "unsaved")] == [5]


def test_a_partner_of_no_known_kind_is_refused_and_no_evaluation_seed_is_recorded(tmp_path, env):
    class Nameless(Driver):
        def describe(self):
            return {}

    with pytest.raises(InputError, match="kind of driver"):
        Table(tmp_path, partner={"robot_0": Nameless()})
    seeds = fresh_seeds(env, EpisodeStore(tmp_path), 2**32 - 1)
    assert [next(seeds), next(seeds)] == [2**32 - 1, 0]


def test_the_wording_that_an_operator_reads_is_recorded(tmp_path):
    table = Table(tmp_path / "store", options={"wording": "unseen"})
    table.seat("robot_1")
    table.run(5)
    read = status(table.session, "robot_1")["words"]["instructions"]["robot_1"]
    table.record()
    assert read in table.session.env.task.role("robot_1").unseen_wordings
    assert table.finish().provenance["drivers"]["robot_1"]["instruction"] == read
    table.session.close()


def test_eight_operators_record_together_and_their_status_fits_a_headsets_board(tmp_path):
    table = Table(tmp_path, "PassAlong", options={"num_robots": 8, "num_objects": 4})
    agents = table.session.env.possible_agents
    for agent in agents:
        table.seat(agent, f"operator {agent[-1]}")
    table.run(2)
    lines = board_lines(status(table.session, "robot_7"), link_lost=False)
    assert sum(len(textwrap.wrap(line, 72)) for line in lines) <= 19
    assert all(f"operator {number}" in "".join(lines) for number in range(8))
    table.record()
    table.run(10)
    episode = table.finish()
    assert list(episode.streams) == agents
    assert verify(episode).ok
