"""The server: one thread that ticks at 50 Hz and sees to the sockets in between."""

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
from mate_teleop.extra import page_folder
from mate_teleop.protocol import MAX_MESSAGE_BYTES, SOCKET_PATH
from mate_teleop.server.access import make_tokens, origin_allowed
from mate_teleop.server.address import Address
from mate_teleop.server.connection import Connection
from mate_teleop.server.feed import Feed
from mate_teleop.server.hub import Hub
from mate_teleop.server.ice import ice_server
from mate_teleop.server.page import Page
from mate_teleop.server.tls import server_context
from mate_teleop.session import Session

_STOPPING = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)
]
_MOST_CAUGHT_UP_TICKS = 5


class Invitation(NamedTuple):
    #: By seat, and ``spectators``.
    links: dict[str, str]
    #: Of the certificate, if there is TLS.
    fingerprint: str | None


def _socket_log() -> logging.Logger:
    """Our own faults show. A stranger's broken handshake does not."""
    log = logging.getLogger(__name__)
    log.addFilter(
        lambda record: "handshake" not in str(record.msg) and "keepalive" not in str(record.msg)
    )
    return log


class Server:
    """It listens from when it is made, and answers once it runs."""

    def __init__(
        self,
        session: Session,
        address: Address,
        ice_servers: Sequence[str] = (),
        secret: str | None = None,
    ) -> None:
        tokens = make_tokens(session.env.possible_agents, secret)
        self._session, self._feed = session, Feed(session)
        self._hub = Hub(session, tokens, [ice_server(text) for text in ice_servers])
        self._page, self._listener = Page(page_folder()), address.listen()
        url, fingerprint, self._tls = self._listener.url, None, None
        if self._listener.secure:
            self._tls, fingerprint = server_context(
                urlsplit(url).hostname or "", address.cert, address.key
            )
        self.invitation = Invitation(
            {seat: f"{url}/#{token}" for seat, token in tokens.items()}, fingerprint
        )

    def _route(self, connection: ServerConnection, request: Request) -> Response | None:
        route, headers = request.path.partition("?")[0], request.headers
        if route != SOCKET_PATH:
            return self._page.respond(route, request) or connection.respond(
                HTTPStatus.NOT_FOUND, "No such page.\n"
            )
        if not origin_allowed(
            headers.get_all("Origin"),
            headers.get_all("Host"),
            self._listener.address.public_url,
        ):
            return connection.respond(
                HTTPStatus.FORBIDDEN, "A page of another origin may not connect.\n"
            )
        return None

    async def _tick(self, stop: asyncio.Event, report: Callable[[Session], None]) -> None:
        """Frame n is due n ticks after the first. Late ticks are made up for, unless there are many."""
        began_s, frame = time.monotonic(), 0
        while not stop.is_set():
            frame += 1
            await asyncio.sleep(
                max(1e-6, began_s + frame * TICK_S - time.monotonic())
            )  # sockets are read first
            now_s = time.monotonic()
            if (due := int((now_s - began_s) * TICK_HZ)) > frame + _MOST_CAUGHT_UP_TICKS:
                frame = due
            self._session.tick(frame)
            self._feed.send(self._hub.peers, now_s)
            report(self._session)

    async def _run(self, report: Callable[[Session], None]) -> None:
        stop = asyncio.Event()
        for number in _STOPPING:
            with contextlib.suppress(
                NotImplementedError
            ):  # on Windows, Ctrl-C cancels this task instead
                asyncio.get_running_loop().add_signal_handler(number, stop.set)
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
            logger=_socket_log(),
        ) as sockets:
            try:
                await self._tick(stop, report)
            finally:
                self._session.close()
                for peer in self._hub.peers:
                    peer.connection.close_timeout = 1
                sockets.close(reason="The server has stopped.")

    def run(self, report: Callable[[Session], None] = lambda session: None) -> None:
        """Until Ctrl-C. ``report`` is called after each tick."""
        gc.collect()
        gc.freeze()  # or a full collection would take several ticks
        sys.setswitchinterval(
            0.001
        )  # or the thread that saves an episode could hold a tick up for 5 ms
        asyncio.run(self._run(report))
