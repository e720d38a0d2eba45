"""`mate collect` and `mate replay`."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from mate_cli.arguments import (
    Allow,
    AsJson,
    Drivers,
    EpisodeId,
    Fine,
    LookCopy,
    LookName,
    LookSeed,
    Options,
    Overwrite,
    Ray,
    RendererName,
    Seed,
    StorePath,
    TaskName,
    Workers,
    drivers,
    episode_look,
    existing_store,
    named_values,
)
from mate_cli.terminal import count_of, say, say_json, tracked
from mate_data.episode.joint_episode import JointEpisode
from mate_data.jobs.executor import Executor
from mate_data.playback import replay as playback
from mate_data.recording import collect as collection
from mate_data.store.episode_store import EpisodeStore
from mate_envs.base.errors import InputError
from mate_envs.base.files import user_path
from mate_envs.rendering.looks.look import Look
from mate_envs.rendering.looks.option import PLAIN
from mate_envs.rendering.options import (
    CLASSIC,
    DEFAULT_OPTIONS,
    RenderOptions,
    checked_renderer,
)


def collect(
    task: TaskName,
    out: Annotated[Path, typer.Option(metavar="STORE", help="The folder to record into.")],
    episodes: Annotated[
        int, typer.Option(help="How many seeds to run. Failures are stored too.")
    ] = 10,
    seed: Seed = 0,
    workers: Workers = None,
    ray: Ray = None,
    option: Options = None,
    driver: Drivers = None,
    allow: Allow = None,
    as_json: AsJson = False,
) -> None:
    """Record the scripted experts, or a policy. Run it again to resume: finished seeds are
    skipped.
    """
    setting = collection.Setting(task, named_values(option), drivers(driver, allow))
    running = collection.collect(setting, EpisodeStore(out), episodes, seed, Executor(workers, ray))
    outcomes = list(tracked(running, episodes, "Collecting"))
    new = sum(outcome.new for outcome in outcomes)
    successes = sum(outcome.success for outcome in outcomes)
    failures = Counter(outcome.failure for outcome in outcomes if not outcome.success)
    if as_json:
        say_json(
            {
                "episodes": episodes,
                "new": new,
                "successes": successes,
                "failures": failures,
                "store": str(out),
            }
        )
        return
    reasons = "".join(f", {count} {reason}" for reason, count in failures.most_common())
    made = count_of(episodes, "episode" if driver else "scripted episode")
    say(f"{made} in {out} ({new} new): {successes} succeeded{reasons}.")


def save_video(
    episode: JointEpisode,
    out: Path,
    fps: int,
    width: int,
    camera: str = "head",
    options: RenderOptions = DEFAULT_OPTIONS,
    look: Look | None = None,
    overwrite: bool = False,
) -> None:
    """Write a video of an episode, under a progress bar.

    Args:
        episode: The episode.
        out: The MP4 file to write.
        fps: 50, 25, 10 or 5.
        width: The width of the scene's picture, in pixels.
        camera: The camera that is shown for each robot.
        options: How to render.
        look: The episode's look, or None for the plain room.
        overwrite: Whether to replace a file that is there.
    """
    ticks = playback.video_rows(episode, fps)
    images = playback.frames(episode, ticks, width, camera, options, look)
    playback.write_video(tracked(images, len(ticks), "Rendering"), user_path(out), fps, overwrite)


def replay(
    store: StorePath,
    episode_id: EpisodeId,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE.mp4", help="Write a video instead of opening a window."),
    ] = None,
    fps: Annotated[int, typer.Option(help="50, 25, 10 or 5.")] = 25,
    width: Annotated[int, typer.Option(help="Of the scene's picture, in pixels.")] = 640,
    camera: Annotated[str, typer.Option(help="The camera shown for each robot.")] = "head",
    fine: Fine = False,
    look: LookName = PLAIN,
    look_seed: LookSeed = None,
    copy: LookCopy = 0,
    renderer: RendererName = CLASSIC,
    overwrite: Overwrite = False,
) -> None:
    """Play an episode's stored states in a window, or write a video of the scene and each robot's
    view.
    """
    checked_renderer(renderer)
    if renderer != CLASSIC and out is None:
        raise InputError(f"A window has the {CLASSIC} renderer only. Give --out FILE.mp4.")
    episode = existing_store(store)[episode_id]
    room = episode_look(episode, look, look_seed, copy)
    if out is None:
        playback.play(episode, room)
    else:
        save_video(episode, out, fps, width, camera, RenderOptions(fine, renderer), room, overwrite)
        say(f"Wrote {out}")
