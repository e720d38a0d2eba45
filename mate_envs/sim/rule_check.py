"""Tries a task's rules once, so that a faulty one is named when the environment is made."""

import numpy as np

from mate_envs.base.errors import InputError
from mate_envs.sim.task import Task
from mate_envs.sim.world import World

_ROWS = 5  # no vector of a World is this long, so a rule that forgets the batch axis shows


def check_rules(task: Task, world: World) -> None:
    batch = World(world.index, world.state.repeat(_ROWS, 0), world.milestone.repeat(_ROWS))
    for rule in (*task.milestones, *task.failures):
        for part, kinds, what in (("condition", "b", "boolean"), ("distance", "fiu", "number")):
            if (function := getattr(rule, part)) is None:
                continue
            advice = f"The {part} of the rule {rule.name!r} must give an array with one {what} per simulation"
            try:
                answer = function(batch)
            except InputError as error:
                raise InputError(f"In the rule {rule.name!r}: {error}") from error
            except (ValueError, IndexError) as error:
                raise InputError(
                    f"{advice}, so index with [:, 0] and combine with &, | and ~: {error}"
                ) from error
            if (
                not isinstance(answer, np.ndarray)
                or answer.shape != (_ROWS,)
                or answer.dtype.kind not in kinds
            ):
                found = f"{np.asarray(answer).dtype} of shape {np.shape(answer)}"
                raise InputError(f"{advice}. For {_ROWS} of them, it gives {found}.")
