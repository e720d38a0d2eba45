"""GR00T's modality configuration for a MATE export in the format v2.1."""

import json
from pathlib import Path

from gr00t.configs.data.embodiment_configs import register_modality_config
from gr00t.data.embodiment_tags import EmbodimentTag
from gr00t.data.types import (
    ActionConfig,
    ActionFormat,
    ActionRepresentation,
    ActionType,
    ModalityConfig,
)

# The length of a chunk, in frames.
HORIZON = 16
# These parts of the action are predicted relative to the same parts of the state.
RELATIVE = ("left_arm", "right_arm")


def modality_config(dataset: Path) -> dict[str, ModalityConfig]:
    """Returns the configuration with every camera and every part that the export `dataset` has."""
    file = dataset / "meta/modality.json"
    if not file.exists():
        raise SystemExit(f"{dataset} has no meta/modality.json. Export with --format v2.1.")
    parts = json.loads(file.read_bytes())
    if not parts["video"]:
        raise SystemExit(f"GR00T needs images, and {dataset} has none.")
    if "left_arm" not in parts["action"]:
        raise SystemExit(f"{dataset} has all robots side by side. Export with --agent each.")
    return {
        "video": ModalityConfig([0], list(parts["video"])),
        "state": ModalityConfig([0], list(parts["state"])),
        "action": ModalityConfig(
            list(range(HORIZON)),
            list(parts["action"]),
            action_configs=[action_config(part) for part in parts["action"]],
        ),
        "language": ModalityConfig([0], ["annotation.human.task_description"]),
    }


def action_config(part: str) -> ActionConfig:
    """Returns how that `part` of the action is predicted."""
    is_relative = part in RELATIVE
    return ActionConfig(
        rep=ActionRepresentation.RELATIVE if is_relative else ActionRepresentation.ABSOLUTE,
        type=ActionType.NON_EEF,
        format=ActionFormat.DEFAULT,
    )


def register(dataset: Path) -> None:
    """Makes the robot of the export `dataset` GR00T's `NEW_EMBODIMENT`."""
    register_modality_config(modality_config(dataset), EmbodimentTag.NEW_EMBODIMENT)
