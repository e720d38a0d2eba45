"""Hides this machine's paths in the configurations that LeRobot saves, and finds them again."""

import json
from collections.abc import Mapping
from pathlib import Path

from lerobot.configs.train import TrainPipelineConfig

from mate_data.exports.private_paths import hidden, is_token, revealed
from mate_envs.base.errors import InputError
from mate_envs.base.json_file import read_json
from mate_envs.base.json_types import Json


def hide_paths_of_policy(folder: Path) -> None:
    """Rewrites the `config.json` that LeRobot has just saved in `folder`."""
    path = folder / "config.json"
    _write(path, _hidden_policy(read_json(path)))


def hide_paths_of_run(folder: Path) -> None:
    """Rewrites the `train_config.json` that LeRobot has just saved in `folder`."""
    path = folder / "train_config.json"
    config: dict[str, Json] = {}
    for key, section in read_json(path).items():
        if key == "policy" and isinstance(section, dict):
            config[key] = _hidden_policy(section)
        else:
            config[key] = hidden(section)
    _write(path, config)


def reveal_paths(cfg: TrainPipelineConfig) -> None:
    """Gives `cfg`, the configuration of a resumed run, its paths back."""
    cfg.output_dir = Path(_known_here(cfg.output_dir, "--output_dir"))
    cfg.dataset.repo_id = _known_here(cfg.dataset.repo_id, "--dataset.repo_id")
    if cfg.dataset.root is not None:
        cfg.dataset.root = _known_here(cfg.dataset.root, "--dataset.root")


def _hidden_policy(policy: Mapping[str, Json]) -> dict[str, Json]:
    """A policy's other paths stay: they name what it loads, such as a language model."""
    changed = dict(policy)
    if "pretrained_path" in changed:
        changed["pretrained_path"] = hidden(changed["pretrained_path"])
    return changed


def _write(path: Path, config: Mapping[str, Json]) -> None:
    path.write_text(json.dumps(config, indent=4), encoding="utf-8")


def _known_here(value: str | Path, flag: str) -> str:
    path = revealed(str(value))
    if is_token(path):
        raise InputError(
            f"This run began on another machine, and its files hold none of its paths. Give {flag}."
        )
    return path
