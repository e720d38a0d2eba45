"""Recognises the exports of MATE's first release, which have no manifest, by their layout and their records."""

import contextlib
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from mate_data.episode.codec import Summary
from mate_data.episode.lineage import root_of
from mate_data.exports import card
from mate_data.exports.manifest import Manifest, sha256_of
from mate_data.store.statistics import is_by_people, statistics_table, walker_name

_NOT_AN_EXPORT = (OSError, ValueError, LookupError, TypeError, AttributeError)
_MINARI_KEYS = {
    *(
        "total_episodes",
        "total_steps",
        "data_format",
        "jpeg_encoding",
        "observation_space",
        "action_space",
    ),
    *("env_spec", "dataset_id", "algorithm_name", "description", "minari_version", "dataset_size"),
}
_MINARI_DESCRIPTION = re.compile(r"\S+, agent \w+, from MATE joint episodes\. Origin: [a-z, ]+\.")
_MINARI_RECORD_KEYS = {
    "id",
    "total_steps",
    "seed",
    "options",
    "mate_id",
    "task",
    "success",
    "failure",
    "provenance",
}

#: The card as that release wrote it. It must stay so when the one in ``card`` changes.
_CARD = """---
task_categories:
- robotics
tags:
- {library}
- mate
- unitree-g1
- multi-agent
---

# MATE joint episodes, for {library}

Unitree G1 humanoids at shared tasks: {count} episodes in {families} families, as seen by `all` with
`state` observations at 50 Hz. Worlds: {worlds}. Walkers: {walkers}.

A person held the controls in {by_people} of these episodes. A derived episode is a simulated, checked variant of a \
source, and a family is a source with its
variants. `root_origin` says how a family's source was made.

{table}

Episodes are ordered by family. The last 1 episodes are whole families, held out for validation.
"""
#: What a card says that does not follow from the episodes' records: the view, the hours and the split.
_UNKNOWN_PARTS = re.compile(
    r"`(all|robot_\d+)` with\n`(state|pixels|proprio)` observations at \d+ Hz"
    r"|(?<=\d \| )\d+\.\d{3}(?= \|)"
    r"|The last \d+ episodes are whole families, held out for validation\."
    r"|No family is held out here\. Split between families only, or a variant will validate its own source\."
)


def _is_unedited(text: str, library: str, records: Sequence[Mapping[str, Any]]) -> bool:
    episodes = [
        Summary(
            Path(),
            "",
            each["mate_id"],
            each["task"],
            each["success"],
            each["failure"],
            True,
            0,
            each["provenance"],
        )
        for each in records
    ]
    written = _CARD.format(
        library=library,
        count=len(episodes),
        families=len(set(map(root_of, episodes))),
        worlds=card.listing(str(summary.provenance.get("world")) for summary in episodes),
        walkers=card.listing(map(walker_name, episodes)),
        by_people=sum(map(is_by_people, episodes)) or "none",
        table=card.table(statistics_table(episodes)),
    )
    return _UNKNOWN_PARTS.sub("?", text) == _UNKNOWN_PARTS.sub("?", written)


def _manifest(
    library: str, folder: Path, names: Iterable[str], records: Sequence[Mapping[str, Any]]
) -> Manifest:
    files = {name: [sha256_of(folder / name)] for name in names if (folder / name).is_file()}
    path = folder / card.NAME
    if path.is_file() and _is_unedited(path.read_text("utf-8", "replace"), library, records):
        files[card.NAME] = [sha256_of(path)]
    return Manifest(library, files)


def lerobot_export(folder: Path) -> Manifest | None:
    """The files that the dataset's own tables refer to. None if it is no export, or has gained episodes."""
    with contextlib.suppress(*_NOT_AN_EXPORT):
        records = [
            json.loads(line)
            for line in (folder / "meta/mate_episodes.jsonl").read_bytes().splitlines()
        ]
        info = json.loads((folder / "meta/info.json").read_bytes())
        if info["total_episodes"] != len(records) or not all(
            "mate_id" in record for record in records
        ):
            return None
        names = {
            "meta/info.json",
            "meta/stats.json",
            "meta/tasks.parquet",
            "meta/mate_episodes.jsonl",
        }
        for path in folder.glob("meta/episodes/chunk-[0-9][0-9][0-9]/file-[0-9][0-9][0-9].parquet"):
            with path.open("rb") as file:
                episodes = pq.ParquetFile(file).read()
            places = [
                key.removesuffix("/chunk_index")
                for key in episodes.column_names
                if key.endswith("/chunk_index")
            ]
            for place in places:
                suffix = "mp4" if place.startswith("videos/") else "parquet"
                chunks = episodes[f"{place}/chunk_index"].to_pylist()
                for chunk, number in zip(
                    chunks, episodes[f"{place}/file_index"].to_pylist(), strict=True
                ):
                    names.add(f"{place}/chunk-{chunk:03d}/file-{number:03d}.{suffix}")
        if all(re.fullmatch(r"(meta|data|videos)(/\w[\w.-]*)+", name) for name in names):
            return _manifest("LeRobot", folder, names, records)
    return None


def minari_export(folder: Path) -> Manifest | None:
    """Its files, but not metadata that a user has added to. None if it is no export, or has gained episodes."""
    with contextlib.suppress(*_NOT_AN_EXPORT):
        metadata = json.loads((folder / "data/metadata.json").read_bytes())
        if not _MINARI_DESCRIPTION.fullmatch(metadata["description"]):
            return None
        names = ["data/metadata.json"] if metadata.keys() <= _MINARI_KEYS else []
        records = []
        for number in range(metadata["total_episodes"]):
            record = json.loads((folder / f"data/{number}/metadata.json").read_bytes())
            if "mate_id" not in record:
                return None
            records.append(record)
            names += [f"data/{number}/part-0.parquet", f"data/{number}/part-0.arrow"]
            if record.keys() <= _MINARI_RECORD_KEYS:
                names.append(f"data/{number}/metadata.json")
        return _manifest("Minari", folder, names, records)
    return None
