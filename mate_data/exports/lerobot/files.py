"""The files of a LeRobot export. An export in one version may replace one in the other."""

import contextlib
import re
from pathlib import Path

from mate_data.datasets.tables import INFO, STATS
from mate_data.eais.files import unedited_files
from mate_data.exports import first_release
from mate_data.exports.publishing import DatasetFormat
from mate_envs.base.errors import InputError
from mate_envs.base.json_file import read_json

#: LeRobot wants an id, and keeps it nowhere in the dataset.
REPO_ID = "local/mate"
PROVENANCE_FILE = "meta/mate_episodes.jsonl"


def _written_by_groot(folder: Path) -> list[Path]:
    """GR00T writes its own statistics into a dataset that it trains on, and marks them."""
    paths = []
    for path in (folder / STATS, folder / "meta/relative_stats.json"):
        with contextlib.suppress(OSError, InputError):
            if "__fingerprints__" in read_json(path):
                paths.append(path)
    return paths


FILES = DatasetFormat(
    library="LeRobot",
    entry=INFO,
    loaded=re.compile(r"(data|meta/episodes)/[^/]+/[^/]+\.parquet"),
    recognise=first_release.lerobot_export,
    derived=unedited_files,
    caches=_written_by_groot,
)
