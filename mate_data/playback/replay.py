"""Plays stored states back, in a window or into a video.

Nothing is simulated, so this works whether or not an episode verifies.
"""

import math
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from mate_data.episode.camera_frames import camera_image
from mate_data.episode.joint_episode import JointEpisode
from mate_data.playback.rebuild import source_of
from mate_data.store.whole_file import written_whole
from mate_envs.base.arrays import Array
from mate_envs.base.clock import TICK_S, ticks_per_step
from mate_envs.base.errors import unknown
from mate_envs.base.options import whole_number
from mate_envs.observations.config import image_shape
from mate_envs.rendering.looks.look import Look
from mate_envs.rendering.options import DEFAULT_OPTIONS, RenderOptions
from mate_envs.robot import g1
from mate_envs.scene.room import SCENE_CAMERA

if TYPE_CHECKING:
    from mate_envs.rendering.renderer import Renderer

#: H.264 needs an even width, and the robots' views are half as wide as the scene's.
_WIDTH_STEP = 4
_VIEWS_PER_COLUMN = 2


def play(episode: JointEpisode, look: Look | None = None) -> None:
    """Show `episode` with that `look` in a window, in real time, until it ends or is closed."""
    from mate_envs.rendering.window import Window

    with closing(Window(source_of(episode), look)) as window:
        for t in range(len(episode) + 1):
            window.show(episode.pose(t), t * TICK_S)
            if not window.is_open:
                break


def video_rows(episode: JointEpisode, fps: int) -> list[int]:
    """Returns the states that a video of `episode` at `fps` shows. The last is among them."""
    stride = ticks_per_step(fps, "fps")
    return [*range(0, len(episode), stride), len(episode)]


def video_width(width: int) -> int:
    """Returns the `width` of a scene's image in pixels, checked and rounded up as a video needs."""
    return _WIDTH_STEP * math.ceil(whole_number("width", width, 64, 2048) / _WIDTH_STEP)


def frames(
    episode: JointEpisode,
    ticks: Iterable[int],
    width: int = 640,
    camera: str = "head",
    options: RenderOptions = DEFAULT_OPTIONS,
    look: Look | None = None,
    title: str | None = None,
) -> Iterator[Array]:
    """Render an episode: the scene, with each robot's view beside it.

    Args:
        episode: The episode. Of one without scene state, the stored camera frames are given.
        ticks: The states to show.
        width: The width of the scene's image in pixels. It is rounded up to a multiple of 4.
        camera: Which of the robots' cameras to show.
        options: How to render.
        look: The episode's look, or None for the plain room.
        title: What the scene's image says before the time. By default, the episode's origin.

    Yields:
        One RGB image per state.
    """
    from mate_envs.rendering.renderer import Renderer

    width = video_width(width)
    height = image_shape(width)[0]
    if episode.scene is None:
        for t in ticks:
            yield camera_image(episode, episode.agents[0], camera, t, (height, width))
        return
    if camera not in g1.CAMERAS:
        raise unknown("camera", camera, g1.CAMERAS)
    title = title or episode.provenance["origin"]
    with closing(Renderer(source_of(episode), options, look)) as renderer:
        for t in ticks:
            yield _labelled_views(renderer, episode, t, camera, (height, width), title)


def _labelled_views(
    renderer: "Renderer",
    episode: JointEpisode,
    t: int,
    camera: str,
    shape: tuple[int, int],
    title: str,
) -> Array:
    from PIL import Image, ImageDraw

    height, width = shape
    view_height = height // 2
    view_width = width // 2
    columns = math.ceil(len(episode.agents) / _VIEWS_PER_COLUMN)
    canvas = Image.new("RGB", (width + columns * view_width, height))

    renderer.pose(*episode.pose(t))
    canvas.paste(Image.fromarray(renderer.rgb(SCENE_CAMERA, shape)))
    labels = {(0, 0): f"{title}  {t * TICK_S:.1f} s"}
    for robot, agent in enumerate(episode.agents):
        column, line = divmod(robot, _VIEWS_PER_COLUMN)
        corner = (width + column * view_width, line * view_height)
        view = renderer.rgb(f"{agent}/{camera}", (view_height, view_width))
        canvas.paste(Image.fromarray(view), corner)
        labels[corner] = f"{agent}/{camera}"

    pen = ImageDraw.Draw(canvas)
    size = max(10, width // 45)
    for (x, y), text in labels.items():
        pen.text((x + 5, y + 3), text, "white", font_size=size, stroke_width=1, stroke_fill="black")
    return np.asarray(canvas)


def write_video(images: Iterable[Array], path: Path, fps: int, overwrite: bool = False) -> None:
    """Write an H.264 video. The file appears only when it is whole.

    Args:
        images: RGB images of one size.
        path: An `.mp4` file.
        fps: Frames per second.
        overwrite: Whether a file that exists may be replaced.
    """
    import av

    with (
        written_whole(path, ".mp4", overwrite) as file,
        av.open(file, "w", format="mp4") as container,
    ):
        stream = container.add_stream("libx264", rate=fps, options={"crf": "20", "preset": "fast"})
        for count, image in enumerate(images):
            if count == 0:
                stream.height, stream.width = image.shape[:2]
            frame = av.VideoFrame.from_ndarray(image, format="rgb24")
            container.mux(stream.encode(frame))
        container.mux(stream.encode())  # the frames that the encoder still holds
