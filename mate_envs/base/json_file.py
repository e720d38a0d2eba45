"""Reads the JSON files of datasets, checkpoints, runs and results."""

import json
from pathlib import Path

from mate_envs.base.errors import InputError
from mate_envs.base.json_types import JsonObject


def read_json(path: Path) -> JsonObject:
    """Returns the JSON object in the file `path`. Any other content raises an `InputError`."""
    try:
        content = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not JSON: {error}") from error
    if not isinstance(content, dict):
        raise InputError(f"{path} must hold a JSON object.")
    return content
