"""Serves a checkpoint of `train.py`. Other flags go to the project's `vla-scripts/deploy.py`."""

import argparse
import json
from pathlib import Path

from g1_setup import read_description, run_script, set_constants

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("checkpoint", type=Path, help="A folder whose name ends in _chkpt.")
    parser.add_argument("trained_on", type=Path, help="The export's folder, or its mate.json.")
    arguments, flags = parser.parse_known_args()

    description = read_description(arguments.trained_on)
    set_constants(description)
    (dataset_name,) = json.loads((arguments.checkpoint / "dataset_statistics.json").read_bytes())
    defaults = [
        f"--pretrained_checkpoint={arguments.checkpoint}",
        f"--unnorm_key={dataset_name}",
        f"--num_images_in_input={len(description['cameras'])}",
        "--host=127.0.0.1",
    ]
    run_script("deploy.py", defaults + flags)
