"""How often and for how long the operator of a LeRobot dataset pauses within an episode.

    python -m benchmarks.eais_study.pauses DATASET

The actions must be joint targets in radians.
"""

import argparse

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from mate_data.datasets.tables import ACTION, Tables

#: In a pause, no target moves by more than this angle within this time.
STILL_RAD = 0.03
STILL_S = 0.3


def still_frames(action, fps):
    """Whether each frame of one episode's `action` lies in a window without motion."""
    length = round(STILL_S * fps) + 1
    windows = sliding_window_view(action, length, axis=0)
    is_still = np.ptp(windows, axis=2).max(axis=1) < STILL_RAD
    return np.convolve(is_still, np.ones(length)) > 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset")
    tables = Tables(parser.parse_args().dataset)
    columns = tables.arrays([ACTION, "episode_index"])
    episodes = columns["episode_index"][:, 0]

    lengths_s = []
    moving_s = 0
    for episode in np.unique(episodes):
        is_still = still_frames(columns[ACTION][episodes == episode], tables.fps)
        moving_s += (~is_still).sum() / tables.fps
        gaps = np.diff(np.flatnonzero(~is_still)) - 1
        lengths_s.extend(gaps[gaps > 0] / tables.fps)
    print(
        f"{60 * len(lengths_s) / moving_s:.1f} pauses in a minute of motion, "
        f"of {np.mean(lengths_s):.2f} s on average"
    )


if __name__ == "__main__":
    main()
