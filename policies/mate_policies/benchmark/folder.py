"""The files of a benchmark result."""

import re
from collections.abc import Iterator
from pathlib import Path

from mate_envs.base.files import user_path
from mate_policies.benchmark.suites import Case
from mate_policies.benchmark.trial import Trial

_TRIAL_NAME = re.compile(r"(phase-\d+-)?seed-\d+")


class Folder:
    """Says where each file lies. Each episode holds its own outcome, so a run resumes from them.

    Args:
        path: The result's folder.

    Attributes:
        result: The figures, as JSON.
        table: The LaTeX table.
        page: The HTML page.
    """

    def __init__(self, path: str | Path) -> None:
        self.path = user_path(path)
        self.result = self.path / "benchmark.json"
        self.table = self.path / "table.tex"
        self.page = self.path / "index.html"
        self.episodes = self.path / "episodes"

    def episode(self, case: Case, trial: Trial) -> Path:
        """Returns the file of one `trial` of a `case`."""
        return self.episodes / case.id / f"{trial.name}.h5"

    def video(self, case_id: str, seed: int) -> Path:
        """Returns the video of the whole episode with that `seed` in the case `case_id`."""
        return self.path / "videos" / case_id / f"{Trial(seed).name}.mp4"

    def stored_episodes(self) -> Iterator[Path]:
        """Returns the episodes that any run has written here. A user may keep other files too."""
        return _trial_files(self.episodes, ".h5")

    def clear(self) -> None:
        """Remove all that runs have written here."""
        videos = _trial_files(self.path / "videos", ".mp4")
        for file in [self.result, self.table, self.page, *videos, *self.stored_episodes()]:
            file.unlink(missing_ok=True)


def _trial_files(folder: Path, suffix: str) -> Iterator[Path]:
    return (
        path for path in sorted(folder.glob(f"*/*{suffix}")) if _TRIAL_NAME.fullmatch(path.stem)
    )
