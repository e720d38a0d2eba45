"""Unitree G1 humanoids that work together in MuJoCo. Importing this registers the tasks."""

from typing import Any

import mate_envs.rendering.llvm  # noqa: F401  (it must come before mujoco)
from mate_envs.drivers import Driver
from mate_envs.envs.parallel import TeamEnv
from mate_envs.errors import InputError, MateError
from mate_envs.experts.driver import expert
from mate_envs.registry import register_task
from mate_envs.robot.action import ACTION_NAMES
from mate_envs.robot.controller import AGENT_POS_NAMES
from mate_envs.robot.g1 import JOINT_NAMES
from mate_envs.tasks.bottle_relay import bottle_relay

__all__ = [
    "ACTION_NAMES",
    "AGENT_POS_NAMES",
    "JOINT_NAMES",
    "Driver",
    "InputError",
    "MateError",
    "expert",
    "parallel_env",
    "register_task",
]

register_task("mate_envs/BottleRelay-v0", bottle_relay, "mate_envs.experts.bottle_relay:SCRIPTS")


def parallel_env(task: str, **options: Any) -> TeamEnv:
    """The PettingZoo environment of a task, such as ``"BottleRelay"``."""
    return TeamEnv(task, **options)
