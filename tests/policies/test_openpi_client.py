import asyncio
import contextlib
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from importlib.util import find_spec

import msgpack
import numpy as np
import pytest
from websockets.sync.server import serve

from mate_envs import MateError, parallel_env
from mate_envs.base.seeds import EVALUATION_SEEDS
from mate_envs.robot.actions import STANDARD
from mate_policies import evaluate
from mate_policies.drivers.names import policy_named
from mate_policies.drivers.servers import client
from tests.helpers import ROOT, need
from tests.policies.servers import trained_on

SHORT = {"max_cycles": 50}


@pytest.fixture
def codec():
    """openpi's own."""
    need(find_spec("openpi_client"), "needs `pip install --no-deps openpi-client`")
    from openpi_client import msgpack_numpy

    return msgpack_numpy


@contextlib.contextmanager
def server(metadata, answer):
    def handler(connection):
        connection.send(msgpack.packb(metadata))
        for message in connection:
            if (reply := answer(message, connection)) is not None:
                connection.send(reply)

    with serve(handler, "127.0.0.1", 0) as running:
        threading.Thread(target=running.serve_forever, daemon=True).start()
        yield f"ws://127.0.0.1:{running.socket.getsockname()[1]}"


def test_the_example_server_is_scored_from_its_own_process(codec):
    line = [sys.executable, ROOT / "examples/policy_server.py", "0"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as process:
        try:
            url = process.stdout.readline().strip()
            result = evaluate("BottleRelay", url, 2, options=SHORT, workers=2)
            with pytest.raises(MateError, match="control_hz=10, but this has 25"):
                evaluate("BottleRelay", url, options={"control_hz": 25})
        finally:
            process.terminate()
    driver = result["drivers"]["robot_1"]
    assert (driver["control_hz"], driver["image_size"], result["failures"]) == (
        10,
        [168, 224],
        {"time_limit": 2},
    )


def test_a_plain_openpi_server_gets_the_observation_and_the_prompt_once_per_chunk(
    codec, monkeypatch
):
    requests = []

    def answer(message, connection):
        requests.append((codec.unpackb(message), connection.request.headers["Authorization"]))
        return codec.packb(
            {"actions": np.tile(STANDARD.ready(), (8, 1)), "server_timing": {"ms": np.float32(1)}}
        )

    monkeypatch.setenv("MATE_POLICY_KEY", "secret")
    with server({}, answer) as url:
        options = {"max_cycles": 10, "control_hz": 10, "image_size": 64}
        result = evaluate(
            "BottleRelay", f"{url}/?token=hidden", 1, options=options, n_action_steps=4
        )
    request, key = requests[0]
    assert (len(requests), key, result["drivers"]["robot_1"]["name"]) == (
        3,
        "Api-Key secret",
        f"{url}/",
    )
    assert request.keys() == {"observation.state", "observation.images.head", "prompt"}
    assert (
        request["observation.images.head"].shape == (48, 64, 3)
        and "green spot" in request["prompt"]
    )


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ("Traceback:\n  ...\nKeyError: 'image'\n", "failed: KeyError: 'image'"),
        (msgpack.packb({"action": []}), "no 'actions', only action"),
        (msgpack.packb({"error": "no weights"}), "failed: no weights"),
        (b"\xc1", "does not speak openpi's protocol"),
        (
            msgpack.packb(
                {"actions": {b"__ndarray__": 1, b"data": bytes(8), b"dtype": "O", b"shape": [1]}}
            ),
            "type object",
        ),
        (None, "did not answer"),
    ],
)
def test_a_faulty_server_is_named(reply, message, monkeypatch):
    monkeypatch.setattr(client, "ANSWER_S", 5 if reply else 0.1)
    with server({}, lambda *_: reply) as url, pytest.raises(MateError, match=message):
        evaluate("BottleRelay", url, 1, options={"obs_mode": "proprio"})


def test_a_missing_server_is_refused_at_once():
    with socket.socket() as closed, pytest.raises(MateError, match="No policy server answers"):
        closed.bind(("127.0.0.1", 0))
        evaluate("BottleRelay", f"ws://127.0.0.1:{closed.getsockname()[1]}")


@contextlib.contextmanager
def blocking_server(first_call_s):
    """Like openpi's, it does nothing else while it computes. Yields its URL and an event."""
    from websockets.asyncio.server import serve as serve_async

    is_computing = threading.Event()
    started = Future()

    async def handler(connection):
        await connection.send(msgpack.packb({}))
        async for _ in connection:
            if not is_computing.is_set():
                is_computing.set()
                time.sleep(first_call_s)
            await connection.send(msgpack.packb({"actions": STANDARD.ready().tolist()}))

    async def run():
        async with serve_async(handler, "127.0.0.1", 0) as running:
            started.set_result((running, asyncio.get_running_loop()))
            await running.wait_closed()

    threading.Thread(target=asyncio.run, args=[run()], daemon=True).start()
    running, loop = started.result()
    try:
        yield f"ws://127.0.0.1:{running.sockets[0].getsockname()[1]}", is_computing
    finally:
        loop.call_soon_threadsafe(running.close)


def test_a_second_worker_waits_for_a_server_that_computes_its_first_answer(monkeypatch):
    monkeypatch.setattr(client, "CONNECT_S", 0.5)
    observation = {"agent_pos": np.zeros(24, np.float32)}
    with blocking_server(1.5) as (url, is_computing), ThreadPoolExecutor() as pool:
        first = pool.submit(policy_named(url).chunk, observation)
        assert is_computing.wait(30)
        second = policy_named(url).chunk(observation)
        np.testing.assert_array_equal([first.result(), second], [[STANDARD.ready()]] * 2)


@pytest.mark.parametrize(("drops", "works"), [(2, True), (3, False)])
def test_a_request_is_sent_again_if_the_servers_own_keepalive_expired(drops, works):
    requests = []

    def answer(message, connection):
        requests.append(message)
        if len(requests) <= drops:
            return connection.close(1011, "keepalive ping timeout")
        return msgpack.packb({"actions": STANDARD.ready().tolist()})

    outcome = contextlib.nullcontext() if works else pytest.raises(MateError, match="was lost")
    with server({}, answer) as url, outcome:
        policy_named(url).chunk({"agent_pos": np.zeros(24, np.float32)})
    assert len(requests) == 3 and len(set(requests)) == 1


def test_a_server_without_metadata_takes_its_rate_from_the_export_that_is_named():
    reply = msgpack.packb({"actions": STANDARD.ready().tolist()})
    with server({}, lambda *_: reply) as url:
        result = evaluate("BottleRelay", url + trained_on(), 1, options={"max_cycles": 2})
    driver = result["drivers"]["robot_1"]
    assert (driver["name"], driver["control_hz"], driver["image_size"]) == (url, 10, [48, 64])


def test_an_export_that_contradicts_the_servers_metadata_is_refused():
    metadata = {"mate": {"control_hz": 25}}
    with server(metadata, None) as url, pytest.raises(MateError, match="another rate"):
        policy_named(url + trained_on())


def test_a_server_is_known_by_the_weights_that_it_names():
    metadata = {"checkpoint_sha256": "a" * 64}
    rng = np.random.default_rng(0)

    def sample(message, connection):
        return msgpack.packb({"actions": rng.uniform(0, 0.1, (50, 21)).tolist()})

    how = {"options": SHORT | {"obs_mode": "proprio"}, "out": "out", "videos": 0}
    with server(metadata, sample) as url:
        assert [evaluate("BottleRelay", url, count, **how)["episodes"] for count in (1, 2)] == [
            1,
            2,
        ]
        running = policy_named(url)
        metadata["checkpoint_sha256"] = "b" * 64
        with pytest.raises(MateError, match="another evaluation"):
            evaluate("BottleRelay", url, 3, **how)
        with pytest.raises(MateError, match="serves other weights"):
            running.reset(0)


def test_a_server_and_a_function_get_each_episodes_own_wording(codec):
    prompts = []
    heard = []

    def answer(message, connection):
        prompts.append(codec.unpackb(message)["prompt"])
        return codec.packb({"actions": STANDARD.ready()})

    def listener(observation):
        heard.append(observation["instruction"])
        return STANDARD.ready()

    options = {"max_cycles": 1, "obs_mode": "proprio", "wording": "unseen"}
    with server({}, answer) as url:
        result = evaluate("BottleRelay", url, 6, options=options)
    evaluate("BottleRelay", listener, 6, options=options | {"observe_instruction": True})
    env = parallel_env("BottleRelay", wording="unseen")
    expected = []
    for seed in EVALUATION_SEEDS[:6]:
        env.reset(seed=seed)
        expected.append(env.instruction("robot_1"))
    assert prompts == heard == expected
    assert set(expected) == set(env.task.role("robot_1").unseen_wordings)
    assert result["options"]["wording"] == result["changed_options"]["wording"] == "unseen"
