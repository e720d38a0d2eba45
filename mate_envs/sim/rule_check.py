"""Tries a task's rules once, so that a faulty one is named when the environment is made."""

from collections.abc import Callable

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.base.errors import InputError
from mate_envs.sim.rule import Rule
from mate_envs.sim.rule_sets import set_members
from mate_envs.sim.task import Task
from mate_envs.sim.world import World

_ENVS = 5  # no vector of a World is this long, so a rule that forgets the first axis shows
_DTYPE_KINDS = {"boolean": "b", "number": "fiu"}


def check_rules(task: Task, world: World) -> None:
    """Raise an `InputError` if a rule fails, or gives an answer of the wrong shape or type.

    Args:
        task: The task.
        world: A state of its scene.
    """
    batch = world.with_state(world.arrays.take([0] * _ENVS))
    _compile_world_loops(batch)
    for rule in (*set_members(task.milestones), *task.milestones, *task.failures):
        _check(rule, "condition", rule.condition, "boolean", batch)
        if rule.distance is not None:
            _check(rule, "distance", rule.distance, "number", batch)


def _compile_world_loops(world: World) -> None:
    """Ask for each compiled answer once, so that no expert waits for a compiler in real time."""
    agent = world.index.agents[0]
    world.rotation(agent)
    world.still(agent)


def _check(
    rule: Rule, part: str, function: Callable[[World], Array], wanted: str, world: World
) -> None:
    advice = (
        f"The {part} of the rule {rule.name!r} must give an array with one {wanted} per simulation"
    )
    try:
        answer = function(world)
    except InputError as error:
        raise InputError(f"In the rule {rule.name!r}: {error}") from error
    except (ValueError, IndexError) as error:
        raise InputError(
            f"{advice}, so index with [:, 0] and combine with &, | and ~: {error}"
        ) from error
    has_right_shape = isinstance(answer, np.ndarray) and answer.shape == (_ENVS,)
    if not has_right_shape or answer.dtype.kind not in _DTYPE_KINDS[wanted]:
        found = f"{np.asarray(answer).dtype} of shape {np.shape(answer)}"
        raise InputError(f"{advice}. For {_ENVS} of them, it gives {found}.")
