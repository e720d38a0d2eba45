"""Which seeds are for training data, and which are kept for evaluation."""

#: Collection, teleoperation and resets without a seed stay at or below this.
MAX_TRAINING_SEED = 2**32 - 1
#: Evaluation seed k is the environment's seed `EVALUATION_SEEDS[k]`.
EVALUATION_SEEDS = range(2**32, 2**34)


def is_evaluation_seed(seed: object) -> bool:
    """Whether the benchmark can start from `seed`, which is None for a real robot's episode."""
    return isinstance(seed, int) and seed in EVALUATION_SEEDS
