"""Fine-tunes pi0.5 on a MATE export. Other flags go to openpi's own `scripts/train.py`."""

import argparse
import json
import runpy
from pathlib import Path

import openpi
import tyro
from eais_sampling import sample_by_eais
from g1_config import read_description, train_config
from openpi.training.config import TrainConfig

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("dataset", type=Path, help="The folder of an export in the format v2.1.")
    parser.add_argument("--eais", type=int, metavar="N", help="Sample by the weights for N steps.")
    arguments, flags = parser.parse_known_args()

    version = json.loads((arguments.dataset / "meta/info.json").read_bytes())["codebase_version"]
    if version != "v2.1":
        raise SystemExit(
            f"{arguments.dataset} has the format {version}. Export with --format v2.1."
        )
    defaults = train_config(read_description(arguments.dataset), arguments.dataset)
    if arguments.eais is not None:
        sample_by_eais(arguments.dataset, arguments.eais)
    script = Path(openpi.__file__).parents[2] / "scripts/train.py"
    runpy.run_path(str(script))["main"](tyro.cli(TrainConfig, default=defaults, args=flags))
