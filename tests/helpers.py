"""What several test files share."""

import contextlib
import functools
import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

import mate_envs
from mate_envs.envs.crew import Crew
from mate_envs.experts.driver import Expert
from mate_envs.robot.action import ready_action

ROOT = Path(__file__).parent.parent
REFERENCE = ROOT / "policies/bottle-relay-pixels"


def need(condition, reason):
    """Skip where the machine lacks something. In CI that is a failure."""
    if not condition:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def python(code, *arguments, env=None, prefix=(), cwd=None, command="-c"):
    """Run a new interpreter. A None in ``env`` unsets that variable."""
    variables = {name: value for name, value in {**os.environ, **(env or {})}.items() if value is not None}
    line = [*prefix, sys.executable, command, code, *map(str, arguments)]
    return subprocess.run(line, env=variables, cwd=cwd, capture_output=True, text=True, timeout=600, check=False)


def mate(*arguments, **how):
    return python("mate_cli", *arguments, command="-m", **how)


def ready(env):
    return {agent: ready_action() for agent in env.possible_agents}


def wiggle(env, rng):
    """Actions that walk and move the arms without falling at once."""
    return {agent: ready_action() + rng.uniform(-0.3, 0.3, 21).astype(np.float32) for agent in env.possible_agents}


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
    """Let each named robot run a script, or go on as ``"expert"``, while the others stand. Returns the last info."""

    def stand(me):
        yield

    experts = {}
    for agent in env.possible_agents:
        script = scripts.get(agent, stand)
        experts[agent] = Expert(env, agent, script=None if script == "expert" else script)
    crew = Crew(env, env.possible_agents, experts)
    for _ in range(round(seconds * 50)):
        if env.agents:
            env.advance({}, crew)
    return env.info()


_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]
_SOFTWARE_GL = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"]


def need_chromium():
    path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    need(path and find_spec("playwright"), "needs Chromium and Playwright")
    return path


@contextlib.contextmanager
def chromium(*flags):
    path = need_chromium()
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=[*_QUIET, *_SOFTWARE_GL, *flags])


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
    return bool(shutil.which("unshare")) and subprocess.run([*PRIVATE_NETWORK, "true"], check=False).returncode == 0
