"""The folder of a training run: which run it holds, and how far that has come."""

import json
from pathlib import Path

from mate_data.datasets.tables import Tables
from mate_data.exports.private_paths import hidden, is_token, public, revealed
from mate_envs.base.errors import InputError
from mate_envs.base.json_file import read_json
from mate_envs.base.json_types import Json
from mate_policies.training.recipe import Settings

#: A resumed run may change these. With `steps`, its learning rate follows the new schedule from
#: there on.
CHANGEABLE = (
    "steps",
    "save_freq",
    "log_freq",
    "num_workers",
    "policy.device",
    "dataset.root",
    "mate.in_memory",
)
_RECORD = "recipe.json"
_ADVICE = "Choose another --out, or give the same settings and data to resume it."


class RunFolder:
    """The folder that a run is about to write to.

    Args:
        path: The folder. It need not exist.
        settings: The run's complete settings.

    Attributes:
        path: The folder.
        last_model: The folder of the model in the last checkpoint.
    """

    def __init__(self, path: Path, settings: Settings) -> None:
        self.path = path
        self._last = path / "checkpoints/last"
        self.last_model = self._last / "pretrained_model"
        self._record: dict[str, Json] = json.loads(json.dumps(dict(settings), default=str))
        self._record["data_sha256"] = Tables(str(settings["dataset.root"])).fingerprint()

    def steps_done(self) -> int:
        """Returns the step of the last checkpoint, or 0. Refuses a folder with another run."""
        if not self._last.exists():
            return 0
        self._check_same_run()
        progress = read_json(self._last / "training_state/training_step.json")
        done = int(str(progress["step"]))
        wanted = self._record.get("steps")
        if isinstance(wanted, int) and done > wanted:
            raise InputError(
                f"{self.path} holds a run that has done {done} steps already. {_ADVICE}"
            )
        return done

    def clear(self) -> None:
        """Removes a folder that has at most our record, since LeRobot wants to make it itself."""
        if not self.path.exists():
            return
        if not self.path.is_dir() or not all(map(_is_record, self.path.iterdir())):
            raise InputError(
                f"{self.path} exists, and holds no checkpoint to resume from. Choose another --out."
            )
        (self.path / _RECORD).unlink(missing_ok=True)
        self.path.rmdir()

    def write_record(self) -> None:
        """Writes the settings and the dataset's hash, by which the run is recognised later."""
        self.path.mkdir(parents=True, exist_ok=True)
        text = json.dumps(hidden(self._record), indent=2)
        (self.path / _RECORD).write_text(text + "\n", encoding="utf-8")

    def _check_same_run(self) -> None:
        file = self.path / _RECORD
        earlier = revealed(read_json(file)) if file.is_file() else {}
        for key in sorted({*earlier, *self._record} - set(CHANGEABLE)):
            old = earlier.get(key)
            new = self._record.get(key)
            if not _is_same(old, new):
                raise InputError(
                    f"{self.path} holds a run whose {key} is {old!r}, not {new!r}. {_ADVICE}"
                )


def _is_same(old: Json, new: Json) -> bool:
    if is_token(old):  # of a path on another machine, only the last name is known
        return Path(str(old)).name == Path(public(str(new))).name
    return old == new


def _is_record(path: Path) -> bool:
    return path.name == _RECORD and b'"data_sha256"' in path.read_bytes()
