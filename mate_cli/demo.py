"""`mate demo`: the whole path, small."""

import os
from pathlib import Path
from typing import Annotated

import typer

from mate_cli import audit, episodes
from mate_cli.terminal import progress, say
from mate_data.exports.view import View
from mate_data.store.episode_store import EpisodeStore
from mate_data.store.selection import Selection
from mate_envs.base.errors import InputError
from mate_envs.base.files import user_path

_TASK, _EPISODES, _DATASET_ID = "BottleRelay", 3, "mate/bottle-relay-demo-v0"


def demo(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to put everything.")] = Path(
        "mate-demo"
    ),
) -> None:
    """Collect a few scripted Bottle Relay episodes, verify them, export them to Minari and write a video."""
    from mate_data.exports.to_minari import export_minari
    from mate_envs.rendering.opengl import shared_context

    out = user_path(out).resolve()
    store, minari, video = EpisodeStore(out / "store"), out / "minari", out / "bottle_relay.mp4"
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file, but the demo needs a folder.")
    episodes.collect(_TASK, store.folder, _EPISODES, workers=2)
    audit.verify(store.folder, workers=2)
    if os.path.lexists(minari / _DATASET_ID):
        say("The Minari dataset is there already, and is left as it is.")
    else:
        with progress("Exporting") as report:
            export_minari(
                store,
                _DATASET_ID,
                View("all", "state"),
                Selection(_TASK),
                report=report,
                root=minari,
            )
        say("Exported to Minari and read back.")
    if not os.path.lexists(video):
        say("Drawing the video. The first time, the robot's meshes are made too.")
        has_opengl = (
            shared_context()[1] is not None
        )  # ray casting is slower, so it gets a smaller video
        fps, width = (25, 512) if has_opengl else (5, 400)
        episodes.save_video(
            next(iter(store)), video, fps, width, "head", fine=False, overwrite=False
        )
    say(
        f"""
Video     {video}
Episodes  {store.folder}
Minari    {minari / _DATASET_ID}

Load them in Python:

    import os, minari, mate_data
    episode = next(iter(mate_data.EpisodeStore({str(store.folder)!r})))
    os.environ["MINARI_DATASETS_PATH"] = {str(minari)!r}
    dataset = minari.load_dataset({_DATASET_ID!r})"""
    )
