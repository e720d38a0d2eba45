"""Recognises the exports of MATE's first release, which have no manifest, by their content."""

import contextlib
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TypedDict

import pyarrow.parquet as pq

from mate_data.episode.codec import Summary
from mate_data.episode.lineage import root_of
from mate_data.episode.provenance_types import Provenance
from mate_data.exports import card
from mate_data.exports.manifest import Manifest
from mate_data.store.statistics import (
    NO_OPERATOR,
    grouped,
    is_by_people,
    pseudonyms_of,
    tallies,
    walker_name,
)
from mate_envs.base.files import sha256_of

_NOT_AN_EXPORT = (OSError, ValueError, LookupError, TypeError, AttributeError)
_MINARI_KEYS = {
    "total_episodes",
    "total_steps",
    "data_format",
    "jpeg_encoding",
    "observation_space",
    "action_space",
    "env_spec",
    "dataset_id",
    "algorithm_name",
    "description",
    "minari_version",
    "dataset_size",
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

#: The card as that release wrote it. It must stay so when the one in `card` changes.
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

Unitree G1 humanoids at shared tasks: {count} episodes in {families} families, \
as seen by `all` with
`state` observations at 50 Hz. Worlds: {worlds}. Walkers: {walkers}.

A person held the controls in {by_people} of these episodes. \
A derived episode is a simulated, checked variant of a source, and a family is a source with its
variants. `root_origin` says how a family's source was made.

{table}

Episodes are ordered by family. The last 1 episodes are whole families, held out for validation.
"""
#: What a card says that does not follow from the records: the view, the hours and the split.
_UNKNOWN_PARTS = re.compile(
    r"`(all|robot_\d+)` with\n`(state|pixels|proprio)` observations at \d+ Hz"
    r"|(?<=\d \| )\d+\.\d{3}(?= \|)"
    r"|The last \d+ episodes are whole families, held out for validation\."
    r"|No family is held out here\. "
    r"Split between families only, or a variant will validate its own source\."
)
#: The records do not give the hours. This stands for them, as one of the unknown parts.
_ANY_HOURS = "0.000"
#: A file's path that cannot lead out of a LeRobot dataset.
_LEROBOT_PATH = re.compile(r"(meta|data|videos)(/\w[\w.-]*)+")


class _Record(TypedDict):
    """What that release says of each episode."""

    mate_id: str
    task: str
    success: bool
    failure: str
    provenance: Provenance


def lerobot_export(folder: Path) -> Manifest | None:
    """Recognises a LeRobot export.

    Args:
        folder: The folder to look at.

    Returns:
        The files that the dataset's own tables refer to. None if it is no export, or has gained
        episodes.
    """
    with contextlib.suppress(*_NOT_AN_EXPORT):
        lines = (folder / "meta/mate_episodes.jsonl").read_bytes().splitlines()
        records = [json.loads(line) for line in lines]
        info = json.loads((folder / "meta/info.json").read_bytes())
        if info["total_episodes"] != len(records):
            return None
        if not all("mate_id" in record for record in records):
            return None
        names = {
            "meta/info.json",
            "meta/stats.json",
            "meta/tasks.parquet",
            "meta/mate_episodes.jsonl",
        }
        for path in folder.glob("meta/episodes/chunk-[0-9][0-9][0-9]/file-[0-9][0-9][0-9].parquet"):
            names |= _files_named_in(path)
        if all(_LEROBOT_PATH.fullmatch(name) for name in names):
            return _manifest("LeRobot", folder, names, records)
    return None


def minari_export(folder: Path) -> Manifest | None:
    """Recognises a Minari export.

    Args:
        folder: The folder to look at.

    Returns:
        Its files, but for metadata that a user has added to. None if it is no export, or has
        gained episodes.
    """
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


def _files_named_in(episode_table: Path) -> set[str]:
    """LeRobot's table of episodes has a chunk and a file index for each folder of the dataset."""
    with episode_table.open("rb") as file:
        table = pq.ParquetFile(file).read()
    names = set()
    for key in table.column_names:
        if not key.endswith("/chunk_index"):
            continue
        folder = key.removesuffix("/chunk_index")
        suffix = "mp4" if folder.startswith("videos/") else "parquet"
        chunks = table[key].to_pylist()
        numbers = table[f"{folder}/file_index"].to_pylist()
        for chunk, number in zip(chunks, numbers, strict=True):
            names.add(f"{folder}/chunk-{chunk:03d}/file-{number:03d}.{suffix}")
    return names


def _manifest(
    library: str, folder: Path, names: Iterable[str], records: Sequence[_Record]
) -> Manifest:
    files = {name: [sha256_of(folder / name)] for name in names if (folder / name).is_file()}
    path = folder / card.NAME
    if path.is_file() and _is_unedited(path.read_text("utf-8", "replace"), library, records):
        files[card.NAME] = [sha256_of(path)]
    return Manifest(library, files)


def _is_unedited(text: str, library: str, records: Sequence[_Record]) -> bool:
    """Whether a card is the one that the release wrote for these episodes."""
    episodes = [_summary(record) for record in records]
    written = _CARD.format(
        library=library,
        count=len(episodes),
        families=len({root_of(summary) for summary in episodes}),
        worlds=card.listing(str(summary.provenance.get("world")) for summary in episodes),
        walkers=card.listing(map(walker_name, episodes)),
        by_people=sum(map(is_by_people, episodes)) or "none",
        table=card.table(_statistics(episodes)),
    )
    return _UNKNOWN_PARTS.sub("?", text) == _UNKNOWN_PARTS.sub("?", written)


def _statistics(episodes: Sequence[Summary]) -> list[list[str]]:
    """The rows of that release's table, in which each spelling of a pseudonym is an operator."""
    by_spelling = defaultdict(list)
    for summary in episodes:
        for pseudonym in pseudonyms_of(summary) or [NO_OPERATOR]:
            by_spelling[pseudonym].append(summary)
    groupings = {"all": {"": list(episodes)}, **grouped(episodes)}
    groupings["operator"] = {name: by_spelling[name] for name in sorted(by_spelling)}

    rows = [["by", "", "source episodes", "source hours", "derived episodes", "derived hours"]]
    for grouping, groups in groupings.items():
        for group, members in groups.items():
            sources, variants = tallies(members)
            figures = [str(sources.episodes), _ANY_HOURS, str(variants.episodes), _ANY_HOURS]
            rows.append([grouping, group, *figures])
    return rows


def _summary(record: _Record) -> Summary:
    """What a record does not say is left empty."""
    return Summary(
        path=Path(),
        checksum="",
        id=record["mate_id"],
        task=record["task"],
        success=record["success"],
        failure=record["failure"],
        terminated=True,
        ticks=0,
        provenance=record["provenance"],
    )
