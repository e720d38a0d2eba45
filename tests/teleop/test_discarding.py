"""Only a deliberate hold discards a take, and each discarded take can be had back."""

import gc
import weakref
from dataclasses import asdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mate_data import verify
from mate_teleop.protocol import Hand, Input
from mate_teleop.session.buttons import Buttons
from mate_teleop.session.status import status
from tests.teleop.table import Table

pytestmark = pytest.mark.slow

B = (False, True)


def stop_a_take(table, ticks=5):
    table.record()
    table.run(ticks)
    table.press("b")
    return table.session.episode


def test_no_repeated_or_held_stop_of_either_operator_discards(table):
    table.seat("robot_0", "bob")
    table.record()
    table.press("b", by="robot_1")
    take = table.session.episode
    for pause_ticks in (1, 25, 50, 150):
        for agent in ("robot_0", "robot_1"):
            table.run(pause_ticks)
            table.run(1, by=agent, buttons=B)
    table.run(150, buttons=B)
    assert (table.session.phase, table.session.episode) == ("review", take)
    assert "has stopped already" in table.hints()


def test_a_stop_just_after_the_time_limit_does_not_discard(tmp_path):
    table = Table(tmp_path, time_limit_s=1)
    table.seat("robot_1")
    table.record()
    table.run(60)
    table.press("b")
    table.session.close()
    assert [episode.failure for episode in table.store] == ["time_limit"]


def test_taps_and_a_hold_that_began_in_the_recording_do_not_discard(table):
    table.record()
    table.run(20, discard=True)
    table.run(1, discard=True, buttons=B)
    table.run(100, discard=True)
    for _ in range(3):
        table.run(1)
        table.run(40, discard=True)
    assert "Keep holding to discard." in status(table.session, "robot_1")["lines"]
    assert (table.session.phase, len(table.session.archive.discarded)) == ("review", 0)


@given(st.lists(st.tuples(st.integers(0, 200), st.booleans(), st.booleans()), max_size=30))
def test_a_discard_needs_a_second_and_five_inputs_in_a_row_whatever_else_is_pressed(steps):
    buttons = Buttons()
    frame = 0
    held_in = []
    for ticks, b, discard in steps:
        frame += ticks
        held_in = [*held_in, frame] if discard else []
        presses = buttons.update(Input(0, frame, right=Hand(buttons=(False, b)), discard=discard))
        if any(press.button == "discard" for press in presses):
            assert len(held_in) >= 5
            assert frame - held_in[0] >= 50


def test_every_discarded_take_leaves_the_memory_and_comes_back_whole(table):
    session = table.session
    contents = {}
    for ticks in (5, 10, 15):
        episode = stop_a_take(table, ticks)
        contents[episode.id] = asdict(episode)
        episode = weakref.ref(episode)
        table.hold("discard")
        gc.collect()
        assert episode() is None
    assert table.news == "ada discarded take 3. It can be restored until the server stops."
    assert len(table.store) == 0

    for number, verdict in ((3, "discard"), (2, "keep"), (1, "keep"), (3, "keep")):
        assert status(session, "robot_1")["buttons"]["restore"] == f"restore take {number}"
        table.hold("restore")
        assert status(session, "robot_1")["lines"][0].startswith(f"Take {number}, scene 5. Failure")
        table.keep() if verdict == "keep" else table.hold("discard")
    np.testing.assert_equal({episode.id: asdict(episode) for episode in table.store}, contents)
    assert all(verify(episode).ok for episode in table.store)
    assert (session.archive.kept, len(session.archive.discarded), session.seed) == (
        3,
        0,
        6,
    )  # only the first keep ended scene 5


def test_two_operators_who_hold_together_discard_once_and_restore_once(table):
    table.seat("robot_0", "bob")
    for _ in range(2):
        stop_a_take(table)
        table.hold("discard")
    table.hold("restore")
    assert [line.partition(".")[0] for line in table.session.archive.journal] == [
        "bob discarded take 1",
        "bob discarded take 2",
        "bob restored take 2",
    ]


def test_a_take_that_cannot_be_set_aside_stays_in_review(table):
    take = stop_a_take(table)
    table.store.folder.rmdir()
    table.store.folder.touch()
    table.hold("discard")
    assert (table.session.phase, table.session.episode) == ("review", take)
    assert table.news.startswith("Not discarded")
    assert str(table.store.folder) not in table.news
    table.store.folder.unlink()


def test_a_damaged_file_does_not_block_the_older_takes(table):
    for _ in range(2):
        stop_a_take(table)
        table.hold("discard")
    table.session.archive.discarded.first.path.write_bytes(b"damaged")
    table.hold("restore")
    assert table.news.startswith("Take 2 cannot be restored")
    assert str(table.store.folder) not in table.news
    assert str(table.store.folder) in table.session.archive.journal[-1]
    table.hold("restore")
    assert (table.session.phase, table.session.archive.pending.number) == ("review", 1)


def test_closing_keeps_a_restored_take_and_deletes_only_the_discarded_ones(table):
    for _ in range(2):
        last = stop_a_take(table)
        table.hold("discard")
    notes = table.session.archive.discarded.first.path.with_name("notes.txt")
    notes.write_text("mine")
    table.hold("restore")
    table.session.close()
    assert [episode.id for episode in table.store] == [last.id]
    assert list(notes.parent.iterdir()) == [notes]


@pytest.mark.parametrize(
    ("verdict", "kept"), [({"buttons": (True, False)}, 1), ({"discard": True}, 0)]
)
def test_closing_while_a_take_is_written_respects_the_verdict(table, verdict, kept):
    stop_a_take(table)
    table.run(16)
    while table.session.phase == "review":
        table.run(1, **verdict)
    table.session.close()
    assert (table.session.archive.kept, len(list(table.store.folder.rglob("*.h5")))) == (kept, kept)
