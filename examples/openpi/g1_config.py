"""openpi's configuration for a MATE export in the format v2.1. `train.py` and `serve.py` use it."""

import dataclasses
import json
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet as pq
import tyro
from openpi import transforms
from openpi.models import model, pi0_config
from openpi.shared.normalize import NormStats
from openpi.training import config, weight_loaders

# Training and serving must agree on the model, so change it here and not with flags.
# For LoRA, add paligemma_variant="gemma_2b_lora" and action_expert_variant="gemma_300m_lora".
MODEL = pi0_config.Pi0Config(pi05=True, action_horizon=16)
START_WEIGHTS = "gs://openpi-assets/checkpoints/pi05_base/params"
# An action entry with one of these in its name is predicted relative to the state.
RELATIVE = ("shoulder", "elbow", "wrist")
# The limits that MATE puts on the quantiles in its own exports.
LEAST_HALF_WIDTH = 0.04
LARGEST_NORMALISED = 5


def read_description(path: Path) -> dict:
    """Returns the content of an export's `mate.json`. The `path` may be the export's folder."""
    description = json.loads((path / "mate.json" if path.is_dir() else path).read_bytes())
    if not 1 <= len(description["cameras"]) <= len(model.IMAGE_KEYS):
        raise SystemExit(f"openpi takes 1 to 3 cameras, and {path} has {description['cameras']}.")
    if "all" in description["agents"]:
        raise SystemExit(f"{path} has all robots side by side. Export with --agent each.")
    size = len(description["state_names"])
    if size > MODEL.action_dim:
        raise SystemExit(
            f"The model takes {MODEL.action_dim} state entries, and {path} has {size}."
        )
    return description


def relative_entries(description: dict) -> list[bool]:
    """Returns for each action entry of this `description` whether it is relative."""
    pairs = zip(description["action_names"], description["state_names"], strict=False)
    return [action == state and any(word in action for word in RELATIVE) for action, state in pairs]


@dataclasses.dataclass(frozen=True)
class G1Inputs(transforms.DataTransformFn):
    """Takes a frame of the export, or a request of MATE, which has the same keys."""

    cameras: list[str]

    def __call__(self, data: dict) -> dict:
        """Returns `data` with the model's keys. The cameras fill its image slots in order."""
        images = [np.asarray(data[f"observation.images.{camera}"]) for camera in self.cameras]
        if images[0].dtype != np.uint8:  # LeRobot gives floats, with the channels first
            images = [np.rint(255 * image.transpose(1, 2, 0)).astype(np.uint8) for image in images]
        filled = dict(zip(model.IMAGE_KEYS, images, strict=False))
        inputs = {
            "state": np.asarray(data["observation.state"]),
            "image": {key: filled.get(key, np.zeros_like(images[0])) for key in model.IMAGE_KEYS},
            "image_mask": {key: np.bool_(key in filled) for key in model.IMAGE_KEYS},
            "prompt": data["prompt"],
        }
        if "action" in data:
            inputs["actions"] = np.array(data["action"].numpy())
        return inputs


@dataclasses.dataclass(frozen=True)
class G1Outputs(transforms.DataTransformFn):
    """The model pads every action to its own size."""

    action_size: int

    def __call__(self, data: dict) -> dict:
        """Returns the actions in `data` without that padding."""
        return {"actions": np.asarray(data["actions"][:, : self.action_size], np.float32)}


def safe_statistics(values: np.ndarray) -> NormStats:
    """Returns statistics of `values` (rows, entries) under which no constant entry becomes huge."""
    low, high = np.quantile(values, [0.01, 0.99], axis=0)
    middle = (low + high) / 2
    farthest = np.abs(values - middle).max(axis=0)
    needed = np.maximum(LEAST_HALF_WIDTH, farthest / LARGEST_NORMALISED)
    half_width = np.maximum((high - low) / 2, needed)
    std = np.maximum(values.std(axis=0), LEAST_HALF_WIDTH / 2)
    return NormStats(values.mean(axis=0), std, middle - half_width, middle + half_width)


def norm_stats(dataset: Path, is_relative: list[bool], horizon: int) -> dict[str, NormStats]:
    """Does the work of openpi's `compute_norm_stats.py`, without decoding any video.

    Args:
        dataset: The export's folder.
        is_relative: For each action entry, whether it is relative.
        horizon: The length of a chunk.

    Returns:
        The statistics of the state, and of the chunks of actions.
    """
    rng = np.random.default_rng(0)
    all_states = []
    all_actions = []
    for file in sorted(dataset.glob("data/*/*.parquet")):
        table = pq.read_table(file, columns=["observation.state", "action"])
        states, actions = (np.stack(column.to_numpy()) for column in table.columns)
        # One random step of each frame's chunk stands for the whole chunk.
        steps = np.arange(len(actions)) + rng.integers(horizon, size=len(actions))
        origins = states[:, : len(is_relative)] * is_relative
        all_actions.append(actions[np.minimum(steps, len(actions) - 1)] - origins)
        all_states.append(states)
    return {
        "state": safe_statistics(np.concatenate(all_states)),
        "actions": safe_statistics(np.concatenate(all_actions)),
    }


@dataclasses.dataclass(frozen=True)
class G1Data(config.DataConfigFactory):
    """Its `repo_id` is the export's folder. A server needs none: a checkpoint has statistics."""

    description: tyro.conf.Suppress[dict[str, Any]] = dataclasses.field(default_factory=dict)

    def create(self, assets_dirs: Path, model_config: model.BaseModelConfig) -> config.DataConfig:
        """Returns the data configuration for `model_config`. It needs no `assets_dirs`."""
        is_relative = relative_entries(self.description)
        statistics = None
        if self.repo_id:
            statistics = norm_stats(Path(self.repo_id), is_relative, model_config.action_horizon)
        return config.DataConfig(
            repo_id=self.repo_id,
            asset_id="g1",
            norm_stats=statistics,
            data_transforms=transforms.Group(
                inputs=[
                    G1Inputs(self.description["cameras"]),
                    transforms.DeltaActions(is_relative),
                ],
                outputs=[transforms.AbsoluteActions(is_relative), G1Outputs(len(is_relative))],
            ),
            model_transforms=config.ModelTransformFactory()(model_config),
            use_quantile_norm=model_config.model_type != model.ModelType.PI0,
            action_sequence_keys=("action",),
            prompt_from_task=True,
        )


def train_config(description: dict, dataset: Path | None = None) -> config.TrainConfig:
    """Returns the configuration for an export with this `description`, in the folder `dataset`."""
    repo_id = str(dataset.resolve()) if dataset else ""
    return config.TrainConfig(
        name="g1",
        model=MODEL,
        weight_loader=weight_loaders.CheckpointWeightLoader(START_WEIGHTS),
        data=G1Data(repo_id=repo_id, description=description),
        policy_metadata={"mate": description},
        freeze_filter=MODEL.get_freeze_filter(),
        ema_decay=None if "lora" in MODEL.paligemma_variant else 0.99,
        wandb_enabled=False,
    )
