"""A scene that is ready to simulate."""

import functools
from collections.abc import Callable

import mujoco

from mate_envs.base.clock import TICK_HZ
from mate_envs.base.options import whole_number
from mate_envs.scene.build import SUBSTEPS
from mate_envs.scene.index import SceneIndex
from mate_envs.scene.randomization import Randomization
from mate_envs.scene.source import SceneSource


def structure_of(model: mujoco.MjModel) -> tuple[int, int]:
    """Returns a key that another `model` shares if one `MjData` fits both."""
    return model.signature, model.nbuffer


class CompiledScene:
    """An MJCF text, its model and index, and the part of a randomisation that MJCF cannot hold.

    It has no state, so several simulations may share one.

    Args:
        model: MuJoCo's model.
        build: Gives the `source` that compiles to that model. Only images and recordings need it.
        randomization: What was sampled for it.

    Attributes:
        action_delay_ticks: How long an action takes to reach the controller.
        motor_delay_substeps: How long a command takes to reach the motors.
        sensor_noise: The noise on the robots' readings, or None.
    """

    def __init__(
        self, model: mujoco.MjModel, build: Callable[[], SceneSource], randomization: Randomization
    ) -> None:
        self.model = model
        self.randomization = randomization
        self._build = build
        self.index = SceneIndex(self.model)
        self.sensor_noise = self.randomization.get("sensor_noise")
        self.action_delay_ticks = 0
        self.motor_delay_substeps = 0
        latency = self.randomization.get("latency")
        if latency:  # it may come from a file, so its size is checked
            ticks = latency.get("action_ticks", 0)
            substeps = latency.get("motor_substeps", 0)
            self.action_delay_ticks = whole_number("action_ticks", ticks, 0, TICK_HZ)
            self.motor_delay_substeps = whole_number("motor_substeps", substeps, 0, SUBSTEPS - 1)

    @classmethod
    def from_source(
        cls, source: SceneSource, randomization: Randomization | None = None
    ) -> "CompiledScene":
        """Returns the scene `source`, built or stored, for which `randomization` was sampled."""
        return cls(source.compile(), lambda: source, randomization or {})

    @functools.cached_property
    def source(self) -> SceneSource:
        """The scene's MJCF text and assets."""
        return self._build()
