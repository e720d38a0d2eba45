"""What `mate view` and `mate replay` share: where they show an episode, and how."""

import contextlib
import shlex
import socket
import sys
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mate_cli.progress import tracked
from mate_cli.terminal import complain, say
from mate_data.episode.joint_episode import JointEpisode
from mate_data.playback import replay as playback
from mate_data.store.whole_file import written_whole
from mate_envs.base.arrays import Array
from mate_envs.base.clock import ticks_per_step
from mate_envs.base.errors import InputError, SetupError, unknown
from mate_envs.base.files import user_path
from mate_envs.rendering.looks.look import Look
from mate_envs.rendering.options import DEFAULT_OPTIONS, RenderOptions
from mate_envs.robot import g1
from mate_web.files import require_three

if TYPE_CHECKING:
    from websockets.asyncio.server import ServerConnection

    from mate_data.playback.player.replay_data import Replay

Web = Annotated[
    bool, typer.Option("--web", help="Show it in a browser. From a server, use `ssh -L`.")
]
Port = Annotated[
    int | None,
    typer.Option(min=0, max=65_535, help="For --web. By default 8760, or else a free one."),
]
OutFile = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Write a video (.mp4), or a page that plays in 3D (.html)."),
]
Fps = Annotated[int, typer.Option(help="Of a video: 50, 25, 10 or 5.")]
Width = Annotated[int, typer.Option(help="Of the scene's picture in a video, in pixels.")]
Camera = Annotated[str, typer.Option(help="The camera shown for each robot.")]


class Output(Enum):
    """Where an episode is shown."""

    WINDOW = auto()
    WEB = auto()
    VIDEO = auto()
    HTML = auto()


_OUTPUT_OF_SUFFIX = {".mp4": Output.VIDEO, ".html": Output.HTML}


def require_player() -> None:
    """Raise a `SetupError` that offers the video, if the player lacks three.js."""
    try:
        require_three()
    except SetupError as error:
        raise SetupError(f"{error} Until then, --out FILE.mp4 writes a video.") from None


def asked_output(out: Path | None, web: bool, port: int | None) -> Output:
    """Returns the output that `--out`, `--web` and `--port` ask for."""
    wants_web = web or port is not None
    if out is None:
        output = Output.WEB if wants_web else Output.WINDOW
    elif wants_web:
        raise InputError("--out writes a file, and --web and --port serve a page. Give only one.")
    elif out.suffix.lower() in _OUTPUT_OF_SUFFIX:
        output = _OUTPUT_OF_SUFFIX[out.suffix.lower()]
    else:
        raise InputError(f"The file's name must end in .mp4 or .html, and {out} does not.")
    if output in (Output.WEB, Output.HTML):
        require_player()
    return output


def check_camera(camera: str) -> None:
    """Raise an `InputError` unless the robots have that `camera`."""
    if camera not in g1.CAMERAS:
        raise unknown("camera", camera, g1.CAMERAS)


def window_or_web() -> Output:
    """Returns the window if one can open, and else the page, if a person is there to open it."""
    from mate_envs.rendering.window import can_open_window  # slow to import

    if can_open_window():
        return Output.WINDOW
    problem = "No window can be opened: there is no display."
    try:
        require_player()
    except SetupError as error:
        raise SetupError(f"{problem} A browser could show it. {error}") from None
    if sys.stdin.isatty() and sys.stdout.isatty():
        say("There is no display, so this goes on in your browser, as with --web.")
        say("For a file, give --out FILE.mp4 or --out FILE.html.\n")
        return Output.WEB
    command = shlex.join(["mate", *sys.argv[1:]])
    raise SetupError(
        f"{problem} Run one of these:\n"
        f"  {command} --web            # in your browser, through ssh -L\n"
        f"  {command} --out FILE.mp4   # a video\n"
        f"  {command} --out FILE.html  # one file that plays in 3D"
    )


def serve(
    handler: Callable[["ServerConnection"], Awaitable[None]],
    port: int | None,
    run: Callable[[], object],
) -> None:
    """Serve the player, and say how to reach it.

    Args:
        handler: Serves one tab.
        port: The value of `--port`.
        run: The server stops when this returns, or at Ctrl-C.
    """
    from mate_web.serving.loopback import HOST, LoopbackServer  # slow to import
    from mate_web.watch.description import PAGE

    with contextlib.suppress(KeyboardInterrupt), LoopbackServer(PAGE, handler, port) as server:
        tunnel = f"ssh -N -L {server.port}:{HOST}:{server.port} {socket.gethostname()}"
        say(
            f"Open this link in a browser:\n\n    {server.link}\n\n"
            "If the browser is on another computer, first run this there, with the name that you\n"
            f"log in to:\n\n    {tunnel}\n\n"
            "Ctrl-C stops the server."
        )
        run()


def save_html(make_replay: Callable[[], "Replay"], out: Path, overwrite: bool) -> None:
    """Write the player with one episode.

    Args:
        make_replay: Gives the episode. It is not called if the file cannot be written.
        out: The HTML file to write.
        overwrite: Whether to replace a file that is there.
    """
    from mate_data.playback.player.replay_file import write_replay  # slow to import

    with written_whole(user_path(out), ".html", overwrite) as file:
        replay = make_replay()
        if replay["note"]:
            complain(f"Warning: {replay['note']}")
        write_replay(file, replay)


@dataclass(frozen=True)
class VideoSettings:
    """How a video shows episodes.

    Attributes:
        fps: 50, 25, 10 or 5.
        width: The width of the scene's picture, in pixels.
        camera: The camera that is shown for each robot.
        options: How to render.
    """

    fps: int
    width: int
    camera: str = "head"
    options: RenderOptions = DEFAULT_OPTIONS

    def __post_init__(self) -> None:
        ticks_per_step(self.fps, "fps")
        playback.video_width(self.width)

    def images(
        self, episode: JointEpisode, look: Look | None = None, title: str | None = None
    ) -> Iterator[Array]:
        """Render an `episode` in that `look` and with that `title`, under a progress bar."""
        ticks = playback.video_rows(episode, self.fps)
        images = playback.frames(episode, ticks, self.width, self.camera, self.options, look, title)
        return tracked(images, len(ticks), "Rendering")
