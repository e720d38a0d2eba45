"""Starts or resumes `lerobot-train` in this process."""

import argparse
import importlib
import logging
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType

from mate_data.datasets.tables import STATE, Tables
from mate_data.exports.lerobot.files import REPO_ID
from mate_data.store.locks import lock_beside, locked
from mate_envs.base.errors import MateError
from mate_envs.base.extras import missing_lerobot, require_lerobot
from mate_envs.base.json_types import Json
from mate_envs.base.options import whole_number
from mate_policies.training.folder import CHANGEABLE, RunFolder
from mate_policies.training.recipe import Settings, extras_of, flags_of

PLUGIN = "mate_policies.plugin"
#: Nothing leaves the machine unless a recipe or a flag says so.
DEFAULTS: Settings = {
    "dataset.repo_id": REPO_ID,
    "policy.push_to_hub": False,
    "trackio.enable": False,
}
_VALIDATION_DEFAULTS: Settings = {"eval_steps": 1000, "max_eval_samples": 2000}


class TrainingError(MateError):
    """LeRobot refused its settings or its data."""


def complete(settings: Settings, dataset: Path | str) -> dict[str, Json]:
    """Adds the dataset and the defaults to a recipe's settings.

    Args:
        settings: Those of a recipe. `policy.ignored_state` may name entries of the state.
        dataset: A folder, or the id of a dataset in LeRobot's download folder.

    Returns:
        The settings for `train` and `describe`.
    """
    completed = _with_defaults(settings)
    tables = Tables(dataset)
    completed["dataset.root"] = str(tables.root)
    ignored = completed.get("policy.ignored_state")
    if isinstance(ignored, list):
        completed["policy.ignored_state"] = _state_indices(ignored, tables)
    return completed


def _with_defaults(settings: Settings) -> dict[str, Json]:
    whole_number("steps", settings.get("steps", 1), 1, 10**9)
    completed = dict(DEFAULTS)
    if extras_of(settings).eais:
        completed["sample_weighting.type"] = "eais"
    if settings.get("dataset.eval_split"):
        completed.update(_VALIDATION_DEFAULTS)
    completed.update(settings)
    if "policy.path" in completed:  # the checkpoint has its own type, and LeRobot refuses both
        completed.pop("policy.type", None)
    return completed


def check_without_dataset(settings: Settings) -> None:
    """Refuses what is wrong with a recipe's `settings`, as far as that shows without the data."""
    completed = _with_defaults(settings)
    completed.pop("policy.ignored_state", None)  # only the dataset can turn its names into indices
    _checked_script(completed)


def describe(settings: Settings, out: Path) -> str:
    """Describes a run without starting it. Checks its settings if LeRobot is installed.

    Args:
        settings: The result of `complete`.
        out: The run's folder.

    Returns:
        The `lerobot-train` command, and a comment with the options that only `mate train` has.
    """
    if not missing_lerobot():
        _checked_script(settings)
    words = [
        "lerobot-train",
        f"--env.discover_packages_path={PLUGIN}",
        *flags_of(settings),
        f"--output_dir={out}",
    ]
    return f"{shlex.join(words)}\n# and, from `mate train` alone: {extras_of(settings)}"


def train(settings: Settings, out: Path, log: logging.Handler | None = None) -> Path:
    """Trains a policy, or resumes the same run from its last checkpoint.

    Args:
        settings: The result of `complete`.
        out: The run's folder.
        log: It also gets the lines that LeRobot logs.

    Returns:
        The folder of the model in the last checkpoint.
    """
    require_lerobot()
    with locked(out, lock_beside(out)):
        folder = RunFolder(out, settings)
        done = folder.steps_done()
        if not done:
            folder.clear()
            _run_script(settings, flags_of(settings), folder, log)
        elif done != settings.get("steps"):
            changes = {key: value for key, value in settings.items() if key in CHANGEABLE}
            flags = [f"--config_path={folder.last_model}", "--resume=true", *flags_of(changes)]
            _run_script(settings, flags, folder, log)
    return folder.last_model


def _state_indices(entries: Sequence[Json], tables: Tables) -> list[Json]:
    """Replaces names by their indices in this dataset, which depend on its action layout."""
    # In a dataset of all robots, a name has its robot in front.
    names = [name.rpartition(".")[2] for name in tables.names(STATE)]
    indices: list[Json] = []
    for entry in entries:
        if not isinstance(entry, str):
            indices.append(entry)
        elif entry in names:
            indices += [index for index, name in enumerate(names) if name == entry]
        else:
            logging.warning("ignored_state has %r, which %s does not have.", entry, STATE)
    return indices


def _checked_script(settings: Settings) -> ModuleType:
    """LeRobot's training script, once it is clear that it accepts the settings."""
    from mate_policies.plugin.hooks import SCRIPT
    from mate_policies.training.checks import check

    script = importlib.import_module(SCRIPT)
    script.register_third_party_plugins()
    check(settings)
    return script


def _run_script(
    settings: Settings, flags: Sequence[str], folder: RunFolder, log: logging.Handler | None
) -> None:
    from draccus import ParsingError

    from mate_policies.plugin.hooks import install
    from mate_policies.training.checks import refusal

    script = _checked_script(settings)
    hooks = install(script)
    logging.getLogger().addFilter(_is_not_configuration)
    log = log or logging.NullHandler()

    def on_start() -> None:
        folder.write_record()
        logging.getLogger().addHandler(log)  # LeRobot has removed all others by now

    own_arguments = sys.argv
    # LeRobot reads its flags from here, in many places.
    sys.argv = ["lerobot-train", *flags, f"--output_dir={folder.path}"]
    try:
        with hooks.recipe(extras_of(settings), on_start):
            script.main()
    except MateError:
        raise
    except ParsingError as error:
        raise refusal(error) from error
    except (ValueError, ImportError, argparse.ArgumentError, NotImplementedError) as error:
        raise TrainingError(f"LeRobot stopped: {error}") from error
    finally:
        sys.argv = own_arguments
        logging.getLogger().removeHandler(log)


def _is_not_configuration(record: logging.LogRecord) -> bool:
    """LeRobot logs hundreds of lines of configuration, which every checkpoint holds as well."""
    return not str(record.msg).startswith("{")
