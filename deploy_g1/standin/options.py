"""How the stand-in differs from an ideal robot."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from deploy_g1.protocol.settings import checked_hands
from deploy_g1.standin import tables
from mate_envs.base.errors import unknown
from mate_envs.base.options import number, whole_number


def checked_state(text: str) -> int:
    """A state that the stand-in knows."""
    states = [str(state) for state in (tables.DAMP, *tables.WALKING_STATES, *tables.RUN_STATES)]
    if text not in states:
        raise unknown("mode", text, states)
    return int(text)


@dataclass
class Options:
    task: str
    agent: str | None = None
    #: Of the first trial's start, and of the robot's errors.
    seed: int = 0
    #: Of every command and of every image.
    latency_ms: float = 0
    #: The share of ``randomize=2``'s largest sensor noise.
    noise: float = 0.5
    model_error: bool = False
    hanging: bool = False
    #: Whether a script presses the remote's buttons.
    operator: bool = False
    variant: int = 5
    #: The state of Unitree's controller at the start, unless it hangs.
    state: int = 500
    remote_off: bool = False
    index_first: str | Sequence[str] = ()
    camera_port: int = 60000
    camera_fps: float = 30
    view: bool = False
    task_options: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        number("latency_ms", self.latency_ms, 0, 500)
        number("noise", self.noise, 0, 10)
        number("camera_fps", self.camera_fps, 5, 60)
        whole_number("variant", self.variant, 0, 255)
        checked_state(str(self.state))
        whole_number("camera_port", self.camera_port, 1024, 65535)
        self.index_first = checked_hands(self.index_first)
