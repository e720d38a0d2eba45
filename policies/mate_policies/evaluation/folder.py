"""An evaluation's folder: a log of attempts, from which it resumes, then reports and videos."""

import contextlib
import json
import re
from collections.abc import Iterator
from pathlib import Path

from mate_data.episode.codec import read_episode
from mate_data.episode.provenance import has_unknown_weights
from mate_data.jobs.versions import library_versions
from mate_data.playback import replay
from mate_data.playback.looks import look_of
from mate_data.store.locks import LOCK_NAME, locked
from mate_data.store.whole_file import written_whole
from mate_envs.base.errors import InputError
from mate_envs.rendering.looks.option import PLAIN, LookConfig
from mate_envs.rendering.options import RenderOptions
from mate_policies.evaluation.markdown import markdown
from mate_policies.evaluation.result import FILE, Attempt, Conditions, Result, read_result
from mate_policies.evaluation.rollout import Rollout

#: Its first line has the conditions, and each further line one attempt.
LOG = "attempts.jsonl"
REPORT = "result.md"
_FAILURES = "failures"
_VIDEO_FPS = 10
_VIDEO_WIDTH = 480
_START_AGAIN = "Choose another, or pass --overwrite to replace it."


@contextlib.contextmanager
def open_folder(
    path: Path, conditions: Conditions, seeds: range, overwrite: bool
) -> Iterator["Folder"]:
    """Open an evaluation's folder, and keep other commands from writing to it meanwhile.

    Args:
        path: A folder that is new, empty, or from an earlier evaluation.
        conditions: The conditions of this evaluation.
        seeds: Its seeds.
        overwrite: Whether to replace an earlier evaluation, and not resume it.

    Yields:
        The folder.
    """
    if _holds_something_else(path):
        raise InputError(
            f"{path} exists and holds no evaluation, so it is left alone. Choose another."
        )
    with locked(path, path / LOCK_NAME):
        yield Folder(path, conditions, seeds, overwrite)


def _holds_something_else(path: Path) -> bool:
    if (path / LOG).is_file():
        with (path / LOG).open("rb") as log:
            return b'"first_seed"' not in log.readline()
    if path.is_dir():
        return any(file.name != LOCK_NAME for file in path.iterdir())
    return path.exists()


class Folder:
    """An evaluation's files. It resumes an earlier evaluation only under the same conditions.

    `open_folder` makes one, and describes the arguments.

    Attributes:
        attempts: The attempts that an earlier run finished, by seed.
    """

    def __init__(self, path: Path, conditions: Conditions, seeds: range, overwrite: bool) -> None:
        self._path = path
        self._log = path / LOG
        self._report = path / REPORT
        self._result = path / FILE
        self._has_unknown_weights = any(map(has_unknown_weights, conditions["drivers"].values()))
        self.attempts: dict[int, Attempt] = {}
        self._actions_sha256: dict[int, str | None] = {}

        self._check_report_is_unedited()
        header = {**conditions, "first_seed": seeds.start, "versions": library_versions()}
        if header.get("look") == PLAIN:  # as in the logs that were begun before there were looks
            del header["look"]
        lines = [json.dumps(header, sort_keys=True)]
        if overwrite:
            self._clear()
        elif self._log.exists():
            lines += self._resume(lines[0], seeds)
        # Writing the log again drops a last line that an interruption cut short.
        _write_text(self._log, "\n".join(lines) + "\n")

    def _check_report_is_unedited(self) -> None:
        if not self._report.exists():
            return
        if self._result.exists():
            expected = markdown(read_result(self._path))
            if self._report.read_bytes() == expected.encode():
                return
        raise InputError(
            f"{self._report} does not match its {FILE}, so it may hold your edits. "
            "Rename it, or choose another folder."
        )

    def _clear(self) -> None:
        for file in [*self._failures(".h5"), *self._failures(".mp4"), self._report, self._result]:
            file.unlink(missing_ok=True)

    def _resume(self, header: str, seeds: range) -> list[str]:
        """Read the earlier attempts. Returns their lines of the log."""
        *whole_lines, _unfinished_line = self._log.read_text(encoding="utf-8").split("\n")
        if whole_lines and whole_lines[0] != header:
            raise InputError(
                f"{self._path} holds another evaluation, such as one in another look, or one by "
                f"other library versions. {_START_AGAIN}"
            )
        if self._result.exists() and not self._can_extend_result(seeds):
            raise InputError(f"{self._path} holds a finished result. {_START_AGAIN}")
        attempt_lines = whole_lines[1:]
        try:
            for line in attempt_lines:
                entry = json.loads(line)
                seed = entry["seed"]
                self._actions_sha256[seed] = entry.pop("actions_sha256", None)
                self.attempts[seed] = Attempt(**entry)
        except (ValueError, TypeError, KeyError) as error:
            raise InputError(f"{self._log} is damaged. Pass --overwrite to start again.") from error
        return attempt_lines

    def _can_extend_result(self, seeds: range) -> bool:
        if self._has_unknown_weights:
            return False
        return len(read_result(self._path)["attempts"]) <= len(seeds)

    @property
    def seed_to_repeat(self) -> int | None:
        """The attempt that a function or a server must repeat, to show that it is unchanged."""
        if self._has_unknown_weights and self.attempts:
            return max(self.attempts)
        return None

    def check_repeated(self, rollout: Rollout) -> None:
        """Refuse to go on unless `rollout` has the same actions as the earlier one of its seed."""
        seed = rollout.attempt.seed
        if rollout.actions_sha256 != self._actions_sha256[seed]:
            raise InputError(
                f"The policy acts differently on seed {seed} than when {self._path} was begun, so "
                f"its weights may have changed. {_START_AGAIN} A policy that samples can resume "
                "only if it gives its checkpoint_sha256: see docs/how_to/evaluate.md."
            )

    def _failures(self, suffix: str) -> list[Path]:
        """The files that evaluations wrote. A user may keep others beside them."""
        files = (self._path / _FAILURES).glob(f"*{suffix}")
        return sorted(file for file in files if re.fullmatch(r"seed-\d+", file.stem))

    def kept_failures(self) -> int:
        """Returns how many failures have a video, or an episode from which one will be rendered."""
        return len({file.stem for file in self._failures(".h5") + self._failures(".mp4")})

    def add(self, rollout: Rollout, keep_failure: bool) -> None:
        """Log a `rollout`. With `keep_failure`, also keep its episode for a video, if it failed."""
        attempt = rollout.attempt
        if keep_failure and rollout.episode is not None:
            path = self._path / _FAILURES / f"seed-{attempt.seed}.h5"
            with written_whole(path, ".h5", overwrite=True) as file:
                file.write(rollout.episode)
        entry = {**attempt.record(), "actions_sha256": rollout.actions_sha256}
        with self._log.open("a", encoding="utf-8") as log:
            log.write(json.dumps(entry) + "\n")

    def render_videos(self, look: LookConfig, renderer: str) -> list[str]:
        """Replace each kept episode with its video.

        The episodes are deleted, since evaluation seeds must not find their way into a store.

        Args:
            look: The evaluation's look. A video shows the room that the policy saw.
            renderer: The evaluation's renderer.

        Returns:
            The paths of all videos, inside the folder.
        """
        for path in self._failures(".h5"):
            episode = read_episode(path)
            frames = replay.frames(
                episode,
                replay.video_rows(episode, _VIDEO_FPS),
                _VIDEO_WIDTH,
                options=RenderOptions(renderer=renderer),
                look=look_of(episode, look),
            )
            replay.write_video(frames, path.with_suffix(".mp4"), _VIDEO_FPS, overwrite=True)
            path.unlink()
        return [path.relative_to(self._path).as_posix() for path in self._failures(".mp4")]

    def write(self, result: Result) -> None:
        """Write `result` as JSON and as Markdown."""
        self._check_report_is_unedited()
        report = markdown(result)
        # The report goes first, so that an interruption cannot leave it beside another result.
        self._report.unlink(missing_ok=True)
        _write_text(self._result, json.dumps(result, indent=2) + "\n")
        _write_text(self._report, report)


def _write_text(path: Path, text: str) -> None:
    with written_whole(path, path.suffix, overwrite=True) as file:
        file.write(text.encode())
