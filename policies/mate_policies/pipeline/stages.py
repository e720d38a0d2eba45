"""The folder of a run: which stages it holds, with which settings, and a log of their progress."""

import json
import logging
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path
from typing import TypedDict, cast

from mate_data.exports.private_paths import public
from mate_envs.base.errors import InputError
from mate_envs.base.files import replacing
from mate_envs.base.json_file import read_json
from mate_envs.base.json_types import JsonObject

LOG_FILE = "train.log"
_RECORD = "stages.json"
_REPORT_EVERY_S = 30

#: `Stages` writes what this logger gets to the run's log file. A command also shows it.
LOGGER = logging.getLogger("mate.train")
LOGGER.setLevel(logging.INFO)
LOGGER.propagate = False


class _StageRecord(TypedDict):
    settings: JsonObject
    done: bool
    #: The time that it has taken, up to its last line in the log.
    seconds: float


class Stages:
    """The stages of one run. Each has a folder of its name, and deleting that folder undoes it.

    Args:
        folder: The run's folder. It must be new, empty, or that of an earlier run.
        settings: By stage, in their order: the settings that it adds to those of the stages before.
            Stages in different subfolders, such as `robot_0/dataset`, do not depend on each other.

    Raises:
        InputError: The folder holds something else, or a stage with other settings.
    """

    def __init__(self, folder: Path, settings: dict[str, JsonObject]) -> None:
        self.folder = folder
        self.log: logging.Handler = logging.NullHandler()
        earlier = _read_records(folder)
        self._records: dict[str, _StageRecord] = {}
        for name, added in settings.items():
            sources = _sources(name, self._records)
            inherited = self._records[sources[-1]]["settings"] if sources else {}
            so_far = inherited | json.loads(json.dumps(public(added)))
            self._records[name] = _StageRecord(settings=so_far, done=False, seconds=0)
            if name in earlier and (folder / name).exists():
                _check_same_settings(folder / name, earlier[name]["settings"], so_far)
                self._records[name] = earlier[name]
        self._check_order()
        self._name = ""
        self._last_line_s = 0.0
        self._first_report: tuple[float, int] | None = None

    def _check_order(self) -> None:
        """A stage that is made again may differ from what later stages were made from."""
        for name in self._records:
            gone = [stage for stage in _sources(name, self._records) if not self.is_done(stage)]
            if gone and (self.folder / name).exists():
                raise InputError(
                    f"{self.folder / name} was made from {gone[0]}, which is gone. "
                    f"Delete it too, or put {gone[0]} back."
                )

    def is_done(self, name: str) -> bool:
        """Whether the stage `name` has ended."""
        return self._records[name]["done"]

    @contextmanager
    def logging_to_file(self) -> Iterator[None]:
        """Yields nothing. During the block, `log` appends to the run's log file."""
        self._write_records()
        handler = logging.FileHandler(self.folder / LOG_FILE, encoding="utf-8")
        handler.setLevel(logging.INFO)  # LeRobot lets every library's debugging lines through
        handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
        LOGGER.addHandler(handler)
        self.log = handler
        try:
            yield
        finally:
            LOGGER.removeHandler(handler)
            handler.close()

    @contextmanager
    def running(self, name: str) -> Iterator[Path]:
        """Yields the folder of the stage `name`, which is done if the block ends normally."""
        self._name = name
        self._last_line_s = time.monotonic()
        self._first_report = None
        self.say("begins")
        try:
            yield self.folder / name
        except BaseException:
            self.say("stopped. The same command resumes it.")
            raise
        self._count_time()
        self._records[name]["done"] = True
        self.say(f"done, in {self._records[name]['seconds'] / 60:.1f} min")

    def say(self, text: str) -> None:
        """Log a line of `text` about the stage that is running."""
        number = list(self._records).index(self._name) + 1
        LOGGER.info("[%d/%d] %s: %s", number, len(self._records), self._name, text)
        self._count_time()
        self._write_records()

    def report(self, done: int, total: int, detail: str = "") -> None:
        """Log now and then that `done` of `total` things are done, with any `detail`."""
        now_s = time.monotonic()
        first_s, first_done = self._first_report or (now_s, done)
        if now_s - first_s < 1:  # a resumed stage first goes through what it has, in no time
            first_done = done
        self._first_report = (first_s, first_done)
        if now_s - self._last_line_s >= _REPORT_EVERY_S and done > first_done:
            left_s = (total - done) * (now_s - first_s) / (done - first_done)
            self.say(f"{done} of {total}{detail}, {left_s / 60:.0f} min left")

    def _count_time(self) -> None:
        now_s = time.monotonic()
        record = self._records[self._name]
        record["seconds"] = round(record["seconds"] + now_s - self._last_line_s, 1)
        self._last_line_s = now_s

    def _write_records(self) -> None:
        with replacing(self.folder / _RECORD) as file:
            file.write(json.dumps(self._records, indent=2).encode() + b"\n")


def _sources(name: str, stages: Iterable[str]) -> list[str]:
    """The `stages` before `name` that it is made from: the shared ones, and those of its folder."""
    folders = ("", name.rpartition("/")[0])
    earlier = takewhile(lambda stage: stage != name, stages)
    return [stage for stage in earlier if stage.rpartition("/")[0] in folders]


def _read_records(folder: Path) -> dict[str, _StageRecord]:
    if (folder / _RECORD).is_file():
        return cast(dict[str, _StageRecord], read_json(folder / _RECORD))
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} exists, and holds no run to resume. Choose another --out.")
    return {}


def _check_same_settings(stage: Path, earlier: JsonObject, settings: JsonObject) -> None:
    for key in sorted({*earlier, *settings}):
        old = earlier.get(key)
        new = settings.get(key)
        if old != new:
            raise InputError(
                f"{stage} was made with {key} = {old!r:.200}, not {new!r:.200}. Choose another "
                "--out, give the same settings to resume, or delete that folder to make it again."
            )
