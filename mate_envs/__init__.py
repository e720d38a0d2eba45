"""Unitree G1 humanoids that work together in MuJoCo. Importing this registers the tasks."""

from typing import Any

import mate_envs.rendering.llvm  # noqa: F401  (it must come before mujoco)
from mate_envs.drivers import Driver
from mate_envs.envs.parallel import TeamEnv
from mate_envs.envs.wrappers import RelativeActions, WristActions
from mate_envs.errors import InputError, MateError
from mate_envs.experts.team import expert
from mate_envs.registry import register_task
from mate_envs.robot.action import ACTION_NAMES
from mate_envs.robot.controller import AGENT_POS_NAMES
from mate_envs.robot.g1 import JOINT_NAMES
from mate_envs.tasks.bottle_handoff import bottle_handoff
from mate_envs.tasks.bottle_into_cart import bottle_into_cart
from mate_envs.tasks.bottle_relay import bottle_relay
from mate_envs.tasks.coke_in_fridge import coke_in_fridge
from mate_envs.tasks.push_hospital_bed import push_hospital_bed
from mate_envs.tasks.team_carry import team_carry

__all__ = [
    "ACTION_NAMES",
    "AGENT_POS_NAMES",
    "JOINT_NAMES",
    "Driver",
    "InputError",
    "MateError",
    "RelativeActions",
    "WristActions",
    "expert",
    "parallel_env",
    "register_task",
]

for _name, _declare in {
    "BottleRelay": bottle_relay,
    "BottleHandoff": bottle_handoff,
    "CokeInFridge": coke_in_fridge,
    "BottleIntoCart": bottle_into_cart,
    "PushHospitalBed": push_hospital_bed,
    "TeamCarry": team_carry,
}.items():
    register_task(f"mate_envs/{_name}-v0", _declare, f"mate_envs.experts.{_declare.__name__}:SCRIPTS")


def parallel_env(task: str, **options: Any) -> TeamEnv:
    """The PettingZoo environment of a task, such as ``"BottleRelay"``."""
    return TeamEnv(task, **options)
