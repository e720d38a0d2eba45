"""One scene of a batch: its start, its snapshots, and the tick for it alone."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import mujoco
import numpy as np

from mate_envs.base.arrays import Array, yaw_quat
from mate_envs.base.errors import InputError
from mate_envs.control.controller import start_pose, walker_for
from mate_envs.control.walkers.interface import WalkerFile
from mate_envs.robot.actions import STANDARD, ActionLayout
from mate_envs.robot.motors import MotorCommand
from mate_envs.scene.compiled import CompiledScene
from mate_envs.scene.randomization import Randomization
from mate_envs.scene.source import SceneSource
from mate_envs.sim.batch import SimulationBatch
from mate_envs.sim.mujoco_physics import MujocoPhysics
from mate_envs.sim.start import height_of, sample_starts
from mate_envs.sim.task import Task
from mate_envs.sim.tick import SimulationConfig
from mate_envs.sim.world import World

#: All that the next tick depends on, by name. Episodes store one per second.
Snapshot = dict[str, Array]

_SPAWN_HEIGHT_M = 0.752
_OVERLAP_M = 0.005
_FREE_JOINT_DOFS = 6


class ScenePose(NamedTuple):
    """All that an image of a scene depends on, as MuJoCo's arrays of these names."""

    qpos: Array
    mocap_pos: Array
    mocap_quat: Array


class Simulation:
    """One scene of a `SimulationBatch`. It has no state of its own.

    Args:
        batch: The batch.
        physics: The batch's physics.
        env: The scene's number in the batch.
    """

    def __init__(self, batch: SimulationBatch, physics: MujocoPhysics, env: int) -> None:
        self.batch = batch
        self.env = env
        self.task = batch.config.task
        self.walker = batch.config.walker
        self.layout = batch.config.layout
        self.index = batch.index
        self._physics = physics

    @property
    def scene(self) -> CompiledScene:
        """The scene as it is now. A reset with `randomize` loads another."""
        return self.batch.scenes[self.env]

    @property
    def source(self) -> SceneSource:
        """The scene's MJCF text and assets."""
        return self.scene.source

    @property
    def randomization(self) -> Randomization:
        """What was sampled for the scene."""
        return self.scene.randomization

    @property
    def model(self) -> mujoco.MjModel:
        """MuJoCo's model. Other scenes of the batch may share it."""
        return self.scene.model

    @property
    def data(self) -> mujoco.MjData:
        """MuJoCo's data. After you write to it, `sense` brings `world` up to date."""
        return self._physics.scenes[self.env].data

    @property
    def pose(self) -> ScenePose:
        """Where everything is, as live arrays."""
        fields = self._physics.fields(self.env)
        return ScenePose(fields["qpos"], fields["mocap_pos"], fields["mocap_quat"])

    @property
    def tick(self) -> int:
        """How many ticks have run since the reset."""
        return self.batch.ticks[self.env]

    @property
    def world(self) -> World:
        """The true state of this scene, as a `World` of one environment."""
        return self.batch.world_of(self.env)

    @property
    def milestone(self) -> int:
        """How many milestones have been reached."""
        return int(self.batch.progress.milestone.item(self.env))

    @property
    def succeeded(self) -> bool:
        """Whether the last milestone has been reached."""
        return self.batch.progress.succeeded(self.env)

    @property
    def failure(self) -> str:
        """The reason why the task has failed, or an empty string."""
        return self.batch.progress.failure(self.env)

    @property
    def ended(self) -> bool:
        """Whether the task has succeeded or failed."""
        return self.batch.progress.ended(self.env)

    def set_probe(self, probe: Callable[[], None] | None) -> None:
        """Have `probe` called while `data` has the contact forces of the latest physics step.

        That is once in a tick, and twice if the motors are delayed. None removes the probe.
        """
        self._physics.scenes[self.env].probe = probe

    def reset(self, seed: int) -> None:
        """Sample a start. It depends on the task and the `seed` alone."""
        self._physics.reset(self.env)
        self.batch.controller.reset(self.batch.robots_of(self.env))
        self.batch.ticks[self.env] = 0
        self.batch.action_queues[self.env][:] = self.layout.ready()
        starts = self.task.starts
        for name, (x, y, yaw) in sample_starts(starts, np.random.default_rng(seed)).items():
            z = height_of(starts, name) + (_SPAWN_HEIGHT_M if name in self.index.agents else 0)
            self.place(name, np.array([x, y, z]), yaw_quat(yaw))
        angles = start_pose()
        self.data.qpos[self.index.joint_qpos] = angles
        self.data.ctrl[self.index.motors] = np.tile(angles, len(self.index.agents))
        self.restart_rules()

    def restart_rules(self) -> None:
        """Forget all milestones and failures, and count them from the present state."""
        self.batch.progress.reset(self.env)
        self.sense()
        self.batch.progress.begin(self.env, self.world)

    def check_start(self) -> None:
        """Refuse a start in which two things are inside each other."""
        contacts = self.data.contact
        overlapping = contacts.geom[contacts.dist < -_OVERLAP_M]
        if len(overlapping):
            roots = self.model.body_rootid[self.model.geom_bodyid[overlapping[0]]]
            names = sorted(self.model.body(root).name.removesuffix("/pelvis") for root in roots)
            raise InputError(
                f"At this start, {names[0]} and {names[1]} overlap. "
                "Give them starts that are further apart."
            )

    def place(self, name: str, position: Array, quat: Array) -> None:
        """Put something somewhere, before an episode begins. Call `sense` after the last one.

        Args:
            name: A robot, whose pelvis is placed, a free prop or a mark.
            position: Its place in the room, in metres.
            quat: Its orientation, as (w, x, y, z).
        """
        body = self.model.body(f"{name}/pelvis" if name in self.index.agents else name)
        mocap = body.mocapid[0]
        if mocap >= 0:
            self.data.mocap_pos[mocap] = position
            self.data.mocap_quat[mocap] = quat
        elif body.dofnum[0] == _FREE_JOINT_DOFS:
            self.data.joint(body.jntadr[0]).qpos = [*position, *quat]
        else:
            raise InputError(f"{name} is fixed to the room, so it cannot have a start range.")

    def sense(self) -> None:
        """Bring `world` up to date with what was written to `data`."""
        self.batch.sense(self.env)

    def holding_actions(self) -> Array:
        """Returns each robot's latest action with zero velocities, of shape (robots, action)."""
        actions = self.batch.action_queues[self.env][0].copy()
        actions[:, self.layout.velocity] = 0
        return actions

    def step(self, actions: Array) -> float:
        """Run one tick of this scene alone.

        Args:
            actions: Finite actions within their bounds, of shape (robots, action).

        Returns:
            The reward.
        """
        rewards = self.batch.step(self._for_batch(actions), [self.env])
        return float(rewards[self.env])

    def control(self, actions: Array) -> MotorCommand:
        """The first phase of `step`, for a caller that plays the motors of a robot itself.

        Args:
            actions: As in `step`.

        Returns:
            The controller's command for each robot. The caller writes the targets to `data.ctrl`.
        """
        command = self.batch.control(self._for_batch(actions), [self.env])
        robots = self.batch.robots_of(self.env)
        return MotorCommand(*(values[robots] for values in command))

    def integrate(self, substeps: int) -> None:
        """The second phase: advance the physics by some `substeps`. A tick has `SUBSTEPS`."""
        self._physics.integrate({self.env: substeps})

    def finish_tick(self, apply_rules: bool = True) -> None:
        """The third phase: update `world`, and if `apply_rules`, the milestones and failures."""
        self.batch.finish_tick([self.env], apply_rules)

    def _for_batch(self, actions: Array) -> Array:
        return actions[None].repeat(self.batch.count, axis=0)

    def snapshot(self) -> Snapshot:
        """Returns a copy of all that the next tick depends on."""
        copies = {name: values.copy() for name, values in self.batch.memory(self.env).items()}
        return {"tick": np.array(self.tick), **copies}

    def restore(self, snapshot: Mapping[str, Array]) -> None:
        """Return to a `snapshot` of the same scene. One that does not fit changes nothing."""
        memory = self.batch.memory(self.env)
        shapes = {"tick": (), **{name: values.shape for name, values in memory.items()}}
        for name, shape in shapes.items():
            if name not in snapshot or np.shape(snapshot[name]) != shape:
                raise InputError(
                    f"This state is from another scene: its {name} is missing or not {shape}."
                )
        for name, values in memory.items():
            values[:] = snapshot[name]
        self.batch.ticks[self.env] = int(snapshot["tick"])
        self.sense()


def new_batch(
    config: SimulationConfig, scene: CompiledScene, count: int = 1, threads: int = 1
) -> list[Simulation]:
    """Make a batch on MuJoCo's CPU engine.

    Args:
        config: The task, the walker and the action's layout.
        scene: What each scene is at first.
        count: The number of scenes.
        threads: How many threads share the physics.

    Returns:
        Its scenes. They have no state until they are reset or restored.
    """
    physics = MujocoPhysics(scene, count, threads)
    batch = SimulationBatch(config, scene, physics, count)
    return [Simulation(batch, physics, env) for env in range(count)]


def single_simulation(
    task: Task,
    source: SceneSource,
    randomization: Randomization | None = None,
    dense: bool = False,
    walker: WalkerFile | None = None,
    layout: ActionLayout = STANDARD,
) -> Simulation:
    """Make a batch of one.

    Args:
        task: The task, whose rules are applied.
        source: The scene.
        randomization: What was sampled for the scene, for its sensor noise and latency.
        dense: Whether the reward is the dense one.
        walker: By default, the action mode's own.
        layout: What the numbers of an action mean.

    Returns:
        Its scene, which has no state until it is reset or restored.
    """
    config = SimulationConfig(task, walker_for(layout, walker), layout, dense)
    return new_batch(config, CompiledScene.from_source(source, randomization))[0]
