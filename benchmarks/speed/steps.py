"""One environment with state observations, over whole episodes."""

import functools
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator

import mate_envs
from benchmarks.speed.baseline import stock_scene, stock_ticks
from benchmarks.speed.timing import Row, Size, expert_actions, in_turns, physics_clock, replayer
from mate_envs.scene.build import build_scene
from mate_envs.scene.compiled import CompiledScene

TURNS = 30
_MAKE = """
import time, gymnasium, mate_envs
start = time.perf_counter()
gymnasium.make("mate_envs/BottleRelay-v0", **{}).reset(seed=0)
print(time.perf_counter() - start)
"""


def step(size: Size) -> Iterator[Row]:
    actions = expert_actions("BottleRelay", size.steps)
    plain, clocked, resetting = (mate_envs.parallel_env("BottleRelay") for _ in range(3))
    replay = replayer(clocked, actions, TURNS)
    inside = []

    def with_clock() -> int:
        with physics_clock() as seconds:
            steps = replay()
        inside.append(seconds[0])
        return steps

    stock_scene()
    contenders = {
        "stock": stock_ticks,
        "step": replayer(plain, actions, TURNS),
        "clocked": with_clock,
        "reset": lambda: len([resetting.reset() for _ in range(3)]),
    }
    cost = in_turns(contenders, TURNS)
    ours = cost["step"]
    stock = cost["stock"]
    outside = cost["clocked"] - sum(inside) / len(actions)
    yield Row(
        "`env.step` against the baseline",
        f"{stock / ours:.2f}x",
        f"{1e6 * ours:.0f} and {1e6 * stock:.0f} µs",
    )
    yield Row(
        "Time outside physics, of the baseline's tick",
        f"{outside / stock:.0%}",
        f"{1e6 * outside:.0f} µs",
    )
    yield Row("`reset`", f"{cost['reset'] / ours:.1f} steps", f"{1e3 * cost['reset']:.1f} ms")


def randomised_reset(size: Size) -> Iterator[Row]:
    """A reset that changes a compiled model's numbers, against compiling a new one."""
    patching, building = (mate_envs.parallel_env("BottleRelay", randomize=2) for _ in range(2))
    patching.reset(seed=0)
    building.reset(seed=0)

    def patch() -> int:
        patching.reset()
        return 1

    def build() -> int:
        building.reset()
        _ = building.simulation.source
        return 1

    def compile_again() -> int:
        task = building.task
        randomization = building.simulation.randomization
        CompiledScene.from_source(
            build_scene(task.agents, task.props, randomization), randomization
        )
        return 1

    contenders = {"patch": patch, "build": build, "compile": compile_again}
    cost = in_turns(contenders, TURNS, time.process_time)
    yield Row(
        "`reset` with `randomize=2`, against compiling its scene",
        f"{cost['compile'] / cost['patch']:.1f}x",
        f"{1e3 * cost['patch']:.1f} and {1e3 * cost['compile']:.1f} ms. "
        f"With the scene's text, {1e3 * cost['build']:.1f} ms.",
    )


def make(size: Size) -> Iterator[Row]:
    for label, options in (("state", {}), ("pixels", {"obs_mode": "pixels"})):
        command = [sys.executable, "-c", _MAKE.format(options)]
        seconds = statistics.median(
            float(subprocess.check_output(command)) for _ in range(size.processes)
        )
        yield Row(
            f"`make` and the first `reset`, {label}",
            f"{seconds:.2f} s",
            f"median of {size.processes} new processes",
        )


def team(size: Size) -> Iterator[Row]:
    env = functools.partial(mate_envs.parallel_env, "TeamCarry")
    contenders = {
        count: replayer(
            env(num_robots=count), expert_actions("TeamCarry", size.steps, num_robots=count), TURNS
        )
        for count in (2, 4)
    }
    cost = in_turns(contenders, TURNS)
    yield Row(
        "Team Carry, 4 robots against 2",
        f"{cost[4] / cost[2]:.2f}x",
        f"{1e6 * cost[4]:.0f} and {1e6 * cost[2]:.0f} µs",
    )


def beads(size: Size) -> Iterator[Row]:
    contenders = {
        task: replayer(mate_envs.parallel_env(task), expert_actions(task, size.steps), TURNS)
        for task in ("PourIntoCup", "BottleRelay")
    }
    pouring, relay = in_turns(contenders, TURNS, time.process_time).values()
    yield Row(
        "`env.step` of Pour into Cup, with ten beads, against Bottle Relay",
        f"{pouring / relay:.2f}x",
        f"{1e6 * pouring:.0f} and {1e6 * relay:.0f} µs",
    )
