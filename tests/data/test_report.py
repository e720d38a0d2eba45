"""The report, in a real browser."""

import dataclasses
import shutil

import pytest

from mate_data import EpisodeStore
from tests.helpers import chromium, mate_here

pytestmark = pytest.mark.slow

TYPED = "</script><img src=x onerror=\"document.title='ran'\"> {data} <!-- ünï"


@pytest.fixture(scope="module")
def report(collected, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    store = EpisodeStore(shutil.copytree(collected.folder, folder / "<b>store"))
    whole, short, _ = store
    drivers = {
        agent: each | {"operator": TYPED, "note": TYPED}
        for agent, each in short.provenance["drivers"].items()
    }
    for number in range(20):
        lineage = {"origin": "variant", "parent_id": short.id, "drivers": drivers}
        store.add(
            dataclasses.replace(
                short, id=f"copy-{number}", failure=TYPED, provenance=short.provenance | lineage
            )
        )
    store.add(dataclasses.replace(short, id="no-scene", scene=None, objects={}))
    result = mate_here("report", store.folder, "--out", folder / "report.html")
    assert result.returncode == 0, result.stderr
    return folder / "report.html", whole


@pytest.fixture
def page(report):
    with chromium() as browser:
        page, faults = browser.new_page(offline=True), []
        page.on("pageerror", faults.append)
        page.on("console", faults.append)
        page.on(
            "request",
            lambda request: (
                request.url.startswith(("data:", report[0].as_uri())) or faults.append(request)
            ),
        )
        page.goto(report[0].as_uri())
        yield page
    assert faults == []


def test_it_shows_composition_coverage_durations_and_a_timeline_with_pictures(page, report):
    whole, first = report[1], page.locator("article").first
    assert page.locator("#statistics tr").nth(1).inner_text().split()[:4:2] == [
        "all",
        f"{(len(whole) + 450) / 180_000:.3f}",
    ]
    assert page.locator(".dots.derived").get_attribute("d").count("M") == 20 * 5
    assert page.locator("[aria-label=Durations] rect.derived").count() > 1
    assert first.locator("h3").inner_text() == whole.id
    assert {"robot_0: sender", "robot_1: receiver", "delivered"} <= set(
        first.locator("svg text").all_text_contents()
    )
    grasp = next(event.tick for event in whole.events if event.kind == "grasp")
    assert f"hold bottle, {grasp / 50:.1f} s to" in first.locator("rect.hold").first.text_content()
    assert (
        first.locator("img").evaluate("image => image.decode().then(() => image.naturalWidth)")
        == 5 * 160
    )


def test_paging_filters_and_families_work(page):
    assert page.inner_text("#position") == "1 to 20 of 24"
    page.click("#next")
    assert page.locator("article").count() == 4
    page.select_option("[name=origin]", "variant")
    assert page.inner_text("#position") == "1 to 20 of 20"
    page.locator("article button").first.click()
    assert page.inner_text("#position") == "1 to 20 of 22"
    page.fill("[name=search]", "no-scene")
    assert "has no scene state" in page.inner_text("article")


def test_what_users_typed_stays_text(page):
    page.select_option("[name=operator]", index=1)
    assert page.title() == "MATE report: <b>store"
    assert TYPED in page.inner_text("#statistics")
    assert TYPED in page.locator("article p").first.inner_text()
    assert "</script><img" in page.locator("article pre").first.text_content()
    assert page.locator("b, img:not([src^='data:'])").count() == 0
