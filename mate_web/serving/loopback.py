"""Serves a page on loopback, where `ssh -L` reaches it.

The page's own files are open to all users of the machine. Everything else goes through one
WebSocket, whose first message must be the token.
"""

import asyncio
import contextlib
import hmac
import logging
import os
import re
import secrets
import socket
import threading
from collections.abc import Awaitable, Callable
from http import HTTPStatus
from typing import Self

from websockets.asyncio.server import ServerConnection, serve
from websockets.exceptions import ConnectionClosed
from websockets.http11 import Request, Response

from mate_envs.base.errors import SetupError
from mate_web.serving.origin import origin_allowed
from mate_web.serving.page import Page

#: Not `localhost`: that may mean `::1`, where another user could listen on the same port.
HOST = "127.0.0.1"
USUAL_PORT = 8760
WRONG_TOKEN_CODE = 4401
#: With any port, since the near end of a tunnel may have another. A name that only resolves to
#: loopback belongs to another site.
_LOOPBACK_HOST = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:\d+)?", re.IGNORECASE)
_SOCKET_PATH = "/socket"
_MAX_MESSAGE_BYTES = 4096
_TOKEN_TIMEOUT_S = 30
_CLOSE_TIMEOUT_S = 2


def _listen(port: int | None) -> socket.socket:
    if port is None:
        with contextlib.suppress(OSError):  # on a shared server, somebody else may have it
            return socket.create_server((HOST, USUAL_PORT))
    try:
        return socket.create_server((HOST, port or 0))
    except OSError as error:
        raise SetupError(
            f"Cannot listen on port {port}: {os.strerror(error.errno or 0)}. "
            "Give another --port, or leave it out to take a free one."
        ) from None


def _is_own_fault(record: logging.LogRecord) -> bool:
    """A browser opens connections ahead of need, and leaves them without a handshake."""
    return "handshake" not in str(record.msg)


class LoopbackServer:
    """Serves in a thread of its own, for as long as its `with` block lasts.

    Args:
        page: The page's folder in `static`.
        handler: Serves one tab that has given the token.
        port: 0 takes any free port. None takes `USUAL_PORT` if that is free, and else any.

    Attributes:
        port: The port that it listens on.
        link: The page's address, with the token.
    """

    def __init__(
        self, page: str, handler: Callable[[ServerConnection], Awaitable[None]], port: int | None
    ) -> None:
        self._page = Page(page)
        self._handler = handler
        self._socket = _listen(port)
        self._token = secrets.token_hex(16)
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._serve()), daemon=True)
        self.port: int = self._socket.getsockname()[1]
        # A browser sends no request, and no other site, what follows the #.
        self.link = f"http://{HOST}:{self.port}/#token={self._token}"

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._stopped.set()
        self._thread.join(_CLOSE_TIMEOUT_S)

    async def _serve(self) -> None:
        logger = logging.getLogger(__name__)
        logger.addFilter(_is_own_fault)
        async with serve(
            self._admit,
            sock=self._socket,
            process_request=self._route,
            max_size=_MAX_MESSAGE_BYTES,
            # On a slow link, a file or a scene takes long, and an answer to a ping waits behind it.
            open_timeout=120,
            close_timeout=120,
            ping_timeout=120,
            server_header=None,
            logger=logger,
        ):
            await asyncio.to_thread(self._stopped.wait)

    def _route(self, connection: ServerConnection, request: Request) -> Response | None:
        """Answer an HTTP request. None lets it become a WebSocket."""
        hosts = request.headers.get_all("Host")
        if len(hosts) != 1 or not _LOOPBACK_HOST.fullmatch(hosts[0]):
            reason = f"This server answers only as {HOST} or localhost. Reach it through ssh -L.\n"
            return connection.respond(HTTPStatus.FORBIDDEN, reason)
        if not origin_allowed(request.headers.get_all("Origin"), hosts, None):
            reason = "A page of another origin may not connect.\n"
            return connection.respond(HTTPStatus.FORBIDDEN, reason)
        route = request.path.partition("?")[0]
        if route == _SOCKET_PATH:
            return None
        response = self._page.respond(route, request)
        return response or connection.respond(HTTPStatus.NOT_FOUND, "No such page.\n")

    async def _admit(self, tab: ServerConnection) -> None:
        with contextlib.suppress(ConnectionClosed):
            try:
                given = await asyncio.wait_for(tab.recv(decode=False), _TOKEN_TIMEOUT_S)
            except TimeoutError:
                return
            if hmac.compare_digest(given, self._token.encode()):
                await self._handler(tab)
            else:
                await tab.close(WRONG_TOKEN_CODE, "wrong token")
