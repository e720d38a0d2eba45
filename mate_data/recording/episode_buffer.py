"""Collects the states and actions of one simulated episode while it runs."""

from typing import NamedTuple

import numpy as np

from mate_data.episode.events import find_events
from mate_data.episode.joint_episode import JointEpisode, Scene
from mate_data.episode.precision import Precision
from mate_data.episode.provenance import actions_sha256, source_provenance
from mate_data.recording.series import Series
from mate_data.recording.state_log import StateLog
from mate_envs.base.arrays import Array
from mate_envs.base.clock import TICK_HZ
from mate_envs.control.walkers.finding import name_of
from mate_envs.drivers.interface import DriverDescription
from mate_envs.envs.sub_env import SubEnv
from mate_envs.robot.menagerie import MODEL_FILE, MODEL_SHA256
from mate_envs.sim.simulation import Simulation


class _Columns(NamedTuple):
    """What is stored of the scene, with a row for each of some successive states."""

    qpos: Array
    qvel: Array
    object_poses: Array
    contacts: Array
    holds: Array
    milestone: Array


class EpisodeBuffer:
    """One episode so far. It begins with the environment's present state.

    Args:
        env: The environment.
        episode_id: The episode's id.
        drivers: The provenance's entry for each robot.
    """

    def __init__(self, env: SubEnv, episode_id: str, drivers: dict[str, DriverDescription]) -> None:
        self._env = env
        self._id = episode_id
        self._provenance = source_provenance(env, episode_id, drivers)
        self._scene = _scene_of(env.simulation)
        self._precision = Precision(env.simulation)

        index = env.simulation.index
        self._objects = (*index.movable, *index.marks)
        positions = index.addresses("position", self._objects)
        quats = index.addresses("quat", self._objects)
        self._pose_addresses = np.hstack([positions, quats])
        self._firsts = index.contacts.numbers([first for first, _ in index.contacts.pairs])
        self._seconds = index.contacts.numbers([second for _, second in index.contacts.pairs])

        self._log = StateLog(env.simulation, env.observer)
        self._states = Series()
        self._observations = Series()
        self._snapshots = Series()
        self._actions = Series()
        self._rewards: list[float] = []
        self._add_state()

    @property
    def ticks(self) -> int:
        """How many ticks it holds."""
        return len(self._rewards)

    def add_tick(self, actions: Array, intended: Array, reward: float) -> None:
        """Add a tick's `actions`, `intended` actions and `reward`, and the state after it."""
        self._actions.add({"executed": actions, "intended": intended})
        self._rewards.append(reward)
        self._add_state()

    def _add_state(self) -> None:
        self._log.add()
        if self.ticks % TICK_HZ == 0:
            self._snapshots.add({"row": np.array(self.ticks), **self._env.simulation.snapshot()})
            self._empty_log()

    def _empty_log(self) -> None:
        world, observations = self._log.take()
        columns = _Columns(
            qpos=self._precision.positions(world.qpos),
            qvel=self._precision.speeds(world.qvel),
            object_poses=world.state[:, self._pose_addresses].astype(np.float32),
            contacts=world.arrays.touching[:, self._firsts, self._seconds],
            holds=world.holds,
            milestone=world.milestone.astype(np.int16),
        )
        self._states.extend(columns._asdict())
        self._observations.extend(observations)

    def episode(self, success: bool, failure: str, terminated: bool) -> JointEpisode:
        """Finish the episode.

        Args:
            success: Whether the task was done.
            failure: Why not, or an empty string.
            terminated: Whether the task's rules ended it.

        Returns:
            The episode.
        """
        index = self._env.simulation.index
        if len(self._log):
            self._empty_log()
        states = _Columns(**self._states.arrays())
        vectors = self._observations.arrays()
        observations = {}
        for agent, robot in index.robots.items():
            observations[agent] = {key: values[:, robot] for key, values in vectors.items()}
        team_actions = self._actions.arrays()
        actions = self._by_robot(team_actions["executed"])
        intended = self._by_robot(team_actions["intended"])
        provenance = self._provenance.copy()
        provenance["actions_sha256"] = actions_sha256(actions, intended)
        milestone_names = [rule.name for rule in self._env.task.milestones]
        events = find_events(
            index, states.contacts, states.holds, states.milestone, milestone_names
        )
        walker = self._env.walker
        is_users_walker = name_of(self._env.walker_sha256) == self._env.walker_sha256
        return JointEpisode(
            id=self._id,
            task=self._env.entry.id,
            success=success,
            failure=failure,
            terminated=terminated,
            rewards=np.array(self._rewards, np.float32),
            milestones=states.milestone,
            actions=actions,
            intended_actions=intended,
            observations=observations,
            events=events,
            provenance=provenance,
            scene=self._scene,
            qpos=states.qpos,
            qvel=states.qvel,
            objects={name: states.object_poses[:, i] for i, name in enumerate(self._objects)},
            snapshots=self._snapshots.arrays(),
            walker=walker.content if walker and is_users_walker else b"",
        )

    def _by_robot(self, values: Array) -> dict[str, Array]:
        return {
            agent: values[:, robot] for agent, robot in self._env.simulation.index.robots.items()
        }


def _scene_of(simulation: Simulation) -> Scene:
    model = simulation.model
    return Scene(
        mjcf=simulation.source.mjcf,
        assets={f"unitree_g1/{MODEL_FILE}": MODEL_SHA256},
        joint_names=[model.joint(joint).name for joint in range(model.njnt)],
        qpos_addresses=model.jnt_qposadr.tolist(),
        qvel_addresses=model.jnt_dofadr.tolist(),
        files=dict(simulation.source.assets),
    )
