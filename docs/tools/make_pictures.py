"""Renders the gallery, the task pages' pictures and the animation, from scripted episodes.

python docs/tools/make_pictures.py [TASK ...]
"""

import math
import sys
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image, ImageDraw

import mate_envs
from mate_data import EpisodeStore, JointEpisode, Record
from mate_data.playback.rebuild import source_of, task_of
from mate_envs.base.arrays import Array
from mate_envs.rendering.looks.look import sample_look
from mate_envs.rendering.looks.option import look_config
from mate_envs.rendering.options import FILAMENT, RenderOptions
from mate_envs.rendering.renderer import Renderer
from mate_envs.scene.room import SCENE_CAMERA
from mate_envs.tasks.registry import all_tasks, find_task

IMAGES = Path(__file__).parents[1] / "images"
BEST = RenderOptions(fine=True, renderer=FILAMENT)
SHEET_CELL = (168, 224)
#: The width and the height of a task in the picture of all tasks, and how many share a row.
TILE = (400, 300)
TILES_PER_ROW = 4


@dataclass(frozen=True)
class Picture:
    """How a task is shown.

    Attributes:
        room: The look.
        look_seed: The look's seed.
        moment: The fraction of the episode at which the still is taken.
        cameras: The two views beside the scene.
        options: The task's arguments.
    """

    room: str
    look_seed: int
    moment: float
    cameras: tuple[str, str] = ("robot_0/head", "robot_1/head_wide")
    options: dict[str, int] = field(default_factory=dict)


PICTURES = {
    "BottleRelay": Picture("office", 2, 0.42),
    "BottleHandoff": Picture("living_room", 2, 0.6),
    "CokeInFridge": Picture("kitchen", 3, 0.8, ("robot_1/head", "robot_1/head_wide")),
    "BottleIntoCart": Picture("lab", 1, 0.86),
    "PushHospitalBed": Picture("ward", 2, 0.5, ("robot_1/head", "robot_1/head_wide")),
    "CarryCrate": Picture("workshop", 1, 0.34, ("robot_0/head", "robot_1/head_wide")),
    "TableThroughDoor": Picture("living_room", 2, 0.69, ("robot_0/head_wide", "robot_1/head_wide")),
    "PassAlong": Picture(
        "lab", 2, 0.47, ("robot_1/head_wide", "robot_3/head_wide"), {"num_robots": 4}
    ),
    "TeamCarry": Picture("workshop", 3, 0.55, options={"num_robots": 4}),
    "ClearTheFloor": Picture("office", 1, 0.6, ("robot_0/head_wide", "robot_1/head_wide")),
    "StowInDrawer": Picture("office", 1, 0.72, ("robot_0/head_wide", "robot_1/head")),
    "PourIntoCup": Picture("kitchen", 1, 0.922, ("robot_0/head", "robot_1/head")),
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


def renderer_of(episode: JointEpisode, name: str, seed: int, options: RenderOptions) -> Renderer:
    """A renderer of an `episode` with these `options`, in the look of that `name` and `seed`."""
    look = sample_look(look_config(name), task_of(episode), seed)
    return Renderer(source_of(episode), options, look)


def views(renderer: Renderer, cameras: Sequence[str], height: int) -> Image.Image:
    """The scene, `height` pixels high, with two `cameras` of the `renderer` beside it."""
    width = 4 * height // 3
    beside = np.vstack([renderer.rgb(camera, (height // 2, width // 2)) for camera in cameras])
    return Image.fromarray(np.hstack([renderer.rgb(SCENE_CAMERA, (height, width)), beside]))


def save_still(episode: JointEpisode, picture: Picture, path: Path) -> None:
    """Save the `picture` of an `episode` at `path`."""
    with closing(renderer_of(episode, picture.room, picture.look_seed, BEST)) as renderer:
        renderer.pose(*episode.pose(round(picture.moment * len(episode))))
        views(renderer, picture.cameras, 720).save(path, quality=84)


def save_animation(episode: JointEpisode, path: Path) -> None:
    """Save the whole `episode` at `path`, in a new room for each quarter of it."""
    rooms = (("kitchen", 3), ("living_room", 2), ("lab", 1), ("workshop", 3))
    quarters = np.array_split(range(0, len(episode), 12), len(rooms))
    images = []
    for (room, seed), times in zip(rooms, quarters, strict=True):
        with closing(renderer_of(episode, room, seed, BEST)) as renderer:
            for t in times:
                renderer.pose(*episode.pose(t))
                images.append(views(renderer, ("robot_0/head", "robot_1/head"), 420))
    first, *rest = images
    first.save(path, save_all=True, append_images=rest, duration=100, loop=0, quality=66)


def sheet(episode: JointEpisode, look: str) -> Array:
    """One moment of Bottle Relay's `episode` in a `look` with ten seeds, as a policy sees it."""
    columns = []
    for seed in range(10):
        with closing(renderer_of(episode, look, seed, RenderOptions())) as renderer:
            renderer.set_partner_look("robot_1", "person")
            renderer.pose(*episode.pose(round(0.53 * len(episode))))
            cameras = ("robot_1/head_wide", "robot_1/head")
            columns.append(np.vstack([renderer.rgb(camera, SHEET_CELL) for camera in cameras]))
    return np.vstack([np.hstack(columns[:5]), np.hstack(columns[5:])])


def still_path(task: str) -> Path:
    """The file of the picture on the page of `task`."""
    return IMAGES / f"{find_task(task).declare.__name__}.jpg"


def save_overview(path: Path) -> None:
    """Save the scenes of all the tasks' stills side by side at `path`, each with its name."""
    width, height = TILE
    tasks = [entry.name for entry in all_tasks() if entry.name in PICTURES]
    rows = math.ceil(len(tasks) / TILES_PER_ROW)
    overview = Image.new("RGB", (TILES_PER_ROW * width, rows * height), "white")
    for number, task in enumerate(tasks):
        with Image.open(still_path(task)) as still:
            tile = still.resize(TILE, box=(0, 0, still.height * width // height, still.height))
        pen = ImageDraw.Draw(tile)
        pen.text((10, 6), task, font_size=22, stroke_width=2, stroke_fill="black")
        pen.rectangle((0, 0, width - 1, height - 1), outline="white", width=2)
        row, column = divmod(number, TILES_PER_ROW)
        overview.paste(tile, (column * width, row * height))
    overview.save(path, quality=84)


def main() -> None:
    """Render the tasks that the command line names, or all."""
    for task in sys.argv[1:] or PICTURES:
        picture = PICTURES[task]
        episode = expert_episode(task, **picture.options)
        path = still_path(task)
        save_still(episode, picture, path)
        if task == "BottleRelay":
            save_animation(episode, path.with_suffix(".webp"))
            for look in ("random", "unseen"):
                Image.fromarray(sheet(episode, look)).save(IMAGES / f"look_{look}.jpg", quality=86)
    save_overview(IMAGES / "tasks.jpg")


if __name__ == "__main__":
    main()
