"""Quantiles that a policy can safely normalise by.

Quantile normalisation maps a low quantile to -1 and a high one to 1. If an entry is constant in
nearly all frames, the two are equal, and any other value becomes huge.
"""

import numpy as np

from mate_envs.base.arrays import Array

#: By name, such as `mean` or `q10`: a value for each entry of a vector or channel of an image.
Statistics = dict[str, Array]

#: In the entry's own unit, such as radians.
LEAST_HALF_WIDTH = 0.04
#: No value of the dataset is normalised to more than this.
LARGEST_NORMALISED = 5
QUANTILE_RANGES = (("q01", "q99"), ("q10", "q90"))


def widened(
    statistics: Statistics, low: str, high: str, least_half_width: float = LEAST_HALF_WIDTH
) -> Statistics:
    """Moves both ends of a range apart, for the entries in which it is too narrow.

    Args:
        statistics: Those of one vector, with `min` and `max`.
        low: The name of the range's lower end, such as `"q01"`.
        high: The name of its upper end.
        least_half_width: How far each end is from the middle at least.

    Returns:
        The two ends, by name. An entry whose range is wide enough keeps its values.
    """
    middle = (statistics[low] + statistics[high]) / 2
    farthest = np.maximum(statistics["max"] - middle, middle - statistics["min"])
    needed = np.maximum(least_half_width, farthest / LARGEST_NORMALISED)
    margin = np.maximum(0, needed - (statistics[high] - statistics[low]) / 2)
    return {low: statistics[low] - margin, high: statistics[high] + margin}
