"""One step of the environments of a batch: the partners act, and the ticks run."""

from collections.abc import Mapping, Sequence

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.drivers.group import DriverGroup
from mate_envs.drivers.noisy_action import NoisyAction
from mate_envs.envs.sub_env import SubEnv
from mate_envs.sim.batch import SimulationBatch


class TeamActions:
    """The actions of all robots of a batch, for one step.

    Args:
        batch: The batch.

    Attributes:
        executed: The actions, of shape (envs, robots, action).
        intended: The same, without any noise that their drivers added.
    """

    def __init__(self, batch: SimulationBatch) -> None:
        self._robots = batch.index.robots
        shape = (batch.count, len(self._robots), batch.config.layout.size)
        self.executed = np.zeros(shape, np.float32)
        self.intended = np.zeros(shape, np.float32)

    def set_by_caller(self, agent: str, checked: Array, given: object) -> None:
        """Take the caller's action for one robot, in every environment.

        Args:
            agent: The robot.
            checked: Its action within the bounds, of shape (action,) or (envs, action).
            given: The action as the caller gave it.
        """
        robot = self._robots[agent]
        self.executed[:, robot] = checked
        if isinstance(given, NoisyAction):
            self.intended[:, robot] = np.where(given.intended == given, checked, given.intended)
        else:
            self.intended[:, robot] = checked

    def set_by_drivers(self, env: int, drivers: DriverGroup) -> None:
        """Ask the `drivers` of environment `env` for the present tick."""
        drivers.act()
        for agent, action in drivers.actions.items():
            self.executed[env, self._robots[agent]] = action
            self.intended[env, self._robots[agent]] = drivers.intended[agent]


def step_together(
    batch: SimulationBatch, drivers: Mapping[SubEnv, DriverGroup], actions: TeamActions
) -> Array:
    """Hold the caller's actions for the ticks of one step. An episode that ends stops at once.

    Args:
        batch: The batch.
        drivers: The environments that step, each with the drivers of the caller's partners. There
            is at least one, and all have an episode in progress.
        actions: The caller's actions. The partners' are filled in.

    Returns:
        The summed reward of every environment of the batch, of shape (envs,).
    """
    running: Sequence[SubEnv] = list(drivers)
    for env in running:
        for listener in env.listeners:
            listener.before_step()

    total = np.zeros(batch.count)
    for _ in range(running[0].config.ticks_per_step):
        numbers = [env.simulation.env for env in running]
        for number, env in zip(numbers, running, strict=True):
            actions.set_by_drivers(number, drivers[env])
        rewards = batch.step(actions.executed, numbers)
        total += rewards
        for number, env in zip(numbers, running, strict=True):
            env.after_tick(actions.executed[number], actions.intended[number], rewards.item(number))
        running = [env for env in running if env.agents]
        if not running:
            break
    return total
