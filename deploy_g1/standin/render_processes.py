"""Runs the camera and the window, each in its own process, so that the physics never waits."""

import multiprocessing
import signal
from collections.abc import Callable
from contextlib import closing
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess

from deploy_g1.standin.camera import serve_camera
from deploy_g1.standin.options import Options
from deploy_g1.standin.shared_scene import SharedScene, parent_lives
from mate_envs.base.errors import MateError, SetupError

#: It renders until the stand-in ends, and calls its last argument once it has begun.
_Job = Callable[[SharedScene, Options, Callable[[], None]], None]


def _show_window(scene: SharedScene, options: Options, ready: Callable[[], None]) -> None:
    from mate_envs.rendering.window import Window, can_open_window

    if not can_open_window():
        raise SetupError("No window can be opened: there is no display. Leave out --view.")
    with closing(Window(scene.source, options.sampled_look())) as window:
        window.visual_model.set_partner_look(scene.agent, "person")
        ready()
        frame = 0
        while parent_lives() and window.is_open:
            frame += 1
            window.show(scene.read(), frame / options.camera_fps)


def _run_job(job: _Job, scene: SharedScene, options: Options, to_parent: Connection) -> None:
    """The parent is sent an empty text once the job has begun, or else the error."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        job(scene, options, lambda: to_parent.send(""))
    except MateError as error:
        to_parent.send(str(error))


class RenderProcesses:
    """Starts the camera's process, and the window's if the options ask for it.

    Args:
        scene: What they render.
        options: The stand-in's options.
    """

    def __init__(self, scene: SharedScene, options: Options) -> None:
        context = multiprocessing.get_context("spawn")
        jobs: list[_Job] = [serve_camera]
        if options.view:
            jobs.append(_show_window)
        self._processes: list[BaseProcess] = []
        self._pipes: list[Connection] = []
        for job in jobs:
            from_child, to_parent = context.Pipe(duplex=False)
            arguments = (job, scene, options, to_parent)
            process = context.Process(target=_run_job, args=arguments, daemon=True)
            process.start()
            to_parent.close()
            self._processes.append(process)
            self._pipes.append(from_child)

    def wait(self) -> None:
        """Wait until they render, or raise `SetupError`."""
        for pipe in self._pipes:
            try:
                problem = pipe.recv()
            except EOFError:
                raise SetupError("The stand-in cannot render. `mate doctor` says why.") from None
            if problem:
                raise SetupError(problem)

    def close(self) -> None:
        """End them."""
        for process in self._processes:
            process.kill()
            process.join()
