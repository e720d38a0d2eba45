"""Computes the robots' observations from a simulation."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from mate_envs.base.arrays import Array
from mate_envs.observations.config import ObservationConfig
from mate_envs.observations.privileged import PrivilegedState
from mate_envs.observations.spaces import PRIVILEGED_KEY, Observation
from mate_envs.robot.readings import Readings
from mate_envs.sim.tick import Batch
from mate_envs.sim.world import World

if TYPE_CHECKING:  # it is slow to import, and many programs never render
    from mate_envs.rendering.renderer import Renderer


def images(renderer: "Renderer", agent: str, config: ObservationConfig) -> Observation:
    """Render one robot's cameras.

    Args:
        renderer: A renderer in which the scene is posed.
        agent: The robot.
        config: What it observes.

    Returns:
        The entry `pixels` of its observation, and as far as `config` asks for them,
        `depth_<camera>`, `segmentation_<camera>`, `intrinsics_<camera>` and `camera_pose_<camera>`.
    """
    entries: Observation = {"pixels": {}}
    renderer.set_partner_look(agent, config.partner_look)
    for name in config.cameras:
        camera = f"{agent}/{name}"
        if config.depth:
            rgb, depth = renderer.rgb_and_depth(camera, config.image_shape)
            entries[f"depth_{name}"] = depth
        else:
            rgb = renderer.rgb(camera, config.image_shape)
        entries["pixels"][name] = rgb
        if config.segmentation:
            entries[f"segmentation_{name}"] = renderer.segmentation(camera, config.image_shape)
        if config.camera_info:
            entries[f"intrinsics_{name}"] = renderer.intrinsics(camera, config.image_shape)
            entries[f"camera_pose_{name}"] = renderer.camera_pose(camera)
    renderer.set_partner_look(agent, "robot")
    return entries


class Observer:
    """Observes the scenes of a batch. A tick's vectors are computed once, however many ask.

    Args:
        batch: The batch.
    """

    def __init__(self, batch: Batch) -> None:
        self.privileged = PrivilegedState(batch.index, batch.config.task)
        self._batch = batch
        self._proprio_slices = batch.config.layout.proprio_parts
        self._observed_world: World | None = None
        self._vectors: dict[str, Array] = {}

    def vectors(self) -> Mapping[str, Array]:
        """Returns the present tick's vectors, each of shape (envs, robots, entries).

        They are shared, so do not write to them.
        """
        batch = self._batch
        world = batch.world
        if world is not self._observed_world:
            self._vectors = self.vectors_in(world, batch.readings, batch.progress.clocks)
            self._observed_world = world
        return self._vectors

    def vectors_in(self, world: World, readings: Readings, clocks: Array) -> dict[str, Array]:
        """Compute the vectors of any states of these scenes, such as past ones.

        Args:
            world: The states.
            readings: What the sensors reported in them, with a row for each robot of each state.
            clocks: `Progress.clocks` of each state.

        Returns:
            Arrays of shape (states, robots, entries).
        """
        proprio = self._batch.controller.proprioception(readings)
        proprio = proprio.reshape(len(clocks), len(world.index.agents), -1)
        vectors = {key: proprio[..., part] for key, part in self._proprio_slices.items()}
        vectors[PRIVILEGED_KEY] = self.privileged.per_robot(world, clocks)
        return vectors

    def vectors_of(self, envs: int | slice, agent: str, config: ObservationConfig) -> Observation:
        """One robot's observation without its images.

        Args:
            envs: One environment, or a slice of them, which gives the arrays a first axis.
            agent: The robot.
            config: What it observes.

        Returns:
            New arrays.
        """
        robot = self._batch.index.robots[agent]
        observation = {key: values[envs, robot].copy() for key, values in self.vectors().items()}
        if config.obs_mode != "state":
            del observation[PRIVILEGED_KEY]
        return observation

    def global_states(self) -> Array:
        """Returns each environment's state for centralised critics, of shape (envs, entries)."""
        return self.privileged.global_state(self._batch.world, self._batch.progress.clocks)
