"""What the page shows of one episode, as JSON values."""

import base64
import io
from typing import Any

import numpy as np
from PIL import Image

from mate_data.episode.camera_frames import camera_image
from mate_data.episode.codec import EpisodeFile
from mate_data.episode.joint_episode import JointEpisode
from mate_data.episode.spans import event_spans, lost_spans, spans_of
from mate_data.playback.rebuild import mjcf_of, renderer_cache
from mate_envs.base.errors import MateError
from mate_envs.control.gait import walks
from mate_envs.robot import action as layout
from mate_envs.scene.room import SCENE_CAMERA

_THUMBNAIL, _MOST_THUMBNAILS, _BRIDGED_ROWS = (120, 160), 5, 10


def _lanes(episode: JointEpisode) -> dict[str, list[list[Any]]]:
    """By robot or prop: kind, what it concerns, first row and last."""
    lanes: dict[str, list[list[Any]]] = {}
    for agent in episode.agents:
        speeds = episode.actions[agent][:, layout.VELOCITY].tolist()
        walking = np.array(
            [walks(forward, leftward, turn, 0) for forward, leftward, turn in speeds], bool
        )
        lanes[agent] = [["walk", "", *span] for span in spans_of(walking, 2 * _BRIDGED_ROWS)]
        lanes[agent] += [["lost", what, *span] for what, span in lost_spans(episode, agent)]
    for (kind, who, what), spans in sorted(event_spans(episode, _BRIDGED_ROWS).items()):
        lanes.setdefault(who, []).extend([kind, what, *span] for span in spans)
    return lanes


def _starts(episode: JointEpisode) -> dict[str, list[float]]:
    """Where each robot, loose prop and mark begins."""
    places = {name: poses[0, :2] for name, poses in episode.objects.items()}
    for agent in episode.agents if episode.scene else ():
        assert episode.scene is not None
        column = episode.scene.qpos_addresses[
            episode.joint_names.index(f"{agent}/floating_base_joint")
        ]
        places[agent] = episode.qpos[0, column : column + 2]
    return {
        name: [round(value, 3) for value in np.nan_to_num(place).tolist()]
        for name, place in places.items()
    }


def _strip(episode: JointEpisode, rows: list[int]) -> str:
    """The scene at those rows, or else the head camera's frames, side by side, as WebP in base 64."""
    if episode.scene is None:
        images = [camera_image(episode, episode.agents[0], "head", row, _THUMBNAIL) for row in rows]
    else:
        mjcf = mjcf_of(episode)
        images = [
            renderer_cache().renderer(mjcf, episode.pose(row)).rgb(SCENE_CAMERA, _THUMBNAIL) for row in rows
        ]
    file = io.BytesIO()
    Image.fromarray(np.hstack(images)).save(file, "WEBP", quality=55)
    return base64.b64encode(file.getvalue()).decode()


def episode_entry(file: EpisodeFile) -> dict[str, Any]:
    """An episode that cannot be drawn says why, and is shown without pictures."""
    episode = file.read()
    milestones = [
        [event.tick, event.object] for event in episode.events if event.kind == "milestone"
    ]
    rows = sorted(
        {0, *(event.tick for event in episode.events if event.kind == "milestone"), len(episode)}
    )
    rows = [
        rows[i]
        for i in np.linspace(0, len(rows) - 1, min(len(rows), _MOST_THUMBNAILS)).round().astype(int)
    ]
    entry = {"lanes": _lanes(episode), "milestones": milestones, "starts": _starts(episode)}
    try:
        return entry | {"thumbnailRows": rows, "strip": _strip(episode, rows)}
    except (MateError, ValueError) as error:
        return entry | {"noPictures": str(error)}
