"""Unitree G1 humanoids that work together in MuJoCo. Importing this registers the tasks."""

import mate_envs.rendering.classic.forks  # it must see the forks before the first image too
import mate_envs.rendering.classic.llvm  # noqa: F401  (it must come before mujoco)
from mate_envs.base.errors import InputError, MateError
from mate_envs.drivers.interface import Driver
from mate_envs.envs.parallel import TeamEnv
from mate_envs.robot import g1
from mate_envs.robot.actions import STANDARD, ActionLayout
from mate_envs.robot.g1 import JOINT_NAMES
from mate_envs.tasks.registry import register_built_in, register_task
from mate_envs.wrappers.actions import RelativeActions, WristActions
from mate_envs.wrappers.expert import expert
from mate_envs.wrappers.flat import FlatObservations
from mate_envs.wrappers.numeric import NumericInfos

__all__ = [
    "ACTION_NAMES",
    "AGENT_POS_NAMES",
    "JOINT_KD",
    "JOINT_KP",
    "JOINT_NAMES",
    "ActionLayout",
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

ACTION_NAMES = STANDARD.names
"""The names of the 21 entries of the standard action."""

AGENT_POS_NAMES = STANDARD.agent_pos_names
"""The names of the 24 entries of the observation `agent_pos`, with the standard action."""

JOINT_KP: tuple[float, ...] = tuple(g1.KP.tolist())
"""The stiffness of each joint's servo with `action_mode="joints"`, in N m/rad."""

JOINT_KD: tuple[float, ...] = tuple(g1.KD.tolist())
"""The damping of each joint's servo with `action_mode="joints"`, in N m s/rad."""

register_built_in("mate_envs/BottleRelay-v0", "bottle_relay", added_options=["object"])
register_built_in("mate_envs/BottleHandoff-v0", "bottle_handoff", added_options=["object"])
register_built_in("mate_envs/CokeInFridge-v0", "coke_in_fridge", added_options=["object"])
register_built_in("mate_envs/BottleIntoCart-v0", "bottle_into_cart", added_options=["object"])
register_built_in("mate_envs/PushHospitalBed-v0", "push_hospital_bed")
register_built_in("mate_envs/TeamCarry-v0", "team_carry")
register_built_in("mate_envs/CarryCrate-v0", "carry_crate")
register_built_in("mate_envs/PourIntoCup-v0", "pour_into_cup")
register_built_in("mate_envs/StowInDrawer-v0", "stow_in_drawer")
register_built_in("mate_envs/ClearTheFloor-v0", "clear_the_floor")
register_built_in("mate_envs/TableThroughDoor-v0", "table_through_door")
register_built_in("mate_envs/PassAlong-v0", "pass_along")


def parallel_env(task: str, **options: object) -> TeamEnv:
    """Make the PettingZoo environment of a task.

    Args:
        task: The task's name, such as `"BottleRelay"`. The letter case does not matter, and `_`,
            `-`, the namespace and the version may be left out.
        **options: The environment's options, such as `obs_mode`, and the task's own arguments.

    Returns:
        The environment. Call its `reset` first.
    """
    return TeamEnv(task, **options)
