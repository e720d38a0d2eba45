"""Finds the numbers in which a randomised scene differs from the one that Warp was given."""

import dataclasses

import mujoco
import mujoco_warp as mjw
import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.base.errors import InputError

#: Warp computes these poses only for the geoms that move. Its data holds the others as constants.
FIXED_POSES = ("geom_xpos", "geom_xquat")
# Only images use these, and Warp reads of the bounding volumes only those of meshes.
_UNUSED_PREFIXES = ("cam_", "light_", "mat_", "tex_", "bvh_")
_UNUSED_SUFFIXES = ("_rgba", "_matid")

#: Warp marks a field that each scene may have for itself by a first axis of this name.
_PER_SCENE = "*"
_SHAPES = {
    field.name: getattr(field.type, "shape", None) or (None,)
    for field in dataclasses.fields(mjw.Model)
    if not field.name.startswith(_UNUSED_PREFIXES) and not field.name.endswith(_UNUSED_SUFFIXES)
}


class BaseScene:
    """The model that all scenes of a batch share, apart from some numbers.

    Args:
        model: The model.

    Attributes:
        fields: Its arrays that Warp's physics reads, and its `FIXED_POSES`.
    """

    def __init__(self, model: mujoco.MjModel) -> None:
        self._model = model
        self._names = [name for name in _SHAPES if np.ndim(getattr(model, name, 0))]
        self._data = mujoco.MjData(model)
        self.fields = self._arrays(model) | self._fixed_poses(model)

    def _arrays(self, model: mujoco.MjModel) -> dict[str, Array]:
        return {name: getattr(model, name) for name in self._names}

    def _fixed_poses(self, model: mujoco.MjModel) -> dict[str, Array]:
        mujoco.mj_kinematics(model, self._data)
        bodies = model.geom_bodyid
        is_mark = model.body_mocapid[model.body_rootid[bodies]] >= 0
        is_fixed = (model.body_weldid[bodies] == 0) & ~is_mark
        return {name: getattr(self._data, name) * is_fixed[:, None] for name in FIXED_POSES}

    def differences(self, model: mujoco.MjModel) -> dict[str, Array]:
        """Compare another model of the task.

        Args:
            model: The model.

        Returns:
            Its own values of the `fields` that differ, as float32.

        Raises:
            InputError: If Warp cannot give one scene such values, as with another shape of prop.
        """
        if model is self._model:
            return {}
        differing = self._differing(self._arrays(model))
        for name, values in differing.items():
            if _SHAPES[name][0] != _PER_SCENE or values.shape != self.fields[name].shape:
                raise InputError(
                    "With physics='warp', all environments must have the same geoms and meshes, "
                    f"but these options give each seed its own model.{name}. Choose an object "
                    "that has no mesh, such as object='juice_carton', leave out obstacles, and "
                    "with a prop that has a mesh, leave out randomize. Or use physics='mujoco'."
                )
        differing |= self._differing(self._fixed_poses(model))
        return {name: values.astype(np.float32) for name, values in differing.items()}

    def _differing(self, arrays: dict[str, Array]) -> dict[str, Array]:
        return {
            name: values
            for name, values in arrays.items()
            if values.tobytes() != self.fields[name].tobytes()
        }
