"""What LeRobot saves beside a model's weights. A checkpoint and a push to the Hub both go through these methods."""

import json
from pathlib import Path
from typing import Any

from mate_data.exports.private_paths import hidden, is_token, revealed
from mate_envs.base.errors import InputError
from mate_policies.json_file import read_json

_TRAIN_CONFIG, _POLICY_CONFIG = "train_config.json", "config.json"


def _rewrite(path: Path, config: dict[str, Any]) -> None:
    path.write_text(json.dumps(config, indent=4), encoding="utf-8")


def _hide_start(policy: dict[str, Any]) -> None:
    """Any other path in a policy's settings names something that it loads, such as a local language model."""
    if "pretrained_path" in policy:
        policy["pretrained_path"] = hidden(policy["pretrained_path"])


def hide_paths_of_policy(folder: Path) -> None:
    """In the ``config.json`` that LeRobot has just written."""
    config = read_json(folder / _POLICY_CONFIG)
    _hide_start(config)
    _rewrite(folder / _POLICY_CONFIG, config)


def hide_paths_of_run(folder: Path) -> None:
    """In the ``train_config.json`` that LeRobot has just written."""
    config = read_json(folder / _TRAIN_CONFIG)
    _hide_start(config.get("policy") or {})
    _rewrite(
        folder / _TRAIN_CONFIG,
        {key: each if key == "policy" else hidden(each) for key, each in config.items()},
    )


def _known_here(value: Any, flag: str) -> str:
    path = str(revealed(str(value)))
    if is_token(path):
        raise InputError(
            f"This run began on another machine, and its files hold none of its paths. Give {flag}."
        )
    return path


def reveal_paths(cfg: Any) -> None:
    """Give a resumed run's ``TrainPipelineConfig`` its paths back."""
    cfg.output_dir = Path(_known_here(cfg.output_dir, "--output_dir"))
    cfg.dataset.repo_id = _known_here(cfg.dataset.repo_id, "--dataset.repo_id")
    if cfg.dataset.root is not None:
        cfg.dataset.root = _known_here(cfg.dataset.root, "--dataset.root")
