"""`mate list` and `mate view`."""

import itertools
from contextlib import closing
from typing import Annotated

import typer

from mate_cli.arguments import (
    Allow,
    AsJson,
    Drivers,
    LookFlag,
    Options,
    RendererFlag,
    Seed,
    TaskName,
    drivers,
    with_flags,
)
from mate_cli.terminal import say, say_json
from mate_envs.base.errors import InputError
from mate_envs.base.json_types import JsonObject
from mate_envs.drivers.group import DriverGroup
from mate_envs.envs.parallel import TeamEnv, rollout
from mate_envs.tasks.registry import Entry, all_tasks

_WINDOW_OPTIONS: JsonObject = {"render_mode": "human", "control_hz": 25}


def list_tasks(as_json: AsJson = False) -> None:
    """List the tasks, with each robot's role."""
    if as_json:
        say_json([_described(entry) for entry in all_tasks()])
        return
    for entry in all_tasks():
        task = entry.task({})
        say(entry.id)
        for agent in task.agents:
            role = task.role(agent)
            say(f"  {agent} ({role.name}): {task.instruction(agent)}")


def _described(entry: Entry) -> dict[str, object]:
    task = entry.task({})
    return {
        "id": entry.id,
        "roles": {agent: vars(task.role(agent)) for agent in task.agents},
        "milestones": [rule.name for rule in task.milestones],
        "options": entry.defaults,
        "time_limit_s": task.time_limit_s,
    }


def _load_checkpoints(group: DriverGroup) -> None:
    """Load the networks before the window opens.

    The window would stand still meanwhile, and without a GPU it takes most of the CPU.
    """
    from mate_policies import Checkpoint  # slow to import

    for driver in group.drivers.values():
        if isinstance(driver, Checkpoint):
            driver.load()


def view(
    task: TaskName,
    seed: Seed = 0,
    episodes: Annotated[int | None, typer.Option(min=1, help="Stop after this many.")] = None,
    option: Options = None,
    driver: Drivers = None,
    allow: Allow = None,
    look: LookFlag = None,
    renderer: RendererFlag = None,
) -> None:
    """Watch the experts or a policy in a window, until it is closed. --renderer changes only a
    policy's images.
    """
    options = with_flags(option, look=look, renderer=renderer)
    for name in _WINDOW_OPTIONS:
        if name in options:
            raise InputError(f"`mate view` sets {name} itself. Leave that option out.")
    with closing(TeamEnv(task, **options, **_WINDOW_OPTIONS)) as env:
        group = DriverGroup(env, env.possible_agents, drivers(driver, allow))
        if driver:
            _load_checkpoints(group)
        for episode_seed in itertools.islice(itertools.count(seed), episodes):
            for _ in rollout(env, group, episode_seed):
                if env.display.window and not env.display.window.is_open:
                    return
            say(f"seed {episode_seed}: {env.info()['failure'] or 'success'}")
