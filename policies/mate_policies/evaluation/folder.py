"""The folder of an evaluation: attempts as they finish, so that it resumes, then the reports and videos."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mate_data import replay
from mate_data.codec import read_episode
from mate_data.provenance import library_versions
from mate_data.whole_file import written_whole
from mate_envs.errors import InputError
from mate_policies.evaluation.markdown import markdown
from mate_policies.evaluation.team import is_policy
from mate_policies.evaluation.trial import Attempt
from mate_policies.json_file import read_json

RESULT, FORMAT = "result.json", 1
_VIDEO_FPS, _VIDEO_WIDTH = 10, 480


def read_result(path: Path) -> dict[str, Any]:
    """``path`` is an evaluation's folder, or its JSON."""
    result = read_json(path / RESULT if path.is_dir() else path)
    if result.get("format", FORMAT) != FORMAT:
        raise InputError(f"{path} has format {result['format']!r}, and this MATE reads {FORMAT}. Upgrade it.")
    try:
        result["task"], result["options"], result["successes"], [Attempt(**each) for each in result["attempts"]]
    except (LookupError, TypeError) as error:
        raise InputError(f"{path} is not a result of `mate eval`.") from error
    return result


def _may_have_changed(driver: Mapping[str, Any]) -> bool:
    """A function or a server can be another policy under the same name."""
    return is_policy(driver) and "checkpoint_sha256" not in driver


class Folder:
    def __init__(self, path: Path, conditions: Mapping[str, Any], seeds: range, overwrite: bool) -> None:
        self._path, self._log, self._failures = path, path / "attempts.jsonl", path / "failures"
        if path.exists() and not self._log.is_file() and (not path.is_dir() or any(path.iterdir())):
            raise InputError(f"{path} exists and holds no evaluation, so it is left alone. Choose another.")
        lines = self._log.read_text(encoding="utf-8").split("\n")[:-1] if self._log.exists() else []  # whole ones
        heading = json.dumps({**conditions, "first_seed": seeds.start, "versions": library_versions()}, sort_keys=True)
        if overwrite:
            lines = []
            for earlier in [*self._failures.glob("seed-*"), path / RESULT, path / "result.md"]:
                earlier.unlink(missing_ok=True)
        elif lines and lines[0] != heading:
            raise InputError(
                f"{path} holds another evaluation, or one by other library versions. "
                "Choose another, or pass --overwrite to replace it."
            )
        elif (path / RESULT).exists() and (
            any(map(_may_have_changed, conditions["drivers"].values()))
            or len(read_result(path)["attempts"]) > len(seeds)
        ):
            raise InputError(f"{path} holds a finished result. Choose another, or pass --overwrite to replace it.")
        try:
            #: The attempts so far, by seed.
            self.attempts = {each.seed: each for each in (Attempt(**json.loads(line)) for line in lines[1:])}
        except (ValueError, TypeError) as error:
            raise InputError(f"{self._log} is damaged. Pass --overwrite to start again.") from error
        with written_whole(self._log, ".jsonl", overwrite=True) as file:
            file.write("".join(f"{line}\n" for line in [heading, *lines[1:]]).encode())

    def filmed(self) -> int:
        return len({path.stem for path in self._failures.glob("seed-*")})

    def add(self, attempt: Attempt, episode: bytes | None) -> None:
        if episode is not None:
            with written_whole(self._failures / f"seed-{attempt.seed}.h5", ".h5", overwrite=True) as file:
                file.write(episode)
        with self._log.open("a", encoding="utf-8") as log:
            log.write(json.dumps(attempt._asdict()) + "\n")

    def draw_videos(self) -> list[str]:
        """The episodes go when their videos are there: evaluation seeds must not find their way into a store."""
        for path in self._failures.glob("seed-*.h5"):
            episode = read_episode(path)
            frames = replay.frames(episode, replay.video_rows(episode, _VIDEO_FPS), _VIDEO_WIDTH)
            replay.write_video(frames, path.with_suffix(".mp4"), _VIDEO_FPS, overwrite=True)
            path.unlink()
        return sorted(path.relative_to(self._path).as_posix() for path in self._failures.glob("seed-*.mp4"))

    def write(self, result: Mapping[str, Any]) -> None:
        for name, text in ((RESULT, json.dumps(result, indent=2) + "\n"), ("result.md", markdown(result))):
            with written_whole(self._path / name, Path(name).suffix, overwrite=True) as file:
                file.write(text.encode())
