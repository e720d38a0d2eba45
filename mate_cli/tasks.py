"""`mate list` and `mate view`."""

import itertools
from contextlib import closing
from typing import Annotated, Any

import typer

from mate_cli.arguments import (
    Allow,
    AsJson,
    Drivers,
    Options,
    Seed,
    TaskName,
    drivers,
    named_values,
)
from mate_cli.terminal import say, say_json
from mate_envs.base.errors import InputError
from mate_envs.drivers.group import DriverGroup
from mate_envs.envs.parallel import TeamEnv, rollout
from mate_envs.tasks.registry import all_tasks

_WINDOW: dict[str, Any] = {"render_mode": "human", "control_hz": 25}


def list_tasks(as_json: AsJson = False) -> None:
    """List the tasks, with each robot's role."""
    found = [(entry, entry.task({})) for entry in all_tasks()]
    if as_json:
        say_json(
            [
                {
                    "id": entry.id,
                    "roles": {agent: vars(task.role(agent)) for agent in task.agents},
                    "milestones": [rule.name for rule in task.milestones],
                    "options": entry.defaults,
                    "time_limit_s": task.time_limit_s,
                }
                for entry, task in found
            ]
        )
        return
    for entry, task in found:
        say(entry.id)
        for agent in task.agents:
            say(f"  {agent} ({task.role(agent).name}): {task.role(agent).instruction}")


def _load_checkpoints(crew: DriverGroup) -> None:
    """Before the window opens: it would stand still meanwhile, and in software it takes most of the CPU."""
    from mate_policies import Checkpoint  # slow to import

    for each in crew.drivers.values():
        if isinstance(each, Checkpoint):
            each.load()


def view(
    task: TaskName,
    seed: Seed = 0,
    episodes: Annotated[int | None, typer.Option(min=1, help="Stop after this many.")] = None,
    option: Options = None,
    driver: Drivers = None,
    allow: Allow = None,
) -> None:
    """Watch the experts or a policy in a window, until it is closed."""
    options = named_values(option)
    for name in options.keys() & _WINDOW:
        raise InputError(f"`mate view` sets {name} itself. Leave that option out.")
    with closing(TeamEnv(task, **options | _WINDOW)) as env:
        crew = DriverGroup(env, env.possible_agents, drivers(driver, allow))
        if driver:
            _load_checkpoints(crew)
        for each in itertools.islice(itertools.count(seed), episodes):
            for _ in rollout(env, crew, each):
                if env.display.window and not env.display.window.is_open:
                    return
            say(f"seed {each}: {env.info()['failure'] or 'success'}")
