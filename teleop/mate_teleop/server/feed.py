"""What goes out after each tick: the scene if it has changed, the status now and then, and a frame."""

import json

import numpy as np

from mate_envs.base.arrays import Array
from mate_teleop.protocol import Frame, View
from mate_teleop.scenery import shapes
from mate_teleop.server.peer import Peer
from mate_teleop.session import Session
from mate_teleop.status import status
from mate_teleop.touch import Touches

_STATUS_TICKS = 10


class Feed:
    def __init__(self, session: Session) -> None:
        self._session, self._touches = session, Touches(len(session.env.possible_agents))
        self._scenes: dict[str, str] = {}
        self._mjcf = ""

    def _scene(self, kind: str) -> str:
        simulation = self._session.env.simulation
        if simulation.mjcf != self._mjcf:
            self._mjcf, self._scenes = simulation.mjcf, {}
        if kind not in self._scenes:
            content = shapes(simulation) if kind == "shapes" else {"mjcf": simulation.mjcf}
            self._scenes[kind] = json.dumps({"type": "scene", **content}, separators=(",", ":"))
        return self._scenes[kind]

    def _frame(self, seat: str | None, time_s: float, pose: Array) -> Frame:
        session, simulation = self._session, self._session.env.simulation
        if seat is None:
            return Frame(time_s, session.now, simulation.tick, 0, 0, False, 0, 0, View(), pose)
        operator, touches = (
            session.operators[seat],
            self._touches.counts[simulation.index.robots[seat]].tolist(),
        )
        calibration = operator.retargeter.calibration
        own = (
            operator.newest.seq,
            min(operator.lag_ticks, 2**16 - 1),
            operator.retargeter.following,
            *touches,
        )
        return Frame._make(
            (
                time_s,
                session.now,
                simulation.tick,
                *own,
                calibration.view if calibration else View(),
                pose,
            )
        )

    def send(self, peers: list[Peer], time_s: float) -> None:
        session, simulation = self._session, self._session.env.simulation
        self._touches.update(simulation)
        pose = np.concatenate(simulation.pose, axis=None, dtype=np.float32)
        voices = {peer.seat: peer.number for peer in peers if peer.seat and peer.hello.voice}
        for peer in (peer for peer in peers if peer.can_take_more):
            if peer.hello.scene != "none" and peer.has_scene != simulation.mjcf:
                peer.has_scene = simulation.mjcf
                peer.connection.post(self._scene(peer.hello.scene))
            # Clients take turns, so that no tick pays for all of them.
            edition = (
                session.phase,
                session.env.starts,
                voices,
                (session.now + peer.number) // _STATUS_TICKS,
            )
            if peer.has_status != edition:
                peer.has_status = edition
                peer.connection.post(json.dumps(status(session, peer.seat) | {"voices": voices}))
            peer.send_frame(session.now, self._frame(peer.seat, time_s, pose).pack())
