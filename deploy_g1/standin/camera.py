"""The head camera, as teleimager serves it."""

import io
import math
import time
import warnings
from collections.abc import Callable
from contextlib import closing

import mujoco
import numpy as np
from PIL import Image

from deploy_g1.standin.delay import Delay
from deploy_g1.standin.options import Options
from deploy_g1.standin.shared_scene import SharedScene, parent_lives
from mate_envs.base.errors import SetupError
from mate_envs.rendering.classic.opengl import INSTALL_HINT
from mate_envs.rendering.kinds import RAY_CASTING, rendering
from mate_envs.rendering.options import RenderOptions
from mate_envs.rendering.renderer import Renderer
from mate_envs.robot import g1
from mate_envs.scene.source import SceneSource

# The D435's smallest 16:9 mode.
HEIGHT = 240
WIDTH = 424
#: The renderer makes 4:3 images of this height, whose middle is then cut out.
_FULL_HEIGHT = round(WIDTH / g1.CAMERA_ASPECT)
_TOP = (_FULL_HEIGHT - HEIGHT) // 2
_MOUNT_ERROR_M = 0.005
_MOUNT_ERROR_RAD = math.radians(1)
#: Noise of up to this much is added to each channel of each pixel.
_GRAIN = 2
_JPEG_QUALITY = 90
_POLL_MS = 4


def _with_d435(source: SceneSource, name: str, options: Options) -> SceneSource:
    """Widen the camera `name` until the 16:9 middle of its image is the D435's view."""
    spec = source.spec()
    camera = spec.camera(name)
    half_height = math.tan(math.radians(camera.fovy) / 2) * _FULL_HEIGHT / HEIGHT
    camera.fovy = 2 * math.degrees(math.atan(half_height))
    if options.model_error:
        rng = np.random.default_rng([options.seed, 5])
        camera.pos += _MOUNT_ERROR_M * rng.uniform(-1, 1, 3)
        mujoco.mju_quatIntegrate(camera.quat, _MOUNT_ERROR_RAD * rng.uniform(-1, 1, 3), 1)
    spec.compile()
    return SceneSource(spec.to_xml(), source.assets)


class _Camera:
    """Renders the scene as the D435's JPEGs."""

    def __init__(self, scene: SharedScene, options: Options) -> None:
        self._scene = scene
        self._name = f"{scene.agent}/head"
        source = _with_d435(scene.source, self._name, options)
        render_options = RenderOptions(renderer=options.renderer)
        self._renderer = Renderer(source, render_options, options.sampled_look())
        self._renderer.set_partner_look(scene.agent, "person")
        rng = np.random.default_rng(0)
        self._grain = rng.integers(-_GRAIN, _GRAIN + 1, (2 * HEIGHT, WIDTH, 3), np.int16)

    def jpeg(self, frame: int) -> bytes:
        self._renderer.pose(*self._scene.read())
        full = self._renderer.rgb(self._name, (_FULL_HEIGHT, WIDTH))
        image = full[_TOP : _TOP + HEIGHT]
        offset = frame % HEIGHT  # so that each frame has other grain
        grainy = image + self._grain[offset : offset + HEIGHT]
        file = io.BytesIO()
        pixels = grainy.clip(0, 255).astype(np.uint8)
        Image.fromarray(pixels).save(file, "JPEG", quality=_JPEG_QUALITY)
        return file.getvalue()

    def close(self) -> None:
        self._renderer.close()


class _Teleimager:
    """The two sockets of teleimager's protocol, on this machine only."""

    def __init__(self, options: Options) -> None:
        import zmq  # of an optional extra

        context: zmq.Context[zmq.Socket[bytes]] = zmq.Context()
        self._images = context.socket(zmq.PUB)
        self._images.setsockopt(zmq.CONFLATE, 1)
        self._requests = context.socket(zmq.REP)
        try:
            self._requests.bind(f"tcp://127.0.0.1:{options.camera_port}")
        except zmq.ZMQError as error:
            raise SetupError(
                f"Port {options.camera_port} is taken. Is another stand-in running?"
            ) from error
        self._configuration = {
            "enable_zmq": True,
            "zmq_port": self._images.bind_to_random_port("tcp://127.0.0.1"),
            "type": "realsense",
            "image_shape": [HEIGHT, WIDTH],
            "binocular": False,
            "fps": options.camera_fps,
        }

    def publish(self, jpeg: bytes) -> None:
        self._images.send(jpeg)

    def answer_request(self) -> None:
        if self._requests.poll(_POLL_MS):
            self._requests.recv()
            self._requests.send_json({"head_camera": self._configuration})


def serve_camera(scene: SharedScene, options: Options, ready: Callable[[], None]) -> None:
    """Render and publish images for as long as the parent process lives.

    Args:
        scene: What to render.
        options: The stand-in's options.
        ready: Is called after the first image.
    """
    kind = rendering(fine=False, renderer=options.renderer)
    if kind == RAY_CASTING:  # a policy would take those images for the camera's
        warnings.warn(f"Without OpenGL, the stand-in has no camera. {INSTALL_HINT}", stacklevel=1)
        ready()
        return
    server = _Teleimager(options)
    delayed: Delay[bytes] = Delay(options.latency_ms / 1000)
    jpeg = b""
    frame = 0
    due = 0.0
    with closing(_Camera(scene, options)) as camera:
        while parent_lives():
            now = time.monotonic()
            if now >= due:
                due = max(due + 1 / options.camera_fps, now)
                frame += 1
                if not scene.frozen:  # otherwise the last image is sent again and again
                    jpeg = camera.jpeg(frame)
                delayed.put(jpeg, now)
                if frame == 1:
                    ready()
            for arrived in delayed.arrived(time.monotonic()):
                server.publish(arrived)
            server.answer_request()
