"""Admits clients, and passes their messages to the session."""

import asyncio
import contextlib
import itertools
import json
import secrets
from collections.abc import Mapping, Sequence

import msgspec
from websockets.asyncio.server import ServerConnection
from websockets.exceptions import ConnectionClosed
from websockets.frames import CloseCode

from mate_teleop.protocol import (
    MAX_SPECTATORS,
    VERSION,
    Hello,
    IceServer,
    Input,
    Peek,
    Refusal,
    RelayedSignal,
    Seen,
    Signal,
    Watch,
    Welcome,
    parse,
)
from mate_teleop.retarget.inverse import InverseRetargeter
from mate_teleop.server.access import seat_of
from mate_teleop.server.connection import Connection
from mate_teleop.server.peer import Peer
from mate_teleop.session import Session
from mate_teleop.session.status import preview

HELLO_WITHIN_S = 5


async def _receive_first(connection: Connection) -> Hello | Peek:
    try:
        message = parse(await asyncio.wait_for(connection.recv(), HELLO_WITHIN_S))
    except TimeoutError:
        raise Refusal("malformed", f"No hello came within {HELLO_WITHIN_S} s.") from None
    if not isinstance(message, Hello | Peek):
        raise Refusal("malformed", "The first message must be a hello.")
    return message


class Hub:
    """The clients of one session.

    Args:
        session: The session.
        tokens: By seat, from `make_tokens`.
        ice_servers: For voice. Only operators are sent them, since they may hold a password.

    Attributes:
        peers: The clients that are connected and admitted.
    """

    def __init__(
        self, session: Session, tokens: Mapping[str, str], ice_servers: Sequence[IceServer]
    ) -> None:
        self.peers: list[Peer] = []
        self._session = session
        self._tokens = tokens
        self._ice_servers = list(ice_servers)
        self._session_id = secrets.token_hex(8)
        self._numbers = itertools.count(1)
        self._input_for = InverseRetargeter(session.env.layout)
        self._rest_input = msgspec.to_builtins(self._input_for(session.env.layout.ready()))

    async def handle(self, connection: ServerConnection) -> None:
        """Serve one `connection` from its hello to its end."""
        assert isinstance(connection, Connection)
        try:
            first = await _receive_first(connection)
            if isinstance(first, Peek):
                seat = seat_of(first.token, self._tokens)
                connection.post(json.dumps(preview(self._session, seat)))
                return
            peer = self._admit(connection, first)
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

    def _peer_in(self, seat: str) -> Peer | None:
        return next((peer for peer in self.peers if peer.seat == seat), None)

    def _admit(self, connection: Connection, hello: Hello) -> Peer:
        seat = seat_of(hello.token, self._tokens)
        if seat is not None:
            self._give_seat(seat, hello)
        elif sum(peer.seat is None for peer in self.peers) >= MAX_SPECTATORS:
            reason = f"There are {MAX_SPECTATORS} spectators already. Join again when one has left."
            raise Refusal("full", reason)
        peer = Peer(connection, hello, seat, next(self._numbers), self._session.now)
        self.peers.append(peer)
        connection.leave_unauthenticated()
        connection.post(json.dumps(self._welcome(seat)))
        return peer

    def _give_seat(self, seat: str, hello: Hello) -> None:
        """A client may replace its own earlier connection, or one that has gone silent."""
        old = self._peer_in(seat)
        if old and old.hello.client != hello.client and old.alive(self._session.now):
            raise Refusal(
                "seat_taken",
                f"{seat} is taken by {self._session.seats.operators[seat].name}. If that is you, "
                "close the other window and join again. If not, ask for another seat's link.",
            )
        self._session.join(seat, hello)
        if old:
            self.peers.remove(old)
            reason = (
                f"{self._session.seats.operators[seat].name} has taken over {seat} from another "
                "window. Join again once that is closed, or ask for another seat's link."
            )
            old.connection.refuse(Refusal("replaced", reason))

    def _welcome(self, seat: str | None) -> Welcome:
        env = self._session.env
        present_input = None
        if seat is not None:
            robot = env.simulation.index.robots[seat]
            action = env.simulation.holding_actions()[robot]
            present_input = msgspec.to_builtins(self._input_for(action))
        return Welcome(
            type="welcome",
            protocol=VERSION,
            name=self._session.seats.operators[seat].name if seat else None,
            session=self._session_id,
            task=env.entry.id,
            options={**env.task_options, **env.env_options},
            action_mode=env.layout.mode,
            cameras={agent: list(names) for agent, names in env.task.cameras.items()},
            rest=self._rest_input,
            seat=seat,
            start=env.starts,
            ice_servers=[] if seat is None else self._ice_servers,
            present=present_input,
        )

    def _drop(self, peer: Peer) -> None:
        if peer not in self.peers:
            return  # another connection has replaced it
        self.peers.remove(peer)
        if peer.seat:
            for_good = peer.connection.close_code == CloseCode.NORMAL_CLOSURE
            self._session.leave(peer.seat, for_good)

    async def _listen(self, peer: Peer) -> None:
        with contextlib.suppress(ConnectionClosed):
            async for text in peer.connection:
                if peer.connection.refused:
                    return
                try:
                    self._on_message(peer, text)
                except Refusal as refusal:
                    peer.outbox.append(refusal.to_json())
                await asyncio.sleep(0)  # a burst of messages must not hold up a tick

    def _on_message(self, peer: Peer, text: str | bytes) -> None:
        message = parse(text)
        if isinstance(message, Hello | Peek):
            raise Refusal("malformed", "There has been a hello already.")
        if isinstance(message, Seen | Input):
            peer.acknowledge(message.frame, self._session.now)
        if isinstance(message, Seen):
            return
        if peer.seat is None:
            raise Refusal("spectator", "A spectator cannot act or speak.")
        if isinstance(message, Input):
            self._session.receive(peer.seat, message)
        elif isinstance(message, Watch):
            self._session.watch(peer.seat, message)
        else:
            self._relay(message, peer.seat, peer.number)

    def _relay(self, signal: Signal, from_seat: str, from_number: int) -> None:
        listener = self._peer_in(signal.to)
        if listener is None or not listener.hello.voice:
            return
        relayed: RelayedSignal = {
            "type": "signal",
            "from": from_seat,
            "number": from_number,
            "data": signal.data,
        }
        listener.outbox.append(json.dumps(relayed))
