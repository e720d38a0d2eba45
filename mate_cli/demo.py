"""`mate demo`: the whole path, small."""

import os
import shlex
from pathlib import Path
from typing import Annotated

import typer

from mate_cli import audit, episodes
from mate_cli.progress import progress
from mate_cli.terminal import say
from mate_cli.watching import VideoSettings
from mate_data.exports.view import View
from mate_data.playback.looks import look_of
from mate_data.playback.replay import write_video
from mate_data.store.episode_store import EpisodeStore
from mate_data.store.selection import Selection
from mate_envs.base.errors import InputError
from mate_envs.base.files import user_path
from mate_envs.rendering.looks.option import look_config

_TASK = "BottleRelay"
_ROOM = "kitchen"
_EPISODES = 3
_WORKERS = 2
_DATASET_ID = "mate/bottle-relay-demo-v0"
_DEFAULT_FOLDER = Path("mate-demo")


def demo(
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="Where to put everything.")
    ] = _DEFAULT_FOLDER,
) -> None:
    """Collect a few scripted Bottle Relay episodes, verify them, export them to Minari and write a
    video in a kitchen.
    """
    out = user_path(out).resolve()
    store = EpisodeStore(out / "store")
    minari_folder = out / "minari"
    video = out / "bottle_relay.mp4"
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file, but the demo needs a folder.")
    episodes.collect(_TASK, store.folder, _EPISODES, workers=_WORKERS)
    audit.verify(store.folder, workers=_WORKERS)
    _export(store, minari_folder)
    if not os.path.lexists(video):
        _write_video(store, video)
    say(
        f"""
Video     {video}
Episodes  {store.folder}
Minari    {minari_folder / _DATASET_ID}

See an episode in another room. With --web it plays in your browser, also from a server without a
display, and --out FILE.html writes it as one file:

    mate replay {shlex.quote(str(store.folder))} {min(store.summaries())} --look office

Load the episodes in Python:

    import os, minari, mate_data
    episode = next(iter(mate_data.EpisodeStore({str(store.folder)!r})))
    os.environ["MINARI_DATASETS_PATH"] = {str(minari_folder)!r}
    dataset = minari.load_dataset({_DATASET_ID!r})"""
    )


def _export(store: EpisodeStore, minari_folder: Path) -> None:
    from mate_data.exports.to_minari import export_minari  # slow to import

    if os.path.lexists(minari_folder / _DATASET_ID):
        say("The Minari dataset is there already, and is left as it is.")
        return
    view = View("all", "state")
    with progress("Exporting") as report:
        export_minari(store, _DATASET_ID, view, Selection(_TASK), report=report, root=minari_folder)
    say("Exported to Minari and read back.")


def _write_video(store: EpisodeStore, video: Path) -> None:
    from mate_envs.rendering.classic.opengl import shared_context

    say("Rendering the video. The first time, the robot's meshes are made too.")
    _, context = shared_context()
    # Without OpenGL, images are ray cast. That is slower, so the video is smaller.
    has_opengl = context is not None
    fps = 10 if has_opengl else 5
    width = 512 if has_opengl else 400
    episode = next(iter(store))
    room = look_of(episode, look_config(_ROOM))
    write_video(VideoSettings(fps, width).images(episode, room), video, fps)
