"""Runs Filament in a process of its own, which all renderers of this process share.

Filament must be called from one thread, does not survive a fork, writes to the standard output,
and aborts if it finds no Vulkan. In another process, none of that reaches the user's program.
"""

import atexit
import collections
import contextlib
import multiprocessing
import os
import re
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator

import psutil

from mate_envs.base.arrays import Array
from mate_envs.base.errors import SetupError
from mate_envs.rendering.filament.messages import CloseScene, Message, Render

INSTALL_HINT = (
    "On Debian or Ubuntu: `apt-get install libvulkan1 mesa-vulkan-drivers`. "
    "A GPU needs its maker's Vulkan driver too."
)
_SERVER = "mate_envs.rendering.filament.server"
_LOG_LINES = 4
#: Mesa 22's software Vulkan loses memory with every image. A process that has grown beyond this
#: is replaced, but only after enough images to be worth its start.
_MEMORY_LIMIT_BYTES = 1e9
_FEWEST_IMAGES = 100


class FilamentProcess:
    """A running Filament. One thread at a time may use it.

    Attributes:
        device: The name of the Vulkan device that renders.

    Raises:
        SetupError: Filament does not start.
    """

    def __init__(self) -> None:
        if sys.platform == "win32":
            raise SetupError('renderer="filament" does not run on Windows.')
        self._owner_pid = os.getpid()
        self._images = 0
        self._unused_scenes: collections.deque[int] = collections.deque()
        self._log = tempfile.TemporaryFile()  # noqa: SIM115  (`stop` closes it)
        self._connection, theirs = multiprocessing.Pipe()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", _SERVER, str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=self._log,
                stderr=self._log,
                pass_fds=[theirs.fileno()],
                env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), "MUJOCO_GL": "disable"},
                start_new_session=True,  # Ctrl-C is for the user's program
            )
        try:
            self._connection.recv()
        except (EOFError, OSError):
            problem = f'renderer="filament" needs Vulkan, which does not work here. {INSTALL_HINT}'
            raise self._failure(problem) from None
        except BaseException:
            self.stop()
            raise
        device = re.search("Selected physical device '(.*)'", self._output())
        self.device = device[1] if device else "an unnamed device"

    @property
    def pid(self) -> int:
        """The id of Filament's process."""
        return self._process.pid

    @property
    def has_stopped(self) -> bool:
        """Whether it has been given up."""
        return self._connection.closed

    def has_leaked(self) -> bool:
        """Returns whether it is time to replace it with a new one, to get its memory back."""
        if "llvmpipe" not in self.device or self._images < _FEWEST_IMAGES:
            return False
        return psutil.Process(self.pid).memory_info().rss > _MEMORY_LIMIT_BYTES

    def _output(self) -> str:
        log = self._log.fileno()
        return os.pread(log, os.fstat(log).st_size, 0).decode(errors="replace")

    def _failure(self, problem: str) -> SetupError:
        lines = [line.strip() for line in self._output().splitlines() if line.strip()]
        self.stop()
        return SetupError(f"{problem} Filament's last output: {' | '.join(lines[-_LOG_LINES:])}")

    def render(self, changes: list[Message], request: Render) -> Array:
        """Render one image.

        Args:
            changes: What Filament must do first.
            request: The image.

        Returns:
            The uint8 RGB image.

        Raises:
            SetupError: Filament has ended. The next image starts another process.
        """
        self._images += 1
        try:
            while self._unused_scenes:
                self._connection.send(CloseScene(self._unused_scenes.popleft()))
            for message in (*changes, request):
                self._connection.send(message)
            return self._connection.recv()
        except (EOFError, OSError):
            raise self._failure("Filament has ended unexpectedly.") from None
        except BaseException:
            self.stop()  # after Ctrl-C, the next answer could be that to this request
            raise

    def release(self, scene: int) -> None:
        """Free a `scene` before the next image. The garbage collector may call this at any time."""
        self._unused_scenes.append(scene)

    def stop(self) -> None:
        """Give up the process. In a forked child, that leaves it to the parent."""
        self._connection.close()
        self._log.close()
        if os.getpid() == self._owner_pid:
            self._process.kill()
            self._process.wait()


_turn = threading.RLock()
_shared: FilamentProcess | None = None


@contextlib.contextmanager
def shared_process() -> Iterator[FilamentProcess]:
    """Wait until no other thread uses this process's Filament, and start one if need be.

    Yields:
        The Filament to use in a `with` block. It may be another one than the last time.

    Raises:
        SetupError: This machine has no Vulkan.
    """
    global _shared
    with _turn:
        if _shared is None or _shared.has_stopped or _shared.has_leaked():
            _stop_shared()
            _shared = FilamentProcess()
        yield _shared


def vulkan_device() -> str:
    """Returns the name of the device that Filament renders on.

    Raises:
        SetupError: This machine has no Vulkan.
    """
    with shared_process() as process:
        return process.device


@atexit.register
def _stop_shared() -> None:
    if _shared is not None:
        _shared.stop()


def _after_fork() -> None:
    _turn.release()
    _stop_shared()  # the child needs a Filament of its own


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_turn.acquire, after_in_parent=_turn.release, after_in_child=_after_fork
    )
