"""A stored episode as JSON values for the player.

A file with these values may be passed on. So of the provenance, they hold only the roles, the
instructions and the kinds of driver.
"""

import io
import math
from collections.abc import Callable
from typing import TypedDict

import numpy as np
from PIL import Image

from mate_data.episode.camera_frames import camera_image
from mate_data.episode.joint_episode import JointEpisode, StoreError
from mate_data.episode.provenance_types import Provenance
from mate_data.episode.timeline import Timeline, seconds_of, timeline_of
from mate_data.playback.rebuild import source_of, task_of
from mate_envs.base.arrays import Array
from mate_envs.base.clock import TICK_S
from mate_envs.base.errors import InputError, MateError
from mate_envs.rendering.looks.look import Look
from mate_web.scene.scenery import as_base64, as_floats
from mate_web.watch.description import (
    Milestone,
    Outcome,
    Robot,
    Room,
    outcome_of,
    robot_of,
    room_of,
)
from mate_web.words import in_words

#: Gives an episode's look, or None for the plain room.
LookOf = Callable[[JointEpisode], Look | None]

MOST_MINUTES = 20
#: Of a camera with more frames, only every second, third... is shown.
_MOST_FRAMES = 1000
_FRAME_SHAPE = (360, 480)
_JPEG_QUALITY = 75
_WORLDS = {"hardware": "real robot", "standin": "stand-in"}


class Motion(TypedDict):
    """A simulated scene. Row t of `poses` is `qpos`, `mocap_pos` and `mocap_quat` in state t."""

    room: Room
    poses: str


class CameraFrames(TypedDict):
    """What a real camera saw: data URLs, and the tick from which each is shown."""

    name: str
    ticks: list[int]
    images: list[str]


class Actions(TypedDict):
    """A robot's actions, of shape (T, entries). `intended` is None if there was no noise."""

    executed: str
    intended: str | None


class Replay(TypedDict):
    """An episode. Its arrays are float32 in base 64."""

    id: str
    task: str
    origin: str
    outcome: Outcome
    #: Why it is not shown as asked for, or nothing.
    note: str
    ticks: int
    tickS: float
    camera: str
    robots: list[Robot]
    milestones: list[Milestone]
    timeline: Timeline
    actionNames: list[str]
    actions: dict[str, Actions]
    motion: Motion | None
    cameraFrames: list[CameraFrames]


def _finite_floats(values: Array) -> str:
    return as_floats(np.nan_to_num(values, posinf=0, neginf=0))


def _task_label(episode: JointEpisode) -> str:
    return episode.task.removeprefix("mate_envs/")


def _robots(episode: JointEpisode) -> list[Robot]:
    drivers = episode.provenance.get("drivers", {})
    return [robot_of(agent, drivers.get(agent, {})) for agent in episode.agents]


def _milestones(episode: JointEpisode) -> list[Milestone]:
    """Only the installed task can name those that were reached before the start, or never."""
    events = [event for event in sorted(episode.events) if event.kind == "milestone"]
    reached = [
        Milestone(text=in_words(event.object), atS=seconds_of(event.tick)) for event in events
    ]
    try:
        names = [rule.name for rule in task_of(episode).milestones]
    except MateError:
        return reached
    first = int(episode.milestones[0])
    end = first + len(events)
    if names[first:end] != [event.object for event in events]:  # the task has been edited
        return reached
    earlier = [Milestone(text=in_words(name), atS=0) for name in names[:first]]
    missed = [Milestone(text=in_words(name), atS=None) for name in names[end:]]
    return earlier + reached + missed


def _actions(episode: JointEpisode, agent: str) -> Actions:
    executed = episode.actions[agent]
    intended = episode.intended_actions[agent]
    has_noise = not np.array_equal(executed, intended)
    return Actions(
        executed=_finite_floats(executed),
        intended=_finite_floats(intended) if has_noise else None,
    )


def _motion(episode: JointEpisode, look: Look | None) -> Motion:
    room = room_of(source_of(episode), look, episode.agents)
    _, mocap_pos, mocap_quat = episode.pose(0)
    mocap = np.concatenate([mocap_pos.ravel(), mocap_quat.ravel()])
    poses = np.hstack([episode.qpos, np.tile(mocap, (len(episode.qpos), 1))])
    scene = room["scene"]
    if poses.shape[1] != scene["nq"] + 7 * scene["nmocap"]:
        raise StoreError(f"The states of episode {episode.id} do not fit its scene.")
    return Motion(room=room, poses=_finite_floats(poses))


def _jpeg_url(pixels: Array) -> str:
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", quality=_JPEG_QUALITY)
    return f"data:image/jpeg;base64,{as_base64(file.getvalue())}"


def _frames_of(episode: JointEpisode, agent: str, camera: str) -> CameraFrames:
    ticks = episode.streams[agent][f"{camera}_rows"].tolist()
    ticks = ticks[:: max(1, math.ceil(len(ticks) / _MOST_FRAMES))]
    images = [_jpeg_url(camera_image(episode, agent, camera, t, _FRAME_SHAPE)) for t in ticks]
    return CameraFrames(name=f"{agent} · {in_words(camera)}", ticks=ticks, images=images)


def _camera_frames(episode: JointEpisode) -> list[CameraFrames]:
    cameras = [
        _frames_of(episode, agent, name.removesuffix("_jpeg"))
        for agent, streams in episode.streams.items()
        for name in streams
        if name.endswith("_jpeg")
    ]
    return [frames for frames in cameras if frames["images"]]


def _look_and_note(episode: JointEpisode, look_of: LookOf) -> tuple[Look | None, str]:
    try:
        return look_of(episode), ""
    except InputError:
        if episode.scene is None:
            return None, "This episode has the frames of a real camera, so it has no look."
        task = _task_label(episode)
        return None, f"A look needs {task} installed as it was recorded, so this is the plain room."


def origin_of(provenance: Provenance) -> str:
    """Returns the origin in a `provenance`, with the world unless that is the simulation."""
    origin = provenance["origin"]
    world = _WORLDS.get(str(provenance.get("world")))
    return f"{origin}, {world}" if world else origin


def _replay(episode: JointEpisode, look_of: LookOf, camera: str) -> Replay:
    look, note = _look_and_note(episode, look_of)
    return Replay(
        id=episode.id,
        task=_task_label(episode),
        origin=origin_of(episode.provenance),
        outcome=outcome_of(bool(episode.success), episode.failure),
        note=note,
        ticks=len(episode),
        tickS=TICK_S,
        camera=camera,
        robots=_robots(episode),
        milestones=_milestones(episode),
        timeline=timeline_of(episode),
        actionNames=list(episode.action_names),
        actions={agent: _actions(episode, agent) for agent in episode.agents},
        motion=_motion(episode, look) if episode.scene else None,
        cameraFrames=[] if episode.scene else _camera_frames(episode),
    )


def replay_of(episode: JointEpisode, look_of: LookOf, camera: str) -> Replay:
    """Prepare an episode for the player.

    Args:
        episode: An episode of at most `MOST_MINUTES`. Its task need not be installed.
        look_of: Gives its look. An episode that cannot have one is shown without, and says so.
        camera: The robots' camera that the player shows at first.

    Returns:
        All that the player shows of it.

    Raises:
        MateError: If it is too long or damaged.
    """
    if episode.duration_s > 60 * MOST_MINUTES:
        raise InputError(
            f"Episode {episode.id} lasts {episode.duration_s / 60:.1f} minutes, and the player "
            f"takes at most {MOST_MINUTES}. `mate replay` with --out FILE.mp4 writes a video."
        )
    try:
        return _replay(episode, look_of, camera)
    except MateError:
        raise
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise StoreError(
            f"Episode {episode.id} is damaged, and cannot be played: {error}"
        ) from error
