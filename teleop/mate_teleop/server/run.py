"""The server: one thread that ticks at 50 Hz, and serves the sockets in between."""

import asyncio
import contextlib
import functools
import gc
import logging
import signal
import sys
import time
from collections.abc import Callable, Sequence
from http import HTTPStatus
from typing import NamedTuple
from urllib.parse import urlsplit

from websockets.asyncio.server import ServerConnection, serve
from websockets.http11 import Request, Response

from mate_envs.base.clock import TICK_HZ, TICK_S
from mate_teleop.protocol import MAX_MESSAGE_BYTES, SOCKET_PATH, Stopped
from mate_teleop.server.access import make_tokens
from mate_teleop.server.address import Address
from mate_teleop.server.connection import Connection
from mate_teleop.server.feed import Feed
from mate_teleop.server.hub import Hub
from mate_teleop.server.ice import ice_server
from mate_teleop.server.tls import server_context
from mate_teleop.server.warm_up import warm_up
from mate_teleop.session import Session
from mate_web.serving.origin import origin_allowed
from mate_web.serving.page import Page

# Windows has no SIGHUP.
_STOP_SIGNALS = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)
]
_STOPPED = "The server has stopped."
_MAX_CATCH_UP_TICKS = 5
_MIN_SLEEP_S = 1e-6  # any sleep above zero lets the sockets be read before a late tick


class Invitation(NamedTuple):
    """What operators need to join.

    Attributes:
        links: By seat, and one for `spectators`.
        fingerprint: The SHA-256 of the certificate, or None without TLS.
    """

    links: dict[str, str]
    fingerprint: str | None


def _is_own_fault(record: logging.LogRecord) -> bool:
    """A client's broken handshake or missed ping is not worth a line in the terminal."""
    message = str(record.msg)
    return "handshake" not in message and "keepalive" not in message


class Server:
    """Serves one session. It listens from when it is made, and answers once it runs.

    Args:
        session: A session that nobody has joined yet.
        address: Where to listen.
        ice_servers: For voice, as `--ice-server` takes them.
        secret: Makes the links the same at each start.

    Attributes:
        invitation: The links.
    """

    def __init__(
        self,
        session: Session,
        address: Address,
        ice_servers: Sequence[str] = (),
        secret: str | None = None,
    ) -> None:
        tokens = make_tokens(session.env.possible_agents, secret)
        self._session = session
        self._feed = Feed(session)
        self._hub = Hub(session, tokens, [ice_server(text) for text in ice_servers])
        self._page = Page("operator")
        self._listener = address.listen()

        url = self._listener.url
        self._tls = None
        fingerprint = None
        if self._listener.secure:
            host = urlsplit(url).hostname or ""
            self._tls, fingerprint = server_context(host, address.cert, address.key)
        links = {seat: f"{url}/#{token}" for seat, token in tokens.items()}
        self.invitation = Invitation(links, fingerprint)
        warm_up(session)
        self._feed.scenes.of("shapes").result()  # a faulty look is refused before anybody joins

    def run(self, report: Callable[[Session], None] = lambda session: None) -> None:
        """Serve until Ctrl-C, and then close the session. `report` is called after each tick."""
        # A full collection of all that exists by this time would take several ticks.
        gc.collect()
        gc.freeze()
        # With the default, a thread that hands an episode over could hold a tick up for 5 ms.
        sys.setswitchinterval(0.001)
        asyncio.run(self._serve(report))

    async def _serve(self, report: Callable[[Session], None]) -> None:
        stop = asyncio.Event()
        for number in _STOP_SIGNALS:
            # On Windows there are no such handlers, and Ctrl-C cancels this task instead.
            with contextlib.suppress(NotImplementedError):
                asyncio.get_running_loop().add_signal_handler(number, stop.set)
        logger = logging.getLogger(__name__)
        logger.addFilter(_is_own_fault)
        async with serve(
            self._hub.handle,
            sock=self._listener.socket,
            ssl=self._tls,
            process_request=self._route,
            create_connection=functools.partial(Connection, []),  # type: ignore[arg-type]
            compression=None,
            max_size=MAX_MESSAGE_BYTES,
            open_timeout=30,
            close_timeout=10,
            server_header=None,
            logger=logger,
        ) as sockets:
            try:
                await self._run_ticks(stop, report)
            finally:
                try:
                    self._close_session()
                finally:
                    self._feed.scenes.close()
                    for peer in self._hub.peers:
                        peer.connection.close_timeout = 1
                    sockets.close(reason=_STOPPED)

    def _close_session(self) -> None:
        """Save what can be saved, and tell the clients whether that has worked."""
        saved = False
        news = "The take is not in the store. The server's terminal says what became of it."
        try:
            news = self._session.close()
            saved = True
        finally:
            stopped = Stopped(type="stopped", message=f"{_STOPPED} {news}", saved=saved)
            self._feed.send_last(self._hub.peers, stopped)

    async def wait_for_tick(self, frame: int, start_s: float) -> int:
        """Serve the sockets until a tick is due. Late ticks are made up for, unless many are.

        Args:
            frame: The next frame's number. Frame n is due n ticks after the start.
            start_s: When the server started, by `time.monotonic`.

        Returns:
            The number of the frame to run.
        """
        due_s = start_s + frame * TICK_S
        await asyncio.sleep(max(_MIN_SLEEP_S, due_s - time.monotonic()))
        due_frame = int((time.monotonic() - start_s) * TICK_HZ)
        return due_frame if due_frame > frame + _MAX_CATCH_UP_TICKS else frame

    async def _run_ticks(self, stop: asyncio.Event, report: Callable[[Session], None]) -> None:
        start_s = time.monotonic()
        frame = 0
        while not stop.is_set():
            frame = await self.wait_for_tick(frame + 1, start_s)
            now_s = time.monotonic()
            self._session.tick(frame)
            self._feed.send(self._hub.peers, now_s)
            report(self._session)

    def _route(self, connection: ServerConnection, request: Request) -> Response | None:
        """Answer an HTTP request. None lets it become a WebSocket."""
        route = request.path.partition("?")[0]
        if route != SOCKET_PATH:
            response = self._page.respond(route, request)
            return response or connection.respond(HTTPStatus.NOT_FOUND, "No such page.\n")
        origins = request.headers.get_all("Origin")
        hosts = request.headers.get_all("Host")
        if not origin_allowed(origins, hosts, self._listener.address.public_url):
            reason = "A page of another origin may not connect.\n"
            return connection.respond(HTTPStatus.FORBIDDEN, reason)
        return None
