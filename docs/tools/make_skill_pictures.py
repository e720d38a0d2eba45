"""Renders a strip of frames of each whole-body skill, from the scripted trials of its benchmark.

python docs/tools/make_skill_pictures.py
"""

import sys
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy.spatial.transform import Rotation

import mate_envs
from mate_envs.base.arrays import Array, yaw_matrix
from mate_envs.rendering.options import RenderOptions
from mate_envs.rendering.renderer import Renderer
from mate_envs.scene.room import SCENE_CAMERA
from mate_envs.sim.simulation import ScenePose

ROOT = Path(__file__).parents[2]
sys.path.insert(0, str(ROOT))

from benchmarks.skills.trials import trial_env  # noqa: E402

HEIGHT = 300
WIDTH = 240
GAP = 4


class Shot(NamedTuple):
    """A frame `after_s` seconds after a milestone. With `close_to`, it is a close-up of a frame."""

    milestone: int
    after_s: float
    close_to: str | None = None


class Strip(NamedTuple):
    """A trial, where the camera stands as seen from the robot, and the frames."""

    trial: str
    seed: int
    bearing_deg: float
    shots: tuple[Shot, ...]


STRIPS = {
    "floor": Strip(
        "bottle_from_floor", 1, -65, (Shot(1, -3.6), Shot(1, -0.2), Shot(1, 1.8), Shot(2, -2.2))
    ),
    "shelf": Strip(
        "shelf_to_shelf", 1, -125, (Shot(1, -4.5), Shot(1, -0.2), Shot(1, 3), Shot(2, -2))
    ),
    "box": Strip("box_from_floor", 1, -60, (Shot(1, -0.7), Shot(1, 1.8), Shot(2, 0), Shot(3, -2))),
    "pinch": Strip(
        "pinch_cube",
        0,
        -85,
        (Shot(1, -5.0), Shot(1, -4.2, "cube"), Shot(1, -2.8, "cube"), Shot(1, 0, "cube")),
    ),
    "press": Strip(
        "press_button", 3, -100, (Shot(1, -2.2), Shot(1, -1), Shot(1, 0), Shot(1, 0, "button/cap"))
    ),
}


def _aim_camera(renderer: Renderer, target: Array, bearing: float, distance_m: float) -> None:
    backward = yaw_matrix(bearing) @ (np.cos(0.25), 0, np.sin(0.25))
    rightward = yaw_matrix(bearing)[:, 1]
    axes = np.column_stack([rightward, np.cross(backward, rightward), backward])
    camera = renderer.model.camera(SCENE_CAMERA)
    camera.pos = target + distance_m * backward
    camera.quat = Rotation.from_matrix(axes).as_quat(scalar_first=True)


def render(strip: Strip) -> Image.Image:
    """Play the trial of a `strip`, and put its frames side by side."""
    env = trial_env(strip.trial, strip.seed)
    expert = mate_envs.expert(env)
    poses = []
    milestones = []
    while env.agents:
        env.advance(expert.act())
        poses.append(ScenePose(*(values.copy() for values in env.simulation.pose)))
        milestones.append(env.info()["milestone"])
    assert env.info()["is_success"], env.info()

    picture = Image.new("RGB", (len(strip.shots) * (WIDTH + GAP) - GAP, HEIGHT), "white")
    with closing(Renderer(env.simulation.source, RenderOptions(fine=True))) as renderer:
        for number, shot in enumerate(strip.shots):
            pose = poses[milestones.index(shot.milestone) + round(50 * shot.after_s)]
            renderer.pose(*pose)
            pelvis = renderer.data.body("robot_0/pelvis")
            heading = np.arctan2(pelvis.xmat[3], pelvis.xmat[0])
            bearing = heading + np.radians(strip.bearing_deg)
            if shot.close_to:
                target = renderer.data.body(shot.close_to).xpos + np.array([0, 0, 0.03])
                _aim_camera(renderer, target, bearing, 0.45)
            else:
                target = pelvis.xpos * (1, 1, 0) + yaw_matrix(heading) @ (0.2, 0, 0.68)
                _aim_camera(renderer, target, bearing, 1.75)
            renderer.pose(*pose)
            whole = renderer.rgb(SCENE_CAMERA, (HEIGHT, 4 * HEIGHT // 3))
            margin = (whole.shape[1] - WIDTH) // 2
            picture.paste(Image.fromarray(whole[:, margin:-margin]), (number * (WIDTH + GAP), 0))
    return picture


if __name__ == "__main__":
    for name, strip in STRIPS.items():
        render(strip).save(ROOT / f"docs/images/skill_{name}.jpg", quality=82)
