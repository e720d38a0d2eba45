"""GR00T's dataset, adapted to a MATE export: EAIS, the ends of episodes, and constant entries."""

import functools
from pathlib import Path

import numpy as np
import pandas as pd
from gr00t.data.dataset import factory
from gr00t.data.dataset.sharded_single_step_dataset import ShardedSingleStepDataset

# An entry is normalised as if it varied by at least this much in both directions.
LEAST_HALF_WIDTH = 0.04


class G1Dataset(ShardedSingleStepDataset):
    """Takes the arguments of GR00T's dataset, and one more.

    Args:
        eais_steps: The number that was given to `mate export` as `--eais`. None samples uniformly.
    """

    def __init__(self, eais_steps: int | None, **options: object) -> None:
        super().__init__(**options | {"allow_padding": True})
        lengths = self.episode_loader.episode_lengths
        weights = np.ones(sum(lengths))
        if eais_steps is not None:
            weights = read_weights(Path(self.dataset_path), eais_steps, sum(lengths))
        self.weights = np.split(weights / weights.mean(), np.cumsum(lengths)[:-1])

    def get_effective_episode_length(self, episode_index: int) -> int:
        """Returns the whole length of `episode_index`, so that the policy sees a task's end too."""
        return self.episode_loader.get_episode_length(episode_index)

    def get_shard(self, idx: int) -> list:
        """Returns the samples of shard `idx`. On average, a frame comes as often as it weighs."""
        samples = []
        for episode, steps in self.sharded_episodes[idx]:
            repeats = np.floor(self.weights[episode][steps] + self.rng.random(len(steps)))
            frames = self.episode_loader[episode]
            for step in np.repeat(steps, repeats.astype(int)):
                samples.append(self.get_datapoint(frames, step))
        return samples

    def get_dataset_statistics(self) -> dict:
        """Returns ranges that hold every value. GR00T clips to them, and so loses rare motion."""
        statistics = super().get_dataset_statistics()
        for name, part in statistics.get("relative_action", {}).items():
            part["min"], part["max"] = self.relative_range(name)
        for parts in statistics.values():
            for part in parts.values():
                low = np.array(part["min"])
                high = np.array(part["max"])
                margin = np.maximum(0, LEAST_HALF_WIDTH - (high - low) / 2)
                part["min"] = part["q01"] = (low - margin).tolist()
                part["max"] = part["q99"] = (high + margin).tolist()
        return statistics

    def relative_range(self, part: str) -> tuple[np.ndarray, np.ndarray]:
        """Returns the extremes of a relative `part` at each step of a chunk.

        GR00T's own leave out the chunks that reach beyond the end of an episode.
        """
        where = self.episode_loader.modality_meta
        in_state, in_action = where["state"][part], where["action"][part]
        lows = []
        highs = []
        for file in Path(self.dataset_path).glob("data/*/*.parquet"):
            frames = pd.read_parquet(file, columns=["observation.state", "action"])
            states = np.stack(frames["observation.state"])[:, in_state["start"] : in_state["end"]]
            actions = np.stack(frames["action"])[:, in_action["start"] : in_action["end"]]
            steps = np.arange(len(frames))[:, None] + np.arange(self.action_horizon)
            offsets = actions[np.minimum(steps, len(frames) - 1)] - states[:, None]
            lows.append(offsets.min(axis=0))
            highs.append(offsets.max(axis=0))
        return np.min(lows, axis=0), np.max(highs, axis=0)


def read_weights(dataset: Path, n_action_steps: int, frames: int) -> np.ndarray:
    """Returns the weights for `n_action_steps` of a `dataset` that has this many `frames`."""
    file = dataset / f"meta/eais-{n_action_steps}.parquet"
    if not file.exists():
        raise SystemExit(f"No {file}. Run: mate eais {dataset} --n-action-steps {n_action_steps}")
    weights = pd.read_parquet(file)["weight"].to_numpy()
    if len(weights) != frames:
        raise SystemExit(f"{file} is for other frames. Run `mate eais` again.")
    return weights


def install(eais_steps: int | None) -> None:
    """Makes GR00T's trainer read with `G1Dataset`, and with the weights for `eais_steps`."""
    factory.ShardedSingleStepDataset = functools.partial(G1Dataset, eais_steps)
