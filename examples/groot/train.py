"""Fine-tunes GR00T on a MATE export. Other flags go to its own `launch_finetune.py`."""

import argparse
import runpy
import sys
from pathlib import Path

import g1_config
import g1_dataset

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("dataset", type=Path, help="The folder of an export in the format v2.1.")
    parser.add_argument("--eais", type=int, metavar="N", help="Sample by the weights for N steps.")
    arguments, flags = parser.parse_known_args()

    g1_config.register(arguments.dataset)
    g1_dataset.install(arguments.eais)
    sys.argv[1:] = [
        f"--dataset-path={arguments.dataset}",
        "--embodiment-tag=NEW_EMBODIMENT",
        "--base-model-path=nvidia/GR00T-N1.7-3B",
        *flags,
    ]
    runpy.run_module("gr00t.experiment.launch_finetune", run_name="__main__", alter_sys=True)
