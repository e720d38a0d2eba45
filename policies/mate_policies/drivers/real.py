"""A named policy, made ready for a robot that does not wait for it."""

from collections.abc import Collection
from typing import Any

from gymnasium.vector.utils import create_empty_array

from mate_envs.base.errors import InputError
from mate_envs.base.options import whole_number
from mate_envs.drivers.interface import SENSING
from mate_envs.observations.spaces import picked
from mate_policies.contract_checks import check_env
from mate_policies.drivers.chunks import ChunkDriver
from mate_policies.drivers.names import policy_named


class RealPolicy:
    def __init__(self, name: str, allow: Collection[str], n_action_steps: int | None) -> None:
        found = policy_named(name, allow)
        if not isinstance(found, ChunkDriver):
            raise InputError(
                f"A real robot takes a checkpoint, module:function or a ws:// URL, not {name!r}."
            )
        self.driver = found
        own = self.driver.look_ahead()
        #: After how many steps a new chunk is asked for, if sooner than half-way through the last.
        self.every = (
            own
            if n_action_steps is None
            else whole_number("n_action_steps", n_action_steps, 1, 10_000)
        )

    @property
    def env_options(self) -> dict[str, Any]:
        contract = self.driver.contract
        if contract is None:
            return {name: getattr(self.driver, name) for name in SENSING}
        return contract.observation_options | ({"agent": contract.agent} if contract.agent else {})

    def task(self, given: str | None) -> str:
        if task := given or (self.driver.contract and self.driver.contract.task):
            return task
        raise InputError(f"{self.driver.name} does not say which task it is for. Give --task.")

    def prepare(self, env: Any) -> None:
        """Refuse a mismatch, and predict once, since the first time is slow and may fail."""
        if self.driver.contract:
            check_env(self.driver.contract, env, self.driver.allow)
        self.driver.instruction = env.unwrapped.task_description
        self.driver.reset(0)
        self.driver.chunk(picked(create_empty_array(env.observation_space), 0))
