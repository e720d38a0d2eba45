import json
import pickle
import socket
import time
from pathlib import Path

import msgpack
import numpy as np
import pytest

import mate_envs
from mate_data import EpisodeStore
from mate_envs import InputError, MateError
from mate_envs.robot.actions import STANDARD
from mate_policies import evaluate
from mate_policies.drivers.names import policy_named
from mate_policies.drivers.real import RealPolicy
from mate_policies.drivers.servers import client
from tests.helpers import mate_here, need_extra
from tests.policies import servers
from tests.policies.servers import CAMERAS, CHUNK, in_parts, modalities, oft_actions, trained_on

pytestmark = pytest.mark.slow

EITHER = pytest.mark.parametrize("server", [servers.groot, servers.oft])
ANSWERS = {servers.groot: in_parts, servers.oft: oft_actions}


@pytest.fixture(autouse=True)
def codecs():
    need_extra("zmq", "msgpack_numpy", "json_numpy")


@pytest.fixture(scope="module")
def start():
    """The receiver's first observation and its instruction."""
    env = mate_envs.parallel_env("BottleRelay", obs_mode="pixels", cameras=CAMERAS, image_size=64)
    return env.reset(seed=0)[0]["robot_1"], env.instruction("robot_1")


def chunk_from(url, start):
    policy = policy_named(url + trained_on())
    observation, policy.instruction = start
    return policy.chunk(observation)


def recording(requests, answer):
    def record(request):
        requests.append(request)
        return answer()

    return record


class Payload:
    """Unpickling it makes a file."""

    def __reduce__(self):
        return Path.touch, (Path("ran").resolve(),)


@pytest.mark.parametrize("npy", [False, True])
def test_groot_gets_each_part_and_camera_by_name_and_its_parts_are_joined(npy, start, monkeypatch):
    monkeypatch.setenv("MATE_POLICY_KEY", "secret\r")
    requests = []
    backwards = modalities(action=(list(servers.ACTION_PARTS)[::-1], list(range(8))))
    with servers.groot(recording(requests, in_parts), backwards, npy) as url:
        np.testing.assert_array_equal(chunk_from(url, start), CHUNK)
    (request,) = requests
    sent = request["data"]["observation"]
    observation, instruction = start
    assert (request["api_token"], sent["language"]) == (
        "secret",
        {servers.LANGUAGE: [[instruction]]},
    )
    state = np.concatenate([sent["state"][part] for part in servers.STATE_PARTS], axis=2)
    np.testing.assert_array_equal(state, observation["agent_pos"][None, None], strict=True)
    for camera in CAMERAS:
        expected = observation["pixels"][camera][None, None]
        np.testing.assert_array_equal(sent["video"][camera], expected, strict=True)


@pytest.mark.parametrize("path", ["", "/", "/act"])
def test_oft_gets_the_first_camera_as_its_main_image_and_the_next_as_a_wrists(path, start):
    requests = []
    with servers.oft(recording(requests, oft_actions)) as url:
        np.testing.assert_array_equal(chunk_from(url + path, start), CHUNK)
    (request,) = requests
    observation, instruction = start
    (wrist,) = [key for key in request if "wrist" in key]
    assert request["instruction"] == instruction
    np.testing.assert_array_equal(request["state"], observation["agent_pos"], strict=True)
    np.testing.assert_array_equal(request["full_image"], observation["pixels"]["head"], strict=True)
    np.testing.assert_array_equal(request[wrist], observation["pixels"]["head_wide"], strict=True)


@EITHER
def test_two_workers_are_scored_although_the_first_answer_takes_longer_than_a_connection_may(
    server,
):
    requests = []

    def slow_at_first(request):
        requests.append(request)
        if len(requests) == 1:
            time.sleep(client.CONNECT_S + 1)
        return ANSWERS[server]()

    with server(slow_at_first) as url:
        name = url.replace("://", "://me:hidden@") + trained_on() + ":n_action_steps=4"
        result = evaluate("BottleRelay", name, 2, options={"max_cycles": 10}, workers=2)
    driver = result["drivers"]["robot_1"]
    assert (len(requests), result["failures"]) == (6, {"time_limit": 2})
    assert (driver["name"], driver["control_hz"], driver["n_action_steps"]) == (url, 10, 4)


@EITHER
def test_a_partner_executes_each_action_of_a_chunk_for_one_step_of_its_own_rate(server):
    line = ("collect", "BottleRelay", "--out", "store", "--episodes", 1, "-o", "max_cycles=30")
    with server() as url:
        name = url + trained_on(agents=["robot_0"]) + ":n_action_steps=4"
        assert "--allow agent" in mate_here(*line, "--driver", f"robot_1={name}").stderr
        result = mate_here(*line, "--driver", f"robot_1={name}", "--allow", "agent")
    assert result.returncode == 0, result.stderr
    (episode,) = EpisodeStore("store")
    expected = np.clip(CHUNK[[0, 1, 2, 3, 0, 1]], STANDARD.low, STANDARD.high).repeat(5, axis=0)
    np.testing.assert_allclose(episode.actions["robot_1"], expected, atol=1e-6)
    assert episode.provenance["drivers"]["robot_1"]["n_action_steps"] == 4
    assert str(Path.cwd()) not in json.dumps(episode.provenance)


@EITHER
def test_a_teleoperation_partner_asks_from_its_own_process(server):
    need_extra("msgspec")
    from mate_teleop.session.partner_process import PartnerProcess

    env = mate_envs.parallel_env("BottleRelay")
    env.reset(seed=0)
    with server() as url:
        partner = PartnerProcess(env, "robot_1", url + trained_on())
        try:
            beginning = partner.begin(0, env.simulation.snapshot()).result()
        finally:
            partner.close()
    assert beginning.profile.ticks_per_step == 5
    np.testing.assert_allclose(beginning.answer.action, CHUNK[0], atol=1e-6)


@EITHER
def test_a_real_robot_gets_whole_chunks_and_the_cameras_of_the_training_data(server, start):
    with server() as url:
        policy = RealPolicy(url + trained_on() + ":n_action_steps=3", (), None)
        assert len(policy.driver.chunk(start[0])) == len(CHUNK)
    assert (policy.every, policy.env_options["cameras"]) == (3, CAMERAS)


def _pickled(npy):
    array = np.array([Payload()])
    if npy:
        return servers._to_npy(array)
    return {b"nd": True, b"type": [["", "|O"]], b"kind": b"O", b"data": pickle.dumps(array)}


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (lambda: {"error": "CUDA out of memory"}, "failed: CUDA out of memory"),
        (lambda: b"ERROR", "does not speak GR00T's protocol"),
        (lambda: {"actions": 1}, r"not \[actions, info\]"),
        (lambda: [{"velocity": CHUNK[None, :, :3]}, {}], "no array 'posture'"),
        (lambda: in_parts(CHUNK[:, :20]), r"right_hand the shape \(1, 8, 0\), not \(1, 8, 1\)"),
        (lambda: [in_parts()[0] | {"posture": CHUNK[None, :2, :2]}], r"not \(1, 8, 2\)"),
        (lambda: [in_parts()[0] | {"velocity": CHUNK[:, :3]}], r"not \(1, steps, 3\)"),
        (lambda: in_parts(CHUNK[:0]), r"shape \(0, 21\)"),
        (lambda: msgpack.packb([{"velocity": _pickled(npy=False)}]), "array of type object"),
        (lambda: msgpack.packb([{"velocity": _pickled(npy=True)}]), "array of type object"),
        (lambda: bytes(2**20 + 1), "more than 1 MiB"),
        (lambda: None, "the server has stopped"),
        (lambda: time.sleep(2.5) or in_parts(), "did not answer within 2 s"),
    ],
)
def test_a_faulty_groot_server_is_named(reply, message, start, monkeypatch):
    monkeypatch.setattr(client, "ANSWER_S", 2)
    monkeypatch.setattr(client, "MAX_ANSWER_BYTES", 2**20)
    with servers.groot(lambda _: reply()) as url, pytest.raises(MateError, match=message):
        chunk_from(url, start)
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (lambda: (200, b'"error"'), "answered 'error', and only its own log says why"),
        (lambda: (200, b'{"detail": "no model"}'), "failed: .*no model"),
        (lambda: (500, b"Internal Server Error"), "HTTP 500, 'Internal Server Error'"),
        (lambda: (200, b"<html>"), "does not speak OpenVLA-OFT's protocol"),
        (lambda: oft_actions(CHUNK[:, :7]), r"shape \(8, 7\), not \(21,\)"),
        (lambda: (200, b'[{"__numpy__": "", "dtype": "|O", "shape": [0]}]'), "type object"),
        (lambda: (200, bytes(2**20 + 1)), "more than 1 MiB"),
        (lambda: (503, b""), "busy for 2 s"),
        (lambda: None, "was lost"),
        (lambda: time.sleep(2.5) or oft_actions(), "did not answer within 2 s"),
    ],
)
def test_a_faulty_oft_server_is_named(reply, message, start, monkeypatch):
    monkeypatch.setattr(client, "ANSWER_S", 2)
    monkeypatch.setattr(client, "MAX_ANSWER_BYTES", 2**20)
    with servers.oft(lambda _: reply()) as url, pytest.raises(MateError, match=message):
        chunk_from(url, start)


@EITHER
def test_more_steps_than_a_chunk_has_are_refused_and_depth_is_not_rendered(server):
    with server() as url, pytest.raises(InputError, match="chunks of only 8"):
        name = url + trained_on(depth=True)
        assert not policy_named(name).depth
        evaluate("BottleRelay", name, 1, n_action_steps=9)


def test_a_policy_that_samples_resumes_if_its_url_identifies_the_weights():
    rng = np.random.default_rng(0)
    how = {"options": {"max_cycles": 2}, "out": "out", "videos": 0}
    with servers.groot(lambda _: in_parts(CHUNK + rng.normal(0, 0.01))) as url:
        name = f"{url}{trained_on()}:checkpoint_sha256="
        for episodes in (1, 2):
            assert evaluate("BottleRelay", name + "a" * 64, episodes, **how)["episodes"] == episodes
        with pytest.raises(InputError, match="another evaluation"):
            evaluate("BottleRelay", name + "b" * 64, 3, **how)


def test_a_key_of_two_lines_is_refused_and_not_shown(start, monkeypatch):
    monkeypatch.setenv("MATE_POLICY_KEY", "secret\nsecret")
    with servers.oft() as url, pytest.raises(InputError, match="one line") as refusal:
        chunk_from(url, start)
    assert "secret" not in str(refusal.value)


def test_a_busy_oft_server_is_asked_again(start):
    replies = iter([(503, b""), (429, b""), oft_actions()])
    with servers.oft(lambda _: next(replies)) as url:
        np.testing.assert_array_equal(chunk_from(url, start), CHUNK)


@EITHER
def test_actions_that_are_no_numbers_stop_an_evaluation(server):
    answer = ANSWERS[server](CHUNK * np.nan)
    with server(lambda _: answer) as url, pytest.raises(MateError, match=r"finite|NaN|nan"):
        evaluate("BottleRelay", url + trained_on(), 1)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"video": (["ego_view"], [0])}, r"video keys \['ego_view'\], but its training data has"),
        ({"state": (["gripper"], [0])}, "state keys"),
        ({"action": (["left_arm"], [0, 1])}, "action keys"),
        ({"video": (CAMERAS, [-5, 0])}, "only the present observation"),
        ({"action": (list(servers.ACTION_PARTS), [0, 2, 4])}, "one action in each step"),
    ],
)
def test_a_groot_policy_for_another_robot_is_refused_before_it_runs(changes, message):
    config = modalities(**changes)
    with servers.groot(config=config) as url, pytest.raises(InputError, match=message):
        policy_named(url + trained_on())


@pytest.mark.parametrize("scheme", ["groot", "oft+http"])
def test_a_missing_server_is_named(scheme, monkeypatch):
    monkeypatch.setattr(client, "CONNECT_S", 0.3)
    with socket.socket() as closed, pytest.raises(MateError, match="No policy server answers"):
        closed.bind(("127.0.0.1", 0))
        policy_named(f"{scheme}://127.0.0.1:{closed.getsockname()[1]}{trained_on()}")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("groot://127.0.0.1:1", "as in groot://127.0.0.1:1:trained_on="),
        ("oft+http://127.0.0.1:1", "does not say which rate"),
        ("groot://127.0.0.1:1:trained_on=nowhere", "nowhere does not exist"),
        ("groot://127.0.0.1:1:trained_on=.", "no LeRobot dataset"),
        ("groot://127.0.0.1:port{suffix}", "is not a URL"),
        ("groot://:1{suffix}", "names no host"),
        ("http://127.0.0.1:1{suffix}", r"oft\+http"),
        ("groot://127.0.0.1:1:checkpoint_sha256=v2", "64 hexadecimal"),
        ("groot://127.0.0.1:1:n_action_step=2{suffix}", "suffixes may be"),
        ("json:dumps{suffix}", "URL takes :trained_on="),
        ("json:dumps:n_action_steps=four", "n_action_steps"),
    ],
)
def test_a_wrong_name_is_explained(name, message):
    with pytest.raises(InputError, match=message):
        policy_named(name.format(suffix=trained_on()))
