"""Sensor noise that depends on a seed and the tick alone, so that no generator needs saving."""

from collections.abc import Mapping

import numpy as np

from mate_envs.robot.controller import Readings

#: Noisy joint readings come in steps, as an encoder's do: 0.5 mrad and 0.03 rad/s.
_STEPS = {"joint_pos": 2.0**-11, "joint_vel": 2.0**-5}


def noisy(readings: Readings, noise: Mapping[str, float], tick: int) -> Readings:
    """``noise`` has a ``seed``, and the half-width of the uniform noise on each reading."""
    bits = np.random.PCG64([int(noise["seed"]), tick])  # NumPy keeps its raw bits, not its distributions, stable
    parts = {}
    for name, values in readings._asdict().items():
        parts[name] = values + noise[name] * (bits.random_raw(values.shape) / 2.0**63 - 1)
        if step := _STEPS.get(name):
            parts[name] = np.round(parts[name] / step) * step
    return Readings(**parts)
