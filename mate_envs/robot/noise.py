"""Sensor noise that depends on a seed and the tick alone, so that no generator needs saving."""

from collections.abc import Mapping

import numpy as np
from numba import njit

from mate_envs.base.arrays import Array
from mate_envs.robot.readings import PARTS

#: Noisy joint readings come in steps, as an encoder's do: 0.5 mrad and 0.03 rad/s.
ENCODER_STEPS = {"joint_pos": 2.0**-11, "joint_vel": 2.0**-5}


def add_noise(rows: Array, noise: Mapping[str, float], tick: int) -> None:
    """Add uniform noise to the sensor readings of one scene, in place.

    Args:
        rows: The numbers of `Readings`, of shape (robots, 92).
        noise: A `seed`, and the half-width of the noise on each reading in `PARTS`, in its unit.
        tick: The number of ticks since the reset.
    """
    # NumPy keeps a generator's raw bits the same across its versions, but not its distributions.
    generator = np.random.PCG64([int(noise["seed"]), tick])
    bits = generator.random_raw(rows.shape)
    for name, part in PARTS.items():
        step = ENCODER_STEPS.get(name, 0.0)
        _add_uniform(rows, bits, part.start, part.stop, float(noise[name]), step)


@njit(cache=True)
def _add_uniform(
    rows: Array, bits: Array, start: int, stop: int, half_width: float, step: float
) -> None:
    for robot in range(len(rows)):
        for column in range(start, stop):
            uniform = bits[robot, column] / 2.0**63 - 1  # 64 random bits, scaled to [-1, 1]
            value = rows[robot, column] + half_width * uniform
            if step > 0:
                value = np.rint(value / step) * step
            rows[robot, column] = value
