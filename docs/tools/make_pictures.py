"""Renders the pictures of the task pages from scripted episodes.

python docs/tools/make_pictures.py [TASK ...]
"""

import sys
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

import mate_envs
from mate_data import EpisodeStore, JointEpisode, Record
from mate_data.playback.replay import frames
from mate_envs.tasks.registry import find_task

IMAGES = Path(__file__).parents[1] / "images"


@dataclass(frozen=True)
class Picture:
    """What a task's page shows.

    Attributes:
        moment: The fraction of the episode at which a still is taken. None gives an animation.
        options: The task's arguments.
    """

    moment: float | None
    options: dict[str, int] = field(default_factory=dict)


PICTURES = {
    "BottleRelay": Picture(None),
    "BottleHandoff": Picture(0.6),
    "CokeInFridge": Picture(0.68),
    "BottleIntoCart": Picture(0.9),
    "PushHospitalBed": Picture(0.64),
    "TeamCarry": Picture(0.55, {"num_robots": 4}),
}


def expert_episode(task: str, **options: int) -> JointEpisode:
    """Record the task's experts on seed 0."""
    with TemporaryDirectory() as folder:
        env = Record(mate_envs.parallel_env(task, **options), folder)
        env.reset(seed=0)
        expert = mate_envs.expert(env)
        while env.agents:
            env.step(expert.act())
        (episode,) = EpisodeStore(folder)
    return episode


def save_still(episode: JointEpisode, moment: float, path: Path) -> None:
    """Save the scene and the robots' views at a fraction of the episode."""
    t = round(moment * len(episode))
    (still,) = frames(episode, [t], 560, "head_wide", fine=True)
    Image.fromarray(still).save(path, quality=85)


def save_animation(episode: JointEpisode, path: Path) -> None:
    """Save the whole episode as a GIF. One palette for all frames keeps the file small."""
    times = range(0, len(episode), 15)
    images = [Image.fromarray(frame) for frame in frames(episode, times, 400, fine=True)]
    palette = images[len(images) // 2].quantize(128, Image.Quantize.MAXCOVERAGE, kmeans=3)
    first, *rest = [image.quantize(palette=palette, dither=Image.Dither.NONE) for image in images]
    first.save(path, save_all=True, append_images=rest, duration=120, loop=0, optimize=True)


def main() -> None:
    """Render the tasks that the command line names, or all."""
    for task in sys.argv[1:] or PICTURES:
        picture = PICTURES[task]
        episode = expert_episode(task, **picture.options)
        path = IMAGES / find_task(task).declare.__name__
        if picture.moment is None:
            save_animation(episode, path.with_suffix(".gif"))
        else:
            save_still(episode, picture.moment, path.with_suffix(".jpg"))


if __name__ == "__main__":
    main()
