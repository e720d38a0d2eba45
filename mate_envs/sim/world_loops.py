"""The compiled loops behind `World`'s answers. Rules ask for these in every tick.

`state` and `touching` are those of a `WorldState`. Frames are given by their addresses in `state`.
"""

import math

import numpy as np
from numba import njit

from mate_envs.base.arrays import Array


@njit(cache=True)
def touches_any(touching: Array, thing: int, others: Array) -> Array:
    """Whether, by `touching`, the `thing` touches any of the `others`, as (envs,)."""
    found = np.zeros(len(touching), np.bool_)
    for env in range(len(touching)):
        for other in others:
            if touching[env, thing, other]:
                found[env] = True
    return found


@njit(cache=True)
def find_holds(touching: Array, props: Array, hands: Array) -> Array:
    """Whether, by `touching`, each of the `props` is held by each of the `hands`.

    The result has the shape (envs, props, robots, sides).
    """
    robots, sides, _ = hands.shape
    holds = np.zeros((len(touching), len(props), robots, sides), np.bool_)
    for env, prop, robot, side in np.ndindex(holds.shape):
        touched = touching[env, props[prop]]
        thumb, palm, middle, index = hands[robot, side]
        has_finger = touched[middle] or touched[index]
        is_opposed = touched[thumb] or touched[palm]
        holds[env, prop, robot, side] = has_finger and is_opposed
    return holds


@njit(cache=True)
def held_by_any(holds: Array, prop: int, robots: Array) -> Array:
    """Whether, by `holds`, a hand of any of the `robots` holds the `prop`, as (envs,)."""
    found = np.zeros(len(holds), np.bool_)
    for env in range(len(holds)):
        for robot in robots:
            if holds[env, prop, robot, 0] or holds[env, prop, robot, 1]:
                found[env] = True
    return found


@njit(cache=True)
def distances(state: Array, first: int, second: int) -> Array:
    """Returns the distance between the positions at `first` and `second` of each `state`."""
    found = np.zeros(len(state))
    for env in range(len(state)):
        squares = 0.0
        for axis in range(3):
            squares += (state[env, first + axis] - state[env, second + axis]) ** 2
        found[env] = math.sqrt(squares)
    return found


@njit(cache=True)
def shorter_than(state: Array, vector: int, length: float) -> Array:
    """Whether the `vector` of each `state` is shorter than `length`."""
    found = np.zeros(len(state), np.bool_)
    for env in range(len(state)):
        squares = 0.0
        for axis in range(3):
            squares += state[env, vector + axis] ** 2
        found[env] = squares < length**2
    return found


@njit(cache=True)
def find_falls(
    state: Array, heights: Array, cosines: Array, least_height: float, least_cosine: float
) -> Array:
    """Find the robots that have fallen.

    Args:
        state: The state of each scene.
        heights: Where it has each robot's pelvis height.
        cosines: Where it has the cosine of each robot's tilt.
        least_height: A lower robot has fallen, in metres.
        least_cosine: A robot that leans further has fallen.

    Returns:
        Booleans of shape (envs, robots).
    """
    fallen = np.zeros((len(state), len(heights)), np.bool_)
    for env, robot in np.ndindex(fallen.shape):
        is_low = state[env, heights[robot]] < least_height
        is_tilted = state[env, cosines[robot]] < least_cosine
        fallen[env, robot] = is_low or is_tilted
    return fallen
