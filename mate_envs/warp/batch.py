"""The batch whose arrays are on a device. It names its scenes by masks, and never waits."""

from collections.abc import Mapping, Sequence

import numpy as np
from typing_extensions import override

from mate_envs.base.arrays import Array, copy_rows
from mate_envs.robot.noise import add_counted_noise, half_widths
from mate_envs.robot.readings import PARTS
from mate_envs.scene.build import SUBSTEPS
from mate_envs.scene.compiled import CompiledScene
from mate_envs.scene.randomization import MAX_ACTION_LAG_TICKS
from mate_envs.sim.simulation import Simulation
from mate_envs.sim.tick import Batch, SimulationConfig
from mate_envs.warp import forms  # noqa: F401 (the import registers them)
from mate_envs.warp.arrays.array import upload
from mate_envs.warp.physics import WarpPhysics
from mate_envs.warp.scenes import BaseScene

#: What a step of the physics changes.
_MOVING_FIELDS = ("qpos", "qvel", "qacc_warmstart")
_MODEL = "model/"


class WarpBatch(Batch[Array]):
    """A batch on MuJoCo Warp. Its scenes begin in states that were made on the host.

    Args:
        config: The task, the walker and the action's layout.
        scene: What each scene is at first.
        physics: The engine, which holds the scenes.
        is_noisy: Whether the scenes have sensor noise.

    Attributes:
        ticks: How many ticks each scene has run since its reset.
        overflowed: Whether a scene has failed because one of Warp's buffers was full.
        memory: All that the next tick depends on, as live arrays with one row per scene. It has
            the names of a `Snapshot`, and each scene's delays and noise.
    """

    def __init__(
        self, config: SimulationConfig, scene: CompiledScene, physics: WarpPhysics, is_noisy: bool
    ) -> None:
        like = physics.fields["qpos"]
        count = len(like)
        super().__init__(config, scene, count, like)
        self._physics = physics
        self._base = BaseScene(scene.model)
        self._is_noisy = is_noisy
        self._envs = np.arange(count, like=like)
        self._lost = np.zeros(count, bool, like=like)

        queue = (1 + MAX_ACTION_LAG_TICKS, len(self.index.agents), config.layout.size)
        self.memory: dict[str, Array] = {
            "tick": np.zeros(count, np.int64, like=like),
            "actions": np.zeros((count, *queue), np.float32, like=like),
            "action_delay": np.zeros(count, np.int64, like=like),
            "motor_delay": np.zeros(count, np.int64, like=like),
            "noise_seed": np.zeros(count, np.int64, like=like),
            "noise_widths": np.zeros((count, len(PARTS)), like=like),
            "overflowed": np.zeros(count, bool, like=like),
        }
        for name, values in physics.fields.items():
            self.memory[f"physics/{name}"] = values
        for name, values in self.controller.memory.items():
            self.memory[f"controller/{name}"] = values.reshape(count, -1, *values.shape[1:])
        for name, values in self.progress.memory.items():
            self.memory[f"progress/{name}"] = values
        self.ticks = self.memory["tick"]
        self.overflowed = self.memory["overflowed"]

    def row_of(self, simulation: Simulation) -> dict[str, Array]:
        """Returns what a scene needs to go on as the host's `simulation` does, for `tabulate`."""
        scene = simulation.scene
        row = simulation.snapshot()
        delays = np.arange(1 + MAX_ACTION_LAG_TICKS)
        row["actions"] = row["actions"].take(delays, axis=0, mode="clip")
        row["action_delay"] = np.array(self.config.action_delay_ticks(scene))
        row["motor_delay"] = np.array(scene.motor_delay_substeps)
        noise = scene.sensor_noise
        row["noise_seed"] = np.array(noise["seed"] if noise else 0)
        row["noise_widths"] = half_widths(noise) if noise else np.zeros(len(PARTS))
        row["overflowed"] = np.array(False)
        for name, values in self._base.differences(scene.model).items():
            row[_MODEL + name] = values
        return row

    def tabulate(self, rows: Sequence[Mapping[str, Array]]) -> dict[str, Array]:
        """Returns the `rows` as one table on the device, and prepares the model to hold them."""
        names = {name for row in rows for name in row}
        self._physics.vary([name.removeprefix(_MODEL) for name in names if name.startswith(_MODEL)])
        table = {}
        for name in names:
            default = self._base.fields.get(name.removeprefix(_MODEL))
            table[name] = upload(np.array([row.get(name, default) for row in rows]), self.ticks)
        return table

    def load(self, table: Mapping[str, Array], picks: Array, envs: Array) -> None:
        """Put some scenes into states from a table.

        Args:
            table: From `tabulate`.
            picks: For every scene, a row of the table.
            envs: A mask of the scenes that take theirs.
        """
        for name, values in self.memory.items():
            copy_rows(values, table[name][picks].reshape(values.shape), envs)
        for name, values in self._physics.varied.items():
            if _MODEL + name in table:
                copy_rows(values, table[_MODEL + name][picks].reshape(values.shape), envs)
            else:
                values[envs] = self._base.fields[name].reshape(values.shape[1:])
        self._physics.forget_faults()
        self._physics.forward()
        self._read()

    def _read(self) -> None:
        self._physics.read(self._state, self._touching)
        self._world = None
        self._readings = None

    @override
    def step(self, actions: Array, envs: Array) -> Array:
        """Run one tick of the mask `envs`. Where `actions` are not finite, the scene diverges."""
        is_finite = np.isfinite(actions)
        self._lost = envs & ~is_finite.all(axis=(1, 2))
        return super().step(np.where(is_finite, actions, 0), envs)

    @override
    def _delayed(self, actions: Array, envs: Array) -> Array:
        queues = self.memory["actions"]
        copy_rows(queues, np.concatenate([actions[:, None], queues[:, :-1]], axis=1), envs)
        return queues[self._envs, self.memory["action_delay"]]

    @override
    def _paused(self, envs: Array) -> Array:
        return ~envs

    @override
    def _integrate(self, targets: Array, envs: Array) -> None:
        fields = self._physics.fields
        before = {name: fields[name].copy() for name in _MOVING_FIELDS}
        for substep in range(SUBSTEPS):
            is_due = envs & (self.memory["motor_delay"] == substep)
            copy_rows(fields["ctrl"][:, self.index.motors], targets, is_due)
            faults = self._physics.integrate()
            self.overflowed |= envs & faults.overflowed
            self._lost |= envs & (faults.blew_up | faults.overflowed)
            # Warp steps every scene. So those that pause are put back, and so are those that are
            # lost, at once, before their contacts can fill the buffers that all share.
            is_held = self._lost | ~envs
            before["qvel"][self._lost] = 0
            for name, values in before.items():
                copy_rows(fields[name], values, is_held)
            self._physics.forward()

    @override
    def _read_tick(self, envs: Array) -> Array:
        self.ticks += envs
        self.progress.diverge(self._lost)
        self._read()
        return envs & ~self._lost

    @override
    def _add_noise(self, readings: Array) -> None:
        if self._is_noisy:
            widths = self.memory["noise_widths"]
            add_counted_noise(readings, widths, self.memory["noise_seed"], self.ticks)
