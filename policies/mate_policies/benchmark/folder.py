"""The files of a benchmark result."""

import hashlib
import re
from collections.abc import Iterator
from pathlib import Path

from mate_data.store.locks import LOCK_NAME
from mate_data.store.whole_file import written_whole
from mate_envs.base.errors import InputError
from mate_envs.base.files import sha256_of, user_path
from mate_envs.base.json_file import read_json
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
        self._episodes = self.path / "episodes"
        #: It marks the folder as a result's, and has the hash of all that `write` has written.
        self._written = self.path / "written.sha256"

    def check_is_free(self) -> None:
        """Refuse a folder that holds something else, or a result whose files were edited."""
        if not self._written.is_file():
            is_empty = self.path.is_dir() and {*self.path.iterdir()} <= {self.path / LOCK_NAME}
            if self.path.exists() and not is_empty:
                raise InputError(
                    f"{self.path} exists and holds no benchmark, so it is left alone. "
                    "Choose another."
                )
            return
        hashes = self._written.read_text("ascii", "replace").split()
        for file in (self.result, self.table, self.page):
            if file.exists() and sha256_of(file) not in hashes:
                raise InputError(f"{file} was edited. Rename it, or choose another --out.")

    def earlier_name(self) -> str:
        """Returns the policy's name in the result that is here already, or `""`."""
        return str(read_json(self.result)["name"]) if self.result.exists() else ""

    def claim(self) -> None:
        """Mark the folder as a result's, before anything else is written to it."""
        self._written.touch()

    def write(self, file: Path, text: str) -> None:
        """Write `text` to the `file` of the result, the table or the page."""
        content = text.encode()
        with self._written.open("a", encoding="ascii") as written:
            written.write(hashlib.sha256(content).hexdigest() + "\n")
        with written_whole(file, file.suffix, overwrite=True) as opened:
            opened.write(content)

    def episode(self, case: Case, trial: Trial) -> Path:
        """Returns the file of one `trial` of a `case`."""
        return self._episodes / case.id / f"{trial.name}.h5"

    def video(self, case_id: str, seed: int) -> Path:
        """Returns the video of the whole episode with that `seed` in the case `case_id`."""
        return self.path / "videos" / case_id / f"{Trial(seed).name}.mp4"

    def stored_episodes(self) -> Iterator[Path]:
        """Returns the episodes that any run has written here. A user may keep other files too."""
        return _trial_files(self._episodes, ".h5")

    def clear(self) -> None:
        """Remove all that runs have written here."""
        videos = _trial_files(self.path / "videos", ".mp4")
        for file in [self.result, self.table, self.page, *videos, *self.stored_episodes()]:
            file.unlink(missing_ok=True)


def _trial_files(folder: Path, suffix: str) -> Iterator[Path]:
    return (
        path for path in sorted(folder.glob(f"*/*{suffix}")) if _TRIAL_NAME.fullmatch(path.stem)
    )
