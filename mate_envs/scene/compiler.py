"""Gives the compiled scene for each randomisation of one task."""

import functools
from collections.abc import Callable, Sequence

import mujoco

from mate_envs.base.arrays import Array
from mate_envs.base.errors import InputError
from mate_envs.robot.hardware import Hardware
from mate_envs.scene.build import build_scene
from mate_envs.scene.compiled import CompiledScene
from mate_envs.scene.patching import ModelPatcher
from mate_envs.scene.props import Prop
from mate_envs.scene.randomization import Randomization
from mate_envs.scene.source import SceneSource


class SceneCompiler:
    """Changes the numbers of a compiled scene where it can, and otherwise compiles a new one.

    Args:
        agents: The robots.
        props_for: Gives the props of the scene with a randomisation.
        gains: The stiffness and the damping of each robot's servos.
        hardware: How the robots differ from Menagerie's model.
    """

    def __init__(
        self,
        agents: Sequence[str],
        props_for: Callable[[Randomization], Sequence[Prop]],
        gains: tuple[Array, Array],
        hardware: Hardware,
    ) -> None:
        self._agents = agents
        self._props_for = props_for
        self._gains = gains
        self._hardware = hardware

    def compile(self, randomization: Randomization) -> CompiledScene:
        """Returns the scene with the sampled values in `randomization`."""
        build = functools.partial(self._source, randomization)
        if randomization and self._patcher is not None:
            props = self._props_model(randomization)
            model = self._patcher.patched(props, randomization.get("robots", {}))
            if model is not None:
                return CompiledScene(model, build, randomization)
            self._patcher = None  # most scenes of this task will differ too, and each try costs
        return CompiledScene.from_source(build(), randomization)

    def _source(self, randomization: Randomization) -> SceneSource:
        props = self._props_for(randomization)
        return build_scene(self._agents, props, randomization, self._gains, self._hardware)

    def _props_model(self, randomization: Randomization) -> mujoco.MjModel:
        without_robots: Randomization = {**randomization, "robots": {}}
        return build_scene([], self._props_for(randomization), without_robots).compile()

    @functools.cached_property
    def _patcher(self) -> ModelPatcher | None:
        try:
            props = self._props_model({})
        except InputError:  # a user's prop names a part of a robot, as in a contact exclusion
            return None
        return ModelPatcher(self._source({}).compile(), props, self._gains)
