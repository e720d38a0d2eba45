"""No tick waits for a partner or for a file, and what is recorded meanwhile is right."""

import os
import signal
import socket
import subprocess
from contextlib import closing
from pathlib import Path

import numpy as np
import psutil
import pytest

from benchmarks.teleop.server import serving
from mate_data import EpisodeStore, verify
from mate_envs.robot.actions import STANDARD
from mate_teleop.session.operator import SILENT_TICKS
from mate_teleop.session.seats import SEAT_KEPT_TICKS
from mate_teleop.session.status import status
from tests.helpers import ROOT, mate
from tests.teleop.partners import Gated, Watchful, numbered_action, wait_until
from tests.teleop.table import Table
from tests.teleop.wire import Wire

pytestmark = pytest.mark.slow


def seated(folder, partner="expert", real_time=True, **options):
    table = Table(folder / "store", real_time=real_time, partner={"robot_0": partner}, **options)
    table.seat("robot_1")
    return table


def count_down(table):
    table.press("a")
    wait_until(lambda: not table.session.partners.unprepared)
    table.run(150)


def await_answer(table):
    """A test has no clock, so it waits here for a partner that is to be in time."""
    awaited = getattr(table.session.partners.drivers["robot_0"], "_awaited", None)
    if awaited is not None:
        awaited.exception(120)


def give(folder, number, order=""):
    (folder / "order").write_text(order)
    (folder / "order").rename(folder / f"go-{number}")


def test_ticks_go_on_while_a_partner_is_blocked_and_its_robot_stops(tmp_path):
    table = seated(tmp_path, Gated(tmp_path))
    with closing(table.session) as session:
        table.press("a")
        table.run(200)
        assert status(session, "robot_1")["lines"][0] == "Waiting for robot_0"
        give(tmp_path, 1)
        wait_until(lambda: not session.partners.unprepared)
        table.run(1)
        table.action[2] = 0.3
        table.run(41)
        assert table.hints() == "robot_0 waits for its policy."
        give(tmp_path, 2)
        await_answer(table)
        table.run(1)
        assert table.hints() == ""
        episode = table.finish()

        # The answer that the first take never got is not the second take's first action.
        give(tmp_path, 3)
        count_down(table)
        table.run(1)
    second = next(each for each in table.store if each.id != episode.id)
    assert second.actions["robot_0"].tolist() == [numbered_action(1).tolist()]
    assert second.provenance["drivers"]["robot_0"]["late_ticks"] == 0

    expected = np.array([numbered_action(1)] * 41 + [numbered_action(2)])
    expected[1 + SILENT_TICKS : 41, STANDARD.velocity] = 0
    np.testing.assert_array_equal(episode.actions["robot_0"][:42], expected)
    np.testing.assert_array_equal(episode.intended_actions["robot_0"][:42], expected)
    assert episode.actions["robot_1"][:, 2] == pytest.approx(0.3)
    partner = episode.provenance["drivers"]["robot_0"]
    assert partner["name"] == "gated"
    assert partner["late_ticks"] == len(episode) - 2
    assert partner["longest_wait_s"] == 0.8
    assert verify(episode).ok
    assert not psutil.pid_exists(partner["process"])


@pytest.mark.parametrize("obs_mode", ["state", "pixels"])
def test_a_partner_that_is_in_time_acts_as_if_ticks_waited_for_it(tmp_path, obs_mode):
    episodes = []
    for real_time in (True, False):
        folder = tmp_path / str(real_time)
        table = seated(folder, Watchful(obs_mode), real_time, seed=3, options={"randomize": 2})
        with closing(table.session):
            count_down(table)
            for _ in range(22):
                await_answer(table)
                table.run(1)
        episodes.extend(table.store)
    apart, in_tick = episodes
    assert len(np.unique(apart.intended_actions["robot_0"], axis=0)) == 5
    assert apart.provenance["actions_sha256"] == in_tick.provenance["actions_sha256"]
    assert apart.provenance["drivers"]["robot_0"]["late_ticks"] == 0


def test_a_partner_that_raises_or_dies_ends_only_the_take(tmp_path):
    give(tmp_path, 1)
    table = seated(tmp_path, Gated(tmp_path))
    with closing(table.session) as session:
        for order, kind in (("raise", "LookupError"), ("die", "PartnerError")):
            (tmp_path / "go-2").unlink(missing_ok=True)
            count_down(table)
            table.run(5)
            give(tmp_path, 2, order)
            await_answer(table)
            table.run(1)
            assert session.phase == "review"
            assert session.log.last(2)[0].startswith(f"A driver failed with {kind}.")
            table.keep()
        assert "a secret" in session.archive.journal[0]
        assert "has died" in session.archive.journal[1]

        (tmp_path / "go-2").unlink()
        count_down(table)
        table.run(1)
        table.press("b")
        give(tmp_path, 2)
    episodes = list(table.store)
    assert [len(episode) for episode in episodes[:2]] == [5, 5]
    first, second, third = (each.provenance["drivers"]["robot_0"]["process"] for each in episodes)
    assert first == second != third


def test_a_countdown_that_waits_for_a_partner_ends_when_its_operator_has_gone(tmp_path):
    table = seated(tmp_path, Gated(tmp_path))
    with closing(table.session) as session:
        table.press("a")
        table.sending.clear()
        session.tick(session.now + SEAT_KEPT_TICKS)
        give(tmp_path, 1)
        assert session.phase == "practice"
    assert len(table.store) == 0


def encoders():
    children = psutil.Process().children()
    return {child for child in children if "popen_loky" in " ".join(child.cmdline())}


def test_ticks_go_on_while_a_take_is_encoded_and_the_encoders_death_loses_nothing(tmp_path):
    others = encoders()
    table = seated(tmp_path)
    with closing(table.session) as session:
        table.record()
        table.press("b")
        recorded = session.episode
        table.hold("discard")
        table.hold("restore")
        (encoder,) = encoders() - others
        encoder.suspend()
        try:
            table.press("a")
            table.run(100)
            assert (session.phase, len(table.store)) == ("saving", 0)
        finally:
            encoder.kill()
        table.wait_for_the_disk()
        assert session.archive.kept == 1
    (kept,) = table.store
    np.testing.assert_array_equal(kept.qpos, recorded.qpos)
    assert "late_ticks" not in kept.provenance["drivers"]["robot_0"]  # an expert runs in the tick
    assert verify(kept).ok
    assert encoders() <= others


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_partner_that_holds_pythons_lock_stops_neither_frames_nor_ctrl_c(tmp_path, page_built):
    partner = ("--partner", f"robot_0={ROOT}/tests/teleop/partners.py:hog")
    with (
        serving("BottleRelay", tmp_path / "store", *partner, stderr=subprocess.PIPE) as server,
        Wire(server.links["robot_1"]) as wire,
    ):
        wire.record()
        wire.until(lambda status: Path("hogging").exists())
        wire.until(lambda status: "robot_0 waits for its policy." in status["lines"])
        wire.until(lambda status: status["phase"] == "review", "b")
        wire.until(lambda status: status["kept"], "a")
        children = psutil.Process(server.process.pid).children(recursive=True)
        for process in (*children, server.process):  # as a terminal does
            os.kill(process.pid, signal.SIGINT)
        assert server.process.communicate(timeout=60)[1] == ""
    assert server.process.returncode == 0
    wait_until(lambda: all(map(has_ended, children)))
    (episode,) = EpisodeStore(tmp_path / "store")
    assert episode.provenance["drivers"]["robot_0"]["late_ticks"] == len(episode) - 1
    assert verify(episode).ok


def test_a_server_that_cannot_start_ends_with_its_partners_process(tmp_path, page_built):
    partner = ("--partner", f"robot_0={ROOT}/tests/teleop/partners.py:hog")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = mate("teleop", "serve", "BottleRelay", "--out", "store", "--port", port, *partner)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert str(port) in result.stderr
