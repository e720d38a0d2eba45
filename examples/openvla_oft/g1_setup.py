"""Gives OpenVLA-OFT the sizes of a MATE export and runs its scripts, with no change to them."""

import importlib.util
import json
import os
import runpy
import sys
from pathlib import Path

# The length of a chunk, in frames. Training and serving must agree on it.
HORIZON = 8
CHECKOUT = Path(importlib.util.find_spec("prismatic").origin).parents[1]


def read_description(path: Path) -> dict:
    """Returns the content of an export's `mate.json`. The `path` may be the export's folder."""
    description = json.loads((path / "mate.json" if path.is_dir() else path).read_bytes())
    if not description["cameras"]:
        raise SystemExit(f"OpenVLA-OFT needs images, and {path} has none.")
    if "all" in description["agents"]:
        raise SystemExit(f"{path} has all robots side by side. Export with --agent each.")
    return description


def set_constants(description: dict) -> None:
    """Sets the sizes in that `description`. Call it before any import from `prismatic`."""
    name = "prismatic.vla.constants"
    spec = importlib.util.spec_from_file_location(name, CHECKOUT / "prismatic/vla/constants.py")
    constants = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(constants)
    constants.NUM_ACTIONS_CHUNK = HORIZON
    constants.ACTION_DIM = len(description["action_names"])
    constants.PROPRIO_DIM = len(description["state_names"])
    # Quantiles would clip rare motion, such as a grip that closes in few episodes.
    constants.ACTION_PROPRIO_NORMALIZATION_TYPE = constants.NormalizationType.BOUNDS
    sys.modules[name] = constants
    print(f"MATE replaces them with {HORIZON}, {constants.ACTION_DIM}, {constants.PROPRIO_DIM}.")


def run_script(name: str, flags: list[str]) -> None:
    """Runs the script `name` in `vla-scripts` with these `flags`, from any working folder."""
    from experiments.robot import openvla_utils

    copy_model_code = openvla_utils.check_model_logic_mismatch

    def copy_from_checkout(checkpoint: str) -> None:
        """The original looks for its model's code in the working folder, and goes on without."""
        working_folder = Path.cwd()
        os.chdir(CHECKOUT)
        copy_model_code(str(working_folder / checkpoint))
        os.chdir(working_folder)

    openvla_utils.check_model_logic_mismatch = copy_from_checkout
    sys.argv[1:] = flags
    runpy.run_path(str(CHECKOUT / "vla-scripts" / name), run_name="__main__")
