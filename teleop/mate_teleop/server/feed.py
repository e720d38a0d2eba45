"""What goes out after each tick: the scene if it has changed, the status at times, and a frame."""

import json
from collections.abc import Sequence

import numpy as np

from mate_envs.base.arrays import Array
from mate_teleop.protocol import Frame, View
from mate_teleop.server.peer import Peer, StatusKey
from mate_teleop.server.scene_messages import SceneMessages
from mate_teleop.server.touch import Touches
from mate_teleop.session import Session
from mate_teleop.session.status import status

_STATUS_TICKS = 10
_MAX_UINT16 = 2**16 - 1


class Feed:
    """Sends the state of a session to its clients.

    Args:
        session: The session.

    Attributes:
        scenes: The messages of the session's scene.
    """

    def __init__(self, session: Session) -> None:
        self._session = session
        self._touches = Touches(len(session.env.possible_agents))
        self.scenes = SceneMessages(session.env)

    def send(self, peers: Sequence[Peer], time_s: float) -> None:
        """Send what is due after a tick. A client that does not keep up is left out.

        Args:
            peers: The clients.
            time_s: When the tick began.
        """
        session = self._session
        simulation = session.env.simulation
        self._touches.update(simulation)
        pose = np.concatenate(simulation.pose, axis=None, dtype=np.float32)
        voices = {peer.seat: peer.number for peer in peers if peer.seat and peer.hello.voice}
        for peer in peers:
            if not peer.can_take_more:
                continue
            scene_format = peer.hello.scene
            has_scene = scene_format == "none" or peer.send_scene(self.scenes.of(scene_format))
            # The number staggers the clients, so that no tick pays for all of them.
            period = (session.now + peer.number) // _STATUS_TICKS
            status_key = StatusKey(session.phase, session.env.starts, voices, period)
            if peer.sent_status != status_key:
                peer.sent_status = status_key
                peer.connection.post(json.dumps(status(session, peer.seat, voices)))
            # Buttons count only in answer to a frame, so nobody records in a room they cannot see.
            if has_scene:
                peer.send_frame(session.now, self._frame(peer.seat, time_s, pose).pack())

    def _frame(self, seat: str | None, time_s: float, pose: Array) -> Frame:
        session = self._session
        simulation = session.env.simulation
        if seat is None:
            return Frame(time_s, session.now, simulation.tick, 0, 0, False, 0, 0, View(), pose)
        operator = session.seats.operators[seat]
        left_touches, right_touches = self._touches.counts[simulation.index.robots[seat]].tolist()
        return Frame(
            time_s=time_s,
            number=session.now,
            tick=simulation.tick,
            seq=operator.newest.seq,
            lag_ticks=min(operator.lag_ticks, _MAX_UINT16),
            following=operator.retargeter.following,
            left_touches=left_touches,
            right_touches=right_touches,
            view=operator.view,
            pose=pose,
        )
