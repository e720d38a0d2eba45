"""Renders every kind of object, in the plain room and under a look.

python docs/tools/make_object_picture.py
"""

from dataclasses import dataclass
from pathlib import Path

import mujoco
import numpy as np
from PIL import Image

from mate_envs.authoring import Item, Pose, Role, Room, Rule, Start, Table, Task
from mate_envs.rendering.looks.look import sample_look
from mate_envs.rendering.looks.option import look_config
from mate_envs.rendering.options import RenderOptions
from mate_envs.rendering.renderer import Renderer
from mate_envs.scene.build import build_scene
from mate_envs.scene.objects.items import UNSEEN_NAMES, USUAL_NAMES
from mate_envs.sim.simulation import single_simulation

PICTURE = Path(__file__).parents[1] / "images" / "objects.jpg"
KINDS = (*USUAL_NAMES, *UNSEEN_NAMES)
SPACING_M = 0.125
TABLE = Table("table", Pose(1, 0, 0), depth_m=0.5, width_m=3.0)


@dataclass(frozen=True)
class Tripod:
    """A camera that looks at the table."""

    name: str = "tripod"

    def build(self, body: mujoco.MjsBody, spec: mujoco.MjSpec) -> None:
        """Add the camera to `body` in the scene `spec`."""
        body.add_camera(name="row", pos=(-1.8, 0, 1.75), xyaxes=(0, -1, 0, 0.3, 0, 1), fovy=33.5)


def row_of_objects() -> Task:
    """Declare a scene with one object of each kind on a table."""
    starts = {"robot_0": Start((-1.5, -1.5), (-1.5, -1.5))}
    for number, kind in enumerate(KINDS):
        y = SPACING_M * ((len(KINDS) - 1) / 2 - number)
        starts[kind] = Start((0, 0), (y, y), (25, 25), TABLE.height_m, TABLE.pose)
    items = [Item(kind, kind) for kind in KINDS]
    fallen = Rule("fallen", lambda world: world.fallen("robot_0"))
    props = [Room(), TABLE, Tripod(), *items]
    return Task([Role("watcher", "Watch.")], props, starts, [fallen], [], time_limit_s=1)


def main() -> None:
    """Save the picture."""
    task = row_of_objects()
    simulation = single_simulation(task, build_scene(task.agents, task.props))
    simulation.reset(0)
    rows = []
    for option in ("plain", {"base": "ward", "clutter": 0}):
        look = sample_look(look_config(option), task, seed=2)
        renderer = Renderer(simulation.source, RenderOptions(), look)
        renderer.pose(*simulation.pose)
        rows.append(renderer.rgb("row", (1500, 2000))[580:900])
        renderer.close()
    image = Image.fromarray(np.vstack(rows))
    image.resize((1500, 480), Image.Resampling.LANCZOS).save(PICTURE, quality=88)


if __name__ == "__main__":
    main()
