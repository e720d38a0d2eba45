"""`mate view`."""

import itertools
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mate_cli.arguments import (
    POLICY_HELP,
    Allow,
    Drivers,
    Fine,
    LookFlag,
    Options,
    Overwrite,
    PolicyAgent,
    RendererFlag,
    Seed,
    TaskName,
    drivers,
    with_flags,
)
from mate_cli.terminal import say
from mate_cli.watching import (
    Camera,
    Fps,
    OutFile,
    Output,
    Port,
    VideoSettings,
    Web,
    Width,
    asked_output,
    check_camera,
    save_html,
    serve,
    window_or_web,
)
from mate_data.episode.joint_episode import JointEpisode
from mate_data.playback.replay import write_video
from mate_data.recording.recorder import Recorder
from mate_envs.base.arrays import Array
from mate_envs.base.errors import InputError
from mate_envs.base.files import user_path
from mate_envs.base.json_types import JsonObject
from mate_envs.drivers.group import DriverGroup
from mate_envs.envs.parallel import TeamEnv, rollout
from mate_envs.rendering.options import RenderOptions

if TYPE_CHECKING:
    from mate_policies.evaluation.team import Setup

_CONTROL_HZ = 25
_OWN_OPTIONS = ("render_mode", "control_hz")

Episodes = Annotated[
    int | None, typer.Option(min=1, help="Stop after this many. A file has 1 by default.")
]


def _load_checkpoints(group: DriverGroup) -> None:
    """Load the networks before anything is shown.

    The picture would stand still meanwhile, and without a GPU a window takes most of the CPU.
    """
    from mate_policies import Checkpoint  # slow to import

    for driver in group.drivers.values():
        if isinstance(driver, Checkpoint):
            driver.load()


@contextmanager
def _team_of_drivers(
    task: str, options: JsonObject, driver: list[str] | None, allow: list[str] | None
) -> Iterator[tuple[TeamEnv, DriverGroup]]:
    with closing(TeamEnv(task, **options, control_hz=_CONTROL_HZ)) as env:
        group = DriverGroup(env, env.possible_agents, drivers(driver, allow))
        if driver:
            _load_checkpoints(group)
        yield env, group


@contextmanager
def _team_of_policy(setup: "Setup") -> Iterator[tuple[TeamEnv, DriverGroup]]:
    """As in `mate eval`, a checkpoint brings its own robot, look, renderer and action mode."""
    from mate_policies.evaluation.team import make_team  # slow to import

    policy = setup.make_policy()
    setup = setup.with_defaults_of(policy)
    with closing(TeamEnv(setup.task, **setup.options, control_hz=_CONTROL_HZ)) as env:
        yield env, DriverGroup(env, env.possible_agents, make_team(setup, env, policy).drivers)


def _say_outcome(env: TeamEnv) -> None:
    say(f"seed {env.episode_seed}: {env.info()['failure'] or 'success'}")


def _say_results(results: Iterable[tuple[int, str]]) -> None:
    for seed, ending in results:
        say(f"seed {seed}: {ending}")


def _show_in_window(env: TeamEnv, group: DriverGroup, seeds: Iterable[int]) -> None:
    env.render_mode = "human"
    for seed in seeds:
        for _ in rollout(env, group, seed):
            if env.display.window and not env.display.window.is_open:
                return
        _say_outcome(env)


def _recorded(env: TeamEnv, group: DriverGroup, seed: int) -> JointEpisode:
    descriptions = {agent: driver.describe() for agent, driver in group.drivers.items()}
    finished: list[JointEpisode] = []
    episode_id = f"{env.entry.name}-{seed:06d}"
    with closing(Recorder(env, descriptions, lambda: episode_id, finished.append)):
        for _ in rollout(env, group, seed):
            pass
    _say_outcome(env)
    return finished[0]


def _video_images(
    env: TeamEnv, group: DriverGroup, seeds: Iterable[int], video: VideoSettings
) -> Iterator[Array]:
    for seed in seeds:
        episode = _recorded(env, group, seed)
        yield from video.images(episode, env.look, f"{episode.provenance['origin']}, seed {seed}")


def _save_html(
    env: TeamEnv, group: DriverGroup, seed: int, camera: str, out: Path, overwrite: bool
) -> None:
    from mate_data.playback.player.replay_data import Replay, replay_of  # slow to import

    def make_replay() -> Replay:
        episode = _recorded(env, group, seed)
        return replay_of(episode, lambda _: env.look, camera)

    save_html(make_replay, out, overwrite)


def view(
    task: TaskName,
    web: Web = False,
    port: Port = None,
    out: OutFile = None,
    seed: Seed = 0,
    episodes: Episodes = None,
    option: Options = None,
    policy: Annotated[str | None, typer.Option(help=POLICY_HELP)] = None,
    agent: PolicyAgent = None,
    driver: Drivers = None,
    allow: Allow = None,
    look: LookFlag = None,
    renderer: RendererFlag = None,
    camera: Camera = "head",
    fps: Fps = 25,
    width: Width = 640,
    fine: Fine = False,
    overwrite: Overwrite = False,
) -> None:
    """Watch the experts or a policy in a window or a browser, or write a video or a page.
    With --policy, --driver names the partners. --renderer changes a video and a policy's images.
    """
    from mate_web.watch.live import LiveRun  # slow to import

    output = asked_output(out, web, port)
    if output is Output.HTML and episodes not in (None, 1):
        raise InputError("A page holds one episode. Leave out --episodes, or write a video.")
    check_camera(camera)
    options = with_flags(option, look=look, renderer=renderer)
    for name in _OWN_OPTIONS:
        if name in options:
            raise InputError(f"`mate view` sets {name} itself. Leave that option out.")
    if policy is not None:
        from mate_policies.evaluation.team import Setup  # slow to import

        partner = drivers(driver) if driver else None
        team = _team_of_policy(Setup(task, policy, agent, partner, options, allow or ()))
    elif agent is not None:
        raise InputError("--agent chooses the robot of --policy. Give --policy too.")
    else:
        team = _team_of_drivers(task, options, driver, allow)
    with team as (env, group):
        if output is Output.WINDOW:
            output = window_or_web()

        if output is Output.WINDOW:
            _show_in_window(env, group, itertools.islice(itertools.count(seed), episodes))
        elif out is None:
            run = LiveRun(env, group, seed, episodes, camera)
            serve(run.clients.serve, port, lambda: _say_results(run.results()))
        elif output is Output.HTML:
            _save_html(env, group, seed, camera, out, overwrite)
        else:
            render_options = RenderOptions(fine, env.render_options.renderer)
            video = VideoSettings(fps, width, camera, render_options)
            images = _video_images(env, group, range(seed, seed + (episodes or 1)), video)
            write_video(images, user_path(out), fps, overwrite)
    if out is not None:
        say(f"Wrote {out}")
