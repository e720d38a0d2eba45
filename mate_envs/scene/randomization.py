"""Domain randomisation: the values that a seed draws at each level, as plain JSON for the provenance."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mate_envs.scene.props import Prop
from mate_envs.scene.randomized_spec import FLOORS

Randomization = dict[str, Any]

MAX_LEVEL = 2
MAX_ACTION_LAG_TICKS = 2
FLOOR_PATTERNS = tuple(FLOORS)
#: The largest half-widths of the uniform sensor noise: rad/s, unit vector, rad, rad/s.
SENSOR_NOISE = {"gyro": 0.06, "gravity": 0.015, "joint_pos": 0.004, "joint_vel": 0.3}


def sample_randomization(
    level: int, seed: int, agents: Sequence[str], props: Sequence[Prop]
) -> Randomization:
    """Level 0 draws nothing. A higher level keeps what the lower ones draw for the same seed."""
    rng = np.random.default_rng([seed, 2])

    def draw(low: float, high: float, count: int | None = None) -> Any:
        return np.round(rng.uniform(low, high, count), 4).tolist()

    variation: Randomization = {}
    if level >= 1:
        variation["tint"] = {
            p.name: {
                "hue": draw(-0.5, 0.5),
                "saturation": draw(0.6, 1.4),
                "value": draw(0.75, 1.15),
            }
            for p in props
        }
        variation["floor"] = {
            "pattern": str(rng.choice(FLOOR_PATTERNS)),
            "colours": (np.array(draw(0.3, 0.7)) + np.reshape(draw(-0.08, 0.08, 6), (2, 3)))
            .round(4)
            .tolist(),
            "repeat": draw(1, 6),
        }
        variation["light"] = {
            "slant": draw(-0.8, 0.8, 2),
            "diffuse": (draw(0.25, 0.55) + np.array(draw(-0.04, 0.04, 3))).round(4).tolist(),
            "ambient": draw(0.3, 0.6),
        }
        variation["size"] = {
            prop.name: draw(0.92, 1.08) for prop in props if hasattr(prop, "scaled")
        }
    if level >= 2:
        variation["props"] = {
            prop.name: {"mass": draw(0.8, 1.2), "friction": draw(0.75, 1.25)} for prop in props
        }
        variation["robots"] = {
            agent: {
                "mass": draw(0.93, 1.07),
                "hand_friction": draw(0.75, 1.0),
                "foot_friction": draw(0.5, 1.0),
                "kp": draw(0.9, 1.1, 43),
                "kd": draw(0.85, 1.15, 43),
            }
            for agent in agents
        }
        variation["sensor_noise"] = {
            "seed": int(rng.integers(2**32)),
            **{name: draw(0, most) for name, most in SENSOR_NOISE.items()},
        }
        variation["latency"] = {
            "action_ticks": int(rng.integers(1 + MAX_ACTION_LAG_TICKS)),
            "motor_substeps": int(rng.integers(3)),
        }
    return variation
