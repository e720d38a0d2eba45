"""A real server, over real sockets. One operator drives throughout, whatever the others do."""

import contextlib
import http.client
import math
import socket
import threading
from urllib.parse import urlsplit

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from benchmarks.teleop.server import serving
from mate_teleop.protocol import MAX_SPECTATORS, REFUSED
from mate_teleop.server.connection import MAX_UNAUTHENTICATED
from mate_teleop.server.peer import WINDOW_FRAMES
from tests.teleop.wire import Wire

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def server(page_built, tmp_path_factory):
    options = ("--ice-server", "turn:me:secret@127.0.0.1")
    with serving("BottleRelay", tmp_path_factory.mktemp("store"), *options) as served:
        yield served


@pytest.fixture(scope="module")
def driver(server):
    done = threading.Event()
    with Wire(server.links["robot_0"], {"name": "ada", "voice": True}) as wire:

        def drive():
            while not done.is_set():
                wire.frames(2)

        wire.frames(2)
        (thread := threading.Thread(target=drive)).start()
        yield wire
        done.set()
        thread.join()


@pytest.fixture
def links(server, driver):
    """Afterwards, the session must still follow its operator."""
    yield server.links
    with Wire(server.links["spectators"]) as watcher:
        watcher.until(lambda status: status["seats"]["robot_0"]["linked"])
        before = watcher.frame.tick
        watcher.until(
            lambda status: (
                watcher.frame.tick != before and not status["seats"]["robot_1"].get("linked")
            )
        )


@pytest.mark.parametrize(
    ("seat", "hello", "code", "text"),
    [
        ("robot_1", {"token": "wrong"}, "wrong_token", "link is not valid"),
        ("robot_1", {"token": "\ud800é"}, "wrong_token", "link is not valid"),
        ("robot_0", {}, "seat_taken", "robot_0 is taken by ada"),
        ("robot_1", {"protocol": 2}, "wrong_version", "protocol 1"),
        ("robot_1", {"type": "seen", "frame": 0}, "malformed", "must be a hello"),
    ],
)
def test_a_bad_hello_is_told_why_and_gets_nothing_else(links, seat, hello, code, text):
    with Wire(links[seat], hello) as wire:
        refusal, closing = wire.last_words()
    assert (refusal["code"], closing.code, list(wire.heard), wire.frame) == (
        code,
        REFUSED,
        ["refusal"],
        None,
    )
    assert text in refusal["message"]


def test_a_bad_message_is_refused_and_the_seat_is_kept(links):
    with Wire(links["robot_1"]) as wire:
        wire.frames(2)
        nan = '{"type": "input", "seq": 0, "frame": 0, "head": [NaN, 0, 0, 0, 0, 0, 1]}'
        future = '{"type": "seen", "frame": 4000000000}'
        for message, cause in (
            (nan, "nan"),
            ("{", "Expecting"),
            (b"\0", "binary"),
            ("[" * 16_000, "Malformed"),
            (future, "not been sent"),
        ):
            wire.socket.send(message)
            assert cause in wire.until("refusal")["message"]
        wire.until(lambda status: wire.frame.following)
        assert all(map(math.isfinite, wire.frame.pose))


def test_an_oversize_message_is_refused_unread(links):
    with Wire(links["robot_1"]) as wire:
        wire.frames(2)
        wire.socket.send("x" * 100_000)
        closing = wire.last_words()[1]
    assert closing.code == 1009
    assert "exceeds limit of 16384 bytes" in closing.reason


@pytest.mark.parametrize("flood", ["messages", "pings", "bytes"])
def test_a_flood_is_cut_off(links, flood):
    with Wire(links["robot_1"]) as wire:
        wire.frames(2)
        with contextlib.suppress(ConnectionClosed):
            for _ in range(100 if flood == "bytes" else 3000):
                if flood == "pings":
                    wire.socket.ping()
                else:
                    wire.say(
                        {"type": "seen", "frame": 0, "padding": "x" * 15_000 * (flood == "bytes")}
                    )
        refusal, closing = wire.last_words()
    assert (refusal["code"], closing.reason) == ("flood", "flood")


def test_a_spectator_can_neither_act_nor_speak_nor_learn_the_relays_password(links, driver):
    with Wire(links["spectators"]) as wire:
        assert wire.until("welcome")["ice_servers"] == []
        assert driver.heard["welcome"]["ice_servers"][0]["credential"] == "secret"
        for message in (
            {"type": "input", "seq": 0, "frame": 0},
            {"type": "signal", "to": "robot_0", "data": "x"},
        ):
            wire.say(message)
            assert wire.until("refusal")["code"] == "spectator"
        wire.frames(5)
    assert "signal" not in driver.heard


def test_idle_strangers_keep_nobody_out(links):
    address = urlsplit(links["robot_1"])
    with contextlib.ExitStack() as stack:
        idle = [
            stack.enter_context(socket.create_connection((address.hostname, address.port), 10))
            for _ in range(MAX_UNAUTHENTICATED)
        ]
        assert stack.enter_context(Wire(links["robot_1"])).until("welcome")["seat"] == "robot_1"
        assert idle[0].recv(1) == b""


def test_spectators_are_limited_in_number(links):
    with contextlib.ExitStack() as stack:
        for _ in range(MAX_SPECTATORS):
            stack.enter_context(Wire(links["spectators"])).until("welcome")
        assert stack.enter_context(Wire(links["spectators"])).last_words()[0]["code"] == "full"


def test_a_client_that_does_not_keep_up_gets_no_backlog(links):
    with Wire(links["spectators"]) as slow, Wire(links["spectators"]) as quick:
        quick.frames(4 * WINDOW_FRAMES)
        numbers = []
        while len(numbers) < WINDOW_FRAMES:
            numbers += [slow.frame.number] if slow.hear() == "frame" else []
        with pytest.raises(TimeoutError):
            slow.socket.recv(0.2)
        slow.say({"type": "seen", "frame": numbers[-1]})
        slow.until("frame")
        assert slow.frame.number > quick.frame.number


def test_a_client_that_comes_back_replaces_its_own_dead_connection(links):
    with Wire(links["robot_1"], {"client": "the same one"}) as old:
        old.frames(2)
        with Wire(links["robot_1"], {"client": "the same one"}) as new:
            assert old.last_words()[0]["code"] == "replaced"
            new.until(lambda status: new.frame.following)


def test_a_page_of_another_origin_cannot_connect(links):
    with pytest.raises(InvalidStatus, match="403"):
        Wire(links["robot_1"], origin="https://elsewhere.example")
    with Wire(links["robot_1"], origin=links["robot_1"].partition("/#")[0]) as wire:
        assert wire.until("welcome")["seat"] == "robot_1"


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("/", 200),
        ("/vendor/three.core.js", 200),
        ("/package.json", 404),
        ("/src/../../pyproject.toml", 404),
    ],
)
def test_only_the_page_is_served(links, path, status):
    with contextlib.closing(http.client.HTTPConnection(urlsplit(links["robot_0"]).netloc)) as web:
        web.request("GET", path)
        response = web.getresponse()
        assert (response.status, len(response.read())) == (
            status,
            int(response.headers["Content-Length"]),
        )
