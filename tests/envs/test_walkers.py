import functools
import hashlib
import http.server
import os
import pickle
import shutil
import threading
import zipfile
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import mate_envs
from mate_envs.base.clock import TICK_HZ
from mate_envs.base.errors import InputError, SetupError
from mate_envs.control.walkers import falcon, finding
from mate_envs.control.walkers.finding import find_walker, shipped_walker
from mate_envs.control.walkers.onnx_network import read_onnx
from mate_envs.robot.actions import STANDARD
from tests.helpers import changed_walker, falcon_like, need_extra, python, ready

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("own_cache")]
KINDS = pytest.mark.parametrize("make", [changed_walker, falcon_like])


def named(make):
    return make("wälker 1.npz" if make is changed_walker else "wälker 1.onnx")


def after(ticks, **options):
    env = mate_envs.parallel_env("BottleRelay", **options)
    env.reset(seed=0)
    for _ in range(ticks):
        env.step(ready(env))
    return env


def test_the_shipped_weights_are_those_that_data_and_policies_rest_on():
    assert (
        shipped_walker().sha256
        == "26c823b9c49f6a66ff8be24317a974dab7f6a668ad5a16a0a7fef19fda3f5173"
    )


def test_a_copy_of_the_shipped_walker_is_the_shipped_walker():
    Path("walker.npz").write_bytes(shipped_walker().content)
    for name in (".", "MATE", None, shipped_walker().sha256):
        assert (
            mate_envs.parallel_env("BottleRelay", walker=name).env_options == after(0).env_options
        )


@KINDS
def test_a_file_walks_in_place_of_the_shipped_walker_from_the_same_start(make):
    path = named(make)
    assert (after(0, walker=path).data.qpos == after(0).data.qpos).all()
    env = after(20, walker=path)
    assert np.abs(env.data.qpos - after(20).data.qpos).max() > 1e-3
    assert (
        env.walker_sha256
        == env.env_options["walker"]
        == hashlib.sha256(path.read_bytes()).hexdigest()
    )
    with pytest.raises(InputError, match="set_state needs"):
        after(0).set_state(env.get_state())


@KINDS
def test_snapshots_and_the_vector_environment_follow_it_exactly(make):
    options = {"walker": named(make), "randomize": 2}
    copy = pickle.loads(pickle.dumps(after(8, **options)))
    envs = gym.make_vec("mate_envs/BottleRelay-v0", 2, agent="all", **options)
    envs.reset(seed=0)
    for tick in range(16):
        observations, *_ = envs.step(
            {agent: [STANDARD.ready()] * 2 for agent in copy.possible_agents}
        )
        if tick >= 8:
            single, *_ = copy.step(ready(copy))
    assert (copy.data.qpos == after(16, **options).data.qpos).all()
    assert observations["robot_1"]["joint_pos"][0] == pytest.approx(
        single["robot_1"]["joint_pos"], abs=1e-6
    )


def test_a_pickle_brings_its_walker_along(own_cache):
    path = changed_walker("gone.npz")
    envs = (
        mate_envs.parallel_env("BottleRelay", walker=path),
        gym.make("mate_envs/BottleRelay-v0", walker=path).unwrapped,
    )
    Path("envs.pickle").write_bytes(pickle.dumps(envs))
    path.unlink()
    shutil.rmtree(own_cache)
    result = python(
        "import pickle; a, b = pickle.load(open('envs.pickle', 'rb')); "
        "print(a.walker_sha256, b.team.walker_sha256)"
    )
    assert result.stdout.split() == [envs[0].walker_sha256] * 2, result.stderr


def test_its_hash_finds_it_in_another_process_when_the_file_is_gone():
    sha256 = find_walker(path := changed_walker("gone.npz")).sha256
    path.unlink()
    make = f"mate_envs.parallel_env('BottleRelay', walker='{sha256}')"
    code = f"import mate_envs; print({make}.walker_sha256)"
    assert python(code).stdout.strip() == sha256
    with pytest.raises(InputError, match="has not been loaded"):
        find_walker("1" * 64)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"actor_b2": None}, "lacks the array 'actor_b2'"),
        ({"actor_w3": None}, "ends in 64 numbers, not 12"),
        ({"estimator_w0": np.zeros((10, 192))}, r"shapes \(10, 192\)"),
        ({"actor_b3": np.full(12, np.nan)}, "finite"),
        ({"actor_b3": np.array([print] * 12)}, "damaged"),
        ({"spare": np.zeros(5_000_000)}, "larger than 32 MiB"),
    ],
)
def test_weights_that_do_not_fit_are_refused_with_the_cause(changes, message):
    with pytest.raises(InputError, match=f"bad.npz is no walker: .*{message}"):
        mate_envs.parallel_env("BottleRelay", walker=changed_walker("bad.npz", **changes))


def test_other_things_than_walkers_are_refused():
    with zipfile.ZipFile("bomb.npz", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("actor_w0.npy", bytes(40 * 2**20))
    with zipfile.ZipFile("checkpoint.pt", "w") as archive:
        archive.writestr("archive/data.pkl", b"")
    wrong = {
        "bomb.npz": "unpacks to more",
        "checkpoint.pt": "training checkpoint",
        "falcn": "'falcon'",
        3: "must be",
    }
    for name, message in (
        wrong | {"~nobody-here/x": "no walker at", "a\0": "no walker at"}
    ).items():
        with pytest.raises(InputError, match=message):
            find_walker(name)


@KINDS
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.floats(0, 0.999), st.booleans())
def test_a_damaged_file_is_refused_or_is_another_walker(make, share, cut):
    content = (path := named(make)).read_bytes()
    at, whole = int(share * len(content)), hashlib.sha256(content).hexdigest()
    path.write_bytes(
        content[:at] + (b"" if cut else bytes([content[at] ^ 0xFF]) + content[at + 1 :])
    )
    try:
        assert find_walker(path).sha256 != whole
    except InputError as error:
        assert "is no walker" in str(error)


def test_onnx_layers_give_what_onnxs_own_evaluator_gives():
    path, inputs = (
        falcon_like("a.onnx"),
        np.random.default_rng(0).normal(size=(3, 575)).astype(np.float32),
    )
    from onnx.reference import ReferenceEvaluator

    (expected,) = ReferenceEvaluator(str(path)).run(None, {"actor_obs": inputs})
    assert read_onnx(path.read_bytes(), 575, 15)(inputs) == pytest.approx(expected, abs=1e-5)


def test_an_onnx_file_cannot_have_another_file_read():
    falcon_like("inside.onnx")
    import onnx

    onnx.save(
        onnx.load("inside.onnx"), "outside.onnx", save_as_external_data=True, size_threshold=0
    )
    with pytest.raises(InputError, match="missing"):
        find_walker("outside.onnx")


def test_the_scene_has_the_walkers_gains_and_our_arms():
    model = after(0, walker=falcon_like("a.onnx")).model
    assert [
        model.actuator(f"robot_1/left_{name}").gainprm[0]
        for name in ("knee", "ankle_roll", "elbow")
    ] == [
        200,
        20,
        60,
    ]
    assert model.actuator("robot_0/right_ankle_roll").biasprm[2] == -0.1


@pytest.fixture
def published(monkeypatch):
    """A server on loopback in place of FALCON's home, with a file that is taken for its own."""
    content = falcon_like("published.onnx", seed=1).read_bytes()
    with http.server.HTTPServer(
        ("127.0.0.1", 0), functools.partial(http.server.SimpleHTTPRequestHandler, directory=".")
    ) as server:
        threading.Thread(target=server.serve_forever).start()
        monkeypatch.setattr(falcon, "URL", f"http://127.0.0.1:{server.server_port}/published.onnx")
        monkeypatch.setattr(falcon, "SHA256", hashlib.sha256(content).hexdigest())
        monkeypatch.setattr(finding, "_read", {})
        monkeypatch.setenv("no_proxy", "*")
        monkeypatch.delenv("MATE_FALCON", raising=False)
        yield Path("published.onnx")
        server.shutdown()


def test_falcon_is_downloaded_once(published):
    assert after(1, walker="falcon").env_options["walker"] == "falcon"
    published.unlink()
    finding._read.clear()
    assert find_walker("FALCON").sha256 == falcon.SHA256


def test_a_download_or_a_file_with_another_hash_is_not_falcon(published, own_cache, monkeypatch):
    falcon_like(published, seed=2).rename("other.onnx")
    with pytest.raises(SetupError, match=r"404.*MATE_FALCON"):
        find_walker("falcon")
    falcon_like(published, seed=2)
    with pytest.raises(SetupError, match="not FALCON's published file"):
        find_walker("falcon")
    monkeypatch.setenv("MATE_FALCON", "other.onnx")
    with pytest.raises(SetupError, match=r"other\.onnx is not FALCON's"):
        find_walker("falcon")
    assert not own_cache.exists()


@pytest.mark.skipif(
    not os.environ.get("MATE_FALCON"),
    reason="FALCON is not part of MATE: name its file in MATE_FALCON",
)
def test_falcon_stands_with_an_arm_out_and_walks_and_turns_as_it_is_told():
    need_extra("onnx")
    env = mate_envs.parallel_env("BottleRelay", walker="falcon")
    env.reset(seed=0)
    actions = ready(env)
    actions["robot_0"][:3], actions["robot_1"][5] = (-0.3, 0, 0.3), -1.2
    start = env.simulation.world
    for _ in range(3 * TICK_HZ):
        env.step(actions)
    world = env.simulation.world
    moved = {
        agent: np.linalg.norm((world.position(agent) - start.position(agent))[0, :2])
        for agent in env.agents
    }
    assert moved["robot_1"] < 0.1 < 0.5 < moved["robot_0"]
    assert 0.4 < (world.yaw("robot_0") - start.yaw("robot_0"))[0] % (2 * np.pi) < 1.2
