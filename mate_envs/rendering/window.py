"""An interactive window on a scene, shown at the pace of the wall clock."""

import threading
import time
import warnings

import mujoco
import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.base.errors import SetupError
from mate_envs.rendering.llvm import load_triton_first
from mate_envs.rendering.opengl import has_display
from mate_envs.rendering.visual_model import VisualModel
from mate_envs.scene.room import SCENE_CAMERA

_NO_DISPLAY = (
    "No window can be opened: there is no display. `mate replay STORE ID --out FILE.mp4` writes a video, "
    "and in Python, render_mode='rgb_array' gives images."
)


class Window:
    """MuJoCo's viewer on a copy of the scene, so nothing done in the window reaches the simulation."""

    def __init__(self, mjcf: str) -> None:
        import glfw
        from mujoco import viewer

        load_triton_first()
        # The viewer ends the whole process if it cannot start, so ask first.
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            if not has_display() or not glfw.init():
                raise SetupError(_NO_DISPLAY)
        self.visual_model = stage = VisualModel(mjcf)
        threads = set(threading.enumerate())
        try:
            self._viewer = viewer.launch_passive(
                stage.model, stage.data, show_left_ui=False, show_right_ui=False
            )
        except RuntimeError as error:  # on macOS, outside mjpython
            raise SetupError(f"No window can be opened: {error}") from error
        self._threads = set(threading.enumerate()) - threads
        with self._viewer.lock():
            camera, distance = self._viewer.cam, 3.0
            eye, axes = (
                stage.model.camera(SCENE_CAMERA).pos,
                stage.model.camera(SCENE_CAMERA).mat0.reshape(3, 3),
            )
            camera.type, camera.lookat = mujoco.mjtCamera.mjCAMERA_FREE, eye - distance * axes[:, 2]
            camera.distance, camera.azimuth = (
                distance,
                np.degrees(np.arctan2(-axes[1, 2], -axes[0, 2])),
            )
            camera.elevation = -np.degrees(np.arcsin(axes[2, 2]))
        self._due, self._shown_s = time.monotonic(), 0.0

    @property
    def is_open(self) -> bool:
        return bool(self._viewer.is_running())

    def show(self, state: tuple[Array, Array, Array], time_s: float) -> None:
        """Show ``(qpos, mocap_pos, mocap_quat)``, and wait until the wall clock has caught up with ``time_s``."""
        if not self.is_open:
            return
        with self._viewer.lock():
            self.visual_model.pose(*state)
        self._viewer.sync()
        now = time.monotonic()
        self._due, self._shown_s = max(self._due + min(time_s - self._shown_s, 1.0), now), time_s
        time.sleep(self._due - now)

    def close(self) -> None:
        self._viewer.close()
        for thread in self._threads:  # a viewer still drawing when Python exits crashes it
            thread.join(timeout=10)
