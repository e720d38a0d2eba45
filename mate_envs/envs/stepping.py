"""One step of the environments of a batch: the partners act, and the ticks run."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from typing import Protocol

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.drivers.group import DriverGroup
from mate_envs.envs.sub_env import SubEnv


class Ticking(Protocol):
    """Runs the ticks of `count` scenes, as a `SimulationBatch` does."""

    count: int

    def step(self, actions: Array, envs: Sequence[int]) -> Array:
        """Run one tick of the scenes `envs` with these `actions`. Returns all scenes' rewards."""


def step_together(batch: Ticking, drivers: Mapping[SubEnv, DriverGroup], actions: Array) -> Array:
    """Hold the caller's actions for the ticks of one step. An episode that ends stops at once.

    Args:
        batch: The batch.
        drivers: The environments that step, each with the drivers of the caller's partners. There
            is at least one, and all have an episode in progress.
        actions: The caller's checked float32 actions, of shape (envs, robots, action). The
            partners' are filled in.

    Returns:
        The summed reward of every environment of the batch, of shape (envs,).
    """
    running = list(drivers)
    for env in running:
        for listener in env.listeners:
            listener.before_step()

    total = np.zeros(batch.count)
    for _ in range(running[0].config.ticks_per_step):
        for env in running:
            drivers[env].act(actions[env.number])
        rewards = batch.step(actions, [env.number for env in running])
        total += rewards
        for env in running:
            env.after_tick(actions[env.number])
        followed = {env: drivers[env] for env in running if env.listeners}
        if followed:
            _tell_listeners(followed, actions, rewards)
        running = [env for env in running if env.agents]
        if not running:
            break
    return total


def _tell_listeners(drivers: Mapping[SubEnv, DriverGroup], actions: Array, rewards: Array) -> None:
    # Every listener hears of the tick, also if one fails, as a recorder does on a full disk.
    with ExitStack() as calls:
        for env in reversed(list(drivers)):  # the stack runs its last call first
            executed = actions[env.number]
            intended = env.intended_actions(executed, drivers[env])
            for listener in reversed(env.listeners):
                calls.callback(listener.on_tick, executed, intended, rewards.item(env.number))
