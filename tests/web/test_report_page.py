"""The report in a real browser, from `file://`."""

import re
import subprocess

import pytest

from tests.helpers import mate_here
from tests.web.player import press
from tests.web.reported_store import FOLDER, SOURCE, TYPED, reported_store

pytestmark = pytest.mark.slow

PHONE = {"width": 390, "height": 800}
KEY_MS = 80
#: Each text that is too small, and each number that has a line break within it or before its unit.
UNREADABLE_TEXTS = r"""() => {
  const faults = [];
  const walker = document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const node = walker.currentNode;
    if (!node.data.trim() || !node.parentElement.checkVisibility()) continue;
    if (parseFloat(getComputedStyle(node.parentElement).fontSize) < 12) faults.push(node.data);
    for (const match of node.data.matchAll(/\b\d[\d.,]*(%| (s|min|h|mm|cm|N))?\b/g)) {
      const range = new Range();
      range.setStart(node, match.index);
      range.setEnd(node, match.index + match[0].length);
      const lines = new Set([...range.getClientRects()].map((box) => box.top));
      if (lines.size > 1) faults.push(node.data);
    }
  }
  return faults;
}"""


@pytest.fixture(scope="module")
def reported(collected, tmp_path_factory):
    return reported_store(collected, tmp_path_factory.mktemp("report"))


@pytest.fixture(scope="module")
def variant(reported):
    (episode_id,) = (name for name in reported.scan().episodes if name.startswith(f"{SOURCE}-v"))
    return reported[episode_id]


@pytest.fixture(scope="module")
def url(reported):
    path = reported.folder.parent / "report.html"
    result = mate_here("report", reported.folder, "--out", path)
    assert result.stdout == f"Wrote 27 episodes to {path}, and skipped 1 file\n", result.stderr
    return path.as_uri()


@pytest.fixture
def page(browser, url):
    """An empty tab. It must end without an error, and without a request for another file."""
    faults = []

    def check_request(request):
        if not request.url.startswith(("data:", "blob:", url)):
            faults.append(request.url)

    tab = browser.new_page(offline=True, viewport={"width": 1000, "height": 700})
    tab.on("pageerror", lambda error: faults.append(error))
    tab.on("console", lambda message: faults.append(message.text))
    tab.on("request", check_request)
    yield tab
    tab.close()
    assert faults == []


def visit(page, address):
    page.goto(address)
    page.wait_for_selector("#loading", state="detached")


def texts(page, selector):
    return [" ".join(text.split()) for text in page.locator(selector).all_inner_texts()]


def focused(page):
    return page.evaluate("document.activeElement.name || document.activeElement.textContent")


def wait_for_list(page, position, **controls):
    """Wait until the list is at this position. The address and the controls must then agree."""
    page.wait_for_selector(f"#upper-pager .position:text-is('{position}')")
    first, last, _ = map(int, re.findall(r"\d+", position))
    assert page.locator("article").count() == last - first + 1
    assert page.inner_text("#lower-pager .position") == position
    shown = page.evaluate("Object.fromEntries(new FormData(document.forms[0]))")
    assert {name: value for name, value in shown.items() if value} == controls
    address = page.evaluate("Object.fromEntries(new URLSearchParams(location.hash.slice(1)))")
    assert address == controls | ({"page": "2"} if first > 1 else {})


def wait_for_episode(page, episode_id):
    page.wait_for_selector(f"#single h2:text-is('{episode_id}')")
    assert page.url.endswith(f"episode={episode_id}")
    assert page.locator("article").count() == 1


def test_each_task_has_its_share_of_successes_with_sources_and_variants_apart(
    page, url, reported, variant
):
    visit(page, url)
    sources_min = (reported[SOURCE].duration_s + 21 * 3) / 60
    assert texts(page, "#successes tr:has-text('BottleRelay') td") == [
        f"4.5% 1 of 22 {sources_min:.1f} min in all",
        f"25% 1 of 4 {variant.duration_s + 3 * 3:.1f} s in all",
    ]
    assert texts(page, "#successes tr:has-text('onerror') td") == ["0% 0 of 1 3.0 s in all", "none"]
    failures = texts(page, "#composition tr:has-text('time ran out') td")
    assert failures == ["21 episodes 1.1 min in all", "3 episodes 9.0 s in all"]
    assert "cut<i>.h5: damaged" in page.inner_text("#skipped")
    assert "1 episode on evaluation seeds" in page.inner_text("#warnings")


def test_the_plots_have_each_start_and_each_duration(page, url):
    visit(page, url)
    plots = page.locator("#plots details:has-text('BottleRelay')")
    assert plots.locator(".dots.variant").get_attribute("d").count("M") == 4 * 5
    bars = plots.locator(".bin .source").evaluate_all("bars => bars.map((bar) => bar.title)")
    assert sum(int(title.split()[0]) for title in bars) == 22


def test_a_timeline_has_a_true_axis_and_a_text_form(page, url, reported):
    visit(page, url)
    events = reported[SOURCE].events
    grasp_s, release_s = (
        next(event.tick for event in events if event[1:3] == (kind, "robot_0")) / 50
        for kind in ("grasp", "release")
    )
    card = page.locator("article").first

    def middle_of_label(text):
        box = card.locator(f".timeline-axis span:text-is('{text}')").bounding_box()
        return box["x"] + box["width"] / 2

    zero = middle_of_label("0 s")
    pixels_per_s = (middle_of_label("20 s") - zero) / 20
    bar = card.locator(".timeline-span.hold").first.bounding_box()
    assert (bar["x"] - zero) / pixels_per_s == pytest.approx(grasp_s, abs=0.1)
    assert bar["width"] / pixels_per_s == pytest.approx(release_s - grasp_s, abs=0.1)

    card.get_by_text("Timeline as text").focus()
    press(page, "Enter")
    lines = card.locator(".timeline-text li").all_inner_texts()
    assert f"robot_0 holds bottle, {grasp_s:.1f} to {release_s:.1f} s" in lines
    lifted_s = next(event.tick for event in events if event.kind == "milestone") / 50
    assert f"Milestone 1: lifted by sender, at {lifted_s:.1f} s" in lines
    captions = card.locator("figcaption").all_inner_texts()
    assert captions[:2] == ["start, at 0.0 s", f"lifted by sender, at {lifted_s:.1f} s"]
    width = card.locator("img").first.evaluate("img => img.decode().then(() => img.naturalWidth)")
    assert width == 160 * len(captions)


def test_reload_back_and_forward_keep_the_address_the_filters_and_the_list_together(page, url):
    visit(page, url)
    page.focus("[name=outcome]")
    press(page, "ArrowDown")
    wait_for_list(page, "1 to 2 of 2", outcome="success")
    press(page, "ArrowDown")
    wait_for_list(page, "1 to 20 of 25", outcome="failure")
    page.click("#upper-pager [name=next]")
    page.click("article h3 a:text-is('typed')")
    wait_for_episode(page, "typed")
    page.reload()
    wait_for_episode(page, "typed")

    page.go_back()
    wait_for_list(page, "21 to 25 of 25", outcome="failure")
    page.reload()
    wait_for_list(page, "21 to 25 of 25", outcome="failure")
    page.go_back()
    page.go_back()
    wait_for_list(page, "1 to 2 of 2", outcome="success")
    page.go_back()
    wait_for_list(page, "1 to 20 of 27")
    page.go_forward()
    wait_for_list(page, "1 to 2 of 2", outcome="success")
    page.goto("about:blank")
    page.go_back()
    wait_for_list(page, "1 to 2 of 2", outcome="success")


def test_a_link_opens_its_list_in_view(page, url):
    visit(page, f"{url}#origin=human&search=take-1")
    wait_for_list(page, "1 to 8 of 8", origin="human", search="take-1")
    assert 0 <= page.locator("#filters").bounding_box()["y"] < 200
    page.click("#composition a:text-is('time ran out')")
    wait_for_list(page, "1 to 20 of 24", outcome="time_limit")
    page.click("text=Clear the filters")
    wait_for_list(page, "1 to 20 of 27")
    page.goto(f"{url}#episode=typed")
    page.click("text=Back to the list")
    wait_for_list(page, "21 to 27 of 27")


def test_a_bad_address_says_what_is_wrong_with_it(page, url):
    visit(page, url)
    for address, problem, position in [
        ("task=<b>Juggle", "no task “<b>Juggle”", "1 to 20 of 27"),
        ("episode=gone&origin=variant", "no episode “gone”", "1 to 4 of 4"),
        ("page=9", "no page 9", "21 to 27 of 27"),
        ("page=-1", "no page “-1”", "1 to 20 of 27"),
        ("constructor=%", "“constructor”, which is none of", "1 to 20 of 27"),
    ]:
        page.goto(f"{url}#{address}")
        notice = page.locator("#bad-address").get_by_text(problem)
        assert 0 <= notice.bounding_box()["y"] < 200
        assert page.inner_text("#upper-pager .position") == position
    page.select_option("[name=origin]", "variant")
    wait_for_list(page, "1 to 4 of 4", origin="variant")
    assert page.inner_text("#bad-address") == ""


def test_a_variant_links_to_its_source_and_back(page, url, variant):
    visit(page, f"{url}#episode={variant.id}")
    press(page, "Tab", "Enter")
    wait_for_episode(page, SOURCE)
    press(page, "Tab", "Tab", "Enter")
    wait_for_episode(page, variant.id)
    assert page.locator("article .notice").count() == 0
    page.go_back()
    page.click("a:text-is('1 variant')")
    assert texts(page, "article h3") == [variant.id]


def test_a_missing_or_replaced_source_is_warned_of(page, url):
    visit(page, url)
    page.click("#missing a:text-is('1 variant of gone')")
    assert texts(page, "article h3") == ["orphan"]
    assert "Its source gone is missing" in page.inner_text("article .notice")
    page.click("#doubtful a:text-is('stepchild')")
    assert "is not the episode that it was made from" in page.inner_text("article .notice")


def test_checks_are_a_table_with_units_and_limits(page, url, variant):
    visit(page, f"{url}#episode={variant.id}")
    checks = variant.provenance["validation"]
    rows = texts(page, ".checks tr")[1:]
    assert len(rows) == len(checks) == 11
    assert not any(name in row for name in checks for row in rows)  # each has its words
    depth_mm = 1000 * checks["contact.penetration_m"]["value"]
    assert f"Deepest contact, except with the floor {depth_mm:.3g} mm ≤ 10 mm ✓" in rows
    assert "Succeeds by the task's rules yes yes ✓" in rows
    assert len(texts(page, ".changes li")) == len(variant.provenance["transforms"])

    page.click("text=Back to the list")
    page.click("#failing a:text-is('doubtful')")
    page.wait_for_selector("summary:has-text('0 of 3 checks passed')")
    assert texts(page, ".checks tr")[1].endswith("512 N ≤ 340 N failed")
    change = "robot_1 moves at 0.8 × the source's pace; waits 1.5 s at the source's 1.0 s"  # noqa: RUF001
    assert texts(page, ".changes li")[0] == change


def test_the_focus_stays_on_the_pager_and_returns_to_an_episode(page, url):
    visit(page, url)
    page.focus("#lower-pager [name=next]")
    press(page, "Enter")
    wait_for_list(page, "21 to 27 of 27")
    assert focused(page) == "next"
    assert 0 <= page.locator(":focus").bounding_box()["y"] < 200
    press(page, "Enter")  # there is no further page
    wait_for_list(page, "21 to 27 of 27")
    press(page, "Shift+Tab", "Shift+Tab", "Enter")
    wait_for_list(page, "1 to 20 of 27")
    assert focused(page) == "previous"

    page.click("article h3 a:text-is('take-03')")
    wait_for_episode(page, "take-03")
    press(page, "Shift+Tab", "Enter")
    wait_for_list(page, "1 to 20 of 27")
    assert focused(page) == "take-03"
    press(page, "Enter")
    wait_for_episode(page, "take-03")
    page.go_back()
    wait_for_list(page, "1 to 20 of 27")
    assert focused(page) == "take-03"
    page.wait_for_function("Math.abs(document.activeElement.getBoundingClientRect().y) < 200")


def test_the_search_ignores_letter_case_and_is_one_step_back(page, url):
    visit(page, url)
    page.focus("[name=search]")
    page.keyboard.type("bOTTLErELAY-000000", delay=KEY_MS)
    press(page, "Enter")
    wait_for_list(page, "1 to 2 of 2", search="bOTTLErELAY-000000")
    assert focused(page) == "search"
    page.keyboard.type(" x", delay=KEY_MS)
    page.wait_for_selector("text=No episode passes")
    page.go_back()
    wait_for_list(page, "1 to 20 of 27")


def test_an_outcome_reads_and_is_found_as_in_the_player(page, url):
    visit(page, f"{url}#search=relay-0+failure")
    assert texts(page, "article .badge") == ["Failure: time ran out"] * 2


def test_the_spellings_of_a_pseudonym_are_one_operator(page, url):
    visit(page, f"{url}#operator=zOE\u0308")
    operators = page.locator("[name=operator] option").all_text_contents()
    assert operators == ["all", "(none)", TYPED, "Zo\u00eb"]
    assert page.input_value("[name=operator]") == "Zo\u00eb"
    assert page.inner_text("#upper-pager .position") == "1 to 18 of 18"
    assert texts(page, "#composition tr:has-text('Zo\u00eb') td")[0] == "0% 0 of 18 54.0 s in all"


def test_a_shell_gives_the_replay_command_the_stores_name_as_it_is(page, url):
    visit(page, f"{url}#episode={SOURCE}")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.click("button:text-is('Copy')")
    page.wait_for_selector("button:text-is('Copied')")
    command = page.evaluate("navigator.clipboard.readText()")
    assert command == page.inner_text(".command code")
    script = f"mate() {{ printf '%s\\n' \"$@\"; }}; {command}"
    result = subprocess.run(["sh", "-c", script], capture_output=True, text=True, check=True)
    assert result.stdout.splitlines() == ["replay", f"./{FOLDER}", SOURCE, "--web"]

    visit(page, f"{url}#episode=no-scene")
    wait_for_episode(page, "no-scene")
    assert page.inner_text(".command code").endswith("no-scene --web")
    assert "has no scene state" in page.inner_text(".no-pictures")


def test_what_users_typed_stays_text(page, url):
    visit(page, url)
    assert page.title() == f"MATE report: {FOLDER}"
    page.select_option("[name=operator]", TYPED)
    page.reload()
    wait_for_list(page, "1 to 1 of 1", operator=TYPED)
    parts = (".badge", ".facts", ".pictures", ".timeline-key", ".timeline-text", ".columns")
    for selector in ("#successes", "#composition", *(f"article {part}" for part in parts)):
        assert TYPED in page.text_content(selector)
    page.click("text=Clear the filters")
    assert TYPED in page.text_content("[data-id=doubtful] .checks")
    assert page.locator("b, i, img:not([src^='data:'])").count() == 0


@pytest.mark.parametrize("address", ["", "#page=2", "#episode=typed"])
def test_a_phone_shows_no_small_text_no_broken_number_and_nothing_sideways(page, url, address):
    page.set_viewport_size(PHONE)
    visit(page, url + address)
    page.locator("details").evaluate_all("all => all.forEach((each) => each.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    assert page.evaluate(UNREADABLE_TEXTS) == []


def test_it_is_printed_dark_on_white_without_its_buttons(page, url):
    visit(page, url)
    page.emulate_media(media="print")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(255, 255, 255)"
    assert page.locator("button:visible").count() == 0
    assert page.locator(".starts:visible").count() == 2


def test_it_works_in_a_sandboxed_frame_and_runs_no_other_script(browser, reported, url):
    html = (reported.folder.parent / "report.html").read_text()
    assert "WebGLRenderer" not in html
    added = "<script>document.body.dataset.ran = 'yes'</script></body>"
    page = browser.new_page()
    page.set_content("<iframe sandbox='allow-scripts'></iframe>")
    page.locator("iframe").evaluate(
        "(frame, html) => frame.srcdoc = html", html.replace("</body>", added)
    )
    frame = page.frame_locator("iframe")
    frame.locator("#upper-pager [name=next]").click()
    assert frame.locator("#upper-pager .position").inner_text() == "21 to 27 of 27"
    assert frame.locator("body").get_attribute("data-ran") is None
    page.close()
