"""A client's connection to a server, which comes back by itself when it breaks."""

import contextlib
import hashlib
import json
import secrets
import ssl
import threading
import time
import warnings
from typing import Any, Literal, NamedTuple
from urllib.parse import urlsplit

from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException
from websockets.sync.client import ClientConnection, connect

from mate_envs.base.errors import InputError, MateError, SetupError
from mate_teleop.protocol import SOCKET_PATH, VERSION, Frame, Hello, Message, Refusal, encode

_LARGEST_SCENE_BYTES = 64 * 2**20
_MOST_PER_FRAME = 100  # or a stalled link would deliver its backlog as a flood
_COMING_BACK = 4001  # closing with 1000 would give up the seat
_SILENCE_S, _RETRY_S, GIVE_UP_S = 5, 0.5, 60


class Identity(NamedTuple):
    name: str
    device: str
    automated: bool
    #: As in ``Hello``.
    virtual: bool = False


class News(NamedTuple):
    """A frame with what had come before it."""

    frame: Frame
    status: dict[str, Any]
    scene: dict[str, Any] | None


def _socket_url(link: str) -> tuple[str, str]:
    """With the token."""
    with contextlib.suppress(ValueError):
        parts = urlsplit(link.strip())
        if (
            parts.scheme in ("http", "https")
            and parts.hostname
            and parts.port != 0
            and parts.fragment
        ):
            return (
                f"{parts.scheme.replace('http', 'ws')}://{parts.netloc}{SOCKET_PATH}",
                parts.fragment,
            )
    raise InputError(
        "A link is what `mate teleop serve` prints: https://HOST:PORT/#TOKEN. Put it in quotes."
    )


class Link:
    """``fingerprint`` is the SHA-256 of a certificate to trust in place of the usual authorities."""

    def __init__(
        self,
        link: str,
        who: Identity,
        scene: Literal["shapes", "mjcf", "none"] = "none",
        fingerprint: str | None = None,
    ) -> None:
        self._url, token = _socket_url(link)
        try:
            self._hello = Hello(
                VERSION, token, client=secrets.token_hex(8), scene=scene, **who._asdict()
            )
        except ValueError as error:
            raise InputError(f"The {error}.") from None
        self._fingerprint = fingerprint and fingerprint.lower().replace(":", "").strip()
        if fingerprint and not self._url.startswith("wss"):
            raise InputError("A fingerprint needs a link that begins with https.")
        self._changed, self._closed = threading.Condition(), False
        self._news: News | None = None
        self._error: MateError | None = None
        self._heard_s = time.monotonic()
        self._since_frame = 0
        self._socket = self._open()
        threading.Thread(target=self._read, daemon=True).start()

    def _connect(self) -> ClientConnection:
        context = ssl.create_default_context() if self._url.startswith("wss") else None
        if context and self._fingerprint:
            context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        try:
            limits: dict[str, Any] = {"max_size": _LARGEST_SCENE_BYTES, "close_timeout": 1}
            socket = connect(
                self._url, ssl=context, compression=None, proxy=None, **limits
            ).__enter__()
        except ssl.SSLCertVerificationError as error:
            raise InputError(
                f"The server's certificate is not trusted: {error.verify_message}. Give the --fingerprint it printed."
            ) from None
        except (OSError, WebSocketException) as error:
            cause = (
                error.response.body.decode(errors="replace").strip()[:200]
                if isinstance(error, InvalidStatus)
                else ""
            )
            raise SetupError(f"Cannot reach {self._url}: {cause or error}") from None
        certificate = (
            socket.socket.getpeercert(True) if isinstance(socket.socket, ssl.SSLSocket) else None
        )
        if (
            self._fingerprint
            and hashlib.sha256(certificate or b"").hexdigest() != self._fingerprint
        ):
            socket.close()
            raise InputError(
                "The server's certificate has another fingerprint, so the token was not sent."
            )
        return socket

    def _open(self) -> ClientConnection:
        socket = self._connect()
        try:
            socket.send(encode(self._hello))
            answer = json.loads(socket.recv(_SILENCE_S))
            if answer["type"] == "refusal":
                raise Refusal(answer["code"], answer["message"])
        except BaseException as error:
            socket.close()
            if isinstance(
                error, ConnectionClosed | TimeoutError | ValueError | LookupError | TypeError
            ):
                raise SetupError(
                    f"{self._url} does not answer as a MATE server: {error!r}"
                ) from None
            raise
        self.welcome: dict[str, Any] = answer
        return socket

    def _receive(self) -> None:
        status, scene = dict[str, Any](), None
        while True:
            content = self._socket.recv(_SILENCE_S)
            if isinstance(content, bytes):
                self._since_frame = 0
                self.on_news(News(Frame.unpack(content), status, scene))
            elif (message := json.loads(content))["type"] == "status":
                status = message
            elif message["type"] == "scene":
                scene = message
            elif message["type"] == "refusal" and message["code"] in ("malformed", "spectator"):
                warnings.warn(f"The server dropped a message. {message['message']}", stacklevel=1)
            elif message["type"] == "refusal":
                raise Refusal(message["code"], message["message"])

    def on_news(self, news: News) -> None:
        """Called for every frame, on the link's own thread."""
        with self._changed:
            self._news, self._heard_s = news, time.monotonic()
            self._changed.notify_all()

    def _reopen(self) -> None:
        deadline = time.monotonic() + GIVE_UP_S
        while not self._closed:
            try:
                self._since_frame = _MOST_PER_FRAME
                self._socket = self._open()
            except SetupError:
                if time.monotonic() > deadline:
                    raise
                time.sleep(_RETRY_S)
            else:
                return

    def _read(self) -> None:
        try:
            while not self._closed:
                try:
                    self._receive()
                except (ConnectionClosed, TimeoutError) as error:
                    if isinstance(error, ConnectionClosed) and error.rcvd and not self._closed:
                        raise SetupError(error.rcvd.reason or "The server has hung up.") from None
                    self._socket.close(_COMING_BACK)
                    self._reopen()
        except Exception as error:
            with self._changed:
                self._error = (
                    error
                    if isinstance(error, MateError)
                    else SetupError(f"The link broke: {error!r}")
                )
                self._changed.notify_all()

    @property
    def silent(self) -> bool:
        return time.monotonic() - self._heard_s > 1

    def newest(self, after: News | None = None, wait_s: float = 0.0) -> News | None:
        """The newest, once it is another than ``after`` or that time is up. Raises if the link has ended."""
        with self._changed:
            self._changed.wait_for(lambda: self._error or self._news is not after, wait_s)
            if self._error:
                raise self._error
            return self._news

    def send(self, message: Message) -> None:
        """While the link is down, the message is dropped."""
        self._since_frame += 1
        if self._since_frame <= _MOST_PER_FRAME:
            with contextlib.suppress(ConnectionClosed):
                self._socket.send(encode(message))

    def close(self) -> None:
        self._closed = True
        self._socket.close()
