"""What a driver is, and what it may ask of its environment."""

from collections.abc import Callable, Mapping
from typing import Any, Protocol

from mate_envs.base.arrays import Array
from mate_envs.base.json_types import Json, JsonObject
from mate_envs.observations.config import (
    DEFAULT_IMAGE_WIDTH,
    Cameras,
    ImageSize,
    ObservationConfig,
)
from mate_envs.observations.spaces import Observation
from mate_envs.rendering.looks.option import LookConfig
from mate_envs.rendering.options import RenderOptions
from mate_envs.robot.actions import ActionLayout
from mate_envs.sim.history import History
from mate_envs.sim.simulation import Simulation
from mate_envs.sim.task import Task
from mate_envs.tasks.registry import Entry

#: The attributes of a driver that say what it observes, and how often.
SENSING = (
    "obs_mode",
    "cameras",
    "image_size",
    "depth",
    "segmentation",
    "camera_info",
    "observe_instruction",
    "control_hz",
)

#: What an episode's provenance says of a driver. `kind` is expert, scripted, policy or human.
DriverDescription = dict[str, Json]


class DriverContext(Protocol):
    """What a driver may ask of its environment, which may be one of a vector environment's."""

    entry: Entry
    task: Task
    task_options: JsonObject
    layout: ActionLayout
    observation_config: dict[str, ObservationConfig]
    fine_images: bool
    render_options: RenderOptions
    look_config: LookConfig
    walker_sha256: str
    simulation: Simulation
    episode_seed: int
    #: The states of the experts that played until this episode's start, by robot.
    warm_start: Mapping[str, object]
    #: Whether a driver may be asked for its state. If not, it need not remember the past.
    takes_snapshots: bool
    history: History

    def instruction(self, *agents: str) -> str:
        """Returns the instruction of one robot in this episode, or those of several `agents`."""

    def observation(self, agent: str, config: ObservationConfig) -> Observation:
        """Returns what the robot `agent` observes now, with that `config`."""


class Driver:
    """Gives one robot its actions. Subclass this and write `act`.

    Any other object with `reset` and `act` serves too. What it leaves out has the value given here.

    Attributes:
        obs_mode: As the environment's option. None asks for no observation at all.
        cameras: As the environment's option.
        image_size: As the environment's option.
        depth: As the environment's option.
        segmentation: As the environment's option.
        camera_info: As the environment's option.
        observe_instruction: As the environment's option.
        control_hz: How often `act` is called: 50, 25, 10 or 5 times per simulated second.
        action_mode: The mode that its actions are for. An environment with another refuses it.
            None accepts any.
        intended_action: A driver that adds noise sets this to its latest action without the noise.
            Episodes store both.
    """

    obs_mode: str | None = "state"
    cameras: Cameras = None
    image_size: ImageSize = DEFAULT_IMAGE_WIDTH
    depth: bool = False
    segmentation: bool = False
    camera_info: bool = False
    observe_instruction: bool = False
    control_hz: int = 50
    action_mode: str | None = None
    intended_action: Array | None = None

    def attach(self, env: DriverContext, agent: str) -> None:
        """Called when the driver is given a robot, before anything moves.

        Args:
            env: The environment.
            agent: The robot.

        Raises:
            InputError: To refuse that robot or environment.
        """

    def reset(self, seed: int) -> None:
        """Called when an episode begins.

        Args:
            seed: The episode's seed. A driver that samples should seed its generator with it.
        """

    def act(self, observation: Observation) -> Array:
        """Decide on an action.

        Args:
            observation: What the driver's attributes ask for.

        Returns:
            The action to hold until the next call.
        """
        raise NotImplementedError

    def wants_images(self) -> bool:
        """Whether the next `act` looks at images.

        A driver that plays out a chunk of actions says no, and no image is rendered for it.
        """
        return True

    def describe(self) -> DriverDescription:
        """Returns what an episode's provenance says of this driver, as JSON values.

        Its `kind` is `"expert"`, `"scripted"`, `"policy"` or `"human"`.
        """
        return {"kind": "scripted", "name": type(self).__name__}

    def get_state(self) -> object:
        """Returns whatever `set_state` needs to continue from here. Without memory, None."""
        return None

    def set_state(self, state: Any) -> None:  # noqa: ANN401 (each subclass has a type of its own)
        """Return to an earlier moment.

        Args:
            state: What `get_state` gave then.
        """


#: A driver, a function from observation to action, or the name of a driver.
DriverLike = Driver | Callable[[Observation], Array] | str
