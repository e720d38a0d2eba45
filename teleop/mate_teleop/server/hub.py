"""Lets clients in, and hands what they say to the session."""

import asyncio
import contextlib
import itertools
import json
from collections.abc import Sequence
from typing import Any

import msgspec
from websockets.exceptions import ConnectionClosed
from websockets.frames import CloseCode

from mate_envs.robot.action import ready_action
from mate_teleop.protocol import MAX_SPECTATORS, VERSION, Hello, Input, Refusal, Seen, Signal, parse
from mate_teleop.retarget.mime import Mime
from mate_teleop.server.access import seat_of
from mate_teleop.server.connection import Connection, refusal_text
from mate_teleop.server.peer import Peer
from mate_teleop.session import Session

HELLO_WITHIN_S = 5


class Hub:
    def __init__(
        self, session: Session, tokens: dict[str, str], ice_servers: Sequence[dict[str, str]]
    ) -> None:
        self.peers: list[Peer] = []
        self._session, self._tokens, self._numbers = session, tokens, itertools.count(1)
        self._mime = Mime()
        env = session.env
        self._welcome = {
            "type": "welcome",
            "protocol": VERSION,
            "task": env.entry.id,
            "options": env.task_options | env.env_options,
            "cameras": env.task.cameras,
            "rest": msgspec.to_builtins(self._mime(ready_action())),
        }
        self._ice_servers = list(ice_servers)

    def _in_seat(self, seat: str) -> Peer | None:
        return next((peer for peer in self.peers if peer.seat == seat), None)

    async def handle(self, connection: Any) -> None:
        try:
            peer = self._admit(connection, await self._hello(connection))
        except Refusal as refusal:
            connection.refuse(refusal)
        except ConnectionClosed:
            return
        else:
            try:
                await self._listen(peer)
            finally:
                self._drop(peer)
        await connection.wait_closed()

    async def _hello(self, connection: Connection) -> Hello:
        try:
            message = parse(await asyncio.wait_for(connection.recv(), HELLO_WITHIN_S))
        except TimeoutError:
            raise Refusal("malformed", f"No hello came within {HELLO_WITHIN_S} s.") from None
        if not isinstance(message, Hello):
            raise Refusal("malformed", "The first message must be a hello.")
        return message

    def _admit(self, connection: Connection, hello: Hello) -> Peer:
        session, seat = self._session, seat_of(hello.token, self._tokens)
        if seat is None and sum(peer.seat is None for peer in self.peers) >= MAX_SPECTATORS:
            raise Refusal("full", f"There are {MAX_SPECTATORS} spectators already.")
        if seat is not None:
            old = self._in_seat(seat)
            if old and old.hello.client != hello.client and old.alive(session.now):
                raise Refusal("seat_taken", f"{seat} is taken by {old.hello.name}.")
            session.join(seat, hello)
            if old:
                self.peers.remove(old)
                old.connection.refuse(
                    Refusal("replaced", f"Another connection has taken over {seat}.")
                )
        peer = Peer(connection, hello, seat, next(self._numbers), session.now)
        self.peers.append(peer)
        connection.stop_being_a_stranger()
        connection.post(json.dumps(self._welcome_to(seat)))
        return peer

    def _welcome_to(self, seat: str | None) -> dict[str, Any]:
        env = self._session.env
        welcome: dict[str, Any] = self._welcome | {
            "seat": seat,
            "start": env.starts,
            "ice_servers": [],
            "present": None,
        }
        if seat is not None:
            action = env.simulation.holding_actions()[env.simulation.index.robots[seat]]
            welcome["present"] = msgspec.to_builtins(self._mime(action))
            welcome["ice_servers"] = self._ice_servers
        return welcome

    def _drop(self, peer: Peer) -> None:
        if peer in self.peers:
            self.peers.remove(peer)
            if peer.seat:
                self._session.leave(
                    peer.seat, for_good=peer.connection.close_code == CloseCode.NORMAL_CLOSURE
                )

    async def _listen(self, peer: Peer) -> None:
        with contextlib.suppress(ConnectionClosed):
            async for text in peer.connection:
                if peer.connection.refused:
                    return
                try:
                    self._hear(peer, text)
                except Refusal as refusal:
                    peer.waiting.append(refusal_text(refusal))
                await asyncio.sleep(0)  # a burst of messages must not hold up a tick

    def _hear(self, peer: Peer, text: str | bytes) -> None:
        message = parse(text)
        if isinstance(message, Hello):
            raise Refusal("malformed", "There has been a hello already.")
        if isinstance(message, Seen | Input):
            peer.answered(message.frame, self._session.now)
        if isinstance(message, Input | Signal):
            if peer.seat is None:
                raise Refusal("spectator", "A spectator cannot act or speak.")
            if isinstance(message, Input):
                self._session.receive(peer.seat, message)
            elif (listener := self._in_seat(message.to)) and listener.hello.voice:
                signal = {
                    "type": "signal",
                    "from": peer.seat,
                    "number": peer.number,
                    "data": message.data,
                }
                listener.waiting.append(json.dumps(signal))
