"""The folder of an evaluation: attempts as they finish, so that it resumes, then the reports and videos."""

import contextlib
import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from mate_data.episode.codec import read_episode
from mate_data.episode.provenance import has_unknown_weights
from mate_data.jobs.versions import library_versions
from mate_data.playback import replay
from mate_data.store.locks import LOCK_NAME, locked
from mate_data.store.whole_file import written_whole
from mate_envs.base.errors import InputError
from mate_policies.evaluation.markdown import markdown
from mate_policies.evaluation.trial import Attempt, Rollout
from mate_policies.json_file import read_json

RESULT, REPORT, LOG = "result.json", "result.md", "attempts.jsonl"
FORMAT = 1
_NEEDED = {"task", "options", "agent", "drivers", "successes", "attempts"}
_VIDEO_FPS, _VIDEO_WIDTH = 10, 480
_START_AGAIN = "Choose another, or pass --overwrite to replace it."


def read_result(path: Path) -> dict[str, Any]:
    """``path`` is an evaluation's folder, or its JSON."""
    result = read_json(path / RESULT if path.is_dir() else path)
    if result.get("format", FORMAT) != FORMAT:
        raise InputError(
            f"{path} has format {result['format']!r}, and this MATE reads {FORMAT}. Upgrade it."
        )
    try:
        is_result = result.keys() >= _NEEDED and all(Attempt(**each) for each in result["attempts"])
    except TypeError:
        is_result = False
    if not is_result:
        raise InputError(f"{path} is not a result of `mate eval`.")
    return result


def _is_foreign(path: Path) -> bool:
    """Whether something other than an evaluation lies there."""
    if (path / LOG).is_file():
        with (path / LOG).open("rb") as log:
            return b'"first_seed"' not in log.readline()
    return path.exists() and (
        not path.is_dir() or any(each.name != LOCK_NAME for each in path.iterdir())
    )


@contextlib.contextmanager
def opened(
    path: Path, conditions: Mapping[str, Any], seeds: range, overwrite: bool
) -> Iterator["Folder"]:
    """The folder, which no other command can write to meanwhile."""
    if _is_foreign(path):
        raise InputError(
            f"{path} exists and holds no evaluation, so it is left alone. Choose another."
        )
    with locked(path, path / LOCK_NAME):
        yield Folder(path, conditions, seeds, overwrite)


class Folder:
    """It takes up an earlier evaluation only under the same conditions."""

    def __init__(
        self, path: Path, conditions: Mapping[str, Any], seeds: range, overwrite: bool
    ) -> None:
        self._path = path
        self._log = path / LOG
        self._is_unidentified = any(map(has_unknown_weights, conditions["drivers"].values()))
        #: The attempts so far, by seed.
        self.attempts: dict[int, Attempt] = {}
        self._actions_sha256: dict[int, str | None] = {}
        self._check_report_is_unedited()
        heading = json.dumps(
            {**conditions, "first_seed": seeds.start, "versions": library_versions()},
            sort_keys=True,
        )
        if overwrite:
            self._clear()
        lines = [] if overwrite else self._earlier_lines(heading, seeds)
        with written_whole(self._log, ".jsonl", overwrite=True) as file:
            file.write("".join(f"{line}\n" for line in [heading, *lines]).encode())

    def _check_report_is_unedited(self) -> None:
        report = self._path / REPORT
        if not report.exists():
            return
        if (
            not (self._path / RESULT).exists()
            or report.read_bytes() != markdown(read_result(self._path)).encode()
        ):
            raise InputError(
                f"{report} does not match its {RESULT}, so it may hold your edits. Rename it, or choose another folder."
            )

    def _clear(self) -> None:
        for file in [
            *self._failures(".h5"),
            *self._failures(".mp4"),
            self._path / REPORT,
            self._path / RESULT,
        ]:
            file.unlink(missing_ok=True)

    def _earlier_lines(self, heading: str, seeds: range) -> list[str]:
        if not self._log.exists():
            return []
        first, *lines = self._log.read_text(encoding="utf-8").split("\n")[:-1] or [
            heading
        ]  # the whole lines
        if first != heading:
            raise InputError(
                f"{self._path} holds another evaluation, or one by other library versions. {_START_AGAIN}"
            )
        is_finished = (self._path / RESULT).exists()
        if is_finished and (
            self._is_unidentified or len(read_result(self._path)["attempts"]) > len(seeds)
        ):
            raise InputError(f"{self._path} holds a finished result. {_START_AGAIN}")
        try:
            for entry in map(json.loads, lines):
                self._actions_sha256[entry["seed"]] = entry.pop("actions_sha256", None)
                self.attempts[entry["seed"]] = Attempt(**entry)
        except (ValueError, TypeError, KeyError) as error:
            raise InputError(f"{self._log} is damaged. Pass --overwrite to start again.") from error
        return lines

    @property
    def seed_to_repeat(self) -> int | None:
        """A function or a server must repeat this attempt, to show that it is still the same policy."""
        return max(self.attempts) if self._is_unidentified and self.attempts else None

    def check_repeated(self, rollout: Rollout) -> None:
        """Refuse to go on unless that attempt had the same actions as before."""
        if rollout.actions_sha256 != self._actions_sha256[rollout.attempt.seed]:
            raise InputError(
                f"The policy acts differently on seed {rollout.attempt.seed} than when {self._path} was begun, so its "
                f"weights may have changed. {_START_AGAIN} A policy that samples can resume only if it gives its "
                "checkpoint_sha256: see docs/benchmark.md."
            )

    def _failures(self, suffix: str) -> list[Path]:
        """Ours alone: a user may keep other files beside them."""
        files = (self._path / "failures").glob(f"*{suffix}")
        return sorted(file for file in files if re.fullmatch(r"seed-\d+", file.stem))

    def filmed(self) -> int:
        return len({file.stem for file in self._failures(".h5") + self._failures(".mp4")})

    def add(self, rollout: Rollout, film: bool) -> None:
        attempt = rollout.attempt
        if film and rollout.episode is not None:
            with written_whole(
                self._path / f"failures/seed-{attempt.seed}.h5", ".h5", overwrite=True
            ) as file:
                file.write(rollout.episode)
        with self._log.open("a", encoding="utf-8") as log:
            log.write(
                json.dumps(attempt._asdict() | {"actions_sha256": rollout.actions_sha256}) + "\n"
            )

    def draw_videos(self) -> list[str]:
        """The episodes go when their videos are there: evaluation seeds must not find their way into a store."""
        for path in self._failures(".h5"):
            episode = read_episode(path)
            frames = replay.frames(episode, replay.video_rows(episode, _VIDEO_FPS), _VIDEO_WIDTH)
            replay.write_video(frames, path.with_suffix(".mp4"), _VIDEO_FPS, overwrite=True)
            path.unlink()
        return [path.relative_to(self._path).as_posix() for path in self._failures(".mp4")]

    def write(self, result: Mapping[str, Any]) -> None:
        self._check_report_is_unedited()
        (self._path / REPORT).unlink(
            missing_ok=True
        )  # so that no kill leaves it beside another result
        for name, text in (
            (RESULT, json.dumps(result, indent=2) + "\n"),
            (REPORT, markdown(result)),
        ):
            with written_whole(self._path / name, Path(name).suffix, overwrite=True) as file:
                file.write(text.encode())
