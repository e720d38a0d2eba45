"""An interactive window on a scene, shown at the pace of the wall clock."""

import textwrap
import threading
import time
import warnings
from collections.abc import Iterable

import mujoco
import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.base.errors import SetupError
from mate_envs.rendering.classic.llvm import load_triton_first
from mate_envs.rendering.classic.opengl import has_display
from mate_envs.rendering.looks.look import Look
from mate_envs.rendering.visual_model import VisualModel
from mate_envs.scene.room import SCENE_CAMERA
from mate_envs.scene.source import SceneSource

_NO_DISPLAY = (
    "No window can be opened: there is no display. `mate view TASK --web` shows a task in a "
    "browser, and in Python, render_mode='rgb_array' gives images."
)
_ORBIT_RADIUS_M = 3.0
_MAX_WAIT_S = 1.0
_CAPTION_COLUMNS = 70


def can_open_window() -> bool:
    """Whether there is a display that answers. `DISPLAY` may be left over from an earlier login."""
    if not has_display():
        return False
    import glfw

    load_triton_first()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return bool(glfw.init())


def _start_at_scene_camera(camera: mujoco.MjvCamera, model: mujoco.MjModel) -> None:
    """Give the viewer's free camera the view of the `scene` camera."""
    scene_camera = model.camera(SCENE_CAMERA)
    forward = -scene_camera.mat0.reshape(3, 3)[:, 2]
    camera.type = mujoco.mjtCamera.mjCAMERA_FREE
    camera.lookat = scene_camera.pos + _ORBIT_RADIUS_M * forward
    camera.distance = _ORBIT_RADIUS_M
    camera.azimuth = np.degrees(np.arctan2(forward[1], forward[0]))
    camera.elevation = np.degrees(np.arcsin(forward[2]))


class Window:
    """MuJoCo's viewer on a copy of a scene. Nothing done in the window reaches the simulation.

    Args:
        source: The simulated scene.
        look: The episode's look, or None for the plain room.

    Attributes:
        visual_model: What the window shows.

    Raises:
        SetupError: No window can be opened.
    """

    def __init__(self, source: SceneSource, look: Look | None = None) -> None:
        from mujoco import viewer

        if not can_open_window():  # the viewer would end the whole process
            raise SetupError(_NO_DISPLAY)
        self.visual_model = VisualModel(source, look=look)
        model = self.visual_model.model
        earlier_threads = set(threading.enumerate())
        try:
            self._viewer = viewer.launch_passive(
                model, self.visual_model.data, show_left_ui=False, show_right_ui=False
            )
        except RuntimeError as error:  # on macOS, outside mjpython
            raise SetupError(f"No window can be opened: {error}") from error
        self._threads = set(threading.enumerate()) - earlier_threads
        with self._viewer.lock():
            _start_at_scene_camera(self._viewer.cam, model)
        self._due = time.monotonic()
        self._shown_s = 0.0

    @property
    def is_open(self) -> bool:
        """Whether the window has not been closed."""
        return bool(self._viewer.is_running())

    def set_caption(self, paragraphs: Iterable[str]) -> None:
        """Write the `paragraphs` into the bottom left corner, in place of the earlier ones."""
        text = "\n".join(textwrap.fill(paragraph, _CAPTION_COLUMNS) for paragraph in paragraphs)
        corner = mujoco.mjtGridPos.mjGRID_BOTTOMLEFT
        self._viewer.set_texts((mujoco.mjtFont.mjFONT_NORMAL, corner, text, ""))

    def show(self, state: tuple[Array, Array, Array], time_s: float) -> None:
        """Show a state, and wait until the wall clock has caught up with it.

        Args:
            state: The scene's `qpos`, `mocap_pos` and `mocap_quat`.
            time_s: The simulated time of that state.
        """
        if not self.is_open:
            return
        with self._viewer.lock():
            self.visual_model.pose(*state)
        self._viewer.sync()
        now = time.monotonic()
        self._due = max(self._due + min(time_s - self._shown_s, _MAX_WAIT_S), now)
        self._shown_s = time_s
        time.sleep(self._due - now)

    def close(self) -> None:
        """Close the window, and wait for the viewer's threads to end."""
        self._viewer.close()
        for thread in self._threads:  # a viewer still rendering when Python exits crashes it
            thread.join(timeout=10)
