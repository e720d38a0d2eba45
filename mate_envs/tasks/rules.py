"""Rules and colours that several tasks share."""

import numpy as np

from mate_envs.base.arrays import Array, some
from mate_envs.sim.task import Rule
from mate_envs.sim.world import STILL_M_S, World

BLUE, GREEN = (0.15, 0.4, 0.9), (0.1, 0.7, 0.3)
BOTH_HEADS = ("head", "head_wide")

_DROP_S, _DROP_M_S = 0.1, 0.9  # each is a free fall of 4 to 5 cm
_TOPPLED_RAD = np.radians(60)


def lifted(name: str, site: str, *, by: str, off: str) -> Rule:
    """A robot holds a prop 3 cm above a table. ``site`` is where it is best held, such as ``bottle/grip``."""
    prop = site.split("/")[0]
    return Rule(
        name,
        lambda world: world.lifted_by(prop, by, above=off),
        distance=lambda world: world.reach(by, site) + 0.2 * ~world.held_by(prop, by),
    )


def door_held(world: World, agent: str, angle_rad: float) -> Array:
    """The door is open by at least that much, and the robot touches it."""
    return (world.joint("door/hinge") >= angle_rad) & world.touching("door", agent)


def door_opened(*, by: str, angle_rad: float) -> Rule:
    def distance(world: World) -> Array:
        return world.reach(by, "door/handle") + np.maximum(0, angle_rad - world.joint("door/hinge"))

    return Rule("door_opened", lambda world: door_held(world, by, angle_rad), 0.5, distance)


def pushed_by(world: World, prop: str, agent: str) -> Array:
    """The robot touches the prop while it rolls."""
    velocity = world.velocity(prop)
    return world.touching(prop, agent) & (np.vecdot(velocity, velocity) > STILL_M_S**2)


def placed(name: str, prop: str, *, on: str, at: str, hold_s: float = 0.2) -> Rule:
    """The prop stands on a support, at a spot: upright, still and let go."""

    def condition(world: World) -> Array:
        resting = world.resting_on(prop, on)
        return resting & world.at(prop, at) if some(resting) else resting

    return Rule(name, condition, hold_s, lambda world: world.distance(prop, at))


def _slipping(world: World, prop: str) -> Array:
    """It falls, though it may still brush the fingers."""
    loose = world.loose(prop)
    return loose & (world.velocity(prop)[:, 2] < -_DROP_M_S) if some(loose) else loose


def _toppled(world: World, prop: str) -> Array:
    supported = world.supported(prop)
    return supported & world.leans(prop, _TOPPLED_RAD) if some(supported) else supported


def mishandled(prop: str) -> list[Rule]:
    """The failures of something that must be carried and stay upright."""
    return [
        Rule(
            f"{prop}_dropped",
            lambda world: world.flying(prop) | world.touching(prop, "room"),
            _DROP_S,
        ),
        Rule(f"{prop}_dropped", lambda world: _slipping(world, prop)),
        Rule(f"{prop}_knocked_over", lambda world: _toppled(world, prop), 0.2),
    ]
