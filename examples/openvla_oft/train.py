"""Fine-tunes OpenVLA-OFT on a MATE export. Other flags go to its own `vla-scripts/finetune.py`."""

import argparse
import os
from pathlib import Path

from g1_setup import read_description, run_script, set_constants

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("dataset", type=Path, help="The folder of an RLDS export.")
    parser.add_argument("--eais", action="store_true", help="Sample by the export's weights.")
    arguments, flags = parser.parse_known_args()

    dataset = arguments.dataset.resolve()
    description = read_description(dataset)
    set_constants(description)
    import g1_dataset

    g1_dataset.register(dataset, description, arguments.eais)
    os.environ.setdefault("WANDB_MODE", "offline")  # its trainer always logs there
    defaults = [
        f"--data_root_dir={dataset.parent}",
        f"--dataset_name={dataset.name}",
        f"--num_images_in_input={len(description['cameras'])}",
        "--use_proprio=True",
    ]
    run_script("finetune.py", defaults + flags)
