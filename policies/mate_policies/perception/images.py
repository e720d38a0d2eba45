"""The images that a detector trains on: a file for each episode, which holds several rooms."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from mate_data.episode.codec import EpisodeFile
from mate_data.episode.joint_episode import JointEpisode
from mate_data.jobs.executor import Executor, Report
from mate_data.playback.looks import look_seed_of
from mate_envs.base.arrays import Array
from mate_envs.base.errors import InputError
from mate_envs.base.files import replacing
from mate_policies.perception.displacement import displaced
from mate_policies.perception.rooms import Viewer
from mate_policies.perception.settings import DetectorSettings

ROOMS_PER_FILE = 10
_JPEG_QUALITY = 95
#: One in this many files is kept out of the detector's training, to measure it.
_VALIDATE_EVERY = 50
#: In this share of the images, the robot stands where it stood at another time.
_DISPLACED_SHARE = 0.3


@dataclass(frozen=True)
class _Job:
    file: EpisodeFile
    copies: range
    viewer: Viewer
    images_per_room: int


def _as_jpeg(image: Array) -> bytes:
    file = io.BytesIO()
    Image.fromarray(image).save(file, "JPEG", quality=_JPEG_QUALITY, subsampling="4:4:4")
    return file.getvalue()


def _partly_displaced(episode: JointEpisode, agent: str) -> JointEpisode:
    rng = np.random.default_rng(look_seed_of(episode))
    ticks = np.arange(len(episode.qpos))
    is_displaced = rng.random(len(ticks)) < _DISPLACED_SHARE
    return displaced(episode, agent, np.where(is_displaced, rng.permutation(ticks), ticks))


def _render(job: _Job) -> bytes:
    """The content of one file."""
    episode = _partly_displaced(job.file.read(), job.viewer.agent)
    jpegs: list[bytes] = []
    points = []
    for copy in job.copies:
        rng = np.random.default_rng([look_seed_of(episode), copy])
        ticks = rng.integers(len(episode), size=job.images_per_room)
        sample = job.viewer.sample(episode, copy, shown=ticks, labelled=ticks)
        jpegs += map(_as_jpeg, sample.images)
        points.append(sample.labels)

    content = io.BytesIO()
    np.savez(
        content,
        jpegs=np.frombuffer(b"".join(jpegs), np.uint8),
        sizes=[len(jpeg) for jpeg in jpegs],
        points=np.concatenate(points),
        names=sample.names,
    )
    return content.getvalue()


def render_images(
    folder: Path,
    episodes: Sequence[Path],
    viewer: Viewer,
    settings: DetectorSettings,
    executor: Executor,
    report: Report,
) -> None:
    """Write the files that a folder still lacks.

    Args:
        folder: Where the images go.
        episodes: The episodes' files. As many of the first as needed are used.
        viewer: How they are shown.
        settings: How many rooms and images there are to be.
        executor: Where they are rendered.
        report: Is called with the number of rooms that are done, and the number of all.
    """
    missing = [part for part in _parts(folder, episodes, settings.rooms) if not part.path.exists()]
    done = settings.rooms - sum(len(part.copies) for part in missing)
    report(done, settings.rooms)
    jobs = (
        _Job(EpisodeFile.at(part.episode), part.copies, viewer, settings.images_per_room)
        for part in missing
    )
    for content, part in zip(executor.map(_render, jobs), missing, strict=True):
        with replacing(part.path) as file:
            file.write(content)
        done += len(part.copies)
        report(done, settings.rooms)


class _Part(NamedTuple):
    path: Path
    episode: Path
    copies: range


def _parts(folder: Path, episodes: Sequence[Path], rooms: int) -> Iterator[_Part]:
    for number, first in enumerate(range(0, rooms, ROOMS_PER_FILE)):
        copies = range(first, min(first + ROOMS_PER_FILE, rooms))
        yield _Part(folder / f"{number:06d}.npz", episodes[number % len(episodes)], copies)


def image_files(folder: Path) -> tuple[list[Path], list[Path]]:
    """Returns the files of `render_images` in `folder`: those to train on, and those held out."""
    files = sorted(folder.glob("*.npz"))
    training_count = len(files) - len(files) // _VALIDATE_EVERY
    return files[:training_count], files[training_count:]


class LabelledImages:
    """Images with their keypoints. They stay compressed in memory.

    Args:
        files: Some of `image_files`.

    Attributes:
        names: The name of each keypoint.
    """

    def __init__(self, files: Sequence[Path]) -> None:
        self._jpegs: list[Array] = []
        self.names: list[str] = []
        points = []
        for path in files:
            with np.load(path) as arrays:
                self._jpegs += np.split(arrays["jpegs"], np.cumsum(arrays["sizes"])[:-1])
                points.append(arrays["points"])
                names = arrays["names"].tolist()
            check_same_keypoints(self.names or names, names)
            self.names = names
        self._points = np.concatenate(points)

    def __len__(self) -> int:
        return len(self._jpegs)

    def __getitem__(self, numbers: Sequence[int]) -> tuple[Array, Array]:
        """Returns the uint8 images with these `numbers`, and their keypoints."""
        images = [np.asarray(Image.open(io.BytesIO(self._jpegs[each]))) for each in numbers]
        return np.stack(images), self._points[list(numbers)]


def check_same_keypoints(names: Sequence[str], others: Sequence[str]) -> None:
    """Refuse two lists of keypoints, `names` and `others`, that one detector cannot serve."""
    if list(names) != list(others):
        differing = ", ".join(sorted({*names} ^ {*others})) or "their order"
        raise InputError(
            f"A detector needs the same props in every episode, but these differ: {differing}."
        )
