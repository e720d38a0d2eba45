"""Plays stored states back, in a window or into a video. Nothing is simulated, so it works for every episode."""

import math
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path

import numpy as np

from mate_data.episode.camera_frames import camera_image
from mate_data.episode.joint_episode import JointEpisode
from mate_data.playback.rebuild import mjcf_of
from mate_data.store.whole_file import written_whole
from mate_envs.base.arrays import Array
from mate_envs.base.clock import TICK_S, ticks_per_step
from mate_envs.base.errors import unknown
from mate_envs.base.options import whole_number
from mate_envs.observations.config import image_shape
from mate_envs.robot import g1
from mate_envs.scene.room import SCENE_CAMERA


def play(episode: JointEpisode) -> None:
    """Show the episode in a window, in real time, until it ends or the window is closed."""
    from mate_envs.rendering.window import Window

    with closing(Window(mjcf_of(episode))) as window:
        for row in range(len(episode) + 1):
            window.show(episode.pose(row), row * TICK_S)
            if not window.is_open:
                break


def video_rows(episode: JointEpisode, fps: int) -> list[int]:
    """The rows that a video shows. The last state is always among them."""
    return [*range(0, len(episode), ticks_per_step(fps, "fps")), len(episode)]


def frames(
    episode: JointEpisode,
    rows: Iterable[int],
    width: int = 640,
    camera: str = "head",
    fine: bool = False,
) -> Iterator[Array]:
    """The scene, ``width`` pixels wide, with each robot's view beside it. Without a scene, the camera's frames."""
    from PIL import Image, ImageDraw

    from mate_envs.rendering.renderer import Renderer

    width = 4 * math.ceil(whole_number("width", width, 64, 2048) / 4)
    height = image_shape(width)[0]
    if episode.scene is None:
        yield from (
            camera_image(episode, episode.agents[0], camera, row, (height, width)) for row in rows
        )
        return
    if camera not in g1.CAMERAS:
        raise unknown("camera", camera, g1.CAMERAS)
    small = (height // 2, width // 2)
    with closing(Renderer(mjcf_of(episode), fine)) as renderer:
        for row in rows:
            renderer.pose(*episode.pose(row))
            canvas = Image.new(
                "RGB", (width + small[1] * math.ceil(len(episode.agents) / 2), height)
            )
            canvas.paste(Image.fromarray(renderer.rgb(SCENE_CAMERA, (height, width))))
            labels = {(0, 0): f"{episode.provenance['origin']}  {row * TICK_S:.1f} s"}
            for i, agent in enumerate(episode.agents):
                corner = (width + i // 2 * small[1], i % 2 * small[0])
                canvas.paste(Image.fromarray(renderer.rgb(f"{agent}/{camera}", small)), corner)
                labels[corner] = f"{agent} {camera}"
            for (x, y), text in labels.items():
                ImageDraw.Draw(canvas).text(
                    (x + 5, y + 3),
                    text,
                    "white",
                    font_size=max(10, width // 45),
                    stroke_width=1,
                    stroke_fill="black",
                )
            yield np.asarray(canvas)


def write_video(images: Iterable[Array], path: Path, fps: int, overwrite: bool = False) -> None:
    """Write an H.264 MP4. The file appears only when it is whole."""
    import av

    with (
        written_whole(path, ".mp4", overwrite) as file,
        av.open(file, "w", format="mp4") as container,
    ):
        stream = container.add_stream("libx264", rate=fps, options={"crf": "20", "preset": "fast"})
        for count, image in enumerate(images):
            if count == 0:
                stream.height, stream.width = image.shape[:2]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, format="rgb24")))
        container.mux(stream.encode())
