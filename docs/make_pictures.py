"""Draws the pictures in docs/images from scripted episodes: python docs/make_pictures.py [TASK ...]"""

import sys
import tempfile
from pathlib import Path

from PIL import Image

from mate_data import EpisodeStore
from mate_data.collect import Setting, collect
from mate_data.replay import frames
from mate_envs.registry import find_task

IMAGES = Path(__file__).parent / "images"


def draw(task: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        store = EpisodeStore(folder)
        episode = store[next(collect(Setting(task), store, episodes=1)).id]
    path = IMAGES / find_task(task).declare.__name__
    pictures = [Image.fromarray(frame) for frame in frames(episode, range(0, len(episode), 15), 400, fine=True)]
    palette = pictures[len(pictures) // 2].quantize(128, Image.Quantize.MAXCOVERAGE, kmeans=3)
    first, *rest = (picture.quantize(palette=palette, dither=Image.Dither.NONE) for picture in pictures)
    first.save(path.with_suffix(".gif"), save_all=True, append_images=rest, duration=120, loop=0, optimize=True)


if __name__ == "__main__":
    for name in sys.argv[1:] or ["BottleRelay"]:
        draw(name)
