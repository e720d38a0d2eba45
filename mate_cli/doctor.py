"""`mate doctor`: tries each part that depends on the machine, and says how to mend what fails."""

import tempfile
import warnings
from collections.abc import Callable
from contextlib import closing

import typer

from deploy_g1.protocol.sdk import missing_sdk
from mate_cli.arguments import AsJson
from mate_cli.terminal import say_json, say_table
from mate_data.jobs.versions import library_versions
from mate_envs.base.cache import cache_folder
from mate_envs.base.clock import TICK_HZ
from mate_envs.base.errors import SetupError
from mate_envs.base.extras import missing, missing_lerobot
from mate_envs.envs.parallel import TeamEnv
from mate_envs.rendering import opengl
from mate_envs.robot.action import ready_action
from mate_envs.robot.menagerie import model_path
from mate_teleop.extra import page_folder, require_extra

OK, LIMITED, FAILED = "ok", "limited", "failed"
Finding = tuple[str, str]


def _versions() -> Finding:
    return OK, ", ".join(f"{name} {version}" for name, version in library_versions().items())


def _model() -> Finding:
    return OK, str(model_path())


def _simulation() -> Finding:
    env = TeamEnv("BottleRelay", max_cycles=2 * TICK_HZ)
    env.reset(seed=0)
    while env.agents:
        env.step(dict.fromkeys(env.agents, ready_action()))
    return (
        (FAILED, f"standing ended in {env.info()['failure']}")
        if env.terminated
        else (OK, "two robots stood for 2 s")
    )


def _cache() -> Finding:
    try:
        cache_folder().mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=cache_folder()).close()
    except OSError as error:
        return (
            LIMITED,
            f"{cache_folder()}: {error.strerror}. Meshes are made anew each run; set MATE_CACHE to keep them.",
        )
    return OK, str(cache_folder())


def _images() -> Finding:
    with warnings.catch_warnings(), closing(TeamEnv("BottleRelay", obs_mode="pixels")) as env:
        warnings.simplefilter("ignore")
        image = env.reset(seed=0)[0]["robot_1"]["pixels"]["head"]
    backend, context = opengl.shared_context()
    if image.min() == image.max():
        return (
            FAILED,
            f"{backend} draws blank images. Set MUJOCO_GL to another back end. {opengl.INSTALL_HINT}",
        )
    if context is None:
        return (
            LIMITED,
            f"no OpenGL, so images are ray cast: slower, and without textures. {opengl.INSTALL_HINT}",
        )
    return OK, f"OpenGL through {backend}"


def _window() -> Finding:
    if opengl.has_display():
        return OK, "there is a display"
    return (
        LIMITED,
        "no display, so `mate view` cannot open. `mate replay --out FILE.mp4` writes a video instead.",
    )


def _video() -> Finding:
    import av

    return (
        (OK, f"H.264 through PyAV {av.__version__}")
        if "libx264" in av.codecs_available
        else (
            FAILED,
            "PyAV lacks libx264. Install its wheel: `pip install --force-reinstall --only-binary av av`.",
        )
    )


def _optional(advice: str, otherwise: str = "installed") -> Finding:
    return (LIMITED, advice) if advice else (OK, otherwise)


def _lerobot() -> Finding:
    return _optional(missing_lerobot())


def _ray() -> Finding:
    return _optional(missing("ray", "--ray", "ray"))


def _walker() -> Finding:
    return _optional(missing("walker", "Training the walker", "torch", "onnx"))


def _teleop() -> Finding:
    try:
        require_extra()
        return OK, f"the page is in {page_folder()}"
    except SetupError as error:
        return LIMITED, str(error)


def _g1() -> Finding:
    return _optional(
        missing_sdk(), "Unitree's SDK is installed. `mate deploy check` tries the robot."
    )


def _run(check: Callable[[], Finding]) -> Finding:
    try:
        return check()
    except Exception as error:  # a doctor must outlive any one fault
        return FAILED, str(error) or type(error).__name__


def doctor(as_json: AsJson = False) -> None:
    """Check this installation. Exits with 1 if a part fails; a `limited` part is optional."""
    checks = (
        _versions,
        _model,
        _simulation,
        _cache,
        _images,
        _window,
        _video,
        _lerobot,
        _ray,
        _walker,
        _teleop,
        _g1,
    )
    findings = {check.__name__.lstrip("_"): _run(check) for check in checks}
    if as_json:
        say_json(
            {
                name: {"status": status, "detail": detail}
                for name, (status, detail) in findings.items()
            }
        )
    else:
        say_table((name, *finding) for name, finding in findings.items())
    if any(status == FAILED for status, _ in findings.values()):
        raise typer.Exit(1)
