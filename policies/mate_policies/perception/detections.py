"""What a trained detector finds in the frames of a dataset. A controller learns from that.

Only some frames are rendered. Between them, each keypoint follows its label, with the error and
the confidence of the nearest rendered frame.
"""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mate_data.episode.codec import EpisodeFile
from mate_data.exports.keypoints import OUTSIDE
from mate_data.jobs.executor import Executor, Report
from mate_data.playback.looks import look_seed_of
from mate_envs.base.arrays import Array
from mate_envs.base.clock import ticks_per_step
from mate_envs.base.files import replacing
from mate_policies.perception.detector import Detector, as_input, fast_precision
from mate_policies.perception.images import check_same_keypoints
from mate_policies.perception.rooms import Sample, Viewer

#: Where a LeRobot dataset has its `Detections`.
DATASET_FILE = "meta/mate_detections.npz"

_RENDER_EVERY = 5
#: No room of the detector's training has this number, so its errors are those in a new room.
_COPY = 2**31


class Detections(NamedTuple):
    """The keypoints of each frame of an episode, or of a dataset.

    Attributes:
        labels: Their true places, of shape (frames, keypoints, 2).
        points: Where the detector finds them, of the same shape.
        confidence: The detector's, of shape (frames, keypoints).
    """

    labels: Array
    points: Array
    confidence: Array

    def write(self, path: Path) -> None:
        """Write the file `path`."""
        halves = {name: values.astype(np.float16) for name, values in self._asdict().items()}
        with replacing(path) as file:
            np.savez(file, allow_pickle=False, **halves)

    @classmethod
    def read(cls, *paths: Path) -> "Detections":
        """Returns the frames of the files `paths`, one file after the other."""
        parts = []
        for path in paths:
            with np.load(path) as arrays:
                parts.append(cls(**arrays))
        return cls(*(np.concatenate(column) for column in zip(*parts, strict=True)))


def tracked(labels: Array, rendered: Array, points: Array, confidence: Array) -> Detections:
    """Carry the detections of some frames over to all frames of an episode.

    Args:
        labels: The true keypoints of all frames, of shape (frames, keypoints, 2).
        rendered: The numbers of the frames that the detector saw.
        points: What it found in those, of shape (rendered, keypoints, 2).
        confidence: Its confidence, of shape (rendered, keypoints).

    Returns:
        Detections for all frames. What it found where nothing is stays where it was found.
    """
    frames = np.arange(len(labels))
    nearest = np.abs(frames[:, None] - rendered).argmin(axis=1)
    labels_then = labels[rendered][nearest]
    was_in_view = (np.abs(labels_then) < 1).all(axis=-1, keepdims=True)
    has_label = (labels != OUTSIDE).any(axis=-1, keepdims=True)
    motion = np.where(was_in_view & has_label, labels - labels_then, 0)
    return Detections(labels, points[nearest] + motion, confidence[nearest])


def _render(viewer: Viewer, fps: int, file: EpisodeFile) -> tuple[Sample, Array]:
    """Labels for all frames and images of some, with the numbers of those."""
    episode = file.read()
    ticks = np.arange(0, len(episode), ticks_per_step(fps))
    first = look_seed_of(episode) % min(_RENDER_EVERY, len(ticks))
    rendered = np.arange(first, len(ticks), _RENDER_EVERY)
    return viewer.sample(episode, _COPY, shown=ticks[rendered], labelled=ticks), rendered


def detect(
    folder: Path,
    episodes: Sequence[Path],
    fps: int,
    viewer: Viewer,
    detector: Detector,
    executor: Executor,
    report: Report,
) -> Detections:
    """Run a detector on a dataset's episodes, each in a new room.

    Args:
        folder: Keeps each episode's result, so that an interrupted call resumes.
        episodes: The episodes' files, in the dataset's order.
        fps: The dataset's frames per second.
        viewer: How the episodes are shown.
        detector: The trained network.
        executor: Where they are rendered.
        report: Is called with the number of episodes that are done, and the number of all.

    Returns:
        The detections of all frames.
    """
    results = {episode: folder / f"{episode.stem}.npz" for episode in episodes}
    missing = [episode for episode in episodes if not results[episode].exists()]
    done = len(episodes) - len(missing)
    report(done, len(episodes))
    device = detector.absent.device
    samples = executor.map(functools.partial(_render, viewer, fps), map(EpisodeFile.at, missing))
    for (sample, rendered), episode in zip(samples, missing, strict=True):
        check_same_keypoints(detector.names, sample.names)
        with fast_precision(device):
            found = detector.find(as_input(sample.images, device))
        points = found.points.cpu().numpy()
        confidence = found.confidence.cpu().numpy()
        tracked(sample.labels, rendered, points, confidence).write(results[episode])
        done += 1
        report(done, len(episodes))
    return Detections.read(*results.values())
