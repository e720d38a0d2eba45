"""The routes of a task that declares none, and the frames that routes are made from."""

import math
import re

from mate_envs.base.pose import Pose
from mate_envs.scene.doors import Doorway
from mate_envs.scene.drawers import Drawer
from mate_envs.scene.props import Prop
from mate_envs.sim.route import Route, Stop
from mate_envs.sim.task import Task
from mate_envs.sim.world import World

#: A frame that is lower than this is on the floor.
FLOOR_M = 0.05

_HANDLE = re.compile(r"handle(_\d+)?")
_BEYOND_DOORWAY = Pose(1.5, 0, 0)
#: How far from the middle of an open drawer a robot stands to fill it.
_BESIDE_DRAWER_M = 0.6


def handles_of(world: World, prop: str) -> list[str]:
    """Returns the frames in `world` at which robots take hold of `prop`."""
    sites = [frame.partition("/") for frame in world.index.frames]
    return [
        f"{prop}/{site}" for owner, _, site in sites if owner == prop and _HANDLE.fullmatch(site)
    ]


def is_on_floor(world: World, frame: str) -> bool:
    """Whether `frame` is on the floor in `world`."""
    return bool(world.position(frame)[0, 2] < FLOOR_M)


def _filling_places(world: World, prop: Prop) -> list[Stop]:
    """A bin or a drawer is filled from a side, since another robot stands at its handle."""
    if isinstance(prop, Drawer):
        middle = Pose(-prop.travel_m / 2, 0, 0)
        distance_m = _BESIDE_DRAWER_M
    elif f"{prop.name}/rim" in world.index.frames and is_on_floor(world, prop.name):
        middle = Pose(0, 0, 0)
        distance_m = 0.0  # a stop on a prop means the place before it
    else:
        return []
    turns = (-math.pi / 2, math.pi / 2)
    return [(prop.name, middle.moved(turn=turn).moved(-distance_m)) for turn in turns]


def guessed_routes(task: Task, world: World) -> list[Route]:
    """Guess where the robots and loads of a task may go.

    Args:
        task: A task without routes.
        world: The start of an episode.

    Returns:
        For each robot, a route to all furniture, handles and things on the floor, and to both
        sides of bins and drawers. For each loose prop with a handle, a route to each mark on the
        floor and through each doorway.
    """
    index = world.index
    goals: list[Stop] = []
    places: list[Stop] = []
    loads = []
    for prop in task.props:
        name = prop.name
        handles = handles_of(world, name)
        places += handles
        places += _filling_places(world, prop)
        if isinstance(prop, Doorway):
            goals.append((name, _BEYOND_DOORWAY))
        elif name not in task.starts:
            if not handles and not is_on_floor(world, name):
                places.append(name)
        elif not is_on_floor(world, name):
            continue
        elif name in index.marks:
            goals.append(f"{name}/goal" if f"{name}/goal" in index.frames else name)
        elif handles:
            loads.append(name)
        else:
            places.append(name)
    walks = [Route(agent, [*places, *goals]) for agent in task.agents]
    return walks + [Route(load, [goal]) for load in loads for goal in goals]
