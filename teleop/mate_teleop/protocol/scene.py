"""The `scene` messages that only teleoperation has. A browser gets a `ShapesScene`."""

from typing import Literal, NotRequired, TypedDict


class MjcfScene(TypedDict):
    """The scene for a client with MuJoCo."""

    type: Literal["scene"]
    mjcf: str
    #: The files that `mjcf` names, in base 64.
    assets: NotRequired[dict[str, str]]


class ScenePart(TypedDict):
    """A piece of a large `scene` message. The texts up to the `last` one make up its JSON."""

    type: Literal["scene_part"]
    text: str
    last: bool
