"""A client's connection to a server. It reconnects by itself when it breaks."""

import contextlib
import hashlib
import io
import json
import secrets
import ssl
import threading
import time
import warnings
from typing import NamedTuple
from urllib.parse import urlsplit

from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException
from websockets.sync.client import ClientConnection, connect

from mate_envs.base.errors import InputError, MateError, SetupError
from mate_teleop.protocol import (
    MAX_SCENE_BYTES,
    SOCKET_PATH,
    VERSION,
    Frame,
    HandCue,
    Hello,
    Input,
    Message,
    Refusal,
    SceneFormat,
    Status,
    Welcome,
    encode,
)
from mate_teleop.protocol.scene import MjcfScene
from mate_web.scene.description import ShapesScene

#: For how long a broken link is tried again.
GIVE_UP_S = 60
#: Inputs with the joints of hands are large. One that follows another sooner than this is dropped.
MIN_JOINTS_PERIOD_S = 0.0125
_RETRY_S = 0.5
_TIMEOUT_S = 5
_SILENT_S = 1
_MAX_SENT_PER_FRAME = 100  # or a stalled link would deliver its backlog as a flood
_CLOSE_TO_RECONNECT = 4001  # closing with 1000 would give up the seat
_SOCKET_SCHEMES = {"http": "ws", "https": "wss"}
# After these refusals, the server has dropped one message and keeps the connection.
_HARMLESS_REFUSALS = ("malformed", "spectator")


class Identity(NamedTuple):
    """Who joins. The fields are those of `Hello`."""

    name: str
    device: str
    automated: bool
    virtual: bool = False
    assisted: bool = False


class Update(NamedTuple):
    """A frame, with the last status and the last scene that came before it."""

    frame: Frame
    status: Status
    scene: MjcfScene | ShapesScene | None


def _split_link(link: str) -> tuple[str, str]:
    """The WebSocket's URL, and the token."""
    with contextlib.suppress(ValueError):
        parts = urlsplit(link.strip())
        scheme = _SOCKET_SCHEMES.get(parts.scheme)
        if scheme and parts.hostname and parts.port != 0 and parts.fragment:
            return f"{scheme}://{parts.netloc}{SOCKET_PATH}", parts.fragment
    raise InputError(
        "A link is what `mate teleop serve` prints: https://HOST:PORT/#TOKEN. Put it in quotes."
    )


def _fingerprint_of(socket: ClientConnection) -> str:
    certificate = None
    if isinstance(socket.socket, ssl.SSLSocket):
        certificate = socket.socket.getpeercert(binary_form=True)
    return hashlib.sha256(certificate or b"").hexdigest()


def _connect(url: str, fingerprint: str | None) -> ClientConnection:
    """Open a socket to a server whose certificate is trusted, or has this fingerprint."""
    context = ssl.create_default_context() if url.startswith("wss") else None
    if context and fingerprint:
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
    try:
        socket = connect(
            url,
            ssl=context,
            compression=None,
            proxy=None,
            max_size=MAX_SCENE_BYTES,
            close_timeout=1,
        ).__enter__()
    except ssl.SSLCertVerificationError as error:
        raise InputError(
            f"The server's certificate is not trusted: {error.verify_message}. "
            "Give the --fingerprint it printed."
        ) from None
    except (OSError, WebSocketException) as error:
        explanation = ""
        if isinstance(error, InvalidStatus):
            explanation = error.response.body.decode(errors="replace").strip()[:200]
        raise SetupError(f"Cannot reach {url}: {explanation or error}") from None
    if fingerprint and _fingerprint_of(socket) != fingerprint:
        socket.close()
        raise InputError(
            "The server's certificate has another fingerprint, so the token was not sent."
        )
    return socket


class Link:
    """Connects to a server, and receives its messages in a thread.

    Args:
        link: A link that the server printed.
        who: The operator.
        scene: The form in which the scene is wanted.
        fingerprint: The SHA-256 of a certificate to trust in place of the usual authorities.

    Attributes:
        welcome: The server's answer to the newest hello.
        hands: The newest cues for grasping, if the client is `assisted`.
    """

    welcome: Welcome

    def __init__(
        self,
        link: str,
        who: Identity,
        scene: SceneFormat = "none",
        fingerprint: str | None = None,
    ) -> None:
        self._url, token = _split_link(link)
        client = secrets.token_hex(8)
        try:
            self._hello = Hello(VERSION, token, client=client, scene=scene, **who._asdict())
        except ValueError as error:
            raise InputError(f"The {error}.") from None
        except Refusal as refusal:
            raise InputError(str(refusal)) from None
        self._fingerprint = None
        if fingerprint:
            if not self._url.startswith("wss"):
                raise InputError("A fingerprint needs a link that begins with https.")
            self._fingerprint = fingerprint.lower().replace(":", "").strip()

        self.hands: list[HandCue] = []
        self._changed = threading.Condition()
        self._closed = False
        self._update: Update | None = None
        self._error: MateError | None = None
        self._last_frame_s = time.monotonic()
        self._sent_since_frame = 0
        self._joints_sent_s = 0.0
        self._socket = self._open()
        threading.Thread(target=self._run, daemon=True).start()

    @property
    def silent(self) -> bool:
        """Whether no frame has come for a second."""
        return time.monotonic() - self._last_frame_s > _SILENT_S

    def newest(self, after: Update | None = None, wait_s: float = 0.0) -> Update | None:
        """Get the newest frame.

        Args:
            after: Wait while the newest update is this one.
            wait_s: For how long to wait at most.

        Returns:
            The newest update, or None before the first.

        Raises:
            MateError: If the link has ended.
        """
        with self._changed:
            self._changed.wait_for(lambda: self._error or self._update is not after, wait_s)
            if self._error:
                raise self._error
            return self._update

    def send(self, message: Message) -> None:
        """Send `message`. It is dropped while the link is down, or if it would be a flood."""
        if isinstance(message, Input) and any(hand.joints for hand in message.hands):
            now_s = time.monotonic()
            if now_s - self._joints_sent_s < MIN_JOINTS_PERIOD_S:
                return
            self._joints_sent_s = now_s
        self._sent_since_frame += 1
        if self._sent_since_frame <= _MAX_SENT_PER_FRAME:
            with contextlib.suppress(ConnectionClosed):
                self._socket.send(encode(message))

    def on_update(self, update: Update) -> None:
        """Make `update` the newest. It is called for every frame, in the link's own thread."""
        with self._changed:
            self._update = update
            self._last_frame_s = time.monotonic()
            self._changed.notify_all()

    def close(self) -> None:
        """Disconnect, and give up the seat."""
        self._closed = True
        self._socket.close()

    def _open(self) -> ClientConnection:
        """Connect, say hello, and take the welcome."""
        socket = _connect(self._url, self._fingerprint)
        with contextlib.ExitStack() as on_failure:
            on_failure.callback(socket.close)
            try:
                socket.send(encode(self._hello))
                answer = json.loads(socket.recv(_TIMEOUT_S))
                if answer["type"] == "refusal":
                    raise Refusal(answer["code"], answer["message"])
            except (ConnectionClosed, TimeoutError, ValueError, LookupError, TypeError) as error:
                message = f"{self._url} does not answer as a MATE server: {error!r}"
                raise SetupError(message) from None
            on_failure.pop_all()
        self.welcome = answer
        return socket

    def _run(self) -> None:
        try:
            while not self._closed:
                self._receive_until_broken()
                self._socket.close(_CLOSE_TO_RECONNECT)
                self._reconnect()
        except MateError as error:
            self._fail(error)
            self._socket.close()
        except Exception as error:
            self._fail(SetupError(f"The link broke: {error!r}"))

    def _fail(self, error: MateError) -> None:
        with self._changed:
            self._error = error
            self._changed.notify_all()

    def _receive_until_broken(self) -> None:
        """It returns if the link is worth another try, and raises if the server has ended it."""
        try:
            self._receive()
        except TimeoutError:
            return
        except ConnectionClosed as closed:
            if closed.rcvd and not self._closed:
                raise SetupError(closed.rcvd.reason or "The server has hung up.") from None

    def _receive(self) -> None:
        status = None
        scene = None
        scene_text = io.StringIO()
        while True:
            content = self._socket.recv(_TIMEOUT_S)
            if isinstance(content, bytes):
                self._sent_since_frame = 0
                if status is not None:  # a server sends one before its first frame
                    self.on_update(Update(Frame.unpack(content), status, scene))
                continue
            message = json.loads(content)
            match message["type"]:
                case "status":
                    status = message
                case "hands":
                    self.hands = message["hands"]
                case "stopped":
                    raise SetupError(message["message"])
                case "scene":
                    scene = message
                case "scene_part":
                    scene_text.write(message["text"])
                    if scene_text.tell() > MAX_SCENE_BYTES:
                        raise SetupError(f"The server's scene has over {MAX_SCENE_BYTES} bytes.")
                    if message["last"]:
                        scene = json.loads(scene_text.getvalue())
                        scene_text = io.StringIO()
                case "refusal" if message["code"] in _HARMLESS_REFUSALS:
                    warning = f"The server dropped a message. {message['message']}"
                    warnings.warn(warning, stacklevel=1)
                case "refusal":
                    raise Refusal(message["code"], message["message"])

    def _reconnect(self) -> None:
        deadline_s = time.monotonic() + GIVE_UP_S
        while not self._closed:
            # Send nothing until a frame has come: a restarted server has other frame numbers.
            self._sent_since_frame = _MAX_SENT_PER_FRAME
            try:
                self._socket = self._open()
                return
            except SetupError:
                if time.monotonic() > deadline_s:
                    raise
                time.sleep(_RETRY_S)
