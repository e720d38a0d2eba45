"""Draws the pictures in docs/images from scripted episodes: python docs/make_pictures.py [TASK ...]"""

import sys
import tempfile
from pathlib import Path

from PIL import Image

from mate_data import EpisodeStore
from mate_data.playback.replay import frames
from mate_data.recording.collect import Setting, collect
from mate_envs.tasks.registry import find_task

IMAGES = Path(__file__).parent / "images"
PICTURES = {
    "BottleRelay": ({}, None),
    "BottleHandoff": ({}, 0.6),
    "CokeInFridge": ({}, 0.68),
    "BottleIntoCart": ({}, 0.9),
    "PushHospitalBed": ({}, 0.64),
    "TeamCarry": ({"num_robots": 4}, 0.55),
}


def draw(task: str, options: dict, moment: float | None) -> None:
    """A still at that share of the episode, or else a GIF of all of it."""
    with tempfile.TemporaryDirectory() as folder:
        store = EpisodeStore(folder)
        episode = store[next(collect(Setting(task, options), store, episodes=1)).id]
    path = IMAGES / find_task(task).declare.__name__
    if moment is not None:
        (still,) = frames(episode, [round(moment * len(episode))], 560, "head_wide", fine=True)
        Image.fromarray(still).save(path.with_suffix(".jpg"), quality=85)
        return
    pictures = [
        Image.fromarray(frame)
        for frame in frames(episode, range(0, len(episode), 15), 400, fine=True)
    ]
    palette = pictures[len(pictures) // 2].quantize(128, Image.Quantize.MAXCOVERAGE, kmeans=3)
    first, *rest = (
        picture.quantize(palette=palette, dither=Image.Dither.NONE) for picture in pictures
    )
    first.save(
        path.with_suffix(".gif"),
        save_all=True,
        append_images=rest,
        duration=120,
        loop=0,
        optimize=True,
    )


if __name__ == "__main__":
    for name in sys.argv[1:] or PICTURES:
        draw(name, *PICTURES[name])
