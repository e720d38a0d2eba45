"""The physics on MuJoCo's CPU engine."""

import os
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor

import mujoco
from typing_extensions import override

from mate_envs.base.arrays import Array
from mate_envs.base.compiled import compiled
from mate_envs.base.errors import SetupError
from mate_envs.scene.compiled import CompiledScene
from mate_envs.sim.physics import PHYSICS_FIELDS, Physics

#: The warnings with which MuJoCo reports a blow-up and resets the data.
BLOW_UPS = slice(mujoco.mjtWarning.mjWARN_BADQPOS.value, mujoco.mjtWarning.mjWARN_BADQACC.value + 1)

_NO_SENSORS = mujoco.mjtDisableBit.mjDSBL_SENSOR.value


class MujocoScene:
    """MuJoCo's model and data of one scene.

    MuJoCo's step has two halves. The first computes poses and contacts, and moves nothing. Every
    call here ends on that half, so poses and contacts belong to the present state at no extra
    cost. After a plain `mj_step`, they would be one step old.

    Args:
        scene: The scene.
        is_threaded: Whether other scenes are integrated at the same time.

    Attributes:
        probe: If set, it is called while `data` has the contact forces of the latest step.
    """

    def __init__(self, scene: CompiledScene, is_threaded: bool) -> None:
        self.model = scene.model
        self.data = mujoco.MjData(scene.model)
        self.probe: Callable[[], None] | None = None
        # MuJoCo makes a new array at every look-up of an attribute, so these are kept.
        self.fields: dict[str, Array] = {name: getattr(self.data, name) for name in PHYSICS_FIELDS}
        self.motor_targets = self.data.ctrl[scene.index.motors]
        self.blow_ups = self.data.warning.number[BLOW_UPS]
        self._is_threaded = is_threaded
        self._options = scene.model.opt
        self._sensors = self.data.sensordata
        self._contacts = self.data.contact
        self._owners = scene.index.contacts.owners

    def integrate(self, substeps: int) -> None:
        """Take that many `substeps`."""
        try:
            mujoco.mj_step2(self.model, self.data)
            if substeps > 1:
                self._step_between_ticks(substeps - 1)
            if self.probe is not None:
                self.probe()
            mujoco.mj_step1(self.model, self.data)
        except mujoco.FatalError as error:  # such as a solver without memory
            warnings.warn(f"MuJoCo could not step a scene: {error}", stacklevel=1)
            mujoco.mj_resetData(self.model, self.data)
            self.blow_ups[:] = 1

    def _step_between_ticks(self, substeps: int) -> None:
        if self._is_threaded:  # other threads share the model, so its options must not change
            mujoco.mj_step(self.model, self.data, substeps)
            return
        flags = self._options.disableflags
        self._options.disableflags = flags | _NO_SENSORS  # nobody reads them before the last step
        try:
            mujoco.mj_step(self.model, self.data, substeps)
        finally:
            self._options.disableflags = flags

    def read(self, state: Array, touching: Array) -> None:
        """Fill this scene's rows of a `WorldState`: `state` and `touching`."""
        geom_pairs = self._contacts.geom.copy()  # contiguous, so that one compiled form serves
        qpos = self.fields["qpos"]
        qvel = self.fields["qvel"]
        _read(qpos, qvel, self._sensors, geom_pairs, self._owners, state, touching)


class MujocoPhysics(Physics):
    """Integrates scenes side by side on threads. MuJoCo releases Python's lock while it works.

    Args:
        scene: What each scene is at first.
        count: How many scenes there are.
        threads: How many threads integrate them, the caller's included.
    """

    def __init__(self, scene: CompiledScene, count: int, threads: int) -> None:
        self._helpers = min(threads, count) - 1
        self.scenes = [MujocoScene(scene, self._helpers > 0) for _ in range(count)]
        self._pool = ThreadPoolExecutor(max(self._helpers, 1), "physics")  # starts them on demand
        self._process = os.getpid()

    @override
    def load(self, env: int, scene: CompiledScene) -> None:
        self.scenes[env] = MujocoScene(scene, self._helpers > 0)

    @override
    def reset(self, env: int) -> None:
        scene = self.scenes[env]
        mujoco.mj_resetData(scene.model, scene.data)

    @override
    def fields(self, env: int) -> Mapping[str, Array]:
        return self.scenes[env].fields

    @override
    def forward(self, env: int, time_s: float) -> None:
        scene = self.scenes[env]
        scene.data.time = time_s
        scene.blow_ups[:] = 0
        mujoco.mj_step1(scene.model, scene.data)

    @override
    def set_motor_targets(self, envs: Sequence[int], targets: Array) -> None:
        for env in envs:
            self.scenes[env].motor_targets[:] = targets[env]

    @override
    def integrate(self, substeps: Mapping[int, int]) -> None:
        queue = iter(list(substeps.items()))  # each thread takes the next scene that is left
        if not self._helpers:
            self._work_off(queue)
            return
        if os.getpid() != self._process:
            raise SetupError(
                "This vector environment was made before the process was forked, and its threads "
                "do not survive that. Make it in the worker."
            )
        helpers = [self._pool.submit(self._work_off, queue) for _ in range(self._helpers)]
        try:
            self._work_off(queue)
        finally:  # also after Ctrl-C, no thread may still be writing to a scene
            for helper in helpers:
                helper.result()

    def _work_off(self, queue: Iterator[tuple[int, int]]) -> None:
        for env, substeps in queue:
            self.scenes[env].integrate(substeps)

    @override
    def diverged(self, env: int) -> bool:
        return any(self.scenes[env].blow_ups.tolist())

    @override
    def read(self, env: int, state: Array, touching: Array) -> None:
        self.scenes[env].read(state, touching)


@compiled
def _read(
    qpos: Array,
    qvel: Array,
    sensors: Array,
    geom_pairs: Array,
    owners: Array,
    state: Array,
    touching: Array,
) -> None:
    _mark_contacts(geom_pairs, owners, touching)
    end = 0
    for values in (qpos, qvel, sensors):
        for value in values:
            state[end] = value
            end += 1


@compiled
def _mark_contacts(geom_pairs: Array, owners: Array, touching: Array) -> None:
    """Mark the owners of every two geoms in contact as touching each other."""
    touching.fill(False)
    for contact in range(len(geom_pairs)):
        first_geom = geom_pairs[contact, 0]
        second_geom = geom_pairs[contact, 1]
        if first_geom < 0 or second_geom < 0:  # a contact of a soft body has no geom
            continue
        for first in owners[first_geom]:
            for second in owners[second_geom]:
                if first >= 0 and second >= 0 and first != second:
                    touching[first, second] = True
                    touching[second, first] = True
