"""The stand-in's arrays of motors, and its tables of motor commands.

The motors are in Unitree's order: the body's 29, then each hand's 7. A table of commands has one
row per motor, and the columns `Q`, `DQ`, `TAU`, `KP` and `KD`. The motor applies
`kp * (q - angle) + kd * (dq - speed) + tau`.
"""

import numpy as np

from deploy_g1.standin import tables
from mate_envs.base.arrays import Array

BODY = slice(0, 29)
LOWER_BODY = slice(0, tables.FIRST_ARM_MOTOR)
ARMS = slice(tables.FIRST_ARM_MOTOR, BODY.stop)
HANDS = {"left": slice(29, 36), "right": slice(36, 43)}
MOTORS_PER_HAND = 7

Q, DQ, TAU, KP, KD = range(5)


def command_table(count: int) -> Array:
    """Returns a table of commands for `count` motors that apply no torque."""
    return np.zeros((count, 5))
