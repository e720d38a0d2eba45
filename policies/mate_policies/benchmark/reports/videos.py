"""Videos of failures, small enough for one page to hold them all."""

import tempfile
from collections.abc import Mapping
from itertools import chain, zip_longest
from pathlib import Path
from typing import NamedTuple

from mate_data.episode.codec import EpisodeFile
from mate_data.jobs.executor import Executor
from mate_data.playback import replay
from mate_data.playback.looks import look_of
from mate_data.store.whole_file import written_whole
from mate_envs.rendering.looks.option import look_config
from mate_policies.benchmark.folder import Folder
from mate_policies.benchmark.protocol import BenchmarkProtocol
from mate_policies.benchmark.result import CaseResult
from mate_policies.benchmark.suites import Case
from mate_policies.benchmark.trial import Trial

_FRAMES_PER_SIMULATED_S = 5
_SPEED_UP = 2
_WIDTH = 400


class Video(NamedTuple):
    """The video of a failed episode."""

    seed: int
    failure: str
    path: Path


def film_failures(
    folder: Folder,
    protocol: BenchmarkProtocol,
    results: Mapping[str, CaseResult],
    count: int,
    executor: Executor,
) -> dict[str, list[Video]]:
    """Render the videos that a result's folder still lacks.

    Args:
        folder: The result's folder.
        protocol: Its suites and tasks.
        results: The figures of each case, by id.
        count: How many failures of each case get a video.
        executor: Where they are rendered.

    Returns:
        The videos of each case, by its id.
    """
    cases = protocol.cases()
    videos = {}
    for case_id, result in results.items():
        videos[case_id] = [
            Video(seed, failure, folder.video(case_id, seed))
            for seed, failure in _failures(result)[:count]
        ]
    missing = [
        (cases[case_id], video)
        for case_id in videos
        for video in videos[case_id]
        if not video.path.exists()
    ]
    jobs = (
        (case, EpisodeFile.at(folder.episode(case, Trial(each.seed)))) for case, each in missing
    )
    for content, (_, video) in zip(executor.map(_film, jobs), missing, strict=True):
        with written_whole(video.path, ".mp4", overwrite=False) as file:
            file.write(content)
    return videos


def _failures(result: CaseResult) -> list[tuple[int, str]]:
    """Seeds with their failures. The first of each kind comes first, by how common the kind is."""
    attempts = result["attempts"]
    by_kind = [
        [each for each in attempts if each["failure"] == kind] for kind in result["failures"]
    ]
    in_turn = chain.from_iterable(zip_longest(*by_kind))
    return [(each["seed"], each["failure"]) for each in in_turn if each is not None]


def _film(job: tuple[Case, EpisodeFile]) -> bytes:
    case, file = job
    episode = file.read()
    frames = replay.frames(
        episode,
        replay.video_rows(episode, _FRAMES_PER_SIMULATED_S),
        _WIDTH,
        look=look_of(episode, look_config(case.options["look"])),
        title=f"{_SPEED_UP}x speed",
    )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "video.mp4")
        replay.write_video(frames, path, _SPEED_UP * _FRAMES_PER_SIMULATED_S)
        return path.read_bytes()
