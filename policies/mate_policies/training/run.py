"""Starts or resumes ``lerobot-train`` in this process."""

import argparse
import importlib
import json
import logging
import shlex
import sys
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

from mate_data.exports.private_paths import hidden, is_token, revealed
from mate_data.exports.to_lerobot import REPO_ID
from mate_data.store.locks import lock_beside, locked
from mate_envs.base.errors import InputError, MateError
from mate_envs.base.extras import missing_lerobot, require_lerobot
from mate_envs.base.options import whole_number
from mate_policies.json_file import read_json
from mate_policies.tables import Tables
from mate_policies.training.recipe import extras_of, flags_of

#: Nothing leaves the machine unless a recipe or a flag says so.
DEFAULTS = {"dataset.repo_id": REPO_ID, "policy.push_to_hub": False, "trackio.enable": False}
PLUGIN, RECORD = "mate_policies.plugin", "recipe.json"
#: A resumed run may change these. With ``steps``, its learning rate follows the new schedule from there on.
_CHANGEABLE = (
    "steps",
    "save_freq",
    "log_freq",
    "num_workers",
    "policy.device",
    "dataset.root",
    "mate.in_memory",
)
_VALIDATION = {"eval_steps": 1000, "max_eval_samples": 2000}
_LAST = Path("checkpoints/last")


class TrainingError(MateError):
    """LeRobot refused its settings or its data."""


def complete(settings: Mapping[str, Any], dataset: Path | str) -> dict[str, Any]:
    """A recipe's settings with the dataset and the defaults."""
    whole_number("steps", settings.get("steps", 1), 1, 10**9)
    if "policy.path" in settings:  # the checkpoint has its own type, and LeRobot refuses both
        settings = {key: value for key, value in settings.items() if key != "policy.type"}
    sampling = {"sample_weighting.type": "eais"} if extras_of(settings).eais else {}
    validating = _VALIDATION if settings.get("dataset.eval_split") else {}
    return (
        DEFAULTS
        | sampling
        | validating
        | dict(settings)
        | {"dataset.root": str(Tables(dataset).root)}
    )


def _is_same(earlier: object, now: object) -> bool:
    """Of a path on another machine, only the last name is known."""
    return Path(str(earlier)).name == Path(str(now)).name if is_token(earlier) else earlier == now


def _steps_done(record: Mapping[str, Any], out: Path) -> int:
    """Of the run in ``out``, which must be this one."""
    if not (out / _LAST).exists():
        return 0
    earlier = revealed(read_json(out / RECORD)) if (out / RECORD).is_file() else {}
    advice = "Choose another --out, or give the same settings and data to resume it."
    for key in sorted({*earlier, *record} - {*_CHANGEABLE}):
        if not _is_same(earlier.get(key), record.get(key)):
            raise InputError(
                f"{out} holds a run whose {key} is {earlier.get(key)!r}, not {record.get(key)!r}. {advice}"
            )
    done = int(read_json(out / _LAST / "training_state/training_step.json")["step"])
    if done > record.get("steps", done):
        raise InputError(f"{out} holds a run that has done {done} steps already. {advice}")
    return done


def _resuming_flags(settings: Mapping[str, Any], out: Path) -> list[str]:
    changed = {key: value for key, value in settings.items() if key in _CHANGEABLE}
    return [
        f"--config_path={out / _LAST / 'pretrained_model'}",
        "--resume=true",
        *flags_of(changed),
    ]


def _is_record(path: Path) -> bool:
    return path.name == RECORD and b'"data_sha256"' in path.read_bytes()


def _clear(out: Path) -> None:
    """LeRobot wants to make the folder itself."""
    if out.exists():
        if not out.is_dir() or not all(map(_is_record, out.iterdir())):
            raise InputError(
                f"{out} exists, and holds no checkpoint to resume from. Choose another --out."
            )
        (out / RECORD).unlink(missing_ok=True)
        out.rmdir()


def _is_news(record: logging.LogRecord) -> bool:
    """LeRobot begins with hundreds of lines of configuration, which every checkpoint holds as well."""
    return not str(record.msg).startswith("{")


def _script_for(settings: Mapping[str, Any]) -> ModuleType:
    """LeRobot's training script, once it is clear that it accepts the settings."""
    from mate_policies.plugin.hooks import SCRIPT
    from mate_policies.training.checks import check

    script = importlib.import_module(SCRIPT)
    script.register_third_party_plugins()
    check(settings)
    return script


def describe(settings: Mapping[str, Any], out: Path) -> str:
    """The run as a command. Its settings are checked if LeRobot is installed."""
    if not missing_lerobot():
        _script_for(settings)
    words = [
        "lerobot-train",
        f"--env.discover_packages_path={PLUGIN}",
        *flags_of(settings),
        f"--output_dir={out}",
    ]
    return f"{shlex.join(words)}\n# and, from `mate train` alone: {extras_of(settings)}"


def train(settings: Mapping[str, Any], out: Path) -> Path:
    """Returns the last checkpoint's folder. ``settings`` are ``complete``."""
    require_lerobot()
    with locked(out, lock_beside(out)):
        _train(settings, out)
    return out / _LAST / "pretrained_model"


def _train(settings: Mapping[str, Any], out: Path) -> None:
    record = json.loads(json.dumps(dict(settings), default=str))
    record["data_sha256"] = Tables(settings["dataset.root"]).fingerprint()
    done = _steps_done(record, out)
    if done == settings.get("steps"):
        return
    if not done:
        _clear(out)
    flags = [
        *(_resuming_flags(settings, out) if done else flags_of(settings)),
        f"--output_dir={out}",
    ]
    script = _script_for(settings)
    from draccus import ParsingError

    from mate_policies.plugin.hooks import install
    from mate_policies.training.checks import refusal

    def keep_record() -> None:
        out.mkdir(parents=True, exist_ok=True)
        (out / RECORD).write_text(json.dumps(hidden(record), indent=2) + "\n", encoding="utf-8")

    hooks = install(script)
    hooks.extras, hooks.on_start = extras_of(settings), keep_record
    logging.getLogger().addFilter(_is_news)
    given, sys.argv = (
        sys.argv,
        ["lerobot-train", *flags],
    )  # LeRobot reads its flags there, in many places
    try:
        script.main()
    except MateError:
        raise
    except ParsingError as error:
        raise refusal(error) from error
    except (ValueError, ImportError, argparse.ArgumentError, NotImplementedError) as error:
        raise TrainingError(f"LeRobot stopped: {error}") from error
    finally:
        sys.argv = given
