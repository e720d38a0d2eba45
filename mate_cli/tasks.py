"""`mate list`."""

from mate_cli.arguments import (
    AsJson,
)
from mate_cli.terminal import say, say_json
from mate_envs.tasks.registry import Entry, all_tasks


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
