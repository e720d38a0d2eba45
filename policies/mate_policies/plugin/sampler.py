"""Samples training windows by their EAIS weights."""

import logging
from collections.abc import Iterator, Mapping

import numpy as np
from lerobot.configs.train import TrainPipelineConfig
from lerobot.datasets import EpisodeAwareSampler, LeRobotDataset

from mate_data.datasets.tables import Tables
from mate_data.eais.stored import DatasetWeights
from mate_data.eais.weights import effective_sample_size
from mate_data.exports.lerobot.patches import incompatible
from mate_envs.base.arrays import Array
from mate_envs.base.errors import InputError


class WeightedSampler:
    """Has the frames and epochs of LeRobot's sampler, but samples by weight, with replacement.

    The samples follow from the seed and the epoch alone, so every rank gets the same ones and a run
    resumes exactly.

    Args:
        frames: The frames at which a window may start, as positions in the dataset.
        weights: The weight of each.
        seed: The run's seed.
    """

    def __init__(self, frames: Array, weights: Array, seed: int) -> None:
        self._frames = frames
        self._probabilities = weights / weights.sum()
        self._seed = seed
        self._epoch = 0
        self._start = 0

    def __len__(self) -> int:
        return len(self._frames)

    def __iter__(self) -> Iterator[int]:
        rng = np.random.default_rng([self._seed, self._epoch])
        samples = rng.choice(self._frames, len(self), p=self._probabilities)
        remaining = samples[self._start :]
        self._epoch += 1
        self._start = 0
        return iter(remaining.tolist())

    def set_epoch(self, epoch: int) -> None:
        """Makes `epoch` the next one."""
        self._epoch = epoch

    def state_dict(self) -> dict[str, int]:
        """Returns the next epoch and the place in it, as LeRobot's sampler does."""
        return {"epoch": self._epoch, "start_index": self._start}

    def load_state_dict(self, state: Mapping[str, int]) -> None:
        """Continues from `state`, which is the `state_dict` of this sampler or of LeRobot's."""
        self._epoch = state["epoch"]
        self._start = state["start_index"]


def training_weights(source: DatasetWeights, with_interaction: bool) -> Array:
    """Choose the weight of each frame of a dataset.

    Args:
        source: The dataset's weights. If they are the user's own, they are used as they are.
        with_interaction: Whether MATE's weights include the interaction factor, or only progress.

    Returns:
        The weights, of shape (frames,).
    """
    stored = source.stored()
    if stored is not None and (with_interaction or source.is_users_own()):
        return stored
    weights = source.computed()
    return weights.product if with_interaction else weights.progress


def eais_sampler(
    cfg: TrainPipelineConfig,
    dataset: LeRobotDataset,
    tables: Tables,
    uniform: EpisodeAwareSampler,
    with_interaction: bool,
) -> WeightedSampler:
    """Makes the sampler for EAIS, from the dataset's stored weights or else from new ones.

    Args:
        cfg: The run's configuration.
        dataset: The training episodes.
        tables: The whole dataset.
        uniform: LeRobot's sampler, which knows the frames, and where a resumed run has stopped.
        with_interaction: As in `training_weights`.

    Returns:
        A sampler that takes over from `uniform`.
    """
    if type(uniform) is not EpisodeAwareSampler:
        raise incompatible(f"its sampler is a {type(uniform).__name__}")
    policy = cfg.trainable_config
    n_action_steps = getattr(policy, "n_action_steps", None)
    if n_action_steps is None:
        raise InputError(f"EAIS needs a policy with n_action_steps, which {policy.type} lacks.")

    source = DatasetWeights(tables, n_action_steps)
    all_weights = training_weights(source, with_interaction)

    # `dataset` may hold only some episodes. The column `index` numbers the frames of all.
    frames = np.array(uniform.indices)
    indices = dataset.hf_dataset.data.column("index").to_numpy()
    if len(np.unique(indices)) < len(indices):
        raise InputError(f"EAIS cannot train on {tables.root}: its column `index` repeats numbers.")
    weights = all_weights[np.searchsorted(source.index, indices[frames])]
    logging.info(
        "EAIS with n_action_steps %d: an effective sample size of %.0f in %d frames",
        n_action_steps,
        effective_sample_size(weights),
        len(frames),
    )
    sampler = WeightedSampler(frames, weights, cfg.seed or 0)
    sampler.load_state_dict(uniform.state_dict())
    return sampler
