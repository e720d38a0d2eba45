"""How long a checkpoint takes to predict one chunk on one core, against the time that it lasts.

python -m benchmarks.inference policies/bottle-relay-pixels
"""

import argparse
import statistics
import timeit

import gymnasium

from mate_policies import Checkpoint


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("policy")
    parser.add_argument("--calls", type=int, default=100)
    arguments = parser.parse_args()
    policy = Checkpoint(arguments.policy)
    with gymnasium.make(policy.contract.task, **policy.env_options) as env:
        policy.check(env)
        observation, _ = env.reset(seed=0)
    policy.reset(0)
    lasts_s = len(policy.chunk(observation)) / policy.control_hz
    times_s = timeit.repeat(lambda: policy.chunk(observation), number=1, repeat=arguments.calls)
    median_s = statistics.median(times_s)
    print(
        f"A prediction takes {1000 * median_s:.1f} ms, and at most {1000 * max(times_s):.1f} ms: "
        f"{median_s / lasts_s:.1%} of the time until the next."
    )


if __name__ == "__main__":
    main()
