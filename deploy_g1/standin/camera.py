"""The head camera as teleimager serves it, and the window. Each draws in a process of its own."""

import io
import math
import multiprocessing
import signal
import time
import warnings
from collections.abc import Callable
from contextlib import closing
from multiprocessing.connection import Connection
from typing import Any

import mujoco
import numpy as np

from deploy_g1.standin.body import Body
from deploy_g1.standin.delay import Delay
from deploy_g1.standin.options import Options
from mate_envs.base.arrays import Array
from mate_envs.base.errors import MateError, SetupError
from mate_envs.robot import g1

#: The D435's smallest 16:9 mode.
HEIGHT, WIDTH = 240, 424
_FULL_HEIGHT = round(WIDTH / g1.CAMERA_ASPECT)
_MOUNT_ERROR_M, _MOUNT_ERROR_RAD = 0.005, math.radians(1)
_GRAIN, _JPEG_QUALITY = 2, 90


class Shared:
    """The scene's pose, and whether the camera is frozen. A reader may get two neighbouring ticks mixed."""

    def __init__(self, pose: tuple[Array, ...]) -> None:
        self._shapes, self._ends = (
            [part.shape for part in pose],
            np.cumsum([part.size for part in pose]),
        )
        self._memory = multiprocessing.RawArray("d", int(self._ends[-1]))
        self.frozen = multiprocessing.RawValue("b", False)
        self.write(pose)

    def write(self, pose: tuple[Array, ...]) -> None:
        np.concatenate([part.ravel() for part in pose], out=np.frombuffer(self._memory))

    def read(self) -> Any:
        parts = np.split(np.frombuffer(self._memory).copy(), self._ends[:-1])
        return tuple(part.reshape(shape) for part, shape in zip(parts, self._shapes, strict=True))


def _parent_lives() -> bool:
    return bool((parent := multiprocessing.parent_process()) and parent.is_alive())


def _with_d435(mjcf: str, name: str, options: Options) -> str:
    """The renderer draws 4:3, so the camera is widened until its 16:9 middle is the D435's view."""
    spec, rng = mujoco.MjSpec.from_string(mjcf), np.random.default_rng([options.seed, 5])
    camera = spec.camera(name)
    camera.fovy = 2 * math.degrees(
        math.atan(math.tan(math.radians(camera.fovy) / 2) * _FULL_HEIGHT / HEIGHT)
    )
    if options.model_error:
        camera.pos += _MOUNT_ERROR_M * rng.uniform(-1, 1, 3)
        mujoco.mju_quatIntegrate(camera.quat, _MOUNT_ERROR_RAD * rng.uniform(-1, 1, 3), 1)
    spec.compile()
    return str(spec.to_xml())


def _film(
    mjcf: str, agent: str, options: Options, shared: Shared, ready: Callable[[], None]
) -> None:
    import zmq
    from PIL import Image

    from mate_envs.rendering.kinds import RAY_CASTING, rendering
    from mate_envs.rendering.opengl import INSTALL_HINT
    from mate_envs.rendering.renderer import Renderer

    if rendering(fine=False) == RAY_CASTING:  # a policy would take those images for the camera's
        warnings.warn(f"Without OpenGL, the stand-in has no camera. {INSTALL_HINT}", stacklevel=1)
        return ready()
    context = zmq.Context()
    images, config = context.socket(zmq.PUB), context.socket(zmq.REP)
    images.setsockopt(zmq.CONFLATE, 1)
    try:
        config.bind(f"tcp://127.0.0.1:{options.camera_port}")
    except zmq.ZMQError as error:
        raise SetupError(
            f"Port {options.camera_port} is taken. Is another stand-in running?"
        ) from error
    head = {
        "enable_zmq": True,
        "zmq_port": images.bind_to_random_port("tcp://127.0.0.1"),
        "type": "realsense",
    }
    head |= {"image_shape": [HEIGHT, WIDTH], "binocular": False, "fps": options.camera_fps}
    grain = np.random.default_rng(0).integers(-_GRAIN, _GRAIN + 1, (2 * HEIGHT, WIDTH, 3), np.int16)
    line, jpeg, due, count, top = (
        Delay[bytes](options.latency_ms / 1000),
        b"",
        0.0,
        0,
        (_FULL_HEIGHT - HEIGHT) // 2,
    )
    with closing(Renderer(_with_d435(mjcf, f"{agent}/head", options))) as renderer:
        renderer.set_partner_look(agent, "person")
        while _parent_lives():
            if (now := time.monotonic()) >= due:
                due, count = max(due + 1 / options.camera_fps, now), count + 1
                if not shared.frozen.value:  # else the last frame is sent again and again
                    renderer.pose(*shared.read())
                    image = renderer.rgb(f"{agent}/head", (_FULL_HEIGHT, WIDTH))[top : top + HEIGHT]
                    noisy, file = (
                        (image + grain[count % HEIGHT :][:HEIGHT]).clip(0, 255).astype(np.uint8),
                        io.BytesIO(),
                    )
                    Image.fromarray(noisy).save(file, "JPEG", quality=_JPEG_QUALITY)
                    jpeg = file.getvalue()
                line.put(jpeg, now)
                if count == 1:
                    ready()
            for arrived in line.arrived(time.monotonic()):
                images.send(arrived)
            if config.poll(4):
                config.recv()
                config.send_json({"head_camera": head})


def _show(
    mjcf: str, agent: str, options: Options, shared: Shared, ready: Callable[[], None]
) -> None:
    from mate_envs.rendering.window import Window

    with closing(Window(mjcf)) as window:
        window.visual_model.set_partner_look(agent, "person")
        ready()
        frame = 0
        while _parent_lives() and window.is_open:
            window.show(shared.read(), (frame := frame + 1) / options.camera_fps)


def _work(job: Callable[..., None], answer: Connection, *arguments: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        job(*arguments, lambda: answer.send(""))
    except MateError as error:
        answer.send(str(error))


class Pictures:
    def __init__(self, body: Body, options: Options) -> None:
        self.shared, context = Shared(body.simulation.pose), multiprocessing.get_context("spawn")
        self._workers = []
        for job in (_film, _show)[: 1 + options.view]:
            ours, theirs = context.Pipe(duplex=False)
            arguments = (job, theirs, body.simulation.mjcf, body.agent, options, self.shared)
            (process := context.Process(target=_work, args=arguments, daemon=True)).start()
            theirs.close()
            self._workers.append((process, ours))

    def wait(self) -> None:
        """Until they draw."""
        for _, answer in self._workers:
            try:
                if problem := answer.recv():
                    raise SetupError(problem)
            except EOFError:
                raise SetupError("The stand-in cannot draw. `mate doctor` says why.") from None

    def close(self) -> None:
        for process, _ in self._workers:
            process.kill()
            process.join()
