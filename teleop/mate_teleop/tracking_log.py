"""What an operator sent during an episode, as that episode's streams and events."""

import numpy as np

from mate_data.episode.joint_episode import Event, JointEpisode
from mate_data.episode.spans import spans_of
from mate_envs.base.clock import TICK_S
from mate_envs.robot import g1
from mate_teleop.protocol import Input, View
from mate_teleop.retarget.calibration import Calibration

_NO_POSE = (0.0,) * 7
_WIDTHS = {
    "head": 7,
    "left": 7,
    "right": 7,
    "left_controls": 6,
    "right_controls": 6,
    "view": 5,
    "input_age_s": 1,
}


class TrackingLog:
    """One row per tick: the input from which that tick's action came."""

    def __init__(self) -> None:
        self._rows: list[np.ndarray] = []
        self._linked: list[bool] = []
        self._devices: dict[str, None] = {}

    def add(
        self,
        tracking: Input,
        lag_ticks: int,
        linked: bool,
        calibration: Calibration | None,
        device: str,
    ) -> None:
        row = [
            *(tracking.head or _NO_POSE),
            *(tracking.left.pose or _NO_POSE),
            *(tracking.right.pose or _NO_POSE),
        ]
        for hand in tracking.hands:
            row += (hand.trigger, hand.squeeze, *hand.stick, *hand.buttons)
        row += (*(calibration.view if calibration else View()), lag_ticks * TICK_S)
        self._rows.append(np.array(row, np.float32))
        self._linked.append(linked)
        self._devices[device] = None

    def write_into(self, episode: JointEpisode, agent: str) -> None:
        columns = np.split(
            np.array(self._rows[: len(episode)]), np.cumsum([*_WIDTHS.values()])[:-1], axis=1
        )
        streams = episode.streams[agent] = dict(zip(_WIDTHS, columns, strict=True))
        streams["input_age_s"] = streams["input_age_s"][:, 0]
        linked = np.array(self._linked[: len(episode)])
        gaps = {("link", ""): ~linked}
        gaps |= {
            ("tracking", part): linked & ~streams[part].any(axis=1) for part in ("head", *g1.SIDES)
        }
        for (what, part), lost in gaps.items():
            for begin, end in spans_of(lost):
                episode.events.append(Event(begin, f"{what}_lost", agent, part))
                episode.events += [Event(end, f"{what}_back", agent, part)] * (end < len(episode))
        episode.events.sort()
        episode.provenance["drivers"][agent]["device"] = ", then ".join(self._devices)
