"""What a format of frames, such as LeRobot's or RLDS, must provide to be exported."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from mate_data.datasets.tables import Feature
from mate_data.exports.copies import Copy
from mate_data.exports.frames import Frames
from mate_data.exports.publishing import DatasetFormat
from mate_data.exports.view import View
from mate_envs.base.arrays import Array


@dataclass(frozen=True)
class FrameSettings:
    """What all episodes of an export have in common.

    Attributes:
        view: Whose observations are exported, and which.
        fps: Frames per second.
        features: What each frame holds, by key.
        rendering: The kind of image that the machine which began the export renders.
    """

    view: View
    fps: int
    features: dict[str, Feature]
    rendering: str


@dataclass(frozen=True)
class Parts:
    """What a dataset is assembled from.

    Attributes:
        shards: The folder of each shard, in order.
        copies: The episodes in them, in order.
        held_out: How many of the last episodes are held out for validation.
        eais_steps: If given, the dataset gets the EAIS weights for this `n_action_steps`.
    """

    shards: Sequence[Path]
    copies: Sequence[Copy]
    held_out: int
    eais_steps: int | None


class LastFrame(NamedTuple):
    """The end of an episode, as it is read from a dataset.

    Attributes:
        length: How many frames the episode has.
        task: Its instruction.
        values: By the keys of `Frames`. Images have the shape (height, width, channels), and depth
            is in millimetres.
    """

    length: int
    task: str
    values: Mapping[str, Array]


class FrameFormat(ABC):
    """A format. It is sent to the workers, so it must be picklable.

    Attributes:
        name: Its name in messages.
        files: What must be known of its files to replace an export.
        records_file: Where a dataset has the provenance of each episode.
    """

    name: str
    files: DatasetFormat
    records_file: str

    @abstractmethod
    def write_shard(
        self, folder: Path, episodes: Iterable[Frames], settings: FrameSettings
    ) -> None:
        """Renders a few episodes. This is a worker's job, which may run on another machine.

        Args:
            folder: Where to write them. It does not exist yet, and its parent is for scratch files.
            episodes: The episodes, in order.
            settings: Those of the export.
        """

    @abstractmethod
    def assemble(self, root: Path, parts: Parts, settings: FrameSettings) -> None:
        """Makes a dataset of the shards, and leaves them as they are.

        Args:
            root: The dataset's folder. It does not exist yet, and its parent is for scratch files.
            parts: The shards, and what they hold.
            settings: Those of the export.
        """

    @abstractmethod
    def last_frames(self, root: Path, settings: FrameSettings) -> Iterator[LastFrame]:
        """Reads a dataset back.

        Args:
            root: The folder that `assemble` has filled.
            settings: Those of the export.

        Yields:
            The end of each episode, in order.
        """
