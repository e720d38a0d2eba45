"""What the player shows of any episode, as JSON values for `static/watch`."""

import json
from collections.abc import Mapping, Sequence
from typing import TypedDict

from mate_envs.rendering.looks.look import Look
from mate_envs.scene.source import SceneSource
from mate_web.scene.description import ShapesScene
from mate_web.scene.furnished import as_shapes
from mate_web.words import in_words, outcome_text

#: The player's folder in `static`.
PAGE = "watch"


class Room(TypedDict):
    """A scene in its look."""

    scene: ShapesScene
    #: The distances from the origin to the walls that collide, along x and y.
    roomHalfSizeM: list[float] | None


class Robot(TypedDict):
    """A robot's job in words, and the kind of its `driver`, such as `"expert"`."""

    name: str
    role: str
    instruction: str
    driver: str


class Milestone(TypedDict):
    """A milestone in words, and when it was reached, if it was."""

    text: str
    atS: float | None


class Outcome(TypedDict):
    """How an episode ended, in words."""

    success: bool
    text: str


def room_of(source: SceneSource, look: Look | None, agents: Sequence[str]) -> Room:
    """Returns the scene `source` with its `agents`, in that `look` or in the plain room."""
    scene = as_shapes(source, look, agents)
    return Room(scene=scene, roomHalfSizeM=scene["room_half_size_m"])


def robot_of(agent: str, driver: Mapping[str, object]) -> Robot:
    """Describe a robot. The driver's name stays out, since it may be a person's or a file's.

    Args:
        agent: The robot.
        driver: Its `role`, `instruction` and `kind`, as in an episode's provenance.

    Returns:
        What the player says of the robot.
    """
    return Robot(
        name=agent,
        role=in_words(str(driver.get("role", ""))),
        instruction=str(driver.get("instruction", "")),
        driver=str(driver.get("kind", "")),
    )


def outcome_of(success: bool, failure: str) -> Outcome:
    """Returns the outcome of an episode that is a `success`, or else ended in that `failure`."""
    return Outcome(success=success, text=outcome_text(success, failure))


def message_of(kind: str, content: object) -> str:
    """Returns a message to the player's socket, of that `kind` and with JSON `content`."""
    return json.dumps({"type": kind, "content": content}, separators=(",", ":"))
