"""Prints the tables of docs/reference/warp.md.

python -m benchmarks.warp speed      steps per second, against the vector environment on the CPU
python -m benchmarks.warp experts    whether the experts succeed on Warp, and their episodes verify
"""

import functools
import tempfile
import time
from typing import Annotated, Any

import gymnasium as gym
import numpy as np
import torch
import typer
import warp

import mate_data
import mate_envs
from benchmarks.speed.timing import expert_actions
from mate_envs.tasks.registry import all_tasks, find_task

app = typer.Typer()
Device = Annotated[str | None, typer.Option(help="By default, the GPU if there is one.")]
#: By default its objects differ in shape from seed to seed, which Warp refuses.
_OPTIONS = {"StowInDrawer": {"object": "juice_carton"}}


@app.callback()
def quiet() -> None:
    warp.config.log_level = warp.LOG_WARNING


def _seconds_per_step(envs: Any, steps: list[dict]) -> float:
    """The first step is not timed. Reading the last reward waits for the device."""
    envs.reset(seed=[0] * envs.num_envs)
    float(envs.step(steps[0])[1][0])
    start = time.perf_counter()
    for actions in steps[1:]:
        rewards = envs.step(actions)[1]
    float(rewards[0])
    seconds = time.perf_counter() - start
    envs.close()
    return seconds / (len(steps) - 1)


@app.command()
def speed(
    task: str = "BottleRelay",
    envs: Annotated[int, typer.Option(min=1, help="The size to time on Warp.")] = 4096,
    cpu_envs: Annotated[int, typer.Option(min=1, help="The size to time on MuJoCo.")] = 256,
    steps: Annotated[int, typer.Option(min=2)] = 500,
    device: Device = None,
) -> None:
    """Every environment replays the first steps of one expert episode, at 50 Hz."""
    task_id = find_task(task).id
    options = _OPTIONS.get(find_task(task).name, {})
    recorded = expert_actions(task, steps, **options)

    def tiled(count: int, convert: Any, repeat: Any) -> list[dict]:
        return [
            {agent: repeat(convert(action), (count, len(action))) for agent, action in step.items()}
            for step in recorded
        ]

    reference = gym.make_vec(task_id, cpu_envs, agent="all", **options)
    cpu_rate = cpu_envs / _seconds_per_step(reference, tiled(cpu_envs, np.array, np.broadcast_to))
    print("| Back end | Environments | Steps per second | Against MuJoCo | One step |")
    print("|---|---|---|---|---|")
    print(f"| MuJoCo, {reference.num_workers} workers | {cpu_envs} | {cpu_rate:.0f} | 1x | |")

    vector = gym.make_vec(
        task_id, envs, physics="warp", device=device, agent="all", num_starts=1, **options
    )
    on_device = functools.partial(torch.tensor, device=vector.device)
    seconds = _seconds_per_step(vector, tiled(envs, on_device, torch.broadcast_to))
    name = torch.cuda.get_device_name(vector.device) if vector.device.type == "cuda" else "the CPU"
    rate = envs / seconds
    ratio = rate / cpu_rate
    print(f"| Warp on {name} | {envs} | {rate:.0f} | {ratio:.2g}x | {1000 * seconds:.0f} ms |")


@app.command()
def experts(
    task: Annotated[list[str] | None, typer.Option(help="By default, all.")] = None,
    seeds: Annotated[int, typer.Option(min=1)] = 1,
    steps: Annotated[int | None, typer.Option(min=1, help="Cut each episode short.")] = None,
    device: Device = None,
) -> None:
    """The experts play the first seeds on Warp. Their episodes are verified on MuJoCo."""
    print("| Task | Successes | Verified | Largest drift |\n|---|---|---|---|")
    for entry in map(find_task, task) if task else all_tasks():
        options = {"max_cycles": steps, "device": device, **_OPTIONS.get(entry.name, {})}
        with tempfile.TemporaryDirectory() as store:
            _record(entry.id, seeds, store, options)
            episodes = list(mate_data.EpisodeStore(store))
            verdicts = [mate_data.verify(episode) for episode in episodes]
        successes = sum(episode.success for episode in episodes)
        verified = sum(verdict.ok for verdict in verdicts)
        drift = max(verdict.drift for verdict in verdicts)
        print(f"| {entry.name} | {successes} of {seeds} | {verified} of {seeds} | {drift:.3f} |")
        for episode, verdict in zip(episodes, verdicts, strict=True):
            if episode.failure or verdict.problem:
                typer.echo(f"{episode.id}: {episode.failure} {verdict.problem}", err=True)


def _record(task_id: str, seeds: int, store: str, options: dict) -> None:
    envs = gym.make_vec(
        task_id,
        seeds,
        physics="warp",
        agent="all",
        num_starts=1,
        autoreset_mode="Disabled",
        **options,
    )
    envs = mate_data.Record(envs, store)
    envs.reset(seed=0)
    expert = mate_envs.expert(envs)
    ended = torch.zeros(seeds, dtype=torch.bool)
    while not ended.all():
        _, _, terminated, truncated, _ = envs.step(expert.act())
        ended = terminated | truncated
    envs.close()


if __name__ == "__main__":
    app()
