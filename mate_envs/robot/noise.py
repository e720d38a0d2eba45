"""Sensor noise that depends on a seed and the tick alone, so that no generator needs saving."""

from collections.abc import Mapping

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.robot.readings import PARTS

#: Noisy joint readings come in steps, as an encoder's do: 0.5 mrad and 0.03 rad/s.
ENCODER_STEPS = {"joint_pos": 2.0**-11, "joint_vel": 2.0**-5}


def add_noise(rows: Array, noise: Mapping[str, float], tick: int) -> None:
    """To rows of ``Readings``, in place. ``noise`` has a ``seed``, and the half-width of each reading's noise."""
    bits = np.random.PCG64(
        [int(noise["seed"]), tick]
    )  # NumPy keeps its raw bits, not its distributions, stable
    uniform = bits.random_raw(rows.shape) / 2.0**63 - 1
    for name, part in PARTS.items():
        values = rows[:, part] + noise[name] * uniform[:, part]
        rows[:, part] = (
            np.rint(values / step) * step if (step := ENCODER_STEPS.get(name)) else values
        )
