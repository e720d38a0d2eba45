"""A named policy, made ready for a real robot, which does not wait for it."""

from collections.abc import Collection
from typing import cast

import gymnasium
from gymnasium.vector.utils import create_empty_array

from mate_envs.base.errors import InputError
from mate_envs.base.json_types import JsonObject
from mate_envs.drivers.interface import SENSING
from mate_envs.observations.spaces import Observation, picked
from mate_policies.drivers.chunks import ChunkDriver, checked_action_steps
from mate_policies.drivers.names import policy_named


class RealPolicy:
    """A policy that gives whole chunks, so that the robot has actions while the next is predicted.

    Args:
        name: A checkpoint, `module:function` or a server's URL.
        allow: The differences from its training that the user accepts.
        n_action_steps: After how many steps to ask for a new chunk. By default, the policy's own.

    Attributes:
        driver: The policy.
        every: After how many steps a new chunk is asked for, if that is sooner than half-way
            through the last.
    """

    def __init__(self, name: str, allow: Collection[str], n_action_steps: int | None) -> None:
        driver = policy_named(name, allow)
        if not isinstance(driver, ChunkDriver):
            raise InputError(
                "A real robot takes a checkpoint's folder, module:function or a server's URL. "
                f"{name!r} is none of these, or does not exist."
            )
        if driver.has_team:
            raise InputError(
                f"{name} drives a team, and a real robot takes the checkpoint of one robot. "
                "A team's folder has one for each, unless it is a centralised policy."
            )
        self.driver = driver
        self.every = driver.use_whole_chunks()
        if n_action_steps is not None:
            self.every = checked_action_steps(n_action_steps)

    @property
    def env_options(self) -> JsonObject:
        """The options of the real robot's environment that the policy needs."""
        contract = self.driver.contract
        if contract is None:
            names = (*SENSING, "action_mode") if self.driver.action_mode else SENSING
            return {name: getattr(self.driver, name) for name in names}
        options = contract.observation_options | contract.action_options
        if contract.agent:
            options["agent"] = contract.agent
        return options

    def task(self, given: str | None) -> str:
        """Returns the task that the user has `given`, or else the one that it was trained for."""
        if given:
            return given
        contract = self.driver.contract
        if contract and contract.task:
            return contract.task
        raise InputError(f"{self.driver.name} does not say which task it is for. Give --task.")

    def prepare(self, env: gymnasium.Env) -> None:
        """Refuse an `env` that does not fit, and predict once: the first is slow and may fail."""
        self.driver.attach_as_agent(env)
        self.driver.reset(0)
        batch_of_zeros = cast(Observation, create_empty_array(env.observation_space))
        self.driver.chunk(picked(batch_of_zeros, 0))
