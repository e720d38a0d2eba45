"""Unitree G1 humanoids that work together in MuJoCo. Importing this registers the tasks."""

from pkgutil import resolve_name
from typing import Any

import mate_envs.rendering.forks  # it must see every fork, also those before the first image
import mate_envs.rendering.llvm  # noqa: F401  (it must come before mujoco)
from mate_envs.base.errors import InputError, MateError
from mate_envs.control.controller import AGENT_POS_NAMES
from mate_envs.drivers.interface import Driver
from mate_envs.envs.parallel import TeamEnv
from mate_envs.robot.action import ACTION_NAMES
from mate_envs.robot.g1 import JOINT_NAMES
from mate_envs.tasks.registry import register_task
from mate_envs.wrappers.actions import RelativeActions, WristActions
from mate_envs.wrappers.expert import expert
from mate_envs.wrappers.flat import FlatObservations
from mate_envs.wrappers.numeric import NumericInfos

__all__ = [
    "ACTION_NAMES",
    "AGENT_POS_NAMES",
    "JOINT_NAMES",
    "Driver",
    "FlatObservations",
    "InputError",
    "MateError",
    "NumericInfos",
    "RelativeActions",
    "WristActions",
    "expert",
    "parallel_env",
    "register_task",
]

for _module in (
    "bottle_relay",
    "bottle_handoff",
    "coke_in_fridge",
    "bottle_into_cart",
    "push_hospital_bed",
    "team_carry",
):
    register_task(
        f"mate_envs/{_module.title().replace('_', '')}-v0",
        resolve_name(f"mate_envs.tasks.{_module}:{_module}"),
        f"mate_envs.drivers.experts.{_module}:SCRIPTS",
    )


def parallel_env(task: str, **options: Any) -> TeamEnv:
    """The PettingZoo environment of a task, such as ``"BottleRelay"``."""
    return TeamEnv(task, **options)
