"""`mate teleop`, from its start to its end."""

import os
import re
import shutil
import signal
import socket
import ssl
import subprocess
import sys
from contextlib import closing

import pytest

from benchmarks.teleop.server import TELEOP, serving
from mate_data import EpisodeStore, verify
from mate_envs.base.cache import cache_folder
from mate_envs.base.errors import InputError, SetupError
from mate_envs.rendering.robot.meshes import light_meshes
from mate_teleop.link import Identity, Link
from mate_teleop.server.tls import _self_signed
from tests.helpers import PRIVATE_NETWORK, ROOT, has_private_network, mate, need, python
from tests.teleop.wire import Wire

ME = Identity("me", "none", automated=True)
SECRET = {"MATE_TELEOP_SECRET": "sixteen letters or more"}
pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("page_built")]


def test_a_kill_loses_no_kept_episode_and_the_client_finds_the_next_server(tmp_path):
    with (
        serving("BottleRelay", tmp_path, env=SECRET) as server,
        Wire(server.links["robot_1"]) as wire,
    ):
        link = Link(server.links["spectators"], ME)
        wire.record()
        wire.until(lambda status: status["phase"] == "review", "b")
        wire.until(lambda status: status["kept"], "a")
        server.process.kill()
    assert [verify(episode).ok for episode in EpisodeStore(tmp_path)] == [True]

    port = server.links["robot_1"].split(":")[2].partition("/")[0]
    with closing(link), serving("BottleRelay", tmp_path, "--port", port, env=SECRET) as again:
        assert again.links == server.links
        with Wire(server.links["robot_1"]) as wire:
            wire.record()
            wire.frames(10)
            assert link.newest().status["seed"] == 1
            again.process.send_signal(signal.SIGINT)
            assert wire.last_words()[1].reason == "The server has stopped."
        assert again.process.wait() == 0
        with pytest.raises(SetupError, match="The server has stopped"):
            link.newest(link.newest(), 5)
    assert [episode.provenance["seed"] for episode in EpisodeStore(tmp_path)] == [0, 1]


def test_the_terminal_says_once_that_an_episode_cannot_be_saved(tmp_path):
    store = tmp_path / "store"
    with (
        serving("BottleRelay", store, stderr=subprocess.PIPE) as server,
        Wire(server.links["robot_1"]) as wire,
    ):
        wire.record()
        wire.until(lambda status: status["phase"] == "review", "b")
        shutil.rmtree(store)
        store.touch()
        wire.until(lambda status: "Not saved" in status["lines"][-1], "a")
        wire.frames(10)
        store.unlink()
        wire.until(lambda status: status["kept"], "a")
        server.process.terminate()
        assert server.process.communicate()[1].count("Not saved. Cannot write") == 1
    assert len(EpisodeStore(store)) == 1


def test_the_terminal_says_what_is_discarded_and_restored(tmp_path):
    store = tmp_path / "store"
    with (
        serving("BottleRelay", store, stderr=subprocess.PIPE) as server,
        Wire(server.links["robot_1"], {"name": "ada"}) as wire,
    ):
        wire.record()
        wire.until(lambda status: status["phase"] == "review", "b")
        wire.until(lambda status: status["discarded"] and status["phase"] == "practice", "discard")
        (file,) = store.glob(".discarded-*/*.h5")
        wire.until(lambda status: status["phase"] == "review", "restore")
        wire.until(lambda status: status["phase"] == "practice", "discard")
        server.process.send_signal(signal.SIGHUP)
        output, errors = server.process.communicate()
    discarded = (
        f"ada discarded take 1. It can be restored until the server stops. Its file is {file}"
    )
    restored = "ada restored take 1. It waits to be kept or discarded."
    assert errors.splitlines() == [discarded, restored, discarded, "Discarded takes deleted: 1."]
    assert (output, file.parent.exists(), len(EpisodeStore(store))) == ("", False, 0)


def test_a_terminal_that_cannot_show_a_name_does_not_stop_the_server(tmp_path):
    command = [*TELEOP, "serve", "BottleRelay", "--out", "store", "--port", "0"]
    variables = os.environ | {"PYTHONIOENCODING": "ascii"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=variables) as server:
        try:
            with Wire(server.stdout.readline().split()[-1], {"name": "zoë"}) as wire:
                wire.record()
                wire.until(lambda status: status["phase"] == "review", "b")
                wire.until(lambda status: status["discarded"], "discard")
                wire.frames(5)
        finally:
            server.terminate()
        assert r"zo\xeb discarded take 1" in server.stdout.read()


def test_its_own_certificate_is_kept_and_trusted_only_by_its_fingerprint(tmp_path):
    light_meshes()
    shutil.copytree(cache_folder(), tmp_path / "cache", ignore=shutil.ignore_patterns("*.pem"))
    cache = {"MATE_CACHE": str(tmp_path / "cache")}
    with serving("BottleRelay", tmp_path / "store", "--tls", env=cache) as server:
        link = server.links["robot_0"]
        with pytest.raises(InputError, match=r"not trusted.*--fingerprint"):
            Link(link, ME)
        with pytest.raises(InputError, match="another fingerprint"):
            Link(link, ME, fingerprint="00" * 32)
        with closing(Link(link, ME, fingerprint=server.fingerprint.upper())) as trusted:
            assert trusted.welcome["seat"] == "robot_0"
    (kept,) = (tmp_path / "cache").glob("*.pem")
    assert kept.stat().st_mode & 0o077 == 0
    with serving("BottleRelay", tmp_path / "store", "--tls", env=cache) as again:
        assert (again.fingerprint, again.links == server.links) == (server.fingerprint, False)


def test_a_supplied_certificate_is_used(tmp_path):
    certificate, begin, key = _self_signed("127.0.0.1").partition(b"-----BEGIN PRIVATE")
    (tmp_path / "cert.pem").write_bytes(certificate)
    (tmp_path / "key.pem").write_bytes(begin + key)
    with serving("BottleRelay", "store", "--cert", "cert.pem", "--key", "key.pem") as server:
        trusting = ssl.create_default_context(cafile="cert.pem")
        with Wire(server.links["robot_1"], ssl=trusting) as wire:
            assert wire.until("welcome")["seat"] == "robot_1"


def test_opened_to_a_network_it_uses_tls_and_prints_a_link_and_code_for_each_seat(tmp_path):
    need(has_private_network(), "needs a network namespace")
    command = [
        *PRIVATE_NETWORK,
        *TELEOP,
        "serve",
        "TeamCarry",
        "-o",
        "num_robots=3",
        "--out",
        "store",
        "--host",
        "0.0.0.0",
    ]
    with subprocess.Popen(
        [*command, "--public-url", "https://lab.example:9/"], stdout=subprocess.PIPE, text=True
    ) as server:
        lines = []
        while not lines or "Ctrl-C" not in lines[-1]:
            lines.append(server.stdout.readline())
            assert lines[-1]
        server.terminate()
    links = [line.split() for line in lines if "https://lab.example:9/#" in line]
    assert [words[0] for words in links] == ["robot_0", "robot_1", "robot_2", "spectators:"]
    assert len({words[-1] for words in links}) == 4
    assert sum("█" in line for line in lines) > 4 * 12
    assert "SHA-256" in lines[-2]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("--partner", "exprt"), "No driver 'exprt'"),
        (("--cert", "none.pem"), "must be a PEM certificate"),
        (("--public-url", "http://lab.example"), "has the form https://HOST"),
        (("--public-url", "https://lab..example"), "has the form https://HOST"),
        (("-o", "control_hz=10"), "no option control_hz"),
        (("--port", "taken"), "Cannot listen on 127.0.0.1"),
    ],
)
def test_serve_says_what_is_wrong(arguments, cause):
    with socket.create_server(("127.0.0.1", 0)) as other:
        arguments = [other.getsockname()[1] if each == "taken" else each for each in arguments]
        result = mate("teleop", "serve", "BottleRelay", "--out", "store", "--port", 0, *arguments)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert cause in result.stderr


def test_join_says_what_is_wrong():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        link = f"http://127.0.0.1:{unused.getsockname()[1]}/#token"
        assert "Cannot reach" in mate("teleop", "join", link, "--scripted", 1).stderr
        assert (
            "Put it in quotes"
            in mate("teleop", "join", link.partition("#")[0], "--scripted", 1).stderr
        )
        result = mate("teleop", "join", link, env={"DISPLAY": None, "WAYLAND_DISPLAY": None})
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "needs a display" in result.stderr


def test_without_the_extra_it_says_how_to_install_it():
    result = python(
        "import sys; sys.modules['segno'] = None; from mate_cli.main import main; main()",
        "teleop",
        "join",
        "x",
    )
    assert re.search(r"needs segno. Run `pip install .*\[teleop\]", result.stderr)


@pytest.mark.parametrize("has_npm", [True, False])
def test_a_wheel_has_the_page_if_npm_is_there_and_else_says_what_is_missing(tmp_path, has_npm):
    need(shutil.which("npm"), "needs npm")
    skipped = shutil.ignore_patterns(".*", "vendor", "node_modules", "tests", "docs", "__pycache__")
    source = shutil.copytree(ROOT, tmp_path / "source", ignore=skipped)
    built = python(
        "hatchling",
        "build",
        "-t",
        "wheel",
        command="-m",
        cwd=source,
        env={} if has_npm else {"PATH": ""},
    )
    assert built.returncode == 0, built.stderr
    shutil.unpack_archive(next(source.glob("dist/*.whl")), tmp_path / "site", "zip")
    ask = "from mate_web.files import require_three; require_three()"
    result = subprocess.run(
        [sys.executable, "-c", ask], cwd=tmp_path / "site", capture_output=True, text=True
    )
    assert (tmp_path / "site/mate_web/static/operator/index.html").is_file()
    assert (result.returncode == 0) == has_npm
    assert ("Install Node.js with npm" in result.stderr) != has_npm
