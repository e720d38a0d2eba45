"""One scene on the 50 Hz clock: controller, physics and task progress, with exact snapshots."""

from collections.abc import Callable, Mapping

import mujoco
import numpy as np

from mate_envs.base.arrays import Array, some, yaw_quat
from mate_envs.base.clock import TICK_HZ, TICK_S
from mate_envs.base.errors import InputError
from mate_envs.base.options import whole_number
from mate_envs.control.controller import Controller, start_pose
from mate_envs.control.walkers.finding import shipped_walker
from mate_envs.control.walkers.interface import WalkerFile
from mate_envs.robot import action as layout
from mate_envs.robot.hardware import has_locked_waist
from mate_envs.robot.noise import add_noise
from mate_envs.robot.readings import Readings
from mate_envs.scene.build import SUBSTEPS
from mate_envs.scene.index import SceneIndex
from mate_envs.scene.randomization import Randomization
from mate_envs.sim.progress import Progress
from mate_envs.sim.task import Task
from mate_envs.sim.world import World

Snapshot = dict[str, Array]

_SPAWN_HEIGHT_M = 0.752
_OVERLAP_M = 0.005
#: The warnings with which MuJoCo resets the data.
BLOW_UPS = slice(mujoco.mjtWarning.mjWARN_BADQPOS.value, mujoco.mjtWarning.mjWARN_BADQACC.value + 1)
_NO_SENSORS = int(mujoco.mjtDisableBit.mjDSBL_SENSOR)
# By name rather than as MuJoCo's state vector, whose layout changes between its versions.
PHYSICS_FIELDS = ("qpos", "qvel", "qacc_warmstart", "ctrl", "mocap_pos", "mocap_quat")


class Simulation:
    """Steps the scene ``mjcf`` and judges it by the rules of ``task``.

    Of ``variation`` it takes the sensor noise and the latency. The MJCF holds the rest, and the walker's gains.
    """

    def __init__(
        self,
        task: Task,
        mjcf: str,
        variation: Randomization | None = None,
        dense: bool = False,
        walker: WalkerFile | None = None,
    ) -> None:
        self.task, self.mjcf, self.randomization, self.walker = (
            task,
            mjcf,
            variation or {},
            walker or shipped_walker(),
        )
        self.model = mujoco.MjModel.from_xml_string(mjcf)
        self.data = mujoco.MjData(self.model)
        self.index = SceneIndex(self.model)
        self.controller = Controller(
            len(self.index.agents), self.walker, has_locked_waist(self.model)
        )
        self.progress = Progress(task, 1, dense)
        latency = self.randomization.get("latency", {})
        self.motor_lag = whole_number(
            "motor_substeps", latency.get("motor_substeps", 0), 0, SUBSTEPS - 1
        )
        waiting = whole_number("action_ticks", latency.get("action_ticks", 0), 0, TICK_HZ)
        self._actions = np.zeros(
            (1 + waiting, len(self.index.agents), layout.SIZE), np.float32
        )  # the newest is first
        self.tick = 0
        self.layout = self.controller.layout
        #: Called in each tick while ``data`` has the contacts and forces of its last substep.
        self.probe: Callable[[], None] | None = None
        # MuJoCo's attributes are slow to look up.
        self._options, self._state = (
            self.model.opt,
            (self.data.qpos, self.data.qvel, self.data.sensordata),
        )
        self._blow_ups = self.data.warning.number[BLOW_UPS]
        self._ctrl = self.data.ctrl[self.index.motors].reshape(len(self.index.agents), -1)
        self._memory = {
            "actions": self._actions,
            **{f"physics/{name}": getattr(self.data, name) for name in PHYSICS_FIELDS},
            **{f"controller/{name}": values for name, values in self.controller.memory.items()},
            **{f"progress/{name}": values for name, values in self.progress.memory.items()},
        }

    def reset(self, seed: int) -> None:
        """Draw a start. It depends on the task and the seed alone."""
        mujoco.mj_resetData(self.model, self.data)
        self.controller.reset()
        self.tick, self._actions[:], self.progress.milestone[:] = 0, layout.ready_action(), 0
        rng = np.random.default_rng(seed)
        for name, start in self.task.starts.items():
            x, y, yaw = start.sample(rng)
            self.place(
                name,
                np.array([x, y, start.z + _SPAWN_HEIGHT_M * (name in self.index.agents)]),
                yaw_quat(yaw),
            )
        self.data.qpos[self.index.joint_qpos] = self._ctrl[:] = start_pose()
        self.sense()
        self.progress.reset(self.world)

    def check_start(self) -> None:
        """Refuse a start in which two things are inside each other, as a careless layout can make them."""
        for contact in self.data.contact:
            if contact.dist < -_OVERLAP_M:
                roots = self.model.body_rootid[self.model.geom_bodyid[contact.geom]]
                first, second = sorted(
                    self.model.body(root).name.removesuffix("/pelvis") for root in roots
                )
                raise InputError(
                    f"At this start, {first} and {second} overlap. Give them starts that are further apart."
                )

    def place(self, name: str, position: Array, quat: Array) -> None:
        """Put a robot's pelvis, a prop or a mark somewhere, before an episode begins."""
        body = self.model.body(f"{name}/pelvis" if name in self.index.agents else name)
        if body.mocapid[0] >= 0:
            self.data.mocap_pos[body.mocapid[0]], self.data.mocap_quat[body.mocapid[0]] = (
                position,
                quat,
            )
        elif body.dofnum[0] == 6:
            self.data.joint(body.jntadr[0]).qpos = [*position, *quat]
        else:
            raise InputError(f"{name} is fixed to the room, so it cannot have a start range.")

    def sense(self) -> None:
        """Bring ``world`` up to date with ``data``, by the half of a MuJoCo step that moves nothing.

        A tick ends on this half and begins with the other. Poses and contacts therefore belong to the
        present state at no extra cost, where after a plain ``mj_step`` they would be a substep old.
        """
        mujoco.mj_step1(self.model, self.data)
        self.world = World(
            self.index, np.concatenate(self._state)[None], self.progress.milestone.copy()
        )
        self._sensed = self._motion()
        rows = self.world.readings()
        if noise := self.randomization.get("sensor_noise"):
            add_noise(rows, noise, self.tick)
        #: What the robots' own sensors report.
        self.readings = Readings(rows)

    def _motion(self) -> bytes:
        return self._state[0].tobytes() + self._state[1].tobytes()

    def holding_actions(self) -> Array:
        """Each robot's latest action, without its speeds."""
        actions = self._actions[0].copy()
        actions[:, layout.VELOCITY] = 0
        return actions

    def step(self, actions: Array) -> float:
        """Advance one tick with checked actions of shape (robots, 21). Returns the reward."""
        model, data = self.model, self.data
        if self._motion() != self._sensed:
            self.sense()  # the caller wrote to data
        if len(self._actions) > 1:
            self._actions[1:] = self._actions[:-1]
        self._actions[0] = actions
        command = self.controller(self._actions[-1], self.readings)
        if self.motor_lag:  # the motors keep their old command for a while
            self._integrate(self.motor_lag)
            mujoco.mj_step1(model, data)
        self._ctrl[:] = command.servo_target
        self._integrate(SUBSTEPS - self.motor_lag)
        if self.probe is not None:
            self.probe()
        self.tick += 1
        before = self.world
        self.sense()
        if some(self._blow_ups):
            return self._end_diverged(before)
        reward = self.progress.update(self.world)
        self.world.milestone[:] = self.progress.milestone
        return float(reward.item())

    def _integrate(self, substeps: int) -> None:
        mujoco.mj_step2(self.model, self.data)
        if substeps > 1:
            options, flags = self._options, self._options.disableflags
            options.disableflags = flags | _NO_SENSORS  # they are read at the end of a tick only
            try:
                mujoco.mj_step(self.model, self.data, substeps - 1)
            finally:
                options.disableflags = flags

    def _end_diverged(self, last_good: World) -> float:
        self.data.qpos, self.data.qvel = np.nan_to_num(last_good.qpos[0]), 0
        for name in self.index.marks:
            self.place(name, last_good.position(name)[0], last_good.quat(name)[0])
        self.progress.diverge(0)
        self.sense()
        return 0.0

    @property
    def pose(self) -> tuple[Array, Array, Array]:
        """All that a picture depends on: ``qpos``, ``mocap_pos`` and ``mocap_quat``."""
        return self.data.qpos, self.data.mocap_pos, self.data.mocap_quat

    def scene(self, row: int = 0) -> tuple[str, tuple[Array, Array, Array], mujoco.MjModel]:
        """What a ``RendererCache`` needs."""
        return self.mjcf, self.pose, self.model

    def snapshot(self) -> Snapshot:
        """A copy of everything that the next tick depends on."""
        return {
            "tick": np.array(self.tick),
            **{name: values.copy() for name, values in self._memory.items()},
        }

    def restore(self, snapshot: Mapping[str, Array]) -> None:
        """Return to a snapshot of the same scene. One that does not fit changes nothing."""
        for name, values in {"tick": np.array(0), **self._memory}.items():
            if name not in snapshot or np.shape(snapshot[name]) != values.shape:
                raise InputError(
                    f"This state is from another scene: its {name} is missing or not {values.shape}."
                )
        for name, values in self._memory.items():
            values[:] = snapshot[name]
        self.tick = int(snapshot["tick"])
        self.data.time, self._blow_ups[:] = self.tick * TICK_S, 0
        self.sense()
