"""Registers an RLDS export of MATE with OpenVLA-OFT's loader. Import it after `set_constants`."""

import re
from pathlib import Path

import numpy as np
import tensorflow as tf
from g1_setup import HORIZON
from prismatic.vla.datasets.rlds import dataset as loader
from prismatic.vla.datasets.rlds.oxe import configs, transforms
from prismatic.vla.datasets.rlds.utils.data_utils import get_dataset_statistics

# The highest weight that EAIS gives.
MAX_WEIGHT = 5.0
# An entry is normalised as if it varied by at least this much in both directions.
LEAST_HALF_WIDTH = 0.04


def standardize(episode: dict) -> dict:
    """Returns the `episode` with its last step repeated, since the loader drops the last ones."""
    if "eais_weight" in episode:
        is_held_out = episode["traj_metadata"]["episode_metadata"]["split"] == "val"
        episode["observation"]["weight"] = tf.where(is_held_out, MAX_WEIGHT, episode["eais_weight"])
    length = tf.shape(episode["action"])[0]
    steps = tf.minimum(tf.range(length + HORIZON - 1), length - 1)
    kept = {key: episode[key] for key in ("observation", "action", "language_instruction")}
    return tf.nest.map_structure(lambda values: tf.gather(values, steps), kept)


def is_sampled(frame: dict) -> tf.Tensor:
    """Keeps a `frame` with a probability in proportion to its EAIS weight."""
    return tf.random.uniform([], 0, MAX_WEIGHT) < frame["observation"]["depth_weight"][0]


def safe_statistics(*arguments: object, **options: object) -> dict:
    """Widens the range of a constant entry. Training would map that to 0, and the server to -1."""
    statistics = get_dataset_statistics(*arguments, **options)
    for key in ("action", "proprio"):
        low = np.array(statistics[key]["min"])
        high = np.array(statistics[key]["max"])
        margin = np.maximum(0, LEAST_HALF_WIDTH - (high - low) / 2)
        statistics[key] |= {"min": (low - margin).tolist(), "max": (high + margin).tolist()}
    return statistics


def register(dataset: Path, description: dict, eais: bool) -> None:
    """Adds an export to the loader's datasets, under the name of its folder.

    Args:
        dataset: The export's folder.
        description: The content of its `mate.json`.
        eais: Whether to sample by its EAIS weights.
    """
    if not re.fullmatch(r"[a-z][a-z0-9_]*", dataset.name):
        raise SystemExit(f"Rename {dataset}: tfds takes only a-z, 0-9 and _ in a dataset's name.")
    features = dataset / "1.0.0/features.json"
    if not features.exists():
        raise SystemExit(f"{dataset} is no RLDS dataset. `mate export rlds` writes one.")
    if eais and '"eais_weight"' not in features.read_text("utf-8"):
        raise SystemExit(f"{dataset} has no EAIS weights. Export it with --eais N.")

    # The first camera is the main one. The others count as wrist cameras, in order.
    first, *others = (f"image_{camera}" for camera in description["cameras"])
    images = {"primary": first} | {f"wrist_{number}": key for number, key in enumerate(others)}
    every_entry = [True] * len(description["action_names"])
    overrides = {
        "image_obs_keys": images,
        "absolute_action_mask": every_entry,
        "action_normalization_mask": every_entry,
    }
    if eais:
        # The loader drops any key that it does not know, but lets a float pass as a depth image.
        overrides["depth_obs_keys"] = {"weight": "weight"}
        overrides["dataset_frame_transform_kwargs"] = {"chunk_filter_fn": is_sampled}
    configs.OXE_DATASET_CONFIGS[dataset.name] = {
        "image_obs_keys": dict.fromkeys(["primary", "wrist", "left_wrist", "right_wrist"]),
        "depth_obs_keys": {},
        "state_obs_keys": ["state"],
        "state_encoding": configs.StateEncoding.JOINT_BIMANUAL,
        "action_encoding": configs.ActionEncoding.JOINT_POS_BIMANUAL,
        "aux_kwargs": overrides,
    }
    transforms.OXE_STANDARDIZATION_TRANSFORMS[dataset.name] = standardize
    loader.get_dataset_statistics = safe_statistics
