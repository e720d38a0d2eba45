"""`mate collect`, `info`, `verify` and `replay`."""

from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from mate_cli.arguments import (
    AsJson,
    Drivers,
    Fine,
    Options,
    Overwrite,
    Ray,
    Seed,
    StorePath,
    TaskName,
    Workers,
    existing_store,
    named_values,
)
from mate_cli.terminal import complain, count_of, say, say_json, say_table, tracked
from mate_data import collect as collection
from mate_data import replay as playback
from mate_data.codec import EpisodeFile
from mate_data.episode import JointEpisode
from mate_data.jobs.executor import Executor
from mate_data.store import SUFFIX, EpisodeStore
from mate_data.verification import Verdict, verify_file
from mate_envs.errors import InputError

_LISTED = 20


def collect(
    task: TaskName,
    out: Annotated[Path, typer.Option(metavar="STORE", help="The folder to record into.")],
    episodes: Annotated[int, typer.Option(help="How many seeds to run. Failures are stored too.")] = 10,
    seed: Seed = 0,
    workers: Workers = None,
    ray: Ray = None,
    option: Options = None,
    driver: Drivers = "expert",
    as_json: AsJson = False,
) -> None:
    """Record the scripted experts. Run it again to resume: finished seeds are skipped."""
    running = collection.collect(
        collection.Setting(task, named_values(option), driver),
        EpisodeStore(out),
        episodes,
        seed,
        Executor(workers, ray),
    )
    outcomes = list(tracked(running, episodes, "Collecting"))
    new, successes = sum(each.new for each in outcomes), sum(each.success for each in outcomes)
    failures = Counter(each.failure for each in outcomes if not each.success)
    if as_json:
        say_json({"episodes": episodes, "new": new, "successes": successes, "failures": failures, "store": str(out)})
        return
    reasons = "".join(f", {count} {reason}" for reason, count in failures.most_common())
    say(f"{count_of(episodes, 'scripted episode')} in {out} ({new} new): {successes} succeeded{reasons}.")


def info(
    store: StorePath,
    list_all: Annotated[bool, typer.Option("--all", help=f"List every episode, not only the first {_LISTED}.")] = False,
    as_json: AsJson = False,
) -> None:
    """Say what a store holds."""
    by_id, problems = existing_store(store).scan()
    found = list(by_id.values())
    seconds = sum(each.duration_s for each in found)
    counts = {
        "by_task": Counter(each.task for each in found),
        "by_origin": Counter(each.provenance["origin"] for each in found),
        "by_outcome": Counter("success" if each.success else each.failure for each in found),
    }
    for problem in problems.values():
        complain(f"Skipped {problem}")
    if as_json:
        say_json(
            {
                "episodes": len(found),
                "hours": seconds / 3600,
                **counts,
                "ids": list(by_id),
                "skipped": list(problems.values()),
            }
        )
        return
    say(f"{count_of(len(found), 'episode')}, {seconds / 3600:.3f} hours")
    for name, counter in counts.items():
        say(
            f"{name.replace('_', ' ')}: "
            + (", ".join(f"{count} {key}" for key, count in counter.most_common()) or "none")
        )
    listed = found if list_all else found[:_LISTED]
    say_table(
        (e.id, f"{e.duration_s:.1f} s", e.provenance["origin"], "success" if e.success else e.failure) for e in listed
    )
    if len(listed) < len(found):
        say(f"and {len(found) - len(listed)} more; --all lists them")


def verify(store: StorePath, workers: Workers = None, ray: Ray = None, as_json: AsJson = False) -> None:
    """Check each episode's checksum, lengths, physics and success flag. Exits with 1 if any fails."""
    by_id, problems = existing_store(store).scan()
    if not by_id and not problems:
        raise InputError(f"{store} holds no episodes.")
    files = (EpisodeFile.at(each.path) for each in by_id.values())
    verdicts = list(tracked(Executor(workers, ray).map(verify_file, files), len(by_id), "Verifying"))
    verdicts += [Verdict(path.stem, problem) for path, problem in problems.items() if path.suffix == SUFFIX]
    foreign = [problem for path, problem in problems.items() if path.suffix != SUFFIX]
    failed = [verdict for verdict in verdicts if not verdict.ok]
    for line in [
        *(f"Skipped {problem}" for problem in foreign),
        *(f"FAILED {each.id}: {each.problem}" for each in failed),
    ]:
        complain(line)
    if as_json:
        say_json(
            {
                "episodes": len(verdicts),
                "failed": len(failed),
                "verdicts": [asdict(v) for v in verdicts],
                "skipped": foreign,
            }
        )
    else:
        say(f"{len(verdicts) - len(failed)} of {count_of(len(verdicts), 'episode')} verified.")
    if failed or not verdicts:
        raise typer.Exit(1)


def save_video(
    episode: JointEpisode, out: Path, fps: int, width: int, camera: str, fine: bool, overwrite: bool
) -> None:
    rows = playback.video_rows(episode, fps)
    images = tracked(playback.frames(episode, rows, width, camera, fine), len(rows), "Drawing")
    playback.write_video(images, out.expanduser(), fps, overwrite)


def replay(
    store: StorePath,
    episode_id: Annotated[str, typer.Argument(metavar="ID", help="An id from `mate info`, or the start of one.")],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE.mp4", help="Write a video instead of opening a window.")
    ] = None,
    fps: Annotated[int, typer.Option(help="50, 25, 10 or 5.")] = 25,
    width: Annotated[int, typer.Option(help="Of the scene's picture, in pixels.")] = 640,
    camera: Annotated[str, typer.Option(help="The camera shown for each robot.")] = "head",
    fine: Fine = False,
    overwrite: Overwrite = False,
) -> None:
    """Play an episode's stored states in a window, or write a video of the scene and each robot's view."""
    episode = existing_store(store)[episode_id]
    if out is None:
        playback.play(episode)
    else:
        save_video(episode, out, fps, width, camera, fine, overwrite)
        say(f"Wrote {out}")
