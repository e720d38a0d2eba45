"""Policies for a whole team: a folder with one checkpoint per robot, or a centralised policy."""

from collections.abc import Collection

import gymnasium
import numpy as np
from typing_extensions import override

from mate_data.datasets.tables import ENVIRONMENT, IMAGES, STATE
from mate_envs.base.arrays import Array
from mate_envs.base.errors import InputError
from mate_envs.base.json_types import JsonObject
from mate_envs.drivers.interface import DriverContext
from mate_envs.observations.config import ObservationConfig, observation_configs
from mate_envs.observations.spaces import Observation
from mate_policies import contract_checks as checks
from mate_policies.contract import Contract
from mate_policies.drivers.checkpoint import Checkpoint, Located, is_checkpoint, locate, members_of
from mate_policies.drivers.chunks import by_dataset_key


def checkpoint_for(name: str, robot: str | None, allow: Collection[str]) -> Checkpoint:
    """Make the driver of one robot.

    Args:
        name: The folder or the Hub id of a checkpoint, or of a team.
        robot: The robot to drive. Of a team, None takes the first.
        allow: The differences from its training that the user accepts.

    Returns:
        The driver.
    """
    located = locate(name)
    members = members_of(located.folder)
    # A checkpoint may also hold its partners, and then stands for a team only if asked to.
    if robot in members or (members and not is_checkpoint(located.folder)):
        robot = robot or next(iter(members))
        if robot not in members:
            raise InputError(f"{name} has checkpoints for {', '.join(members)}, but not {robot}.")
        located = located._replace(folder=members[robot], name=f"{located.name}/{robot}")
        return TeamMember(located, allow)
    if robots := located.contract().robots:
        return Centralised(located, robot or robots[0], allow)
    return Checkpoint(located, allow)


class TeamMember(Checkpoint):
    """One robot's checkpoint in the folder of a team."""

    has_team = True


class Centralised(Checkpoint):
    """One robot's part of a policy that observes all robots, and predicts all their actions.

    Each robot's driver runs the whole network, and keeps its own part of the chunk. All do so at
    the same steps, with the same inputs and seeds, so together they execute one joint chunk.

    Args:
        path: The checkpoint.
        robot: The robot to drive.
        allow: The differences from its training that the user accepts.
    """

    has_team = True

    def __init__(self, path: Located, robot: str, allow: Collection[str] = ()) -> None:
        self._joint = path.contract()
        self._robot = robot
        self._env: DriverContext | None = None
        if robot not in self._joint.robots:
            raise checks.Mismatch(f"{path.name} drives {self._robots_text()}, and not {robot}.")
        super().__init__(path, allow)

    def _robots_text(self) -> str:
        return " and ".join(self._joint.robots)

    @override
    def _own_contract(self, trained: Contract) -> Contract:
        return trained.of_robot(self._robot)

    @override
    def attach(self, env: DriverContext, agent: str) -> None:
        if list(env.task.agents) != self._joint.robots:
            raise checks.Mismatch(
                f"The policy was trained on {self._robots_text()} at once, "
                f"but this task has {len(env.task.agents)} robots."
            )
        super().attach(env, agent)
        for robot in self._joint.robots:
            checks.check_context(self._joint.of_robot(robot), env, robot, self.allow)
        self._env = env

    @override
    def attach_as_agent(self, env: gymnasium.Env) -> None:
        raise checks.Mismatch("The policy observes all robots at once, and this has only one.")

    @override
    def predict(self, observation: Observation, seed: int) -> Array:
        env = self._env
        assert env is not None
        robots = self._joint.robots
        vectors: dict[str, list[Array]] = {}
        arrays = {}
        for robot in robots:
            is_own = robot == self._robot
            seen = observation if is_own else env.observation(robot, self._config_of(robot, env))
            for key, values in by_dataset_key(seen).items():
                if key in (STATE, ENVIRONMENT):
                    vectors.setdefault(key, []).append(values)
                else:
                    arrays[f"{IMAGES}{robot}_{key.removeprefix(IMAGES)}"] = values
        arrays |= {key: np.concatenate(parts) for key, parts in vectors.items()}
        instruction = " ".join(f"{robot}: {env.instruction(robot)}" for robot in robots)
        joint_chunk = self._model.predict(arrays, instruction, seed)
        return np.split(joint_chunk, len(robots), axis=1)[robots.index(self._robot)]

    def _config_of(self, robot: str, env: DriverContext) -> ObservationConfig:
        contract = self._joint.of_robot(robot)
        return observation_configs(
            {robot: contract.cameras},
            contract.obs_mode,
            None,
            self.image_size,
            contract.depth,
            env.observation_config[robot].partner_look,
        )[robot]

    @override
    def describe(self) -> JsonObject:
        return super().describe() | {"centralised": True}

    def __getstate__(self) -> dict[str, object]:
        """A copy is attached to an environment of its own."""
        return super().__getstate__() | {"_env": None}
