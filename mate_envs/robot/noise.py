"""Sensor noise that depends on a seed and the tick alone, so that no generator needs saving."""

from typing import NotRequired, TypedDict

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.base.compiled import compiled
from mate_envs.robot.readings import GRAVITY, GYRO, JOINT_POS, JOINT_VEL, PARTS, SIZE

#: Noisy joint readings come in steps, as an encoder's do: 0.5 mrad and 0.03 rad/s.
ENCODER_STEPS = {"joint_pos": 2.0**-11, "joint_vel": 2.0**-5}

_BITS = 32
# Odd, and below 2**31, so that a product with 32 bits fits an int64.
_MULTIPLIERS = (0x5BD1_7A93, 0x2F6B_C4E5, 0x7193_D86B)
#: For each of a robot's readings, the number of its part in `PARTS`.
_PART_NUMBERS = np.repeat(range(len(PARTS)), [part.stop - part.start for part in PARTS.values()])


class SensorNoise(TypedDict):
    """The seed of the sensor noise, and its half-width on each reading, in that reading's unit."""

    seed: int
    gyro: float
    gravity: float
    joint_pos: float
    joint_vel: float
    #: Whether it comes from `add_counted_noise`, which a GPU can compute. The size is the same.
    counted: NotRequired[bool]


def half_widths(noise: SensorNoise) -> Array:
    """Returns the half-width of the `noise` on each of the readings' `PARTS`."""
    return np.array([noise["gyro"], noise["gravity"], noise["joint_pos"], noise["joint_vel"]])


def add_counted_noise(readings: Array, widths: Array, seeds: Array, ticks: Array) -> None:
    """Add uniform noise that is a hash of the seed, the tick and the reading's place, in place.

    Args:
        readings: Of shape (scenes, robots, 92).
        widths: Each scene's `half_widths`.
        seeds: Each scene's seed, of 32 bits.
        ticks: The number of ticks since each scene's reset.
    """
    places = np.arange(readings.shape[1] * SIZE).reshape(-1, SIZE)
    keys = _hashed(_hashed(seeds) + ticks)
    bits = _hashed(keys[:, None, None] ^ _hashed(places))
    readings += widths[:, None, _PART_NUMBERS] * (bits / 2.0 ** (_BITS - 1) - 1)
    for name, step in ENCODER_STEPS.items():
        readings[..., PARTS[name]] = np.rint(readings[..., PARTS[name]] / step) * step


def _hashed(numbers: Array) -> Array:
    for multiplier in _MULTIPLIERS:
        numbers = numbers * multiplier % 2**_BITS
        numbers ^= numbers >> _BITS // 2
    return numbers


def add_noise(rows: Array, noise: SensorNoise, tick: int) -> None:
    """Add uniform noise to the sensor readings of one scene, in place.

    Args:
        rows: The numbers of `Readings`, of shape (robots, 92).
        noise: The seed and the size of the noise.
        tick: The number of ticks since the reset.
    """
    if noise.get("counted"):
        seeds = np.array([noise["seed"]], np.int64)
        add_counted_noise(rows[None], half_widths(noise)[None], seeds, np.array([tick]))
        return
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
