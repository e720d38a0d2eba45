"""What several test files share."""

import contextlib
import functools
import io
import json
import os
import shutil
import subprocess
import sys
import warnings
from importlib.util import find_spec
from pathlib import Path
from unittest import mock

import numpy as np
import pytest

import mate_envs
from mate_cli.main import main
from mate_envs.base.errors import SetupError
from mate_envs.control.walkers.finding import shipped_walker
from mate_envs.drivers.experts.driver import Expert
from mate_envs.drivers.group import DriverGroup
from mate_envs.rendering.filament.process import vulkan_device
from mate_web.files import require_three

ROOT = Path(__file__).parent.parent
REFERENCE = ROOT / "policies/bottle-relay-pixels"
#: The reference policy of the last release, byte for byte.
RELEASED = ROOT / "policies/bottle-relay-compact"


def need(condition, reason):
    """Skip where the machine lacks something. In CI that is a failure."""
    if not condition:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def python(code, *arguments, env=None, prefix=(), cwd=None, command="-c"):
    """Run a new interpreter. A None in ``env`` unsets that variable."""
    variables = {
        name: value for name, value in {**os.environ, **(env or {})}.items() if value is not None
    }
    line = [*prefix, sys.executable, command, code, *map(str, arguments)]
    return subprocess.run(
        line, env=variables, cwd=cwd, capture_output=True, text=True, timeout=600, check=False
    )


def mate(*arguments, **how):
    return python("mate_cli", *arguments, command="-m", **how)


def mate_here(*arguments):
    """As `mate`, in this process, since a new one takes many seconds to import LeRobot."""
    line, out, err, code = ["mate", *map(str, arguments)], io.StringIO(), io.StringIO(), 0
    with (
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
        warnings.catch_warnings(),
    ):
        try:
            with mock.patch.object(sys, "argv", line):
                main()
        except SystemExit as end:
            code = end.code
    return subprocess.CompletedProcess(line, code, out.getvalue(), err.getvalue())


_RUN_EACH_LINE = """
import json, sys
from tests.helpers import mate_here
results = [mate_here(*line) for line in json.loads(sys.argv[1])]
print(json.dumps([vars(result) for result in results]))
"""


def mate_in_one_process(*lines, env=None):
    """As `mate` for each line. One new interpreter runs them all, so it imports LeRobot once."""
    variables = {"PYTHONPATH": str(ROOT), **(env or {})}
    result = python(_RUN_EACH_LINE, json.dumps(lines, default=str), env=variables)
    assert result.returncode == 0, result.stderr
    return [subprocess.CompletedProcess(**each) for each in json.loads(result.stdout)]


def ready(env):
    return {agent: env.layout.ready() for agent in env.possible_agents}


def wiggle(env, rng):
    """Actions that walk and move the arms without falling at once."""
    return {
        agent: env.layout.ready() + rng.uniform(-0.3, 0.3, env.layout.size).astype(np.float32)
        for agent in env.possible_agents
    }


@functools.cache
def expert_states(task, seed=0, **options):
    """The state at the start, and as each milestone of an expert episode is reached."""
    env = mate_envs.parallel_env(task, **options)
    env.reset(seed=seed)
    expert, states = mate_envs.expert(env), [env.get_state()]
    while env.agents:
        env.advance(expert.act())
        if env.info()["milestone"] == len(states):
            states.append(env.get_state())
    assert env.info()["is_success"], env.info()
    return states


def at_milestone(task, milestone, **options):
    """An environment in the state in which the experts reached that milestone."""
    env = mate_envs.parallel_env(task, **options)
    env.set_state(expert_states(task, **options)[milestone])
    return env


def outcome(milestone, failure=""):
    """The info of an episode that is no success."""
    return {"is_success": False, "milestone": milestone, "failure": failure}


def perform(env, seconds, **scripts):
    """Let the named robots run a script, or go on as `"expert"`, and return the last info."""

    def stand(me):
        yield

    experts = {}
    for agent in env.possible_agents:
        script = scripts.get(agent, stand)
        experts[agent] = Expert(env, agent, script=None if script == "expert" else script)
    drivers = DriverGroup(env, env.possible_agents, experts)
    for _ in range(round(seconds * 50)):
        if env.agents:
            env.advance({}, drivers)
    return env.info()


_QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
]
_SOFTWARE_GL = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"]


def need_chromium():
    path = (
        shutil.which("chromium")
        or shutil.which("chromium-browser")
        or shutil.which("google-chrome")
    )
    need(path and find_spec("playwright"), "needs Chromium and Playwright")
    return path


@contextlib.contextmanager
def chromium(*flags):
    path = need_chromium()
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=path, args=[*_QUIET, *_SOFTWARE_GL, *flags]
        )


#: A prefix that gives a command a network of its own, with nothing but loopback.
PRIVATE_NETWORK = (
    "unshare",
    "--map-root-user",
    "--net",
    "sh",
    "-c",
    'PATH=$PATH:/usr/sbin ip link set lo up && exec "$@"',
    "sh",
)


@functools.cache
def has_private_network():
    return (
        bool(shutil.which("unshare"))
        and subprocess.run([*PRIVATE_NETWORK, "true"], check=False).returncode == 0
    )


def virtual_display():
    """A prefix that gives a command a display of its own. It is small, to render quickly."""
    need(shutil.which("xvfb-run"), "needs Xvfb")
    return ("xvfb-run", "--auto-servernum", "--server-args=-screen 0 400x300x24")


def need_vulkan():
    try:
        vulkan_device()
    except SetupError as error:
        need(False, str(error))


def need_extra(*modules):
    need(all(map(find_spec, modules)), f"needs {', '.join(modules)}")


def need_page():
    try:
        require_three()
    except SetupError as error:
        need(False, str(error))


def need_teacher():
    need(find_spec("holosoma_inference"), "needs `pip install --no-deps holosoma-inference`")


def changed_walker(path, **changes):
    """The shipped walker with other arrays (None leaves one out), or else with more bent knees."""
    with np.load(io.BytesIO(shipped_walker().content)) as file:
        arrays = dict(file)
    arrays |= changes or {
        "actor_b3": arrays["actor_b3"]
        + np.float32(0.1) * np.eye(12, dtype=np.float32)[[3, 9]].sum(0)
    }
    np.savez(path, **{name: values for name, values in arrays.items() if values is not None})
    return Path(path)


def falcon_like(path, seed=0):
    """An ONNX file of FALCON's shape with small random weights, which stands for about a second."""
    need_extra("onnx")
    import onnx

    rng, nodes, tensors, last = np.random.default_rng(seed), [], [], "actor_obs"
    for number, (inputs, outputs) in enumerate(((575, 16), (16, 15))):
        names = [f"weight{number}", f"bias{number}"]
        for name, shape in zip(names, ((outputs, inputs), outputs), strict=True):
            tensors.append(
                onnx.numpy_helper.from_array(rng.normal(0, 0.05, shape).astype(np.float32), name)
            )
        nodes.append(
            onnx.helper.make_node("Gemm", [last, *names], [last := f"sum{number}"], transB=1)
        )
        if not number:
            nodes.append(onnx.helper.make_node("Elu", [last], [last := "hidden"]))
    ends = [
        [onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None)]
        for name in ("actor_obs", last)
    ]
    onnx.save(onnx.helper.make_model(onnx.helper.make_graph(nodes, "walker", *ends, tensors)), path)
    return Path(path)
