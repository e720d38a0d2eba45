"""LeRobot's writer, set up for an export. Importing this module imports LeRobot."""

import copy
from collections.abc import Mapping
from pathlib import Path

from lerobot.configs.video import DepthEncoderConfig, RGBEncoderConfig
from lerobot.datasets.dataset_metadata import LeRobotDatasetMetadata
from lerobot.datasets.dataset_writer import DatasetWriter
from lerobot.datasets.video_utils import StreamingVideoEncoder
from typing_extensions import override

from mate_data.datasets.tables import Feature
from mate_data.exports import video
from mate_data.exports.frames import ROBOT_TYPE

_DEPTH_OPTIONS = {"x265-params": "bframes=0:lossless=1:log-level=error"}


class _MetadataWithoutStatistics(LeRobotDatasetMetadata):
    """LeRobot's statistics cannot be saved for an episode of one frame, so the export adds ours."""

    @override
    def save_episode(
        self,
        episode_index: int,
        episode_length: int,
        episode_tasks: list[str],
        episode_stats: Mapping[str, object],
        episode_metadata: Mapping[str, object],
    ) -> None:
        super().save_episode(episode_index, episode_length, episode_tasks, {}, episode_metadata)

    @override
    def get_task_index(self, task: str) -> int | None:
        """LeRobot asks for every frame, and its own look-up builds a row of a table each time."""
        return int(self.tasks.at[task, "task_index"]) if task in self.tasks.index else None


def new_writer(repo_id: str, root: Path, fps: int, features: dict[str, Feature]) -> DatasetWriter:
    """Begins a dataset that has no statistics, and whose videos are encoded as the frames come.

    Args:
        repo_id: The dataset's id.
        root: Its folder, which must not exist.
        fps: Frames per second.
        features: What each frame holds, by key.

    Returns:
        The writer. Call its `finalize` after the last episode.
    """
    metadata = _MetadataWithoutStatistics.create(
        repo_id, fps, copy.deepcopy(features), robot_type=ROBOT_TYPE, root=root
    )
    rgb = RGBEncoderConfig(
        vcodec="h264",
        crf=video.CRF,
        preset=video.PRESET,
        g=video.KEYFRAME_INTERVAL,
        extra_options=dict(video.X264_OPTIONS),
    )
    depth = DepthEncoderConfig(extra_options=_DEPTH_OPTIONS)
    encoder = None
    if metadata.video_keys:
        encoder = StreamingVideoEncoder(
            fps=fps, rgb_encoder=rgb, depth_encoder=depth, drop_on_full=False
        )
    return DatasetWriter(
        meta=metadata,
        root=metadata.root,
        rgb_encoder=rgb,
        depth_encoder=depth,
        encoder_threads=None,
        batch_encoding_size=1,
        streaming_encoder=encoder,
    )
