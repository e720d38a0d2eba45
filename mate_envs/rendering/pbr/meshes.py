"""The triangles of a geom of any type, with normals and texture coordinates."""

import functools
from dataclasses import dataclass

import mujoco
import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.base.errors import InputError
from mate_envs.rendering.backend import FAR_M
from mate_envs.rendering.looks.modelling import triangles

_TYPES = mujoco.mjtGeom
#: As in MuJoCo's renderers, a corner whose normal is further from its face's is shaded flat.
_FLAT_BELOW_COSINE = 0.8
#: Faces that meet at a larger angle have a sharp edge between them.
_CREASE_COSINE = np.cos(np.radians(50))


@dataclass(frozen=True, eq=False)
class PbrMesh:
    """Triangles in a geom's frame. They are anticlockwise when seen from outside.

    Attributes:
        vertices: Positions in metres, of shape (n, 3).
        normals: Unit normals, of shape (n, 3).
        uv: Texture coordinates, of shape (n, 2). (0, 0) is the top left of an image.
        faces: Indices of vertices, of shape (triangles, 3).
    """

    vertices: Array
    normals: Array
    uv: Array
    faces: Array


def _unit(vectors: Array) -> Array:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-20)


def _plane(size: Array) -> PbrMesh:
    half = np.where(size[:2] > 0, size[:2], FAR_M)  # a size of 0 means that it has no end
    corners = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)], float)
    uv = np.array([(0, 1), (1, 1), (1, 0), (0, 0)]) * np.where(size[:2] > 0, 1, FAR_M)
    normals = np.tile((0.0, 0.0, 1.0), (4, 1))
    return PbrMesh(corners * (*half, 1), normals, uv, np.array([(0, 1, 2), (0, 2, 3)]))


def _capsule(radius: float, half_length: float, sides: int) -> triangles.Triangles:
    angles = np.linspace(0, np.pi / 2, sides // 4 + 1)
    lower = np.stack([radius * np.sin(angles), -half_length - radius * np.cos(angles)], axis=1)
    upper = lower[::-1] * (1, -1)
    return triangles.lathe(np.concatenate([lower, upper]).tolist(), sides)


def primitive_mesh(geom_type: mujoco.mjtGeom, size: Array, sides: int) -> PbrMesh:
    """Turn one of MuJoCo's primitives into triangles.

    Args:
        geom_type: Its type.
        size: Its row of `geom_size`.
        sides: The number of corners around a round shape.

    Returns:
        The mesh.

    Raises:
        InputError: The type is that of a height field or another unusual geom.
    """
    radius, half_length = size[:2]
    match geom_type:
        case _TYPES.mjGEOM_PLANE:
            return _plane(size)
        case _TYPES.mjGEOM_BOX:
            solid = triangles.box((2 * size).tolist())
        case _TYPES.mjGEOM_SPHERE:
            solid = triangles.ellipsoid([2 * radius] * 3, sides)
        case _TYPES.mjGEOM_ELLIPSOID:
            solid = triangles.ellipsoid((2 * size).tolist(), sides)
        case _TYPES.mjGEOM_CAPSULE:
            solid = _capsule(radius, half_length, sides)
        case _TYPES.mjGEOM_CYLINDER:
            bottom = [(0, -half_length), (radius, -half_length)]
            solid = triangles.lathe([*bottom, (radius, half_length), (0, half_length)], sides)
        case _:
            name = geom_type.name.removeprefix("mjGEOM_").lower()
            raise InputError(f"Only the classic renderer shows a geom of the type {name}.")
    return PbrMesh(solid.vertices, solid.normals, solid.uv, solid.faces)


def _area_normals(corners: Array) -> Array:
    """The normals of triangles of shape (triangles, 3, 3), twice as long as their areas."""
    return np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])


def _indexed(corners: Array, normals: Array, uv: Array) -> PbrMesh:
    """Joins equal corners. Each argument has the shape (triangles, 3, coordinates)."""
    table = np.concatenate([corners, normals, uv], axis=2, dtype=np.float32).reshape(-1, 8)
    rows = table.view(f"V{table[0].nbytes}").ravel()
    _, firsts, faces = np.unique(rows, return_index=True, return_inverse=True)
    kept = table[firsts]
    has_no_normal = np.abs(kept[:, 3:6]).max(axis=1) < 0.5  # its triangle has no area
    kept[has_no_normal, 3:6] = (0, 0, 1)
    return PbrMesh(kept[:, :3], kept[:, 3:6], kept[:, 6:], faces.reshape(-1, 3))


def _vertices_and_faces(model: mujoco.MjModel, mesh: int) -> tuple[Array, slice]:
    vertices = model.mesh_vert[model.mesh_vertadr[mesh] :][: model.mesh_vertnum[mesh]]
    first_face = model.mesh_faceadr[mesh]
    return vertices, slice(first_face, first_face + model.mesh_facenum[mesh])


def asset_mesh(model: mujoco.MjModel, mesh: int) -> PbrMesh:
    """Returns the asset with the id `mesh` in `model`, shaded and mapped as MuJoCo does it."""
    vertices, faces = _vertices_and_faces(model, mesh)
    corners = vertices[model.mesh_face[faces]]
    flat = _unit(_area_normals(corners))[:, None]
    smooth = model.mesh_normal[model.mesh_normaladr[mesh] + model.mesh_facenormal[faces]]
    is_flat = np.vecdot(flat, smooth) < _FLAT_BELOW_COSINE
    normals = np.where(is_flat[..., None], flat, smooth)
    if model.mesh_texcoordadr[mesh] >= 0:
        uv = model.mesh_texcoord[model.mesh_texcoordadr[mesh] + model.mesh_facetexcoord[faces]]
    else:  # the texture is projected along z
        half_size = np.abs(vertices[:, :2]).max(axis=0).clip(1e-9)
        uv = corners[..., :2] / half_size * (0.5, -0.5) + 0.5
    return _indexed(corners, normals, uv)


def smoothed_mesh(model: mujoco.MjModel, mesh: int) -> PbrMesh:
    """Returns the asset with the id `mesh` in `model`, with normals that hide its facets."""
    vertices, faces = _vertices_and_faces(model, mesh)
    return _smoothed(vertices.tobytes(), model.mesh_face[faces].tobytes())


@functools.lru_cache(maxsize=256)  # every scene has the robot's meshes
def _smoothed(vertex_bytes: bytes, face_bytes: bytes) -> PbrMesh:
    """A corner's normal is the mean of those faces around it that lie on its side of any crease."""
    from scipy import sparse  # slow to import

    faces = np.frombuffer(face_bytes, np.int32).reshape(-1, 3)
    corners = np.frombuffer(vertex_bytes, np.float32).reshape(-1, 3)[faces]
    weighted = _area_normals(corners)
    flat = _unit(weighted)
    at_vertex = sparse.csr_array((np.ones(faces.size), (np.arange(faces.size), faces.ravel())))
    corner, neighbour = (at_vertex @ at_vertex.T).sorted_indices().nonzero()
    is_smooth = np.vecdot(flat[corner // 3], flat[neighbour // 3]) > _CREASE_COSINE
    normals = np.zeros((faces.size, 3))
    np.add.at(normals, corner[is_smooth], weighted[neighbour[is_smooth] // 3])
    return _indexed(corners, _unit(normals).reshape(-1, 3, 3), np.zeros((len(faces), 3, 2)))
