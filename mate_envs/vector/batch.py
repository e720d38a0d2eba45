"""``Simulation`` for many scenes at once: one controller, one judge, and MuJoCo's threaded batch."""

import contextlib
import os
import weakref

import mujoco
import numpy as np
from mujoco.batch import Batch, SimulationError

from mate_envs.base.arrays import Array, some
from mate_envs.base.clock import TICK_S
from mate_envs.base.errors import InputError, SetupError
from mate_envs.control.controller import Controller
from mate_envs.robot import action as layout
from mate_envs.robot.noise import add_noise
from mate_envs.robot.readings import Readings
from mate_envs.scene.build import SUBSTEPS
from mate_envs.scene.randomization import MAX_ACTION_LAG_TICKS
from mate_envs.sim.progress import Progress
from mate_envs.sim.simulation import BLOW_UPS, PHYSICS_FIELDS, Simulation
from mate_envs.sim.world import World

_NO_STAGE, _SENSED = mujoco.mjtStage.mjSTAGE_NONE.value, mujoco.mjtStage.mjSTAGE_VEL.value

# A forked child lacks a batch's threads, and would wait for them for ever if it collected the batch as garbage.
_alive: "weakref.WeakSet[BatchSimulation]" = weakref.WeakSet()
_inherited: list["BatchSimulation"] = []
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: _inherited.extend(_alive))


class BatchSimulation:
    """``count`` copies of ``first``. A row has no start of its own: ``load`` takes one from a ``Simulation``."""

    def __init__(self, first: Simulation, count: int, threads: int) -> None:
        self.index, robots = first.index, len(first.index.agents)
        # A persistent batch goes on from the stages that it computed for the sensors, as ``Simulation`` does.
        self.physics = Batch(first.model, count, threads, persistent=True)
        _alive.add(self)
        self._threaded = threads > 1
        self.controller = Controller(count * robots, first.walker, first.controller.locked_waist)
        self.progress = Progress(first.task, count, first.progress.dense)
        self.ticks, self._action_lag, self._motor_lag = np.zeros((3, count), np.int64)
        self._actions = np.zeros((count, 1 + MAX_ACTION_LAG_TICKS, robots, layout.SIZE), np.float32)
        self._rows, self._varied = np.arange(count), False
        self._models, self._mjcfs = [first.model] * count, [first.mjcf] * count
        self._noises: dict[int, dict[str, float]] = {}
        self._time, self._state = (
            self.physics.bind("time"),
            [self.physics.bind(n) for n in ("qpos", "qvel", "sensordata")],
        )
        self._blow_ups = self.physics.warning[:, BLOW_UPS, 1]
        self._ctrl = self.physics.bind("ctrl")[:, self.index.motors]
        by_robot = {
            name: rows.reshape(count, robots, -1, copy=False)
            for name, rows in self.controller.memory.items()
        }
        #: Under the names of a ``Simulation``'s snapshot.
        self._memory = {
            **{f"physics/{name}": self.physics.bind(name) for name in PHYSICS_FIELDS},
            **{f"controller/{name}": values for name, values in by_robot.items()},
            **{f"progress/{name}": values for name, values in self.progress.memory.items()},
        }
        self._loaded = np.zeros(count, bool)
        for row in range(count):
            self.load(row, first)
        self.sense()

    def load(self, row: int, source: Simulation) -> None:
        """Make a row continue from ``source``. Call ``sense`` after the last one."""
        snapshot = source.snapshot()
        for name, values in self._memory.items():
            values[row] = snapshot[name].reshape(values.shape[1:])
        self.ticks[row], self._time[row], self._blow_ups[row] = source.tick, source.data.time, 0
        self._action_lag[row], self._motor_lag[row] = len(snapshot["actions"]) - 1, source.motor_lag
        self._actions[row, : len(snapshot["actions"])] = snapshot["actions"]
        if noise := source.randomization.get("sensor_noise"):
            self._noises[row] = noise
        self._varied |= source.model is not self._models[row]
        self._models[row], self._mjcfs[row], self._loaded[row] = source.model, source.mjcf, True

    def _check_threads(self) -> None:
        if self._threaded and self in _inherited:
            raise SetupError(
                "This vector environment was made before the process was forked, and its threads do not survive "
                "that. Make it in the worker."
            )

    def sense(self) -> None:
        """Bring ``world`` up to date after ``load``."""
        self._check_threads()
        if self._varied:
            try:
                self.physics.set_models(self._models)
            except ValueError as error:
                raise InputError(
                    f"A vector environment needs the same bodies and geoms in every scene: {error}"
                ) from error
        self.physics.forward(self._loaded, _SENSED)
        self._loaded[:], self._varied = False, False
        self._read(np.concatenate(self._state, 1))

    def _read(self, state: Array) -> None:
        self.world = World(self.index, state, self.progress.milestone.copy())
        rows = self.world.readings()
        for row, noise in self._noises.items():
            add_noise(rows.reshape(len(state), -1, rows.shape[1])[row], noise, self.ticks[row])
        self.readings = Readings(rows)

    def holding_actions(self) -> Array:
        """Each robot's latest action without its speeds, as (row, robot, 21)."""
        actions = self._actions[:, 0].copy()
        actions[..., layout.VELOCITY] = 0
        return actions

    def scene(self, row: int) -> tuple[str, tuple[Array, Array, Array], mujoco.MjModel]:
        """What a ``RendererCache`` needs."""
        mocap_pos, mocap_quat = (
            self._memory[f"physics/{name}"][row] for name in ("mocap_pos", "mocap_quat")
        )
        return self._mjcfs[row], (self.world.qpos[row], mocap_pos, mocap_quat), self._models[row]

    def step(self, actions: Array, live: Array) -> Array:
        """One tick of the rows that are ``live``, with checked actions of shape (rows, robots, 21). Returns rewards."""
        self._check_threads()
        resting = ~live
        # The controller and the judge run on every row, so those that rest are put back afterwards.
        kept = (
            [(v, v[resting]) for v in (self._actions, *self._memory.values())]
            if some(resting)
            else []
        )
        self._actions[:, 1:], self._actions[:, 0] = self._actions[:, :-1], actions
        command = self.controller(
            self._actions[self._rows, self._action_lag].reshape(-1, layout.SIZE), self.readings
        )
        lags = {lag: live & (self._motor_lag == lag) for lag in set(self._motor_lag.tolist())}
        for lag in lags.keys() - {0}:
            self._integrate(lags[lag], lag, _NO_STAGE)
        self._ctrl[:] = command.servo_target.reshape(self._ctrl.shape)
        for lag, rows in lags.items():
            self._integrate(rows, SUBSTEPS - lag, _SENSED)
        self.ticks += live

        state = np.concatenate(self._state, 1)
        # MuJoCo answers a blow-up by resetting the data, and an error by not stepping.
        diverged = live & (self._blow_ups.any(axis=1) | (self._time < (self.ticks - 0.1) * TICK_S))
        for row in np.flatnonzero(diverged).tolist() if some(diverged) else ():
            state[row] = self.world.state[row]
            self.progress.diverge(row)
        for row in np.flatnonzero(resting & self.progress.diverged).tolist() if kept else ():
            state[row] = self.world.state[row]
        self._read(state)
        rewards = self.progress.update(self.world) * (live & ~diverged)
        for values, before in kept:
            values[resting] = before
        self.world.milestone[:] = self.progress.milestone
        return rewards

    def _integrate(self, rows: Array, substeps: int, stage: int) -> None:
        with contextlib.suppress(SimulationError):  # the other rows have run
            self.physics.step(rows, substeps, stage)
