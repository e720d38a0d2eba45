"""Gives OpenVLA-OFT the sizes of a MATE export, with no change to its files."""

import importlib.util
import json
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
