"""Sensor noise that depends on a seed and the tick alone, so that no generator needs saving."""

from typing import TypedDict

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.base.compiled import compiled
from mate_envs.robot.readings import GRAVITY, GYRO, JOINT_POS, JOINT_VEL

#: Noisy joint readings come in steps, as an encoder's do: 0.5 mrad and 0.03 rad/s.
ENCODER_STEPS = {"joint_pos": 2.0**-11, "joint_vel": 2.0**-5}


class SensorNoise(TypedDict):
    """The seed of the sensor noise, and its half-width on each reading, in that reading's unit."""

    seed: int
    gyro: float
    gravity: float
    joint_pos: float
    joint_vel: float


def add_noise(rows: Array, noise: SensorNoise, tick: int) -> None:
    """Add uniform noise to the sensor readings of one scene, in place.

    Args:
        rows: The numbers of `Readings`, of shape (robots, 92).
        noise: The seed and the size of the noise.
        tick: The number of ticks since the reset.
    """
    # NumPy keeps a generator's raw bits the same across its versions, but not its distributions.
    generator = np.random.PCG64([int(noise["seed"]), tick])
    bits = generator.random_raw(rows.shape)
    parts = (
        (GYRO, noise["gyro"], 0.0),
        (GRAVITY, noise["gravity"], 0.0),
        (JOINT_POS, noise["joint_pos"], ENCODER_STEPS["joint_pos"]),
        (JOINT_VEL, noise["joint_vel"], ENCODER_STEPS["joint_vel"]),
    )
    for columns, half_width, step in parts:
        _add_uniform(rows, bits, columns.start, columns.stop, float(half_width), step)


@compiled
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
