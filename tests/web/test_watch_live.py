"""`mate view --web` in a real browser."""

import contextlib
import json
import re
import select
import socket
import socketserver
import threading
from http.client import HTTPConnection
from pathlib import Path

import psutil
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from tests.helpers import mate_here, need_page
from tests.web.player import (
    MARKUP,
    PHONE,
    clock_s,
    difference,
    expect,
    fits,
    picture,
    press,
    served,
    tab,
)

pytestmark = pytest.mark.slow

POLICY = """
import pathlib, time

def act(observation):
    time.sleep(0.1)
    while pathlib.Path("hang").exists():
        time.sleep(0.05)
    if pathlib.Path("crash").exists():
        raise ArithmeticError(pathlib.Path("crash").read_text())
    return [0, 0, 0, *observation["agent_pos"][3:21]]
"""


@pytest.fixture(scope="module")
def server():
    need_page()
    with served("view", "BottleRelay", "--seed", 5) as server:
        yield server


@contextlib.contextmanager
def tunnel(port):
    """Forwards another port of loopback to `port`, as `ssh -L` does, and gives that other port."""

    class Forward(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection(("127.0.0.1", port)) as far, contextlib.suppress(OSError):
                other = {self.request: far, far: self.request}
                while True:
                    [ready, *_], _, _ = select.select(list(other), [], [])
                    content = ready.recv(2**16)
                    if not content:
                        return
                    other[ready].sendall(content)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Forward) as forwarder:
        forwarder.daemon_threads = True
        threading.Thread(target=forwarder.serve_forever, daemon=True).start()
        yield forwarder.server_address[1]
        forwarder.shutdown()


def pause(page):
    expect(page.locator("#outcome")).to_have_text(re.compile("Live|Paused"))
    if page.inner_text("#outcome") == "Live":
        press(page, "Space")
    expect(page.locator("#outcome")).to_have_text("Paused")


def test_two_tabs_pause_step_and_skip_one_run_also_through_a_tunnel(browser, server):
    assert f"ssh -N -L {server.port}:127.0.0.1:{server.port} " in server.printed
    with tunnel(server.port) as port, tab(browser, server.link) as page:
        expect(page.locator("#robots")).to_contain_text("robot_0 sender · expertPick up the bottle")
        pause(page)
        seed = int(page.inner_text("#facts").removeprefix("seed "))
        assert seed >= 5
        with tab(browser, f"http://localhost:{port}/#token={server.token}", PHONE) as other:
            expect(other.locator("#outcome")).to_have_text("Paused")
            assert fits(other)
            other.click("#next-seed")
            expect(page.locator("#facts")).to_have_text(f"seed {seed + 1}")
            expect(page.locator("#results")).to_contain_text(f"Seed {seed}Skipped")
            expect(page.locator("#clock")).to_have_text("0.00 s")
            press(page, "ArrowRight", "ArrowRight", "ArrowRight")
            expect(other.locator("#clock")).to_have_text("0.12 s")
            press(other, "Space")  # and not the button that was clicked last
            expect(page.locator("#outcome")).to_have_text("Live")
            assert other.inner_text("#facts") == f"seed {seed + 1}"
        before = picture(page)
        expect(page.locator("#clock")).to_have_text(re.compile(r"^([2-9]|\d\d)\."))
        pause(page)
        assert clock_s(page) >= 2
        assert difference(before, picture(page)) > 0.002


def test_the_mouse_the_fingers_and_the_keys_move_the_camera(browser, server):
    with tab(browser, server.link, has_touch=True) as page:
        pause(page)
        press(page, "n")
        expect(page.locator("#clock")).to_have_text("0.00 s")
        first = picture(page)
        head = picture(page, "#cameras")
        assert first.std() > 15

        def drag():
            page.mouse.move(150, 150)
            page.mouse.down()
            page.mouse.move(190, 160, steps=2)
            page.mouse.up()

        def swipe():
            session = page.context.new_cdp_session(page)
            for kind, xs in (("touchStart", [150]), ("touchMove", [200]), ("touchEnd", [])):
                points = [{"x": x, "y": 150} for x in xs]
                session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

        keys = [lambda key=key: press(page, key) for key in ("d", "w", "Shift+A", "+")]
        last = first
        for move in (drag, lambda: page.mouse.wheel(0, 300), swipe, *keys):
            move()
            moved = picture(page)
            assert difference(last, moved) > 0.02, move
            last = moved
        assert difference(head, picture(page, "#cameras")) < 0.02
        press(page, "f")
        assert difference(first, picture(page)) < 0.002

        press(page, "c")
        captions = ["robot_0 · head wide", "robot_1 · head wide"]
        expect(page.locator("#cameras figcaption")).to_have_text(captions)
        assert difference(head, picture(page, "#cameras")) > 0.2
        press(page, "?")
        expect(page.locator("#keys")).to_contain_text("Next seed")


def test_a_link_without_the_right_token_says_so_and_shows_nothing(browser, server):
    with tab(browser, server.link.partition("#")[0]) as page:
        expect(page.locator("#trouble")).to_contain_text("lacks its token")
        page.goto(server.link[:-1])
        expect(page.locator("#trouble")).to_contain_text("The token in this link is wrong")
        assert "Bottle" not in page.content()


def socket_of(server, host="127.0.0.1", **options):
    """Always reaches our own server. `host` is only what the request's header says."""
    connection = socket.create_connection(("127.0.0.1", server.port))
    uri = f"ws://{host}:{server.port}/socket"
    return connect(uri, sock=connection, proxy=None, max_size=None, **options)


def test_only_the_own_page_with_the_token_gets_in_and_only_on_loopback(server):
    connections = psutil.Process(server.process.pid).net_connections()
    listening = [tuple(each.laddr) for each in connections if each.status == psutil.CONN_LISTEN]
    assert listening == [("127.0.0.1", server.port)]
    for first_message in ("", "toggle", server.token.upper() + "é"):
        with socket_of(server) as client:
            client.send(first_message)
            with pytest.raises(ConnectionClosed, match="4401"):
                client.recv(60)
    rebound = f"localhost.example:{server.port}"
    for host, origin in (
        ("127.0.0.1", "http://other.example"),
        ("127.0.0.1", "http://127.0.0.1:1"),
        ("127.0.0.1", "null"),
        ("localhost.example", f"http://{rebound}"),
    ):
        with pytest.raises(InvalidStatus, match="403"):
            socket_of(server, host, origin=origin)
    for path, host, status in (("/", rebound, 403), ("/../pyproject.toml", "localhost", 404)):
        with contextlib.closing(HTTPConnection("127.0.0.1", server.port)) as connection:
            connection.request("GET", path, headers={"Host": host})
            assert connection.getresponse().status == status


def test_a_busy_port_is_named(server):
    result = mate_here("view", "BottleRelay", "--port", server.port)
    assert result.returncode == 1
    assert f"port {server.port}: Address already in use. Give another --port" in result.stderr


def test_milestones_are_ticked_off_in_words_and_the_last_episode_ends_the_run(browser):
    options = ("-o", "max_cycles=160", "--episodes", 1, "--look", "office")
    with served("view", "BottleRelay", *options) as server, tab(browser, server.link) as page:
        expect(page.locator("#trouble")).to_contain_text("That was the last episode")
        expect(page.locator("#outcome")).to_have_text("Failure: time ran out")
        expect(page.locator("#milestones .reached")).to_have_text(
            [re.compile(r"✓lifted by sender\d\.\d s")]
        )
        expect(page.locator("#milestones li").last).to_have_text("deliverednot reached")
        expect(page.locator("#score")).to_have_text("0 of 1 succeeded")
        assert clock_s(page) == 6.4
        assert picture(page).std() > 15
        assert server.process.wait(60) == 0
        assert server.process.stdout.read() == "seed 0: time_limit\n"


def test_the_seeds_follow_each_other_until_ctrl_c_and_the_page_says_that_it_stopped(browser):
    with served("view", "BottleRelay", "-o", "max_cycles=2", "--seed", 2**63 + 1) as server:
        with socket_of(server) as client:
            client.send(server.token)
            messages = map(json.loads, client)
            frame = next(message for message in messages if message["type"] == "frame")
            assert frame["content"]["timeS"] == 0  # it has waited for its first tab
        with tab(browser, server.link) as page:
            expect(page.locator("#results")).to_contain_text(f"Seed {2**63 + 2}Failure")
            assert server.interrupt() == 0
            expect(page.locator("#trouble")).to_contain_text("The server has stopped")
            expect(page.locator("#play")).to_be_disabled()
        assert server.errors() == ""


def test_a_slow_a_hanging_and_a_crashing_policy_are_each_explained(browser):
    Path("policy.py").write_text(POLICY)
    policy = ("--policy", "policy.py:act")
    with served("view", "BottleRelay", *policy) as server, tab(browser, server.link) as page:
        expect(page.locator("#robots")).to_contain_text("robot_1 receiver · policy")
        expect(page.locator("#note")).to_contain_text(re.compile(r"Running at 0\.\d+. real time"))
        Path("hang").touch()
        expect(page.locator("#note")).to_contain_text("Waiting for the policy's action for")
        pause(page)  # the page answers meanwhile
        Path("crash").write_text(MARKUP)
        Path("hang").unlink()
        expect(page.locator("#trouble")).to_contain_text("The run failed at")
        expect(page.locator("#trouble")).to_contain_text(MARKUP)
        assert server.process.wait(60) == 1
        assert MARKUP in server.errors()
