"""Whether EAIS tells idle from busy in a LeRobot dataset of any robot.

    python -m benchmarks.eais_contrast DATASET...

Windows are ranked without EAIS: by the net change of the action, in the dataset's own units.
"""

import argparse

import numpy as np

from mate_data.datasets.tables import Tables
from mate_data.eais.stored import DatasetWeights
from mate_data.eais.weights import effective_sample_size

PREFIX_S = 0.4


def measure(dataset):
    tables = Tables(dataset)
    steps = round(PREFIX_S * tables.fps)
    source = DatasetWeights(tables, steps)
    weights = source.computed().product

    action = source.recording.action.astype(float)
    starts = np.arange(len(action))
    starts = starts[starts + steps <= source.recording.last_frames()]
    change = np.linalg.norm(action[starts + steps] - action[starts], axis=1)
    stillest, *_, busiest = np.array_split(weights[starts[np.argsort(change)]], 10)
    print(
        f"{dataset}: {len(weights)} frames, from {' and '.join(source.keys)}. "
        f"Stillest tenth {stillest.mean():.2f}, busiest {busiest.mean():.2f}, "
        f"ratio {busiest.mean() / stillest.mean():.1f}. "
        f"Effective sample size {effective_sample_size(weights) / len(weights):.0%}."
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", nargs="+")
    for dataset in parser.parse_args().datasets:
        measure(dataset)


if __name__ == "__main__":
    main()
