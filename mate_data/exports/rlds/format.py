"""An RLDS dataset in the layout of `tfds`: one record for each episode, and two JSON files."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from typing_extensions import override

from mate_data.datasets.tables import Feature
from mate_data.eais.columns import Inputs
from mate_data.eais.weights import dataset_weights
from mate_data.exports.frame_format import FrameFormat, FrameSettings, LastFrame, Parts
from mate_data.exports.frames import Frames
from mate_data.exports.publishing import DatasetFormat
from mate_data.exports.rlds import episode, tfrecord
from mate_data.exports.rlds.episode import METADATA, STEPS, rlds_name
from mate_data.exports.rlds.schema import schema
from mate_envs.base.arrays import Array
from mate_envs.base.errors import InputError
from mate_envs.base.files import sha256_of
from mate_envs.base.json_types import JsonObject

#: `tfds` looks for a dataset in the folder of its version.
VERSION = "1.0.0"
#: Loaders shuffle the files, and read several at once. So many small files mix episodes best.
EPISODES_PER_FILE = 5
#: TensorFlow cannot read a message of 2 GiB.
MAX_EPISODE_BYTES = 2_000_000_000
_NAME = "mate"
_INFO = f"{VERSION}/dataset_info.json"
_SPLITS = ("train", "val")
_SPLIT = f"{METADATA}split"
_WEIGHT = f"{STEPS}eais_weight"


def _written_by_openvla(folder: Path) -> list[Path]:
    """OpenVLA keeps the statistics of a dataset beside its records."""
    return list((folder / VERSION).glob("dataset_statistics_*.json"))


class Rlds(FrameFormat):
    """A shard has one file for each episode, with its message."""

    name = "RLDS"
    files = DatasetFormat(library="RLDS", entry=_INFO, caches=_written_by_openvla)
    records_file = "mate_episodes.jsonl"

    @override
    def write_shard(
        self, folder: Path, episodes: Iterable[Frames], settings: FrameSettings
    ) -> None:
        folder.mkdir()
        for number, frames in enumerate(episodes):
            message = tfrecord.encode_example(episode.record_of(frames))
            if len(message) > MAX_EPISODE_BYTES:
                raise InputError(
                    f"Episode {frames.episode.id} takes {len(message):,} bytes, and RLDS holds "
                    f"up to {MAX_EPISODE_BYTES:,}. Lower --fps or --image-size."
                )
            (folder / f"{number:06d}.example").write_bytes(message)

    @override
    def assemble(self, root: Path, parts: Parts, settings: FrameSettings) -> None:
        sources = [path for shard in parts.shards for path in sorted(shard.iterdir())]
        features = {rlds_name(key): feature for key, feature in settings.features.items()}
        features |= episode.OWN_FEATURES
        features[_SPLIT] = Feature(dtype="string", shape=(1,))
        episodes = [_Episode(source) for source in sources]
        if parts.eais_steps is not None:
            features[_WEIGHT] = Feature(dtype="float32", shape=(1,))
            weights = _eais_weights(sources, settings, parts.eais_steps)
            episodes = list(map(_Episode, sources, weights))

        folder = root / VERSION
        folder.mkdir(parents=True)
        first_held_out = len(episodes) - parts.held_out
        sides = (episodes[:first_held_out], episodes[first_held_out:])
        splits = [
            _write_split(folder, name, side)
            for name, side in zip(_SPLITS, sides, strict=True)
            if side
        ]
        info = {
            "name": _NAME,
            "version": VERSION,
            "description": _description(folder, settings.fps, parts.eais_steps),
            "fileFormat": "tfrecord",
            "splits": splits,
        }
        (root / _INFO).write_text(json.dumps(info, indent=2), encoding="utf-8")
        (folder / "features.json").write_text(json.dumps(schema(features), indent=2), "utf-8")

    @override
    def last_frames(self, root: Path, settings: FrameSettings) -> Iterator[LastFrame]:
        for split in json.loads((root / _INFO).read_bytes())["splits"]:
            file_count = len(split["shardLengths"])
            for number in range(file_count):
                path = root / VERSION / _file_name(split["name"], number, file_count)
                for message in tfrecord.read_records(path):
                    yield episode.last_frame(tfrecord.decode_example(message), settings.features)


@dataclass(frozen=True)
class _Episode:
    source: Path
    weights: Array | None = None

    def message(self, split: str) -> bytes:
        record = tfrecord.decode_example(self.source.read_bytes())
        record[_SPLIT] = [split.encode()]
        if self.weights is not None:
            record[_WEIGHT] = self.weights
        return tfrecord.encode_example(record)


def _description(folder: Path, fps: int, eais_steps: int | None) -> str:
    """OpenVLA reuses the statistics of any dataset with the same text, so it has a hash."""
    digest = hashlib.sha256()
    for path in sorted(folder.iterdir()):
        digest.update(sha256_of(path).encode())
    text = f"MATE joint episodes at {fps} Hz. Content: {digest.hexdigest()[:16]}."
    if eais_steps is not None:
        text += f" EAIS weights for n_action_steps {eais_steps}."
    return text


def _eais_weights(sources: Sequence[Path], settings: FrameSettings, steps: int) -> list[Array]:
    """For each episode, the weight of each step."""
    inputs = Inputs.standard(settings.features)
    parts: dict[str, list[Array]] = {key: [] for key in inputs.all_keys()}
    lengths = []
    for source in sources:
        record = tfrecord.decode_example(source.read_bytes())
        lengths.append(len(record[episode.INSTRUCTION]))
        for key, values in parts.items():
            values.append(np.reshape(record[rlds_name(key)], (lengths[-1], -1)))
    columns = {key: np.concatenate(values) for key, values in parts.items()}
    episode_numbers = np.repeat(np.arange(len(lengths)), lengths)
    recording = inputs.recording(columns, settings.features, episode_numbers)
    weights = dataset_weights(recording, steps, settings.fps).product
    return np.split(weights, np.cumsum(lengths)[:-1])


def _write_split(folder: Path, split: str, episodes: Sequence[_Episode]) -> JsonObject:
    """Returns the split's entry in the dataset's info."""
    starts = range(0, len(episodes), EPISODES_PER_FILE)
    groups = [episodes[start : start + EPISODES_PER_FILE] for start in starts]
    size = 0
    for number, group in enumerate(groups):
        with (folder / _file_name(split, number, len(groups))).open("wb") as file:
            for each in group:
                tfrecord.write_record(file, each.message(split))
            size += file.tell()
    return {
        "name": split,
        "numBytes": str(size),
        "shardLengths": [str(len(group)) for group in groups],
        "filepathTemplate": "{DATASET}-{SPLIT}.{FILEFORMAT}-{SHARD_X_OF_Y}",
    }


def _file_name(split: str, number: int, count: int) -> str:
    return f"{_NAME}-{split}.tfrecord-{number:05d}-of-{count:05d}"
