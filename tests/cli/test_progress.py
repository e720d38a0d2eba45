"""The progress that a long command prints where standard error is not a terminal."""

import re
import subprocess
import sys
import time
from pathlib import Path

import pytest

from mate_cli.progress import ProgressLines


def lines_of(reports, total, capsys):
    """What is printed for the reports, each of which is a time in seconds and a count."""
    now_s = 0
    report = ProgressLines("Making", clock=lambda: now_s)
    for now_s, done in reports:  # noqa: B007
        report(done, total)
    return capsys.readouterr().err.splitlines()


def test_a_short_command_prints_no_progress(capsys):
    assert lines_of([(0, 0), (1, 1), (4, 2)], 2, capsys) == []


def test_an_hour_of_work_gives_about_a_line_a_minute_and_one_at_the_end(capsys):
    lines = lines_of([(2 * done, done) for done in range(1801)], 1800, capsys)
    assert lines[0] == "Making: 3 of 1800 after 0:00:06, about 0:59:54 left"
    assert lines[-1] == "Making: 1800 of 1800 after 1:00:00"
    assert 60 < len(lines) < 80


def test_neither_a_slow_start_nor_the_first_results_of_two_workers_give_a_time_left(capsys):
    lines = lines_of([(0, 0), (30, 1), (30, 2), (34, 3)], 33, capsys)
    assert lines == ["Making: 3 of 33 after 0:00:34, about 0:01:00 left"]


def test_what_a_resumed_command_finds_done_does_not_shorten_the_time_left(capsys):
    found = [(1, done) for done in range(901)]
    made = [(1 + 2 * number, 900 + number) for number in range(1, 10)]
    assert lines_of(found + made, 1000, capsys)[0].endswith("after 0:00:05, about 0:03:16 left")


@pytest.mark.slow
def test_a_log_file_has_plain_progress_while_the_command_still_runs():
    log = Path("log")
    command = ["collect", "BottleRelay", "--out", "store", "--episodes", "2000"]
    line = [sys.executable, "-m", "mate_cli", *command, "-o", "max_cycles=100"]
    with log.open("w") as file, subprocess.Popen(line, stdout=file, stderr=file) as process:
        try:
            while not log.read_text().endswith("\n") and process.poll() is None:
                time.sleep(0.1)
            assert process.poll() is None, log.read_text()
        finally:
            process.kill()
    first = log.read_text().splitlines()[0]
    assert re.fullmatch(r"Collecting: \d+ of 2000 after [\d:]+, about [\d:]+ left", first)
