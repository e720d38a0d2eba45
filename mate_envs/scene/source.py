"""Everything that a scene is compiled from."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import mujoco


@dataclass(frozen=True)
class SceneSource:
    """An MJCF text and the files that it names. Two sources with the same text are equal.

    Attributes:
        mjcf: The scene, as MuJoCo's XML.
        assets: The contents of its meshes and textures, by the names in `mjcf`. A name holds the
            hash of the contents.
    """

    mjcf: str
    assets: Mapping[str, bytes] = field(default_factory=dict, compare=False, repr=False)

    def spec(self) -> mujoco.MjSpec:
        """Returns a new, editable spec of the scene."""
        return mujoco.MjSpec.from_string(self.mjcf, assets=dict(self.assets))

    def compile(self) -> mujoco.MjModel:
        """Returns a new model of the scene."""
        return mujoco.MjModel.from_xml_string(self.mjcf, dict(self.assets))
