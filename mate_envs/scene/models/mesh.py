"""The prop that is made from a 3D model's file."""

import os
import warnings
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import get_args

import mujoco
import numpy as np

from mate_envs.base.arrays import Array, yaw_matrix, yaw_quat
from mate_envs.base.errors import InputError, unknown
from mate_envs.base.options import flag, number
from mate_envs.scene.models.model import Collider, Primitive, Up
from mate_envs.scene.models.solid import Solid
from mate_envs.scene.objects.grips import add_grip_sites, find_grips
from mate_envs.scene.objects.items import ON_FLOOR_HEIGHT_M
from mate_envs.scene.props import HARD_AND_SMOOTH
from mate_envs.scene.shapes import INVISIBLE_GROUP, LOOKS_ONLY

UNITS_M = {"m": 1.0, "cm": 0.01, "mm": 0.001, "in": 0.0254}
_AXES = get_args(Up)
_LONGEST_M = 5.0
#: A longer prop that moves is more likely a small one in centimetres.
_LONGEST_LOOSE_M = 2.0
#: No material is denser, so a heavier prop has its mass in grams.
_DENSEST_KG_M3 = 23_000
_LOWEST_TWO_HANDED_M = 0.2


@dataclass(frozen=True)
class Mesh:
    """A rigid prop from an OBJ, GLB, glTF, STL or MJCF file. It needs a `Start`.

    It has the file's colours and textures, and collides as convex pieces that follow its shape.
    The file is read when an environment is made, not when the prop is declared. Episodes hold the
    model, so they do not need the file.

    | Frame | Place |
    |---|---|
    | `<name>` | The centre of its base |
    | `<name>/grip` | Where a hand holds it best. Not with `fixed` or `two_handed`. |
    | `<name>/low`, `<name>/high` | With `two_handed`: two places to hold it |
    | `<name>/top` | With `fixed`: above the centre of its base, at its full height |

    Attributes:
        name: The name of the prop and its frame.
        file: The model. A relative path starts at the folder of the task's source file.
            `"LIBRARY.sh3f#NAME"` is a model of a Sweet Home 3D library.
        mass_kg: Its mass. By default, an MJCF file's own, or else 500 kg per cubic metre.
        height_m: The height that it is scaled to, whatever the file's unit.
        fixed: Whether it stays at its `Start`, like furniture. Its size is then not randomised.
        up: The file's axis that points up: `"x"`, `"y"` or `"z"`. By default, it follows from the
            format, or from the side that the model can stand on.
        unit: The file's unit, if `height_m` is not given: `"m"`, `"cm"`, `"mm"` or `"in"`.
        two_handed: Whether it has sites for two hands at once, as a handover needs.
        yaw_deg: By how much the model is turned to the left in its frame, such as to keep a
            handle away from the hand.
        scale: A further factor on its size, which leaves its mass as it is.
        noun: What `noun_of` gives for an instruction. By default, its name.
        on_floor: Whether a robot must take it from the floor. A model that is less than 0.21 m
            tall is then refused.
        solid: The model once it is read. Environments set it.

    Example:
        ```python
        Mesh("mug", "models/mug.glb", mass_kg=0.3, height_m=0.11)
        ```
    """

    name: str
    file: str | os.PathLike[str]
    mass_kg: float | None = None
    height_m: float | None = None
    fixed: bool = False
    _: KW_ONLY
    up: Up | None = None
    unit: str = "m"
    two_handed: bool = False
    yaw_deg: float = 0.0
    scale: float = 1.0
    noun: str | None = None
    on_floor: bool = False
    solid: Solid | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if not isinstance(self.file, str | os.PathLike):
            raise InputError(f"The file of {self.name} must be a path, not {self.file!r:.60}.")
        if self.mass_kg is not None:
            number(f"The mass_kg of {self.name}", self.mass_kg, 0.001, 1000)
        if self.height_m is not None:
            number(f"The height_m of {self.name}", self.height_m, 0.001, _LONGEST_M)
        number(f"The scale of {self.name}", self.scale, 0.1, 10)
        number(f"The yaw_deg of {self.name}", self.yaw_deg, -360, 360)
        flag("fixed", self.fixed)
        flag("two_handed", self.two_handed)
        if self.up is not None and self.up not in _AXES:
            raise unknown("axis for up", self.up, _AXES)
        if self.unit not in UNITS_M:
            raise unknown("unit", self.unit, UNITS_M)

    def scaled(self, factor: float) -> "Mesh":
        """Returns a copy that is `factor` times as large, with the same mass."""
        return replace(self, scale=factor * self.scale)

    def read(self) -> Solid:
        """Returns the model: `solid`, or else what is in `file` now."""
        if self.solid:
            return self.solid
        # It is slow to import, and most programs read no model.
        from mate_envs.scene.models.preparation.prepare import prepare, topples

        longest_m = _LONGEST_M if self.fixed or self.height_m else _LONGEST_LOOSE_M
        solid = prepare(os.fspath(self.file), self.height_m, self.up, UNITS_M[self.unit], longest_m)
        top_m = self.scale * max(each.points[:, 2].max() for each in solid.shape.colliders)
        if self.two_handed and top_m < _LOWEST_TWO_HANDED_M:
            raise InputError(
                f"Two hands need an object of {_LOWEST_TWO_HANDED_M} m or more, and the model "
                f"{self.file} is {top_m:.3f} m tall."
            )
        if self.on_floor and round(top_m, 3) < ON_FLOOR_HEIGHT_M:
            raise InputError(
                f"A grasp on the floor needs an object of {ON_FLOOR_HEIGHT_M} m or more, and the "
                f"model {self.file} is {top_m:.3f} m tall."
            )
        self._check_mass(solid)
        if not self.fixed and topples(solid):
            warnings.warn(
                f"The model {self.file} will tip over or roll, because its centre of mass is not "
                "above a flat base. If it is on its side, give the axis that is up, such as "
                'up="y".',
                stacklevel=2,
            )
        return solid

    @property
    def _to_body(self) -> Array:
        """The matrix that scales and turns the model into the prop's frame."""
        return self.scale * yaw_matrix(np.radians(self.yaw_deg))

    def corners(self) -> Array:
        """Returns the points of its collision shape in its frame, of shape (n, 3)."""
        points = [collider.points for collider in self.read().shape.colliders]
        return np.concatenate(points) @ self._to_body.T

    def _check_mass(self, solid: Solid) -> None:
        points = np.concatenate([collider.points for collider in solid.shape.colliders])
        box_m3 = np.prod(self.scale * np.ptp(points, axis=0))
        if self.mass_kg and self.mass_kg > _DENSEST_KG_M3 * box_m3:
            raise InputError(
                f"With mass_kg={self.mass_kg:g}, the model {self.file} is denser than any "
                f"material. If that is in grams, write {self.mass_kg / 1000:g}."
            )

    def build(self, body: mujoco.MjsBody, spec: mujoco.MjSpec) -> None:
        """Add the model to `body`, and its assets to the scene `spec`."""
        solid = self.read()
        shape = solid.shape
        for name, content in solid.assets.items():
            if name not in spec.assets:
                spec.assets[name] = content
        self._add_visuals(body, spec, solid)
        colliders = [collider.transformed(self._to_body) for collider in shape.colliders]
        self._add_colliders(body, spec, colliders)
        if self.fixed:
            body.mocap = True
            top_m = max(collider.points[:, 2].max() for collider in colliders)
            body.add_site(name=f"{self.name}/top", pos=(0, 0, top_m), group=INVISIBLE_GROUP)
            return
        body.add_freejoint(name=self.name)
        # One geom has all the mass, so that randomisation scales it like that of any other prop.
        inertia_box = shape.inertia_box.transformed(self._to_body)
        ballast = _add_primitive(body, inertia_box)
        ballast.mass = self.mass_kg or shape.mass_kg
        ballast.contype = 0
        ballast.conaffinity = 0
        pieces = [collider.points for collider in colliders]
        add_grip_sites(body, find_grips(pieces, inertia_box.centre, self.two_handed))

    def _add_visuals(self, body: mujoco.MjsBody, spec: mujoco.MjSpec, solid: Solid) -> None:
        for i, visual in enumerate(solid.shape.visuals):
            name = f"{self.name}/visual_{i}"
            mesh = spec.add_mesh(name=name, file=visual.mesh, scale=[self.scale] * 3)
            mesh.inertia = mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL  # it may have no volume
            geom = body.add_geom(type=mujoco.mjtGeom.mjGEOM_MESH, meshname=name, **LOOKS_ONLY)
            geom.quat = yaw_quat(np.radians(self.yaw_deg))
            if visual.texture is None:
                geom.rgba = visual.colour
                continue
            if spec.texture(visual.texture) is None:
                texture = spec.add_texture(name=visual.texture, file=visual.texture)
                texture.type = mujoco.mjtTexture.mjTEXTURE_2D
            material = spec.add_material(name=name, rgba=visual.colour, specular=0.2)
            material.textures[mujoco.mjtTextureRole.mjTEXROLE_RGB] = visual.texture
            geom.material = name

    def _add_colliders(
        self, body: mujoco.MjsBody, spec: mujoco.MjSpec, colliders: list[Collider]
    ) -> None:
        for i, collider in enumerate(colliders):
            if collider.primitive:
                geom = _add_primitive(body, collider.primitive)
            else:
                mesh = spec.add_mesh(name=f"{self.name}/collider_{i}")
                mesh.uservert = collider.points.ravel().tolist()
                geom = body.add_geom(
                    type=mujoco.mjtGeom.mjGEOM_MESH, meshname=mesh.name, group=INVISIBLE_GROUP
                )
            geom.density = 0
            geom.friction = HARD_AND_SMOOTH["friction"]
            geom.solref = HARD_AND_SMOOTH["solref"]


def _add_primitive(body: mujoco.MjsBody, primitive: Primitive) -> mujoco.MjsGeom:
    geom = body.add_geom(type=primitive.kind, size=primitive.size, pos=primitive.centre)
    geom.group = INVISIBLE_GROUP
    mujoco.mju_mat2Quat(geom.quat, primitive.rotation.ravel())
    return geom
