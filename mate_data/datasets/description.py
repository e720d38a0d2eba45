"""The file `mate.json`: the observations, actions and rate of a dataset, and where it comes from.

An export has one, and a checkpoint has that of the dataset that it was trained on.
"""

import json
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Self

from mate_data.datasets.tables import (
    ACTION,
    DEPTH,
    ENVIRONMENT,
    IMAGES,
    STATE,
    Feature,
    Tables,
    entry_names,
)

FILE = "mate.json"
FORMAT = 1


@dataclass(frozen=True)
class Description:
    """What a policy learns from a dataset.

    An empty `tasks`, `agents` or `walkers` means "not known", and matches any.

    Attributes:
        action_names: The name of each entry of the action.
        state_names: The name of each entry of the observation `agent_pos`.
        control_hz: How many actions the policy gives per second.
        cameras: The cameras whose images it observes.
        image_size: The height and the width of those images, in pixels.
        depth: Whether it also observes their depth images.
        environment_state_names: The name of each entry of the privileged state, if it observes it.
        tasks: The ids of the tasks in the training data.
        agents: The robots whose actions it learned.
        walkers: The SHA-256 of each walker's weights.
        renderings: The kinds of image, from `mate_envs.rendering.kinds`.
        partner_looks: How those images showed the other robots.
        looks: The looks of those images: each a name, or the JSON of a look of the user's own.
    """

    action_names: list[str]
    state_names: list[str]
    control_hz: float
    cameras: list[str] = field(default_factory=list)
    image_size: list[int] = field(default_factory=list)
    depth: bool = False
    environment_state_names: list[str] = field(default_factory=list)
    tasks: list[str] = field(default_factory=list)
    agents: list[str] = field(default_factory=list)
    walkers: list[str] = field(default_factory=list)
    renderings: list[str] = field(default_factory=list)
    partner_looks: list[str] = field(default_factory=list)
    looks: list[str] = field(default_factory=list)

    @classmethod
    def of_columns(
        cls, features: Mapping[str, Feature], fps: float, distinct: Callable[[str], list[str]]
    ) -> Self:
        """Describes a dataset of any format.

        Args:
            features: What each frame holds, by its key in a LeRobot export.
            fps: Frames per second.
            distinct: Takes the key of a column of texts to the different ones in it, sorted.

        Returns:
            The description.
        """
        images = [key.removeprefix(IMAGES) for key in features if key.startswith(IMAGES)]
        cameras = [name for name in images if not name.startswith(DEPTH)]
        image_shape = features[IMAGES + cameras[0]]["shape"] if cameras else []
        return cls(
            action_names=entry_names(features, ACTION),
            state_names=entry_names(features, STATE),
            control_hz=int(fps) if fps == int(fps) else fps,
            cameras=cameras,
            image_size=list(image_shape[:2]),
            depth=len(cameras) < len(images),
            environment_state_names=entry_names(features, ENVIRONMENT),
            tasks=distinct("provenance.task"),
            agents=distinct("provenance.agent"),
            walkers=distinct("provenance.walker"),
            renderings=distinct("provenance.rendering"),
            partner_looks=distinct("provenance.partner_look"),
            looks=distinct("provenance.look"),
        )

    @classmethod
    def of_dataset(cls, tables: Tables) -> Self:
        """Returns the description of the LeRobot dataset `tables`."""
        return cls.of_columns(tables.features, tables.fps, tables.distinct)

    def write(self, folder: Path) -> None:
        """Writes it to the `mate.json` in `folder`."""
        text = json.dumps({"format": FORMAT, **asdict(self)}, indent=2)
        (folder / FILE).write_text(text + "\n", encoding="utf-8")
