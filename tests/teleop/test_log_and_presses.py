"""What operators are told, and which of their presses count. Tick by tick, without a network."""

import numpy as np
import pytest
from msgspec.structs import replace

from mate_teleop.openxr.lines import board_lines
from mate_teleop.protocol import MAX_LOG_ENTRIES, Refusal, Watch, parse
from mate_teleop.server.feed import Feed
from mate_teleop.session.log import Log
from mate_teleop.session.seats import LEARNER_AWAITED_TICKS, SEAT_KEPT_TICKS
from mate_teleop.session.status import status
from tests.teleop.table import Table, hello

pytestmark = pytest.mark.slow

ADA = "robot_1"
BOB = "robot_0"
DOWN = {
    "a": {"buttons": (True, False)},
    "b": {"buttons": (False, True)},
    "discard": {"discard": True},
}


def stop_a_take(table):
    table.record()
    table.press("b", by=ADA)


def keep(table):
    stop_a_take(table)
    table.keep(by=ADA)


def discard(table):
    stop_a_take(table)
    table.hold("discard")


def restore(table):
    discard(table)
    table.hold("restore")


def skip(table):
    table.press("b", by=ADA)


def cancel(table):
    table.press("a")
    table.press("b", by=ADA)


def state(table):
    told = status(table.session, None)
    ready = [seat["ready"] for seat in told["seats"].values()]
    return told["phase"], told["seed"], told["kept"], told["discarded"], ready


def test_every_change_gets_one_line_that_says_who_did_it(table):
    table.seat(BOB, "bob")
    skip(table)
    cancel(table)
    restore(table)
    table.keep(by=BOB)
    table.sending.remove(BOB)
    table.session.leave(BOB, for_good=False)
    table.run(60)
    table.seat(BOB, "BOB")
    table.run(1)
    table.sending.remove(BOB)
    table.session.leave(BOB, for_good=True)
    table.run(1)
    (episode,) = table.store
    assert table.session.log.last(100) == [
        "ada joined as robot_1.",
        "bob joined as robot_0.",
        "ada skipped scene 5.",
        "bob is ready.",
        "ada is ready.",
        "The countdown to take 1 began.",
        "ada cancelled the countdown.",
        "bob is ready.",
        "ada is ready.",
        "The countdown to take 1 began.",
        "ada and bob began to record take 1, in scene 6.",
        "Take 1 ended after 0 s: ada stopped it.",
        "bob discarded take 1. It can be restored until the server stops.",
        "bob restored take 1. It waits to be kept or discarded.",
        f"bob kept take 1, as episode {episode.id}.",
        "bob lost the connection. robot_0 is kept for them for 30 s.",
        "bob is back in robot_0.",
        "bob left robot_0.",
    ]
    on_the_board = board_lines(status(table.session, ADA), link_lost=False)
    assert on_the_board[-4:-1] == table.session.log.last(3)


def test_the_log_is_bounded_and_a_fault_that_repeats_gets_one_line():
    log = Log()
    for number in range(MAX_LOG_ENTRIES + 10):
        log.add("scene", str(number))
    for _ in range(3):
        log.add("fault", "The disk is full.")
    assert len(log.after(0)) == MAX_LOG_ENTRIES
    assert log.last(2) == [str(MAX_LOG_ENTRIES + 9), "The disk is full."]


@pytest.mark.parametrize(
    ("change", "advice"),
    [
        (keep, "Too late: ada kept take 1."),
        (discard, "Too late: bob discarded take 1."),
        (restore, "Take 1 had only just come into review"),
        (skip, "The scene had only just begun."),
        (cancel, "The countdown was cancelled already."),
    ],
)
def test_no_press_within_two_seconds_of_a_change_gets_the_new_meaning(table, change, advice):
    table.seat(BOB, "bob")
    change(table)
    before = state(table)
    while table.session.now < table.session.change.frame + 90:
        for button in ("discard", "b", "a"):
            table.run(1, **DOWN[button])
            table.run(2)
    assert state(table) == before
    assert advice in table.hints(ADA)
    assert advice in table.hints(BOB)
    table.press("a", by=BOB)
    assert state(table) != before
    assert advice not in table.hints(BOB)


def test_a_discard_that_the_partners_keep_overtakes_says_how_to_drop_the_take(table):
    table.seat(BOB, "bob")
    stop_a_take(table)
    table.run(16)
    table.run(30, discard=True)
    table.run(1, by=ADA, discard=True, buttons=(True, False))
    while table.session.phase == "saving":
        table.run(1, discard=True)
    table.run(60, discard=True)
    table.run(1)
    table.run(1, discard=True)
    (file,) = table.store.folder.glob("*.h5")
    assert f"To drop it, have {file.name} deleted" in table.hints(BOB)
    assert state(table)[:4] == ("practice", 6, 1, 0)


def test_the_enter_that_joins_does_not_also_keep_the_take_in_review(table):
    stop_a_take(table)
    table.run(200)
    table.session.leave(ADA, for_good=False)
    table.seat(ADA)
    table.run(50)
    table.run(1, **DOWN["a"])
    assert table.session.phase == "review"
    assert "only just joined" in table.hints()


def test_a_program_needs_to_wait_no_longer_than_the_protocol_has_always_said(table):
    table.seat(ADA, "script", True)
    for seed in (6, 7):
        table.run(15)
        table.run(1, buttons=(False, True))
        assert table.session.seed == seed


def test_a_pseudonym_keeps_its_first_spelling_in_a_session_and_in_the_next(tmp_path):
    table = Table(tmp_path)
    table.seat(ADA, " Zoë  Straße ")
    table.record()
    for name in ("ZOË STRASSE", "zoe\u0308\u00a0straße", "\uff3aoë Straße"):
        table.session.leave(ADA, for_good=False)
        table.seat(ADA, name)
    table.finish()
    again = Table(tmp_path)
    again.seat(BOB, "zoë strasse")
    again.record()
    again.finish()
    drivers = [each for episode in again.store for each in episode.provenance["drivers"].values()]
    assert [each["operator"] for each in drivers if "operator" in each] == ["Zoë Straße"] * 2


@pytest.mark.parametrize("name", ["", "   ", "\u3000", "x" * 41])
def test_a_bad_name_is_refused_in_plain_words(name):
    fields = '"protocol": 1, "token": "", "automated": true, "device": "d", "client": "12345678"'
    with pytest.raises(Refusal, match=r"^The name must be .* Choose another pseudonym\.$"):
        parse(f'{{"type": "hello", {fields}, "name": "{name}"}}')


def test_a_learner_holds_the_others_up_for_a_minute_at_most_and_is_not_recorded(table):
    session = table.session
    session.join(BOB, hello("bob"))

    def run(ticks):
        for _ in range(ticks):
            learning = table.input_for(table.action, session.now, session.now)
            session.receive(BOB, replace(learning, learning=True))
            table.run(1)

    run(1)
    table.press("a")
    run(1)
    assert "You start when they are ready, or else in 60 s" in table.hints(ADA)
    assert "They start without you in 60 s" in table.hints(BOB)
    for _ in range(LEARNER_AWAITED_TICKS // (SEAT_KEPT_TICKS // 2)):
        assert session.phase == "practice"
        session.tick(session.now + SEAT_KEPT_TICKS // 2)
        run(2)
    run(160)
    assert table.finish().provenance["drivers"][BOB]["kind"] == "expert"


def test_an_operator_watches_a_restored_take_in_its_own_scene_and_the_partner_does_not(tmp_path):
    table = Table(tmp_path, options={"randomize": 1})
    session = table.session
    table.seat(ADA, assisted=True)
    table.seat(BOB, "bob")
    feed = Feed(session)
    table.action[0] = 0.4
    table.record()
    table.run(40)
    table.press("b", by=ADA)
    table.hold("discard")
    skip(table)
    table.hold("restore")
    take = session.episode
    assert session.env.simulation.source.mjcf == take.scene.mjcf

    def shown_tick(agent):
        frame = feed._frame(agent, 0.0)
        np.testing.assert_array_equal(frame.pose[: take.qpos.shape[1]], take.qpos[frame.tick])
        return frame.tick

    table.press("b", by=ADA)
    table.run(9)
    assert (shown_tick(ADA), shown_tick(BOB)) == (10, len(take))
    assert "watching the take" in status(session, BOB)["seats"][ADA]["notes"]
    session.watch(ADA, Watch(take=1, tick=3))
    session.watch(ADA, Watch(take=2, tick=20))
    table.run(5)
    assert shown_tick(ADA) == 3
    session.watch(ADA, Watch(take=1, tick=10**6, playing=True))
    table.run(1)
    assert (shown_tick(ADA), status(session, ADA)["take"]["playing"]) == (len(take), False)
    table.keep()
    assert (status(session, ADA)["take"], session.env.episode_seed) == (None, 1)
    session.close()


def test_the_openxr_board_does_not_claim_a_recording_once_the_link_is_lost(table):
    table.record()
    told = status(table.session, ADA)
    assert board_lines(told, link_lost=False)[0].startswith("RECORDING")
    text = " ".join(board_lines(told, link_lost=True))
    assert "RECORDING" not in text
    assert "not known whether the take is saved" in text


def test_a_recording_leaves_on_the_board_only_what_the_work_needs(table):
    def board():
        return board_lines(status(table.session, ADA), link_lost=False)

    table.seat(BOB, "bob")
    table.record()
    headline, *rest = board()
    assert headline.startswith("RECORDING")
    assert rest == ["Next: lifted by sender", "B: stop"]
    table.sending.remove(BOB)
    table.run(20)
    assert board()[2] == "robot_0 (sender): bob, LINK LOST"
