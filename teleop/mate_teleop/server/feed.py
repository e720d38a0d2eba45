"""What goes out after each tick: the scene if it has changed, the status at times, and a frame."""

import json
from collections.abc import Sequence

import numpy as np

from mate_envs.base.arrays import Array
from mate_teleop.protocol import Frame, SceneFormat, View
from mate_teleop.protocol.scene import MjcfScene
from mate_teleop.server.peer import Peer, StatusKey
from mate_teleop.server.scenery import shapes
from mate_teleop.server.touch import Touches
from mate_teleop.session import Session
from mate_teleop.session.status import status

_STATUS_TICKS = 10
_MAX_UINT16 = 2**16 - 1


class Feed:
    """Sends the state of a session to its clients.

    Args:
        session: The session.
    """

    def __init__(self, session: Session) -> None:
        self._session = session
        self._touches = Touches(len(session.env.possible_agents))
        # The scene as JSON, by format, and the model that it was made from.
        self._scene_messages: dict[SceneFormat, str] = {}
        self._mjcf = ""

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
            if peer.hello.scene != "none" and peer.sent_mjcf != simulation.source.mjcf:
                peer.sent_mjcf = simulation.source.mjcf
                peer.connection.post(self._scene_message(peer.hello.scene))
            # The number staggers the clients, so that no tick pays for all of them.
            period = (session.now + peer.number) // _STATUS_TICKS
            status_key = StatusKey(session.phase, session.env.starts, voices, period)
            if peer.sent_status != status_key:
                peer.sent_status = status_key
                peer.connection.post(json.dumps(status(session, peer.seat, voices)))
            peer.send_frame(session.now, self._frame(peer.seat, time_s, pose).pack())

    def _scene_message(self, scene_format: SceneFormat) -> str:
        simulation = self._session.env.simulation
        if simulation.source.mjcf != self._mjcf:
            self._mjcf = simulation.source.mjcf
            self._scene_messages = {}
        if scene_format not in self._scene_messages:
            as_mjcf = MjcfScene(type="scene", mjcf=simulation.source.mjcf)
            scene = shapes(simulation) if scene_format == "shapes" else as_mjcf
            self._scene_messages[scene_format] = json.dumps(scene, separators=(",", ":"))
        return self._scene_messages[scene_format]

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
