"""What the trials of the skills share."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mate_envs import authoring as mate

ROBOT = "robot_0"
GREEN = (0.1, 0.7, 0.3)


class Trial(NamedTuple):
    """One sampled task, and the script that attempts it."""

    task: mate.Task
    script: Callable[[mate.Robot], Iterator[None]]


def either_hand(rng: np.random.Generator) -> str:
    return str(rng.choice(("left", "right")))


def robot_before(place: mate.Pose) -> mate.Start:
    """From 1 to 1.6 m before `place`, up to 0.5 m aside, and turned by up to 60 degrees."""
    return mate.Start(x=(-1.6, -1.0), y=(-0.5, 0.5), yaw_deg=(-60, 60), origin=place)


def strict_task(
    props: Sequence[mate.Prop],
    starts: dict[str, mate.Start],
    milestones: Sequence[mate.Rule],
    failures: Sequence[mate.Rule],
) -> mate.Task:
    """A task for one robot, which also fails if the robot leans on a table or a shelf."""
    furniture = [prop.name for prop in props if isinstance(prop, mate.Table | mate.Shelf)]
    leaning = mate.Rule("touched_furniture", lambda world: world.touching(ROBOT, *furniture), 0.2)
    return mate.Task(
        roles=[mate.Role("worker", "Show the skill.", ("head", "head_wide"))],
        props=[mate.Room(8, 7), *props],
        starts=starts,
        milestones=milestones,
        failures=[*failures, leaning],
        time_limit_s=60,
        action_mode="whole_body",
    )
