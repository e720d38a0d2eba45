"""What the report shows of one episode's arrays. Workers make it, so it consists of JSON values."""

import base64
import io
from typing import TypedDict

import numpy as np
from PIL import Image

from mate_data.episode.camera_frames import camera_image
from mate_data.episode.codec import EpisodeFile
from mate_data.episode.joint_episode import JointEpisode, StoreError
from mate_data.episode.lineage import digest
from mate_data.episode.timeline import Timeline, seconds_of, timeline_of
from mate_data.playback.rebuild import renderer_cache, source_of
from mate_envs.base.arrays import Array
from mate_envs.base.errors import MateError
from mate_envs.scene.room import SCENE_CAMERA
from mate_envs.scene.source import SceneSource

_THUMBNAIL_SHAPE = (120, 160)
_MOST_THUMBNAILS = 5
_WEBP_QUALITY = 55


class Pictures(TypedDict):
    """An episode's thumbnails.

    Attributes:
        strip: All of them side by side, as WebP in base 64.
        timesS: The time of each.
    """

    strip: str
    timesS: list[float]


class Details(TypedDict):
    """What the report needs of an episode besides its summary.

    Attributes:
        timeline: Its lanes and milestones.
        starts: The x and y at which each robot, loose prop and mark begins, in metres.
        pictures: Its thumbnails, or why it cannot be rendered.
        digest: What its variants know it by.
    """

    timeline: Timeline
    starts: dict[str, list[float]]
    pictures: Pictures | str
    digest: str


def _starts(episode: JointEpisode) -> dict[str, list[float]]:
    places = {name: poses[0, :2] for name, poses in episode.objects.items()}
    if episode.scene:
        for agent in episode.agents:
            joint = episode.joint_names.index(f"{agent}/floating_base_joint")
            column = episode.scene.qpos_addresses[joint]
            places[agent] = episode.qpos[0, column : column + 2]
    return {
        name: [round(value, 3) for value in place.tolist()]
        for name, place in places.items()
        if np.isfinite(place).all()
    }


def _thumbnail(episode: JointEpisode, source: SceneSource | None, t: int) -> Array:
    if source is None:
        return camera_image(episode, episode.agents[0], "head", t, _THUMBNAIL_SHAPE)
    renderer = renderer_cache().renderer(source, episode.pose(t))
    return renderer.rgb(SCENE_CAMERA, _THUMBNAIL_SHAPE)


def _evenly_chosen(ticks: list[int], most: int) -> list[int]:
    places = np.linspace(0, len(ticks) - 1, min(len(ticks), most))
    return [ticks[round(place)] for place in places]


def _pictures(episode: JointEpisode) -> Pictures | str:
    """The scene, or else the head camera's frames, at the start, the milestones and the end."""
    milestone_ticks = [event.tick for event in episode.events if event.kind == "milestone"]
    ticks = _evenly_chosen(sorted({0, len(episode), *milestone_ticks}), _MOST_THUMBNAILS)
    try:
        source = source_of(episode) if episode.scene else None
        images = [_thumbnail(episode, source, t) for t in ticks]
    except (MateError, ValueError) as error:
        return str(error)
    file = io.BytesIO()
    Image.fromarray(np.hstack(images)).save(file, "WEBP", quality=_WEBP_QUALITY)
    strip = base64.b64encode(file.getvalue()).decode()
    return Pictures(strip=strip, timesS=[seconds_of(t) for t in ticks])


def episode_details(file: EpisodeFile) -> Details | str:
    """Returns the details of the episode in `file`, or what is wrong with that file."""
    try:
        episode = file.read()
    except StoreError as error:
        return str(error)
    try:
        if not episode.agents:
            return f"{file.path}: damaged: it has no actions"
        if errors := episode.length_errors():
            return f"{file.path}: damaged: {'; '.join(errors)}"
        return Details(
            timeline=timeline_of(episode),
            starts=_starts(episode),
            pictures=_pictures(episode),
            digest=digest(episode),
        )
    except (LookupError, TypeError, ValueError) as error:  # an array is missing, or misshapen
        return f"{file.path}: unreadable: {type(error).__name__}: {error}"
