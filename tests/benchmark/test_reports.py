"""The LaTeX table, the page, and the means of a whole suite."""

import pytest

from mate_policies.benchmark.contacts import Contacts
from mate_policies.benchmark.protocol import BenchmarkProtocol
from mate_policies.benchmark.reports.latex import latex
from mate_policies.benchmark.result import benchmark_result, case_result
from mate_policies.benchmark.suites import find_suite
from mate_policies.benchmark.trial import Outcome, Trial
from tests.benchmark.conftest import TASK, read
from tests.helpers import chromium

pytestmark = pytest.mark.slow


def whole_suite(conditions, last_track):
    """Its five tasks succeed on 0, 1, 2, 3 and 4 of 4 seeds."""
    protocol = BenchmarkProtocol((find_suite("paper"),), episodes=4)
    cases = {}
    for wins, case in enumerate(protocol.cases().values()):
        outcomes = {
            Trial(seed): Outcome(
                seed=seed,
                success=seed < wins,
                milestone=0,
                failure="" if seed < wins else "x",
                seconds=9 + seed,
                **Contacts(0, 0, 0)._asdict(),
            )
            for seed in range(4)
        }
        track = last_track if wins == 4 else "state"
        cases[case.id] = case_result(case, conditions | {"track": track}, outcomes)
    return benchmark_result("mine", protocol, cases, {}, {})


def test_a_whole_suite_in_one_track_has_a_mean(of_expert):
    conditions = read(of_expert)["cases"][TASK]["conditions"]
    result = whole_suite(conditions, "state")
    assert result["suites"]["paper-v1"]["complete"]
    assert result["cases"]["PushHospitalBed"]["success_s_quartiles"] == [9.75, 10.5, 11.25]
    assert r"BottleHandoff & 25 (5--70) \\" in latex(result)
    assert r"Mean & 50 (30--70) \\" in latex(result)
    assert "Mean" not in latex(whole_suite(conditions, "pixels"))


def test_a_name_stays_text_in_latex(of_ram):
    expected = r"\textless{}script\textgreater{}50\% \& \$x\_1 \textbar{} a\textbackslash{}b"
    assert expected in (of_ram / "table.tex").read_text()


def test_the_page_plays_its_video_and_shows_names_as_text_without_any_other_file(of_ram, tmp_path):
    alone = tmp_path / "alone.html"
    alone.write_bytes((of_ram / "index.html").read_bytes())
    result = read(of_ram)
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 390, "height": 800})
        page.goto(alone.as_uri())
        assert page.inner_text("h1") == result["name"]
        assert "robot_1: <b>ram</b>" in page.inner_text("body")
        assert page.evaluate("document.documentElement.scrollWidth") <= 390

        interval = page.locator(".plot line").first.bounding_box()["width"]
        track = page.locator(".plot .track").first.bounding_box()["width"]
        assert interval / track == pytest.approx(result["cases"][TASK]["ci95"][1], abs=0.03)

        video = page.locator("video")
        video.evaluate("video => video.play()")
        seconds = result["cases"][TASK]["attempts"][0]["seconds"]
        assert video.evaluate("video => video.duration") == pytest.approx(seconds / 2, abs=0.3)
