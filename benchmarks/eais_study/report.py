"""Prints the study's tables.

    python -m benchmarks.eais_study.report [DIR]

Without `DIR`, it reads the runs that are stored beside this file.
"""

import argparse
from pathlib import Path

import numpy as np
from scipy.stats import ttest_1samp

from benchmarks.eais_study import protocol, records
from benchmarks.eais_study.samplers import SAMPLERS, UNIFORM

_STORED = Path(__file__).parent / "runs"


def scores(rates, steps, sampler):
    """The success rates in percent, of shape (tasks, training seeds). A missing run has NaN."""
    table = np.empty((len(protocol.TASKS), len(protocol.TRAINING_SEEDS)))
    for row, task in enumerate(protocol.TASKS):
        for column, seed in enumerate(protocol.TRAINING_SEEDS):
            table[row, column] = 100 * rates.get(records.Run(task, steps, sampler, seed), np.nan)
    return table


def difference(first, second):
    """The mean difference with its 95% t-interval. Each training seed is one sample."""
    by_seed = np.subtract(first, second).mean(axis=0)
    if np.isnan(by_seed).any():
        return "runs are missing"
    low, high = ttest_1samp(by_seed, 0).confidence_interval()
    return f"{by_seed.mean():+.1f} ({low:+.1f} to {high:+.1f})"


def print_row(*cells):
    print("|", " | ".join(cells), "|")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", default=_STORED)
    rates = records.success_rates(parser.parse_args().folder)
    for budget, steps in protocol.BUDGETS.items():
        print(f"\nThe {budget} budget, {steps} steps\n")
        print_row("Sampler", *protocol.TASKS, "Mean", "Against uniform", "Against EAIS")
        tables = {sampler: scores(rates, steps, sampler) for sampler in SAMPLERS}
        for sampler, table in tables.items():
            if np.isnan(table).any():
                print_row(sampler, f"{np.isnan(table).sum()} runs are missing")
                continue
            means = [f"{mean:.0f}" for mean in (*table.mean(axis=1), table.mean())]
            against_uniform = "" if sampler == UNIFORM else difference(table, tables[UNIFORM])
            against_eais = "" if sampler in (UNIFORM, "eais") else difference(table, tables["eais"])
            print_row(sampler, *means, against_uniform, against_eais)
        by_task = zip(tables["eais"], tables[UNIFORM], strict=True)
        print_row("eais - uniform", *(difference([eais], [uniform]) for eais, uniform in by_task))


if __name__ == "__main__":
    main()
