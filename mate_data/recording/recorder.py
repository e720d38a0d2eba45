"""Listens to an environment at 50 Hz and turns what happens into joint episodes."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from mate_data.episode.events import find_events
from mate_data.episode.joint_episode import JointEpisode, Scene
from mate_data.episode.provenance import actions_sha256, describe_drivers, source_provenance
from mate_envs.base.arrays import Array
from mate_envs.base.clock import TICK_HZ
from mate_envs.control.walkers.finding import name_of
from mate_envs.envs.parallel import TeamEnv
from mate_envs.robot.menagerie import MODEL_FILE, MODEL_SHA256

#: The failure of an episode that was reset, or closed, before it ended.
INTERRUPTED = "interrupted"


class _Take:
    """The rows of one episode so far."""

    def __init__(self, env: TeamEnv, episode_id: str, drivers: dict[str, dict[str, Any]]) -> None:
        self._env, self._id = env, episode_id
        self._provenance = source_provenance(env, episode_id, drivers)
        model, self._index = env.model, env.simulation.index
        self._scene = Scene(
            mjcf=env.simulation.mjcf,
            assets={f"unitree_g1/{MODEL_FILE}": MODEL_SHA256},
            joint_names=[model.joint(joint).name for joint in range(model.njnt)],
            qpos_addresses=model.jnt_qposadr.tolist(),
            qvel_addresses=model.jnt_dofadr.tolist(),
        )
        self._objects = (*self._index.movable, *self._index.marks)
        self._poses = np.hstack(
            [self._index.places(quantity, self._objects) for quantity in ("position", "quat")]
        )
        self._contacts = np.array(list(self._index.contacts.pairs.values()))
        self._rows: dict[str, list[Any]] = defaultdict(list)
        self._snapshots: list[dict[str, Any]] = []
        self.ticks = 0
        self._add_state()

    def add_tick(self, actions: Array, intended: Array, reward: float) -> None:
        self.ticks += 1
        self._append(actions=actions, intended=intended, rewards=np.float32(reward))
        self._add_state()

    def _append(self, **row: Any) -> None:
        for name, value in row.items():
            self._rows[name].append(value)

    def _add_state(self) -> None:
        simulation = self._env.simulation
        world = simulation.world
        self._append(
            qpos=world.qpos[0].astype(np.float32),
            qvel=world.qvel[0].astype(np.float32),
            objects=world.state[0].take(self._poses).astype(np.float32),
            contacts=world.contacts.found[0].take(self._contacts),
            holds=world.holds[0],
            milestones=np.int16(world.milestone[0]),
            **self._env.observer.vectors(),
        )
        if self.ticks % TICK_HZ == 0:
            self._snapshots.append({"row": self.ticks, **simulation.snapshot()})

    def episode(self, success: bool, failure: str, terminated: bool) -> JointEpisode:
        rows = {name: np.array(values) for name, values in self._rows.items()}
        agents, walker = self._index.robots, self._env.walker
        names = [rule.name for rule in self._env.task.milestones]
        actions = {agent: rows["actions"][:, i] for agent, i in agents.items()}
        intended = {agent: rows["intended"][:, i] for agent, i in agents.items()}
        return JointEpisode(
            id=self._id,
            task=self._env.entry.id,
            success=success,
            failure=failure,
            terminated=terminated,
            rewards=rows["rewards"],
            milestones=rows["milestones"],
            actions=actions,
            intended_actions=intended,
            observations={
                a: {key: rows[key][:, i] for key in self._env.observation_names(a)}
                for a, i in agents.items()
            },
            events=find_events(
                self._index, rows["contacts"], rows["holds"], rows["milestones"], names
            ),
            provenance=self._provenance | {"actions_sha256": actions_sha256(actions, intended)},
            scene=self._scene,
            qpos=rows["qpos"],
            qvel=rows["qvel"],
            objects={name: rows["objects"][:, i] for i, name in enumerate(self._objects)},
            snapshots={
                name: np.array([each[name] for each in self._snapshots])
                for name in self._snapshots[0]
            },
            walker=walker.content if name_of(walker.sha256) == walker.sha256 else b"",
        )


class Recorder:
    """Hands each episode of ``env`` to ``sink`` as it ends. ``new_id`` is asked as it begins."""

    def __init__(
        self,
        env: TeamEnv,
        descriptions: Mapping[str, Mapping[str, Any]],
        new_id: Callable[[], str],
        sink: Callable[[JointEpisode], object],
    ) -> None:
        self._env, self._new_id, self._sink = env, new_id, sink
        self._drivers = describe_drivers(env, descriptions)
        self._take: _Take | None = None
        env.listeners.append(self)

    def on_start(self) -> None:
        begun = _Take(self._env, self._new_id(), self._drivers) if self._env.agents else None
        self._hand_over(begun)

    def before_step(self) -> None:
        """MATE's own loops change the simulation only by their actions, so there is nothing to check."""

    def on_tick(self, actions: Array, intended: Array, reward: float) -> None:
        if self._take is not None:
            self._take.add_tick(actions, intended, reward)
            if not self._env.agents:
                info = self._env.info()
                self._hand_over(None, info["is_success"], info["failure"], self._env.terminated)

    def _hand_over(
        self,
        following: _Take | None,
        success: bool = False,
        failure: str = INTERRUPTED,
        terminated: bool = False,
    ) -> None:
        take, self._take = self._take, following
        if take is not None and take.ticks:
            self._sink(take.episode(success, failure, terminated))

    def interrupt(self) -> None:
        """Hand over the episode in progress, if there is one."""
        self._hand_over(None)

    def close(self) -> None:
        if self in self._env.listeners:
            self._env.listeners.remove(self)
        self.interrupt()
