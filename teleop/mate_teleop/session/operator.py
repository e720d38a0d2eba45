"""The driver of a robot that has an operator."""

from typing_extensions import override

from mate_envs.base.arrays import Array
from mate_envs.base.clock import TICK_HZ
from mate_envs.base.json_types import JsonObject
from mate_envs.drivers.interface import Driver
from mate_envs.observations.spaces import Observation
from mate_envs.robot.actions import ActionLayout
from mate_teleop.protocol import Hello, Input, View
from mate_teleop.retarget.calibration import Calibration
from mate_teleop.retarget.retargeter import Retargeter
from mate_teleop.session.buttons import Buttons, Press
from mate_teleop.session.playback import Playback
from mate_teleop.session.tracking_log import TrackingLog

#: The link counts as lost after this long without an input.
SILENT_TICKS = round(0.25 * TICK_HZ)
#: It also counts as lost once the newest input answers a frame that is this old.
STALE_TICKS = round(0.6 * TICK_HZ)
_ADVICE_TICKS = 15 * TICK_HZ


class Operator(Driver):
    """Turns an operator's newest input into an action. It outlives the operator's connection.

    Times are frame numbers.

    Args:
        hello: The first message of the operator's newest connection.
        layout: The layout of the robot's actions.
        now: The present frame.

    Attributes:
        newest: The newest input.
        joined_at: When the newest connection began.
        gone_at: When the connection ended, if it has.
        ready_at: Since when the operator has wanted to start recording, if they do.
        learning: Whether they are in the guided practice.
        playback: Where they are in the episode in review, if they are watching it.
        calibrated: Whether the operator's arms have been measured with this device.
        log: The inputs of the episode that this operator is recording, if there is one.
    """

    obs_mode = None

    def __init__(self, hello: Hello, layout: ActionLayout, now: int) -> None:
        self.hello = hello
        self.newest = Input(0, now)
        self.joined_at = now
        self.gone_at: int | None = None
        self.ready_at: int | None = None
        self.learning = False
        self.playback: Playback | None = None
        self.calibrated = False
        self.log: TrackingLog | None = None
        self.buttons = Buttons()
        self.retargeter = Retargeter(layout)
        self.retargeter.practising = True
        self.retargeter.use_device(None, hello.virtual)
        self._now = now
        self._advice = ""
        self._advised_at = now
        self._last_input_at = now - SILENT_TICKS - 1
        # The last calibration, by its device. A reloaded headset page comes back as a desk first.
        self._calibrations: dict[str, Calibration | None] = {}

    @property
    def name(self) -> str:
        """The pseudonym."""
        return self.hello.name

    @property
    def ready(self) -> bool:
        """Whether the operator wants to start recording."""
        return self.ready_at is not None

    @property
    def advice(self) -> str:
        """What this operator alone was last told, or `""` once that is old."""
        return self._advice if self._now - self._advised_at < _ADVICE_TICKS else ""

    @property
    def lag_ticks(self) -> int:
        """The age of the frame that the newest input answers: both ways, and any wait since."""
        return self._now - self.newest.frame

    @property
    def silent_ticks(self) -> int:
        """The time since the newest input arrived."""
        return self._now - self._last_input_at

    @property
    def linked(self) -> bool:
        """Whether the newest input is fresh enough to obey."""
        if self.gone_at is not None:
            return False
        return self.silent_ticks <= SILENT_TICKS and self.lag_ticks <= STALE_TICKS

    @property
    def untracked(self) -> list[str]:
        """Those of `head`, `left` and `right` that have no pose in the newest input."""
        poses = {
            "head": self.newest.head,
            "left": self.newest.left.pose,
            "right": self.newest.right.pose,
        }
        return [name for name, pose in poses.items() if pose is None]

    @property
    def presses_clutch(self) -> bool:
        """Whether the newest input has the `clutch` down, which shares a control with `discard`."""
        return self.retargeter.reader.presses_clutch(self.newest)

    @property
    def view(self) -> View:
        """Where the robot stands in the operator's tracking space."""
        return self.retargeter.view

    def advise(self, advice: str) -> None:
        """Show the operator this `advice`, in place of the last."""
        self._advice = advice
        self._advised_at = self._now

    def is_same(self, hello: Hello) -> bool:
        """Whether `hello` comes from this operator."""
        return hello.name == self.hello.name and hello.automated == self.hello.automated

    def reconnect(self, hello: Hello) -> None:
        """The operator is back with a new `hello`, and takes over the pose that the robot has."""
        if hello.device != self.hello.device or hello.virtual != self.hello.virtual:
            self.retargeter.use_device(self._calibrations.get(hello.device), hello.virtual)
            self.calibrated = hello.device in self._calibrations
        self.hello = hello
        self.joined_at = self._now
        self.gone_at = None
        self.buttons = Buttons()
        self._last_input_at = self._now - SILENT_TICKS - 1  # ignore the old connection's last input
        self.retargeter.take_over()

    def receive(self, tracking: Input) -> list[Press]:
        """Take `tracking` as the newest input. Returns the presses that it completes."""
        self.newest = tracking
        self._last_input_at = self._now
        return self.buttons.update(tracking, self.retargeter.reader.button)

    def calibrate(self, tracking: Input) -> bool:
        """Measure the operator in `tracking`. Returns whether their arms were measured too."""
        arms_measured = self.retargeter.calibrate(tracking)
        if arms_measured:
            self.calibrated = True
        if self.calibrated:
            self._calibrations = {self.hello.device: self.retargeter.calibration}
        return arms_measured

    def begin_log(self) -> None:
        """This operator's robot is recorded from this tick on."""
        self.log = TrackingLog()
        self.retargeter.practising = False

    def end_log(self) -> TrackingLog | None:
        """Returns what the operator has sent since `begin_log`."""
        log = self.log
        self.log = None
        self.retargeter.practising = True
        return log

    def tick(self, now: int) -> None:
        """Advance to the frame `now`. Call it in every tick, also if the robot is not driven."""
        if self.playback is not None:
            self.playback.advance(now - self._now)
        self._now = now
        self.retargeter.observe(self.newest if self.linked else None)

    @override
    def act(self, observation: Observation) -> Array:
        if self.log is not None:
            self.log.add(self.newest, self.lag_ticks, self.linked, self.view, self.hello.device)
        return self.retargeter.act()

    @override
    def describe(self) -> JsonObject:
        return {
            "kind": "scripted" if self.hello.automated else "human",
            "name": "teleop",
            "operator": self.hello.name,
            "device": self.hello.device,
        }
