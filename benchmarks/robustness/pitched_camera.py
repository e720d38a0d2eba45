"""Bottle Relay with head cameras that look 3 degrees further down.

Importing it changes the camera of every task, so name it in `MATE_TASKS` for one command only.
"""

import math
from dataclasses import replace

import mate_envs
from mate_envs.robot import g1
from mate_envs.suite.bottle_relay import bottle_relay
from mate_envs.suite.experts.bottle_relay import SCRIPTS

head = g1.CAMERAS["head"]
g1.CAMERAS["head"] = replace(head, pitch_down_rad=head.pitch_down_rad + math.radians(3))
mate_envs.register_task("changed/PitchedCamera-v0", bottle_relay, SCRIPTS)
