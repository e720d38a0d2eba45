"""Someone in a seat: the driver that turns their newest input into an action, and keeps what they sent."""

from typing import Any

from mate_envs.base.arrays import Array
from mate_envs.base.clock import TICK_HZ
from mate_envs.drivers.interface import Driver
from mate_envs.observations.spaces import Observation
from mate_teleop.buttons import Buttons, Press
from mate_teleop.protocol import Hello, Input
from mate_teleop.retarget.calibration import Calibration
from mate_teleop.retarget.retargeter import Retargeter
from mate_teleop.tracking_log import TrackingLog

#: The link counts as lost after this long without an input, or once the newest answers a frame that is this old.
SILENT_TICKS, STALE_TICKS = round(0.25 * TICK_HZ), round(0.6 * TICK_HZ)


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
        self.buttons = Buttons()
        self._now = now
        self._heard_at = now - SILENT_TICKS - 1
        #: The last calibration, by its device. A headset's page that is reloaded comes back as a desk first.
        self._measured: dict[str, Calibration | None] = {}
        self.retargeter.practising = True
        self.retargeter.use_device(None, hello.virtual)

    def is_same(self, hello: Hello) -> bool:
        return (hello.name, hello.automated) == (self.hello.name, self.hello.automated)

    def reconnect(self, hello: Hello) -> None:
        """The operator is back on a new connection, and takes over the pose that the robot has."""
        if (hello.device, hello.virtual) != (self.hello.device, self.hello.virtual):
            self.retargeter.use_device(self._measured.get(hello.device), hello.virtual)
            self.calibrated = hello.device in self._measured
        self.hello = hello
        self.gone_at = None
        self.buttons = Buttons()
        self._heard_at = self._now - SILENT_TICKS - 1  # its last input counts no more
        self.retargeter.take_over()

    def receive(self, tracking: Input) -> list[Press]:
        """Take the newest input. Returns the presses that it completes."""
        self.newest = tracking
        self._heard_at = self._now
        return self.buttons.update(tracking)

    def calibrate(self, tracking: Input) -> bool:
        """Measure the operator. Says whether their arms were stretched, and so were measured too."""
        whole = self.retargeter.calibrate(tracking)
        self.calibrated |= whole
        if self.calibrated:
            self._measured = {self.hello.device: self.retargeter.calibration}
        return whole

    def begin_log(self) -> None:
        """This operator's robot is recorded from now on."""
        self.log = TrackingLog()
        self.retargeter.practising = False

    def end_log(self) -> TrackingLog | None:
        """Returns what the operator has sent since ``begin_log``."""
        log = self.log
        self.log = None
        self.retargeter.practising = True
        return log

    @property
    def lag_ticks(self) -> int:
        """The age of the picture that the newest input answers: the way out, the way back, and any wait since."""
        return self._now - self.newest.frame

    @property
    def silent_ticks(self) -> int:
        return self._now - self._heard_at

    @property
    def linked(self) -> bool:
        return (
            self.gone_at is None
            and self.silent_ticks <= SILENT_TICKS
            and self.lag_ticks <= STALE_TICKS
        )

    @property
    def untracked(self) -> list[str]:
        poses = {
            "head": self.newest.head,
            "left": self.newest.left.pose,
            "right": self.newest.right.pose,
        }
        return [name for name, pose in poses.items() if pose is None]

    def watch(self, now: int) -> None:
        self._now = now
        self.retargeter.watch(self.newest if self.linked else None)

    def act(self, observation: Observation) -> Array:
        if self.log is not None:
            self.log.add(
                self.newest,
                self.lag_ticks,
                self.linked,
                self.retargeter.calibration,
                self.hello.device,
            )
        return self.retargeter.act()

    def describe(self) -> dict[str, Any]:
        kind = "scripted" if self.hello.automated else "human"
        return {
            "kind": kind,
            "name": "teleop",
            "operator": self.hello.name,
            "device": self.hello.device,
        }
