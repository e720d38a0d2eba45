"""The yes-or-no facts of a tick that rules ask for most: who holds, supports and touches what.

One compiled loop finds them all, which costs less than a NumPy expression for each question.
"""

import functools
import math
from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from mate_envs.base.arrays import Array
from mate_envs.base.compiled import compiled
from mate_envs.base.dispatch import dispatched
from mate_envs.scene.index import SceneIndex

STILL_M_S = 0.05
STILL_RAD_S = 0.5
_FALLEN_TILT_COSINE = math.cos(1.0)


# The facts about a prop, and those about a prop and a robot. `World` explains each.
_PROP_FACTS = 5
HELD, RELEASED, SUPPORTED, LOOSE, FLYING = range(_PROP_FACTS)
_PAIR_FACTS = 2
HELD_BY, CARRIED_BY = range(_PAIR_FACTS)


class Facts(NamedTuple):
    """Boolean arrays. Props have the numbers of `ContactIndex`.

    Attributes:
        holds: Whether a hand holds a prop, as (envs, movable props, robots, sides).
        of_props: As (facts, props, envs). It is read-only, since rules are given its rows.
        of_pairs: As (facts, props, robots, envs), and read-only too.
    """

    holds: Array
    of_props: Array
    of_pairs: Array


def find_facts(index: SceneIndex, touching: Array) -> Facts:
    """Returns the facts that follow from `touching`, by the scene's `index`."""
    contacts = index.contacts
    envs = len(touching)
    things = len(contacts.ids)
    robots, sides, _ = contacts.hands.shape
    holds = np.zeros((envs, len(contacts.movable), robots, sides), bool, like=touching)
    of_props = np.zeros((_PROP_FACTS, things, envs), bool, like=touching)
    of_pairs = np.zeros((_PAIR_FACTS, things, robots, envs), bool, like=touching)
    write_facts(
        touching, contacts.hands, contacts.props, contacts.movable, holds, of_props, of_pairs
    )
    of_props.setflags(write=False)
    of_pairs.setflags(write=False)
    return Facts(holds, of_props, of_pairs)


@dispatched
@compiled
def write_facts(
    touching: Array,
    hands: Array,
    props: Array,
    movable: Array,
    holds: Array,
    of_props: Array,
    of_pairs: Array,
) -> None:
    """Fill in the arrays of `Facts`, which start as zeros."""
    for env, number, robot, side in np.ndindex(holds.shape):
        prop = movable[number]
        touched = touching[env, prop]
        thumb, palm, middle, index = hands[robot, side]
        has_finger = touched[middle] or touched[index]
        is_opposed = touched[thumb] or touched[palm]
        if has_finger and is_opposed:
            holds[env, number, robot, side] = True
            of_props[HELD, prop, env] = True
            of_pairs[HELD_BY, prop, robot, env] = True

    for env in range(len(touching)):
        for prop in props:
            is_supported = False
            for other in props:
                is_supported |= touching[env, prop, other]
            is_released = True
            for robot in range(len(hands)):  # the robots have the first numbers
                if touching[env, prop, robot]:
                    is_released = False
                    of_pairs[CARRIED_BY, prop, robot, env] = not is_supported
            of_props[RELEASED, prop, env] = is_released
            of_props[SUPPORTED, prop, env] = is_supported
            of_props[LOOSE, prop, env] = not of_props[HELD, prop, env] and not is_supported
            of_props[FLYING, prop, env] = is_released and not is_supported


@register_jitable
def has_fallen(height_m: Array, tilt_cosine: Array, fallen_height_m: float) -> Array:
    """Whether a pelvis's `height_m` is under `fallen_height_m`, or its `tilt_cosine` too small."""
    return (height_m < fallen_height_m) | (tilt_cosine < _FALLEN_TILT_COSINE)


@dispatched
@compiled
def are_still(state: Array, velocity: int, angular_velocity: int) -> Array:
    """Whether a frame is at rest in each `state`, by its `velocity` and `angular_velocity`."""
    still = np.zeros(len(state), np.bool_)
    for env in range(len(state)):
        speed_squared = 0.0
        turn_squared = 0.0
        for axis in range(3):
            speed_squared += state[env, velocity + axis] ** 2
            turn_squared += state[env, angular_velocity + axis] ** 2
        still[env] = speed_squared < STILL_M_S**2 and turn_squared < STILL_RAD_S**2
    return still


@dispatched
def are_among(milestones: Array, counts: tuple[int, ...]) -> Array:
    """Whether each of the `milestones` is one of the `counts`."""
    return _among(tuple(milestones.tolist()), counts)


@functools.lru_cache(maxsize=64)  # milestones change seldom, and rules ask in every tick
def _among(milestones: tuple[int, ...], counts: tuple[int, ...]) -> Array:
    answer = np.isin(milestones, counts)
    answer.setflags(write=False)
    return answer
