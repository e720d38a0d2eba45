"""Collects the states and actions of one simulated episode while it runs."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from mate_data.episode.events import find_events
from mate_data.episode.joint_episode import JointEpisode, Scene
from mate_data.episode.precision import Precision
from mate_data.episode.provenance import actions_sha256, source_provenance
from mate_envs.base.arrays import Array
from mate_envs.base.clock import TICK_HZ
from mate_envs.control.walkers.finding import name_of
from mate_envs.drivers.interface import DriverDescription
from mate_envs.envs.sub_env import SubEnv
from mate_envs.robot.menagerie import MODEL_FILE, MODEL_SHA256
from mate_envs.sim.simulation import Simulation


class _State(NamedTuple):
    """What is stored of the scene at one tick."""

    qpos: Array
    qvel: Array
    object_poses: Array
    contacts: Array
    holds: Array
    milestone: Array


class _Series:
    """Named arrays over time. Each name has the same shape and dtype at every moment.

    They are packed as they come, so that the end of an episode takes no longer than any other tick.
    """

    def __init__(self) -> None:
        self._moments = 0
        self._shapes: dict[str, tuple[int, ...]] = {}
        self._dtypes: dict[str, np.dtype] = {}
        self._packed: dict[str, bytearray] = {}

    def add(self, moment: Mapping[str, Array]) -> None:
        if not self._moments:
            for name, values in moment.items():
                self._shapes[name] = values.shape
                self._dtypes[name] = values.dtype
                self._packed[name] = bytearray()
        for name, values in moment.items():
            self._packed[name] += values.tobytes()
        self._moments += 1

    def arrays(self) -> dict[str, Array]:
        """Each with time as its first axis. Nothing is copied, so nothing can be added later."""
        arrays = {}
        for name, packed in self._packed.items():
            shape = (self._moments, *self._shapes[name])
            # Ctrl-C may have left a part of one more moment.
            flat = np.frombuffer(packed, self._dtypes[name], count=math.prod(shape))
            arrays[name] = flat.reshape(shape)
        return arrays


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

        self._states = _Series()
        self._observations = _Series()
        self._snapshots = _Series()
        self._actions = _Series()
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
        simulation = self._env.simulation
        world = simulation.world
        state = _State(
            qpos=self._precision.positions(world.qpos[0]),
            qvel=self._precision.speeds(world.qvel[0]),
            object_poses=world.state[0].take(self._pose_addresses).astype(np.float32),
            contacts=world.arrays.touching[0, self._firsts, self._seconds],
            holds=world.holds[0],
            milestone=np.array(world.milestone[0], np.int16),
        )
        self._states.add(state._asdict())
        vectors = self._env.observer.vectors()
        self._observations.add({key: rows[simulation.env] for key, rows in vectors.items()})
        if self.ticks % TICK_HZ == 0:
            self._snapshots.add({"row": np.array(self.ticks), **simulation.snapshot()})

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
        states = _State(**self._states.arrays())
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
