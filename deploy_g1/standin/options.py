"""The options of the stand-in, most of which say how it differs from an ideal robot."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from deploy_g1.protocol.settings import checked_hands
from deploy_g1.standin import tables
from mate_envs.base.errors import unknown
from mate_envs.base.json_types import Json
from mate_envs.base.options import number, whole_number
from mate_envs.rendering.looks.look import Look, sample_look
from mate_envs.rendering.looks.option import PLAIN, LookOption, look_config
from mate_envs.rendering.options import CLASSIC, checked_renderer
from mate_envs.tasks.registry import find_task


def checked_state(text: str) -> int:
    """Returns the state of Unitree's controller that `text` names, if the stand-in knows it."""
    states = [str(state) for state in (tables.DAMP, *tables.WALKING_STATES, *tables.RUN_STATES)]
    if text not in states:
        raise unknown("mode", text, states)
    return int(text)


@dataclass
class Options:
    """The options of `mate deploy standin`.

    Attributes:
        task: The task's name.
        agent: Which robot of the task it plays. By default, the task's own choice.
        seed: Of the first trial's start, and of the robot's errors.
        latency_ms: The delay of every command and of every image.
        noise: The sensor noise, as a share of the largest that `randomize=2` samples.
        model_error: Whether errors of body, sensors and scene are sampled.
        hanging: Whether it starts damped, as low-level walking needs.
        operator: Whether a script presses the remote's buttons.
        variant: The build that it reports as `mode_machine`.
        state: The state of Unitree's controller at the start, unless it hangs.
        remote_off: Whether it starts with the remote switched off.
        index_first: The hands whose slots 3 and 4 are the index finger.
        camera_port: Where its teleimager answers.
        camera_fps: How many images it renders per second.
        view: Whether a window shows the scene.
        look: The room that its camera and its window show. `seed` samples it for all trials.
        renderer: The renderer of its camera.
        task_options: The task's arguments.
    """

    task: str
    agent: str | None = None
    seed: int = 0
    latency_ms: float = 0
    noise: float = 0.5
    model_error: bool = False
    hanging: bool = False
    operator: bool = False
    variant: int = 5
    state: int = 500
    remote_off: bool = False
    index_first: str | Sequence[str] = ()
    camera_port: int = 60000
    camera_fps: float = 30
    view: bool = False
    look: LookOption = PLAIN
    renderer: str = CLASSIC
    task_options: Mapping[str, Json] = field(default_factory=dict)

    def __post_init__(self) -> None:
        number("latency_ms", self.latency_ms, 0, 500)
        number("noise", self.noise, 0, 10)
        number("camera_fps", self.camera_fps, 5, 60)
        whole_number("variant", self.variant, 0, 255)
        checked_state(str(self.state))
        whole_number("camera_port", self.camera_port, 1024, 65535)
        self.index_first = checked_hands(self.index_first)
        self.look = look_config(self.look)
        checked_renderer(self.renderer)

    def sampled_look(self) -> Look | None:
        """Returns the room of its camera and its window, or None for the plain room."""
        task = find_task(self.task).task(self.task_options)
        return sample_look(look_config(self.look), task, self.seed)
