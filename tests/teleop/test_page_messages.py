"""What the page tells an operator, in a real browser and at a person's speed."""

import contextlib
import re
import signal
import subprocess
import threading
from pathlib import Path

import pytest

from benchmarks.teleop.server import serving
from mate_data import EpisodeStore
from mate_teleop.protocol import MAX_SPECTATORS
from tests.helpers import mate_here
from tests.teleop.pages import OVERHEAR, UNPAINTED, counts_now, open_page, press, shows, submit
from tests.teleop.wire import Wire

pytestmark = pytest.mark.slow

MARKUP = "<img src=x onerror=alert(1)>"
CODE_NAME = re.compile(r"\b(?!robot_\d)[a-z]+_\w+")
NEVER_ANSWERED = "navigator.mediaDevices.getUserMedia = () => new Promise(() => {});"
#: The prompt stays open until a test calls `allow`.
ANSWERED_LATER = """
    window.sound = new AudioContext().createMediaStreamDestination().stream;
    navigator.mediaDevices.getUserMedia = () => new Promise((grant) => {
        window.allow = () => grant(sound);
    });
"""


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return tmp_path_factory.mktemp("store")


@pytest.fixture(scope="module")
def server(page_built, store):
    with serving("BottleRelay", store, "--time-limit", "2") as served:
        yield served


@pytest.fixture
def visit(browser):
    """Opens a link. Afterwards, no page may have had an error."""
    visits = []

    def open_link(link, script="", **options):
        visits.append(open_page(browser, link, UNPAINTED + script, **options))
        return visits[-1][0]

    yield open_link
    for page, _ in visits:
        page.close()
    assert [fault for _, faults in visits for fault in faults] == []


@pytest.fixture
def page(visit, server):
    """Of the operator Ada, who has joined."""
    page = visit(server.links["robot_1"])
    submit(page, "Ada")
    return page


@contextlib.contextmanager
def a_second_later(server, wire):
    """The server's clock stands still meanwhile, so that a slow machine does not make it later."""
    wire.frames(50)
    server.process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        server.process.send_signal(signal.SIGCONT)


def newest_episode(store):
    return max(store.glob("*.h5"), key=lambda path: path.stat().st_mtime).stem


def test_skipping_discarding_and_keeping_each_leave_a_line_in_plain_words(page, store):
    press(page, "b", "Ada skipped scene")
    press(page, "a", "Failure: time ran out")
    shows(page, "Lifted by sender", "#milestones")
    press(page, "discard", "Ada discarded take")
    press(page, "restore", "Ada restored take")
    assert CODE_NAME.findall(page.inner_text("body")) == []
    press(page, "a", "Ada kept take", key="NumpadEnter")
    page.reload()
    submit(page)
    lines = [
        "Ada joined as robot_1",
        "Ada skipped scene",
        "Ada is ready",
        "Ada began to record take",
        "ended after 2 s: time ran out",
        "Ada discarded take",
        "Ada restored take",
        f"as episode {newest_episode(store)}",
    ]
    shows(page, re.compile(".*".join(lines)), "#log")


@pytest.mark.parametrize("key", ["Backspace", "Delete"])
def test_a_discard_a_second_after_the_partner_kept_skips_nothing(page, server, store, key):
    with Wire(server.links["robot_0"], {"name": MARKUP}) as partner:
        press(page, "a", "Not ready")
        partner.record()
        partner.until(lambda status: status["phase"] == "review")
        partner.until(lambda status: status["phase"] != "review", "a")
        partner.until(lambda status: status["phase"] == "practice")
        seed = partner.heard["status"]["seed"]
        with a_second_later(server, partner):
            page.keyboard.press(key, delay=80)
        shows(page, f"Too late: {MARKUP} kept take", "#hints")
        shows(page, f"have {newest_episode(store)}.h5 deleted", "#hints")
        shows(page, f"Practice, scene {seed}", "#headline")
    shows(page, f"{MARKUP} left robot_0.", "#log")
    assert page.locator("img").count() == 0


def test_enter_twice_in_review_starts_no_countdown(page, server):
    press(page, "a", "Failure")
    counts_now(page, "a")
    with Wire(server.links["spectators"]) as watcher:
        page.keyboard.press("Enter", delay=80)
        watcher.until(lambda status: status["phase"] == "practice")
        with a_second_later(server, watcher):
            page.keyboard.press("Enter", delay=80)
    shows(page, "No countdown was started", "#hints")
    shows(page, "Practice", "#headline")


def test_the_pseudonym_in_another_case_gets_the_seat_back_and_counts_once(page, store):
    press(page, "a", "Failure")
    page.reload()
    submit(page, "Eve")
    shows(page, "kept for Ada until this take is kept or discarded. If that is you", "#refusal")
    page.keyboard.press("Control+A")
    page.keyboard.type(" aDA ", delay=80)
    submit(page)
    shows(page, "Ada drives robot_1", "#who")
    press(page, "a", "Practice, scene")
    episode = EpisodeStore(store)[newest_episode(store)]
    assert episode.provenance["drivers"]["robot_1"]["operator"] == "Ada"
    assert len(re.findall("(?i)ada", mate_here("info", store).stdout)) == 1


def test_the_form_says_what_the_link_is_for_and_a_spectator_needs_no_name(visit, server):
    operator = visit(server.links["robot_1"])
    facts = "Bottle Relay.*robot_1.*receiver.*Wait for the bottle on the blue spot"
    shows(operator, re.compile(facts), "#join")
    spectator = visit(server.links["spectators"])
    shows(spectator, re.compile("Bottle Relay.*sender: Pick up the bottle"), "#join")
    assert not spectator.is_visible("#name")
    submit(spectator)
    shows(spectator, "Receiver: Wait for the bottle")
    assert CODE_NAME.findall(spectator.inner_text("body")) == []


@pytest.mark.parametrize(("ending", "advice"), [("", "lacks its token"), ("#x", "not valid here")])
def test_a_bad_link_learns_nothing_and_can_be_mended_in_the_form(visit, server, ending, advice):
    link = server.links["robot_1"]
    page = visit(link.partition("#")[0] + ending)
    shows(page, advice, "#refusal")
    assert "Bottle" not in page.content()
    page.keyboard.type(link, delay=10)
    page.keyboard.press("Enter", delay=80)
    shows(page, "Bottle Relay", "#join")
    submit(page, "Ada")
    shows(page, "Ada drives robot_1", "#who")


def test_a_name_of_spaces_a_taken_seat_and_a_replaced_page_keep_the_form(visit, server):
    page = visit(server.links["robot_1"], OVERHEAR)
    submit(page, "   ")
    shows(page, "Type a pseudonym", "#refusal")
    with Wire(server.links["robot_1"], {"name": "bob"}) as other:
        other.frames(2)
        with answering(other):
            submit(page, "Ada")
            shows(page, "robot_1 is taken by bob. If that is you, close the other", "#refusal")
    assert page.input_value("#name") == "Ada"
    submit(page)
    shows(page, "Ada drives robot_1", "#who")
    with Wire(server.links["robot_1"], {"name": "bob", "client": page.evaluate("client")}):
        shows(page, "bob has taken over robot_1 from another window. Join again", "#refusal")
    assert (page.is_visible("#name"), page.input_value("#name")) == (True, "Ada")


@contextlib.contextmanager
def answering(wire):
    """Keeps a wire's seat alive."""
    done = threading.Event()
    thread = threading.Thread(target=wire.until, args=[lambda status: done.is_set()])
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def test_one_spectator_too_many_is_told_when_to_try_again(visit, server):
    page = visit(server.links["spectators"])
    with contextlib.ExitStack() as stack:
        for _ in range(MAX_SPECTATORS):
            stack.enter_context(Wire(server.links["spectators"])).until("welcome")
        submit(page)
        shows(page, "Join again when one has left", "#refusal")
    submit(page)
    shows(page, "Spectator", "#who")


def test_an_unanswered_microphone_prompt_does_not_block_joining(visit, server):
    page = visit(server.links["robot_1"], NEVER_ANSWERED)
    submit(page, "Ada", speak=True)
    shows(page, "Nobody hears you until you allow the microphone", "#hints")
    press(page, "a", "Recording in")
    press(page, "b", "Ada cancelled the countdown")


@pytest.mark.parametrize("allowed_at_once", [True, False])
def test_who_unticks_voice_after_a_refusal_is_not_heard(visit, server, allowed_at_once):
    page = visit(server.links["robot_1"], OVERHEAR + ANSWERED_LATER)
    submit(page, "Ada", speak=True)
    if allowed_at_once:
        page.evaluate("allow()")
        page.wait_for_selector("#mute")
    with Wire(server.links["robot_1"], {"name": "bob", "client": page.evaluate("client")}):
        shows(page, "bob has taken over", "#refusal")
    submit(page, speak=False)
    shows(page, "Ada drives robot_1", "#who")
    page.evaluate("allow()")
    assert page.evaluate("sound.getAudioTracks()[0].readyState") == "ended"


def test_who_returns_after_the_take_was_kept_unreviewed_reads_so(visit, server, store):
    # Closing with this code has the same effect as 30 s of absence.
    close_for_good = "addEventListener('beforeunload', () => socket.close(1000));"
    page = visit(server.links["robot_1"], OVERHEAR + close_for_good)
    submit(page, "Ada")
    press(page, "a", "Failure")
    page.reload()
    with Wire(server.links["spectators"]) as watcher:
        watcher.until(lambda status: status["phase"] == "practice")
    submit(page)
    news = f"kept unreviewed, since its operators had gone. It is episode {newest_episode(store)}."
    shows(page, news, "#log")


def test_ctrl_c_in_a_recording_says_that_the_take_is_saved(visit, tmp_path):
    with serving("BottleRelay", tmp_path) as server:
        page = visit(server.links["robot_1"])
        late = visit(server.links["robot_0"])
        submit(page, "Ada")
        press(page, "a", "RECORDING")
        counts_now(page, "b")
        server.process.send_signal(signal.SIGINT)
        shows(page, "The server has stopped", "#headline")
        server.process.wait()
    (episode,) = EpisodeStore(tmp_path)
    shows(page, f"Take 1 was saved unreviewed, as episode {episode.id}.", "#trouble")
    assert "RECORDING" not in page.inner_text("body")
    submit(late, "Bob")
    shows(late, "Check that it is running", "#refusal")
    assert late.input_value("#name") == "Bob"


def test_only_the_terminal_says_where_a_take_is_that_the_store_refused(visit, tmp_path):
    store = tmp_path / "store"
    with serving("BottleRelay", store, stderr=subprocess.PIPE) as server:
        page = visit(server.links["robot_1"])
        submit(page, "Ada")
        press(page, "a", "RECORDING")
        press(page, "b", "Failure")
        store.rename(tmp_path / "moved")
        store.touch()
        press(page, "a", "Take 1 stays in review: try again.")
        server.process.terminate()
        terminal = server.process.communicate()[1]
    shows(page, "The take is not in the store.", "#trouble")
    rescued = Path(re.search(r"is\s+in\s+(\S+\.h5)", terminal)[1])
    rescued.unlink()
    assert "/" not in page.inner_text("#trouble") + page.inner_text("#log")


def test_a_killed_server_is_not_said_to_record_and_the_next_one_gives_the_form(visit, tmp_path):
    with serving("BottleRelay", tmp_path) as server:
        page = visit(server.links["robot_1"])
        submit(page, "Ada")
        press(page, "a", "RECORDING")
        server.process.kill()
    shows(page, "No connection", "#headline")
    shows(page, "A take was being recorded. It is not known whether it is saved", "#trouble")
    assert "RECORDING" not in page.inner_text("body")
    port = server.links["robot_1"].split(":")[2].partition("/")[0]
    with serving("BottleRelay", tmp_path, "--port", port):
        shows(page, re.compile("A take was being recorded.*The links change"), "#refusal")
    assert (page.is_visible("#link"), page.input_value("#name")) == (True, "Ada")
