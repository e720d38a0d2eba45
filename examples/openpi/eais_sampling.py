"""Makes openpi sample an export's frames by their EAIS weights."""

from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
from openpi.training import data_loader
from torch.utils.data import Subset

# A frame of average weight is listed this often, so that the lightest is listed about once.
REPEATS = 10


def sample_by_eais(dataset: Path, n_action_steps: int) -> None:
    """Lists each frame in proportion to its weight. openpi then shuffles that list as usual.

    Args:
        dataset: The export's folder.
        n_action_steps: The number that was given to `mate export` as `--eais`.
    """
    file = dataset / f"meta/eais-{n_action_steps}.parquet"
    if not file.exists():
        raise SystemExit(f"No {file}. Run: mate eais {dataset} --n-action-steps {n_action_steps}")
    weights = pq.read_table(file)["weight"].to_numpy()
    ends = np.rint(np.cumsum(weights) * REPEATS / weights.mean()).astype(int)
    indices = np.repeat(np.arange(len(weights)), np.diff(ends, prepend=0)).tolist()
    create_dataset = data_loader.create_torch_dataset

    def create_weighted_dataset(*arguments: object) -> Subset:
        frames = create_dataset(*arguments)
        if len(frames) != len(weights):
            raise SystemExit(f"{file} is for other frames. Run `mate eais` again.")
        return Subset(frames, indices)

    data_loader.create_torch_dataset = create_weighted_dataset
