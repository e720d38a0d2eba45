"""The names by which a look tells the renderers what its geoms are. This module has all of them.

A compiled model keeps nothing else of a look. No prop's name has a colon, so a prop that is called
`shadow` or `shell` is not taken for one of these.

| Prefix | Geoms | What follows from it |
|---|---|---|
| `CLUTTER_PREFIX` | Small things on a table | They have their own label, and not the table's |
| `SHELL_PREFIX` | Floor, walls and ceiling | They cast no shadow |
| `SHADOW_PREFIX` | Painted shadows | Only the classic renderer's colour images show them |
| `CONTACT_SHADOW_PREFIX` | Painted shadows that move | Each pose puts them on the surface below |
"""

import mujoco
import numpy as np

from mate_envs.base.arrays import Array

#: The names of a look's meshes, materials and textures begin with this.
LOOK_PREFIX = "look:"
CLUTTER_PREFIX = f"{LOOK_PREFIX}clutter/"
SHELL_PREFIX = f"{LOOK_PREFIX}shell/"
SHADOW_PREFIX = f"{LOOK_PREFIX}shadow/"
CONTACT_SHADOW_PREFIX = f"{SHADOW_PREFIX}under/"


def geoms_named(model: mujoco.MjModel, prefix: str) -> Array:
    """Returns the ids of the geoms of `model` whose names begin with `prefix`."""
    names = model.names
    start = prefix.encode()
    addresses = model.name_geomadr.tolist()
    return np.flatnonzero([names.startswith(start, address) for address in addresses])
