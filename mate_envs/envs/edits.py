"""What a user has written to an environment's `model`, which a copy must have too."""

from collections.abc import Iterator, Mapping
from operator import attrgetter

import mujoco
import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.scene.source import SceneSource

#: New values of a model's fields, by a path such as `body_mass` or `opt.gravity`.
ModelEdits = Mapping[str, Array | float]


def model_edits(model: mujoco.MjModel, source: SceneSource) -> ModelEdits:
    """Returns the fields in which `model` differs from the `source` that it was compiled from."""
    compiled = source.compile()
    paths = list(_numeric_fields(model))
    paths += [f"opt.{name}" for name in _numeric_fields(model.opt)]
    paths += ["stat.extent", "stat.center"]  # its means do not follow a randomisation
    edits = {}
    for path in paths:
        field_of = attrgetter(path)
        if not np.array_equal(field_of(model), field_of(compiled)):
            edits[path] = field_of(model)
    return edits


def _numeric_fields(struct: object) -> Iterator[str]:
    for name in dir(struct):
        if not name.startswith("_") and isinstance(getattr(struct, name), np.ndarray | int | float):
            yield name


def edit_model(model: mujoco.MjModel, edits: ModelEdits) -> None:
    """Write the `edits` of one model into another `model` of the same scene."""
    for path, value in edits.items():
        part, _, name = path.rpartition(".")
        owner = getattr(model, part) if part else model
        setattr(owner, name, value)
