"""`mate doctor`: tries each part that depends on the machine, and says how to fix what fails."""

import tempfile
import warnings
from collections.abc import Callable
from contextlib import closing
from enum import StrEnum
from typing import NamedTuple

import typer

from deploy_g1.protocol.sdk import missing_sdk
from mate_cli.arguments import AsJson
from mate_cli.terminal import say_json, say_table
from mate_cli.watching import require_player
from mate_data.jobs.versions import library_versions
from mate_envs.back_ends import WARP_MODULES
from mate_envs.base.cache import cache_folder
from mate_envs.base.clock import TICK_HZ
from mate_envs.base.errors import SetupError
from mate_envs.base.extras import missing, missing_lerobot
from mate_envs.envs.parallel import TeamEnv
from mate_envs.rendering.classic import opengl
from mate_envs.rendering.filament.process import vulkan_device
from mate_envs.robot.menagerie import model_path
from mate_teleop.extra import require_extra
from mate_web.files import STATIC, require_three


class Status(StrEnum):
    """How well a part works. MATE can be used without a part that is limited."""

    OK = "ok"
    LIMITED = "limited"
    FAILED = "failed"


class Finding(NamedTuple):
    """The result of one check: its `status`, and a `detail` that says what to do."""

    status: Status
    detail: str


def _versions() -> Finding:
    versions = [f"{name} {version}" for name, version in library_versions().items()]
    return Finding(Status.OK, ", ".join(versions))


def _model() -> Finding:
    return Finding(Status.OK, str(model_path()))


def _simulation() -> Finding:
    env = TeamEnv("BottleRelay", max_cycles=2 * TICK_HZ)
    env.reset(seed=0)
    while env.agents:
        env.step(dict.fromkeys(env.agents, env.layout.ready()))
    if env.terminated:
        return Finding(Status.FAILED, f"standing ended in {env.info()['failure']}")
    return Finding(Status.OK, "two robots stood for 2 s")


def _cache() -> Finding:
    folder = cache_folder()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        advice = "Meshes are made anew each run; set MATE_CACHE to keep them."
        return Finding(Status.LIMITED, f"{folder}: {error.strerror}. {advice}")
    return Finding(Status.OK, str(folder))


def _images() -> Finding:
    with warnings.catch_warnings(), closing(TeamEnv("BottleRelay", obs_mode="pixels")) as env:
        warnings.simplefilter("ignore")
        observations, _ = env.reset(seed=0)
    image = observations["robot_1"]["pixels"]["head"]
    backend, context = opengl.shared_context()
    if image.min() == image.max():
        problem = f"{backend} renders blank images. Set MUJOCO_GL to another back end."
        return Finding(Status.FAILED, f"{problem} {opengl.INSTALL_HINT}")
    if context is None:
        problem = "no OpenGL, so images are ray cast: slower, and without textures."
        return Finding(Status.LIMITED, f"{problem} {opengl.INSTALL_HINT}")
    return Finding(Status.OK, f"OpenGL through {backend}")


def _filament() -> Finding:
    try:
        device = vulkan_device()
    except SetupError as error:
        return Finding(Status.LIMITED, str(error))
    return Finding(Status.OK, f"Vulkan on {device}")


def _window() -> Finding:
    from mate_envs.rendering.window import can_open_window  # slow to import

    if can_open_window():
        return Finding(Status.OK, "there is a display")
    advice = "Give `mate view` and `mate replay` --web for a browser, or --out FILE.mp4."
    return Finding(Status.LIMITED, f"no display, so no window can open. {advice}")


def _web() -> Finding:
    try:
        require_player()
    except SetupError as error:
        return Finding(Status.LIMITED, str(error))
    return Finding(Status.OK, "three.js is there, for --web, --out FILE.html and notebooks")


def _video() -> Finding:
    import av  # slow to import

    if "libx264" in av.codecs_available:
        return Finding(Status.OK, f"H.264 through PyAV {av.__version__}")
    advice = "Install its wheel: `pip install --force-reinstall --only-binary av av`."
    return Finding(Status.FAILED, f"PyAV lacks libx264. {advice}")


def _optional(how_to_install: str, if_installed: str = "installed") -> Finding:
    """The finding about an extra. `how_to_install` is empty if it is there."""
    if how_to_install:
        return Finding(Status.LIMITED, how_to_install)
    return Finding(Status.OK, if_installed)


def _lerobot() -> Finding:
    return _optional(missing_lerobot())


def _ray() -> Finding:
    return _optional(missing("ray", "--ray", "ray"))


def _walker() -> Finding:
    return _optional(missing("walker", "Training the walker", "torch", "onnx"))


def _warp() -> Finding:
    return _optional(missing("warp", "physics='warp'", *WARP_MODULES))


def _teleop() -> Finding:
    try:
        require_extra()
        require_three()
        return Finding(Status.OK, f"the page is in {STATIC}")
    except SetupError as error:
        return Finding(Status.LIMITED, str(error))


def _g1() -> Finding:
    return _optional(
        missing_sdk(), "Unitree's SDK is installed. `mate deploy check` tries the robot."
    )


_CHECKS = {
    "versions": _versions,
    "model": _model,
    "simulation": _simulation,
    "cache": _cache,
    "images": _images,
    "filament": _filament,
    "window": _window,
    "web": _web,
    "video": _video,
    "lerobot": _lerobot,
    "ray": _ray,
    "walker": _walker,
    "warp": _warp,
    "teleop": _teleop,
    "g1": _g1,
}


def _run(check: Callable[[], Finding]) -> Finding:
    try:
        return check()
    except Exception as error:  # one fault must not keep the other checks from running
        return Finding(Status.FAILED, str(error) or type(error).__name__)


def doctor(as_json: AsJson = False) -> None:
    """Check this installation. Exits with 1 if a part fails; a `limited` part is optional."""
    findings = {name: _run(check) for name, check in _CHECKS.items()}
    if as_json:
        say_json({name: finding._asdict() for name, finding in findings.items()})
    else:
        say_table((name, finding.status, finding.detail) for name, finding in findings.items())
    if any(finding.status is Status.FAILED for finding in findings.values()):
        raise typer.Exit(1)
