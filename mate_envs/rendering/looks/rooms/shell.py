"""The floor, walls and ceiling. They are seen from inside only, so that a viewer can look in."""

import math

import numpy as np

from mate_envs.rendering.looks import surfaces
from mate_envs.rendering.looks.look import Look
from mate_envs.rendering.looks.modelling.builder import Builder
from mate_envs.rendering.looks.modelling.editor import SceneEditor
from mate_envs.rendering.looks.modelling.material import Material
from mate_envs.rendering.looks.modelling.triangles import Triangles
from mate_envs.rendering.looks.rooms.extent import RoomExtent
from mate_envs.rendering.queries.geom_names import SHELL_PREFIX

_CELL_M = 0.8  # the classic renderer lights vertices, so a large face needs some in its middle
_MOST_CELLS = 14
_CEILING = Material((0.95, 0.95, 0.93), roughness=1)


def _grid(width: float, height: float) -> Triangles:
    """A rectangle like `triangles.rectangle`, divided into cells."""
    columns = min(math.ceil(width / _CELL_M), _MOST_CELLS)
    rows = min(math.ceil(height / _CELL_M), _MOST_CELLS)
    across, down = np.meshgrid(np.linspace(0, 1, columns + 1), np.linspace(0, 1, rows + 1))
    uv = np.column_stack([across.ravel(), down.ravel()])
    vertices = (uv - 0.5) @ [(0, width, 0), (0, 0, -height)]
    stride = columns + 1
    corners = (stride * np.arange(rows)[:, None] + np.arange(columns)).reshape(-1, 1, 1)
    faces = corners + np.array([(stride, stride + 1, 1), (stride, 1, 0)])
    normals = np.tile((1.0, 0, 0), (len(uv), 1))
    return Triangles(vertices, normals, uv, uv * (width, height), faces.reshape(-1, 3))


def add_shell(editor: SceneEditor, look: Look, extent: RoomExtent) -> None:
    """Add the floor, the walls and the ceiling of the `look`, each as one named geom."""
    body = editor.spec.body(extent.room.name)
    half_length, half_width = extent.half_size_m
    x, y = extent.centre

    def add(name: str, frame: Builder, size: tuple[float, float], material: Material) -> None:
        frame.add(_grid(*size), material)
        [geom] = editor.add(body, frame)
        geom.name = SHELL_PREFIX + name

    plan = (2 * half_length, 2 * half_width)
    add("floor", Builder().at((x, y, 0), -np.pi / 2, -np.pi / 2), plan, surfaces.floor(look))
    add("ceiling", Builder().at((x, y, extent.height_m), np.pi / 2, np.pi / 2), plan, _CEILING)
    material = surfaces.walls(look)
    for wall in extent.walls:
        middle, length = extent.span(wall)
        frame = Builder().at(wall.origin, wall.yaw).at((0, middle, extent.height_m / 2))
        add(f"wall/{wall.side}", frame, (length, extent.height_m), material)
