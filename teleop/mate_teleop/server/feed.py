"""What goes out after each tick: what has changed, the status at times, and a frame."""

import json
from collections.abc import Sequence

import numpy as np

from mate_envs.base.arrays import Array
from mate_teleop.protocol import Frame, HandCues, LogMessage, Stopped, View
from mate_teleop.server.cues import hand_cues
from mate_teleop.server.peer import Peer, StatusKey
from mate_teleop.server.scene_messages import SceneMessages
from mate_teleop.server.touch import Touches
from mate_teleop.session import Session
from mate_teleop.session.playback import Playback
from mate_teleop.session.status import status

_STATUS_TICKS = 10
_MAX_UINT16 = 2**16 - 1


def _flat(pose: Sequence[Array]) -> Array:
    return np.concatenate(pose, axis=None, dtype=np.float32)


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
        self.scenes = SceneMessages(session.env, session.real_time)

    def send(self, peers: Sequence[Peer], time_s: float) -> None:
        """Send what is due after a tick. A client that does not keep up is left out.

        Args:
            peers: The clients.
            time_s: When the tick began.
        """
        session = self._session
        simulation = session.env.simulation
        self._touches.update(simulation)
        voices = {peer.seat: peer.number for peer in peers if peer.seat and peer.hello.voice}
        for peer in peers:
            if not peer.can_take_more:
                continue
            scene_format = peer.hello.scene
            has_scene = scene_format == "none" or peer.send_scene(self.scenes.of(scene_format))
            self._send_log(peer)
            self._send_status(peer, voices)
            # Buttons count only in answer to a frame, so nobody records in a room they cannot see.
            if has_scene:
                self._send_cues(peer)
                peer.send_frame(session.now, self._frame(peer.seat, time_s).pack())

    def send_last(self, peers: Sequence[Peer], stopped: Stopped) -> None:
        """Send all `peers` the end of the log, and then the message `stopped`."""
        self._session.log.add("stopped" if stopped["saved"] else "fault", stopped["message"])
        for peer in peers:
            self._send_log(peer)
            peer.connection.post(json.dumps(stopped))

    def _send_log(self, peer: Peer) -> None:
        log = self._session.log
        if peer.sent_log_entry < log.newest_number:
            message = LogMessage(type="log", entries=log.after(peer.sent_log_entry))
            peer.sent_log_entry = log.newest_number
            peer.connection.post(json.dumps(message))

    def _send_status(self, peer: Peer, voices: dict[str, int]) -> None:
        session = self._session
        playback = session.seats.operators[peer.seat].playback if peer.seat else None
        status_key = StatusKey(
            phase=session.phase,
            start=session.env.starts,
            voices=voices,
            playing=playback.playing if playback else None,
            newest_log_entry=session.log.newest_number,
            # The number staggers the clients, so that no tick pays for all of them.
            period=(session.now + peer.number) // _STATUS_TICKS,
        )
        if peer.sent_status != status_key:
            peer.sent_status = status_key
            peer.connection.post(json.dumps(status(session, peer.seat, voices)))

    def _send_cues(self, peer: Peer) -> None:
        if peer.seat is None or not peer.hello.assisted:
            return
        simulation = self._session.env.simulation
        touching = self._touches.touching[simulation.index.robots[peer.seat]]
        cues = hand_cues(simulation, peer.seat, touching)
        if cues != peer.sent_cues:
            peer.sent_cues = cues
            peer.connection.post(json.dumps(HandCues(type="hands", hands=cues)))

    def _shown_state(self, playback: Playback | None) -> tuple[int, Array]:
        """The tick and the pose. In review they are the take's, which may be a restored one."""
        episode = self._session.episode
        if episode is None:
            simulation = self._session.env.simulation
            return simulation.tick, _flat(simulation.pose)
        tick = playback.tick if playback else len(episode)
        return tick, _flat(episode.pose(tick))

    def _frame(self, seat: str | None, time_s: float) -> Frame:
        session = self._session
        if seat is None:
            tick, pose = self._shown_state(playback=None)
            return Frame(time_s, session.now, tick, 0, 0, False, 0, 0, View(), pose)
        operator = session.seats.operators[seat]
        tick, pose = self._shown_state(operator.playback)
        robot = session.env.simulation.index.robots[seat]
        left_touches, right_touches = self._touches.counts[robot].tolist()
        return Frame(
            time_s=time_s,
            number=session.now,
            tick=tick,
            seq=operator.newest.seq,
            lag_ticks=min(operator.lag_ticks, _MAX_UINT16),
            following=operator.retargeter.following,
            left_touches=left_touches,
            right_touches=right_touches,
            view=operator.view,
            pose=pose,
        )
