"""The labels of segmentation images. They follow from the task, and not from a seed or a look."""

import mujoco
import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.rendering.queries.geom_names import CLUTTER_PREFIX, geoms_named

LABEL_DTYPE = np.int16
#: Floor, walls, a look's furniture, and pixels that show nothing.
ROOM = "room"
#: The small things that a look puts on the tables.
CLUTTER = "clutter"


def _names_by_root(model: mujoco.MjModel) -> dict[int, str]:
    """Each prop and each robot is one body below the world, with the bodies attached to it."""
    roots = np.flatnonzero(model.body_parentid == 0)[1:].tolist()
    names = {root: model.body(root).name.removesuffix("/pelvis") or ROOM for root in roots}
    return {0: ROOM, **names}


def segmentation_names(model: mujoco.MjModel) -> tuple[str, ...]:
    """Name the labels of a scene's segmentation images.

    Args:
        model: The scene, as it is simulated or as it is rendered.

    Returns:
        `"room"`, `"clutter"`, the props and the robots. A name's index is its label.
    """
    return tuple(dict.fromkeys([ROOM, CLUTTER, *_names_by_root(model).values()]))


def geom_labels(model: mujoco.MjModel) -> Array:
    """Returns the label of each geom of `model`, and one more for the id -1, which is no geom."""
    names = segmentation_names(model)
    by_root = np.zeros(model.nbody, LABEL_DTYPE)
    for root, name in _names_by_root(model).items():
        by_root[root] = names.index(name)
    labels = by_root[model.body_rootid[model.geom_bodyid]]
    labels[geoms_named(model, CLUTTER_PREFIX)] = names.index(CLUTTER)
    return np.append(labels, LABEL_DTYPE(names.index(ROOM)))
