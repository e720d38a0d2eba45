"""`mate replay`."""

import threading
from typing import Annotated

import typer

from mate_cli.arguments import (
    Fine,
    LookCopy,
    LookName,
    LookSeed,
    Overwrite,
    RendererName,
    StorePath,
    existing_store,
    look_choice,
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
from mate_data.playback import replay as playback
from mate_data.store.episode_store import EpisodeStore
from mate_envs.base.errors import InputError
from mate_envs.base.files import user_path
from mate_envs.rendering.looks.option import PLAIN
from mate_envs.rendering.options import CLASSIC, RenderOptions, checked_renderer

EpisodeOrFirst = Annotated[
    str | None,
    typer.Argument(
        metavar="ID", help="An id from `mate info`, or the start of one. By default, the first."
    ),
]


def _first_id(store: EpisodeStore) -> str:
    summaries = store.summaries()
    if not summaries:
        raise InputError(f"{store.folder} holds no episodes.")
    return next(iter(summaries))


def replay(
    store: StorePath,
    episode_id: EpisodeOrFirst = None,
    web: Web = False,
    port: Port = None,
    out: OutFile = None,
    fps: Fps = 25,
    width: Width = 640,
    camera: Camera = "head",
    fine: Fine = False,
    look: LookName = PLAIN,
    look_seed: LookSeed = None,
    copy: LookCopy = 0,
    renderer: RendererName = CLASSIC,
    overwrite: Overwrite = False,
) -> None:
    """Play an episode's stored states in a window or a browser, or write them as a video or as a
    page that plays in 3D.
    """
    from mate_data.playback.player.replay_data import replay_of  # slow to import
    from mate_data.playback.player.served_store import ServedStore

    output = asked_output(out, web, port)
    if checked_renderer(renderer) != CLASSIC and output is not Output.VIDEO:
        raise InputError(f"Only a video has the renderer {renderer}. Give --out FILE.mp4.")
    check_camera(camera)
    episodes = existing_store(store)
    episode = episodes[_first_id(episodes) if episode_id is None else episode_id]
    looks = look_choice(look, look_seed, copy)
    if output is Output.WINDOW:
        output = window_or_web()

    if output is Output.WINDOW:
        playback.play(episode, looks.of(episode))
    elif out is None:
        served = ServedStore(episodes, episode.id, looks.of, camera)
        serve(served.serve, port, threading.Event().wait)
    elif output is Output.HTML:
        save_html(lambda: replay_of(episode, looks.of, camera), out, overwrite)
    else:
        video = VideoSettings(fps, width, camera, RenderOptions(fine, renderer))
        images = video.images(episode, looks.of(episode))
        playback.write_video(images, user_path(out), fps, overwrite)
    if out is not None:
        say(f"Wrote {out}")
