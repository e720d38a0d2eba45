"""What the report shows of one episode, as JSON values for `page.js`."""

import base64
import io
from typing import NamedTuple

import numpy as np
from PIL import Image

from mate_data.episode.camera_frames import camera_image
from mate_data.episode.codec import EpisodeFile
from mate_data.episode.joint_episode import JointEpisode
from mate_data.episode.spans import Span, event_spans, lost_spans, spans_of
from mate_data.playback.rebuild import renderer_cache, source_of
from mate_envs.base.arrays import Array
from mate_envs.base.errors import MateError
from mate_envs.base.json_types import JsonObject
from mate_envs.control.gait import walks
from mate_envs.scene.room import SCENE_CAMERA
from mate_envs.scene.source import SceneSource

_THUMBNAIL_SHAPE = (120, 160)
_MOST_THUMBNAILS = 5
_WEBP_QUALITY = 55
#: Shorter breaks are left out of the timeline.
_CONTACT_GAP_TICKS = 10
_WALKING_GAP_TICKS = 20


class _Bar(NamedTuple):
    """One bar in a lane of the timeline."""

    #: `"walk"`, `"lost"`, `"hold"` or `"contact"`.
    kind: str
    what: str
    begin: int
    end: int


def _walking_spans(episode: JointEpisode, agent: str) -> list[Span]:
    try:
        velocity = episode.layout.velocity
    except MateError:  # the rest of an episode with unknown actions can still be shown
        return []
    commands = episode.actions[agent][:, velocity].tolist()
    walking = [walks(forward, leftward, turn, 0) for forward, leftward, turn in commands]
    return spans_of(np.array(walking, bool), _WALKING_GAP_TICKS)


def _lanes(episode: JointEpisode) -> dict[str, list[_Bar]]:
    """The timeline, with a lane for each robot and prop."""
    lanes = {}
    for agent in episode.agents:
        walking = [_Bar("walk", "", *span) for span in _walking_spans(episode, agent)]
        lost = [_Bar("lost", what, *span) for what, span in lost_spans(episode, agent)]
        lanes[agent] = walking + lost
    for (kind, who, what), spans in sorted(event_spans(episode, _CONTACT_GAP_TICKS).items()):
        lanes.setdefault(who, []).extend(_Bar(kind, what, *span) for span in spans)
    return lanes


def _starts(episode: JointEpisode) -> dict[str, list[float]]:
    """The x and y at which each robot, loose prop and mark begins."""
    places = {name: poses[0, :2] for name, poses in episode.objects.items()}
    if episode.scene:
        for agent in episode.agents:
            joint = episode.joint_names.index(f"{agent}/floating_base_joint")
            column = episode.scene.qpos_addresses[joint]
            places[agent] = episode.qpos[0, column : column + 2]
    return {
        name: [round(value, 3) for value in np.nan_to_num(place).tolist()]
        for name, place in places.items()
    }


def _thumbnail(episode: JointEpisode, source: SceneSource | None, t: int) -> Array:
    if source is None:
        return camera_image(episode, episode.agents[0], "head", t, _THUMBNAIL_SHAPE)
    renderer = renderer_cache().renderer(source, episode.pose(t))
    return renderer.rgb(SCENE_CAMERA, _THUMBNAIL_SHAPE)


def _strip(episode: JointEpisode, ticks: list[int]) -> str:
    """The scene, or else the head camera's frames, side by side, as WebP in base 64."""
    source = source_of(episode) if episode.scene else None
    images = [_thumbnail(episode, source, t) for t in ticks]
    file = io.BytesIO()
    Image.fromarray(np.hstack(images)).save(file, "WEBP", quality=_WEBP_QUALITY)
    return base64.b64encode(file.getvalue()).decode()


def _evenly_chosen(ticks: list[int], most: int) -> list[int]:
    places = np.linspace(0, len(ticks) - 1, min(len(ticks), most))
    return [ticks[round(place)] for place in places]


def episode_entry(file: EpisodeFile) -> JsonObject:
    """Prepare one episode for the page.

    Args:
        file: The episode.

    Returns:
        Its timeline, milestones, start positions and thumbnails. One that cannot be rendered has
        the reason in place of the thumbnails.
    """
    episode = file.read()
    milestones = [event for event in episode.events if event.kind == "milestone"]
    entry: JsonObject = {
        "lanes": _lanes(episode),
        "milestones": [(event.tick, event.object) for event in milestones],
        "starts": _starts(episode),
    }
    key_ticks = sorted({0, len(episode), *(event.tick for event in milestones)})
    ticks = _evenly_chosen(key_ticks, _MOST_THUMBNAILS)
    try:
        return {**entry, "thumbnailTicks": ticks, "strip": _strip(episode, ticks)}
    except (MateError, ValueError) as error:
        return {**entry, "noPictures": str(error)}
