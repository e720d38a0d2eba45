"""Someone in a seat: the driver that turns their newest input into an action, and keeps what they sent."""

from typing import Any

from mate_envs.arrays import Array
from mate_envs.drivers import Driver
from mate_envs.observation import Observation
from mate_envs.robot import g1
from mate_teleop.protocol import Hello, Input
from mate_teleop.retarget.retargeter import Retargeter
from mate_teleop.tracking_log import TrackingLog

#: The link counts as lost after this long without an input, or once the newest answers a frame that is this old.
SILENT_TICKS, STALE_TICKS = round(0.25 * g1.TICK_HZ), round(0.6 * g1.TICK_HZ)
_BUTTONS = "xyab"


class Operator(Driver):
    """Outlives its connection. Times are the numbers of frames."""

    obs_mode = None

    def __init__(self, hello: Hello, now: int) -> None:
        self.hello, self.retargeter = hello, Retargeter()
        self.newest = Input(0, now)
        #: When the connection ended, if it has.
        self.gone_at: int | None = None
        self.ready = self.calibrated = False
        #: Of the episode that this operator is recording.
        self.log: TrackingLog | None = None
        self._now, self._heard_at, self._pressed = now, now - SILENT_TICKS - 1, set(_BUTTONS)

    def is_same(self, hello: Hello) -> bool:
        return (hello.name, hello.automated) == (self.hello.name, self.hello.automated)

    def reconnect(self, hello: Hello) -> None:
        if hello.device != self.hello.device:
            self.retargeter.calibration, self.calibrated = None, False
        self.hello, self.gone_at = hello, None
        self._heard_at, self._pressed = self._now - SILENT_TICKS - 1, set(_BUTTONS)  # its last input counts no more

    def receive(self, tracking: Input) -> set[str]:
        """The buttons that went down. Each input is looked at, so a press between two ticks is not missed."""
        pressed = {
            name for name, down in zip(_BUTTONS, tracking.left.buttons + tracking.right.buttons, strict=True) if down
        }
        fresh, self._pressed, self.newest, self._heard_at = pressed - self._pressed, pressed, tracking, self._now
        return fresh

    @property
    def lag_ticks(self) -> int:
        """The age of the picture that the newest input answers: the way out, the way back, and any wait since."""
        return self._now - self.newest.frame

    @property
    def silent_ticks(self) -> int:
        return self._now - self._heard_at

    @property
    def linked(self) -> bool:
        return self.gone_at is None and self.silent_ticks <= SILENT_TICKS and self.lag_ticks <= STALE_TICKS

    @property
    def untracked(self) -> list[str]:
        poses = {"head": self.newest.head, "left": self.newest.left.pose, "right": self.newest.right.pose}
        return [name for name, pose in poses.items() if pose is None]

    def watch(self, now: int) -> None:
        self._now = now
        self.retargeter.watch(self.newest if self.linked else None)

    def act(self, observation: Observation) -> Array:
        if self.log is not None:
            self.log.add(self.newest, self.lag_ticks, self.linked, self.retargeter.calibration, self.hello.device)
        return self.retargeter.act()

    def describe(self) -> dict[str, Any]:
        kind = "scripted" if self.hello.automated else "human"
        return {"kind": kind, "name": "teleop", "operator": self.hello.name, "device": self.hello.device}
