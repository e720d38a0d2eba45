"""Remembers which rules of a task's `any_order` milestones are done, in many environments."""

from collections.abc import Sequence

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.base.errors import InputError
from mate_envs.sim.rule import OneOf, Rule
from mate_envs.sim.world import World


def set_members(milestones: Sequence[Rule]) -> list[Rule]:
    """Returns the rules behind all `any_order` steps among the `milestones`, each once."""
    sets = [step.members for step in milestones if isinstance(step, OneOf)]
    return list(dict.fromkeys(member for members in sets for member in members))


def check_sets(milestones: Sequence[Rule]) -> None:
    """Refuse `milestones` that use a rule in two `any_order`, since it can count only once."""
    steps = [step for step in milestones if isinstance(step, OneOf)]
    for step in steps:
        sharing = [other for other in steps if set(other.members) & set(step.members)]
        if len(sharing) > len(step.members):
            raise InputError(
                f"A rule of {step.name!r} is also in another any_order, but it can count only "
                "once. Make a second rule with another name."
            )


class RuleSets:
    """Chooses the rule that a `OneOf` step is waiting for, and marks it when the step is reached.

    Args:
        milestones: The task's milestones.
        done: Where to keep whether each of `set_members` is done, as 0 or 1, by environment.

    Attributes:
        timed: Per environment, the number of the member whose hold is being timed.
    """

    def __init__(self, milestones: Sequence[Rule], done: Array) -> None:
        self._numbers = {member: number for number, member in enumerate(set_members(milestones))}
        self._done = done
        self.timed = np.zeros(len(done), np.int64, like=done)
        self._envs = np.arange(len(done), like=done)
        self._members = np.arange(len(self._numbers), like=done)

    def test(self, step: OneOf, world: World, envs: Array, held_ticks: Array) -> Array:
        """Find where a member that is not done holds.

        Args:
            step: A milestone.
            world: All environments after a tick.
            envs: A mask of those that count the tick, and whose next milestone is `step`.
            held_ticks: The milestone's timer. It starts again where another member is timed.

        Returns:
            A boolean for every environment.
        """
        holds = np.zeros(self._done.shape, bool, like=self._done)
        for member in step.members:
            holds[:, self._numbers[member]] = member.condition(world)
        holds &= self._done == 0
        broken = envs & ~holds[self._envs, self.timed]
        np.copyto(self.timed, holds.argmax(axis=1), where=broken)
        held_ticks[broken] = 0
        return holds.any(axis=1)

    def finish(self, envs: Array) -> None:
        """Mark the timed member as done in the mask `envs`, which just reached a `OneOf` step."""
        self._done[envs[:, None] & (self._members == self.timed[:, None])] = 1

    def distance(self, step: OneOf, world: World, envs: slice) -> Array:
        """How far off the nearest member is that is not done.

        Args:
            step: A milestone.
            world: The environments `envs` alone.
            envs: Which environments those are.

        Returns:
            A distance for each. It is infinite where no such member has one.
        """
        nearest = np.full(len(world.state), np.inf, like=world.state)
        for member in step.members:
            if member.distance is not None:
                is_done = self._done[envs, self._numbers[member]] == 1
                nearest = np.minimum(nearest, np.where(is_done, np.inf, member.distance(world)))
        return nearest
