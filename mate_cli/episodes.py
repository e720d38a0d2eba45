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
    Options,
    Overwrite,
    Ray,
    Seed,
    StorePath,
    TaskName,
    Workers,
    drivers,
    existing_store,
    named_values,
)
from mate_cli.terminal import count_of, say, say_json, tracked
from mate_data.episode.joint_episode import JointEpisode
from mate_data.jobs.executor import Executor
from mate_data.playback import replay as playback
from mate_data.recording import collect as collection
from mate_data.store.episode_store import EpisodeStore
from mate_envs.base.files import user_path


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
    episode: JointEpisode, out: Path, fps: int, width: int, camera: str, fine: bool, overwrite: bool
) -> None:
    """Write a video of an episode, under a progress bar.

    Args:
        episode: The episode.
        out: The MP4 file to write.
        fps: 50, 25, 10 or 5.
        width: The width of the scene's picture, in pixels.
        camera: The camera that is shown for each robot.
        fine: Whether to render with finer meshes, shadows and anti-aliasing.
        overwrite: Whether to replace a file that is there.
    """
    ticks = playback.video_rows(episode, fps)
    images = tracked(playback.frames(episode, ticks, width, camera, fine), len(ticks), "Rendering")
    playback.write_video(images, user_path(out), fps, overwrite)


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
    overwrite: Overwrite = False,
) -> None:
    """Play an episode's stored states in a window, or write a video of the scene and each robot's
    view.
    """
    episode = existing_store(store)[episode_id]
    if out is None:
        playback.play(episode)
    else:
        save_video(episode, out, fps, width, camera, fine, overwrite)
        say(f"Wrote {out}")
