"""Where an episode came from."""

import functools
import hashlib
import json
import platform
from collections.abc import Mapping
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.base.errors import InputError, unknown
from mate_envs.envs.parallel import TeamEnv
from mate_envs.sim.task import Task

DRIVER_KINDS = ("expert", "scripted", "policy", "human")
_LIBRARIES = ("mate-humanoid", "mujoco", "numpy", "mink", "gymnasium", "pettingzoo")


@functools.cache
def library_versions() -> dict[str, str]:
    """All that an episode's numbers may depend on."""
    return {name: version(name) for name in _LIBRARIES} | {
        "python": platform.python_version(),
        "cpu": platform.machine(),
    }


def as_json(value: Any, what: str) -> Any:
    """``value`` as it will read back from a file."""
    try:
        return json.loads(json.dumps(value, allow_nan=False, default=lambda array: array.tolist()))
    except (AttributeError, ValueError, TypeError) as error:
        raise InputError(
            f"{what} cannot be recorded: it must hold only numbers, text, lists and dicts."
        ) from error


def describe_driver(task: Task, agent: str, description: Mapping[str, Any]) -> dict[str, Any]:
    """With the robot's role and instruction."""
    role, described = task.role(agent), as_json(dict(description), f"The driver of {agent}")
    if described.get("kind") not in DRIVER_KINDS:
        raise unknown("kind of driver", described.get("kind"), DRIVER_KINDS)
    return {**described, "role": role.name, "instruction": role.instruction}


def is_policy(description: Mapping[str, Any]) -> bool:
    """Whether a driver is none of MATE's own scripted ones."""
    return description["kind"] != "expert" and description.get("name") != "zero"


def can_change_unseen(description: Mapping[str, Any]) -> bool:
    """Whether the same description can stand for other weights, as that of a function or a server can."""
    return is_policy(description) and "checkpoint_sha256" not in description


def describe_drivers(
    env: TeamEnv, descriptions: Mapping[str, Mapping[str, Any]]
) -> dict[str, dict[str, Any]]:
    """The ``drivers`` entry."""
    return {
        agent: describe_driver(env.task, agent, descriptions[agent])
        for agent in env.possible_agents
    }


def definition_hashes(env: TeamEnv, drivers: Mapping[str, Mapping[str, Any]]) -> dict[str, str]:
    """Of a user's own task, and of its expert if that drives. MATE's own tasks have none."""
    has_expert = any(driver["kind"] == "expert" for driver in drivers.values())
    hashes = {
        "task_sha256": env.entry.task_sha256,
        "expert_sha256": env.entry.expert_sha256 if has_expert else None,
    }
    return {name: sha256 for name, sha256 in hashes.items() if sha256}


def actions_sha256(executed: Mapping[str, Array], intended: Mapping[str, Array]) -> str:
    """A hash of every robot's actions, which are the training labels."""
    digest = hashlib.sha256()
    for agent in sorted(executed):
        digest.update(np.asarray(executed[agent], "<f4").tobytes())
        digest.update(np.asarray(intended[agent], "<f4").tobytes())
    return digest.hexdigest()


def episode_id(env: TeamEnv, seed: int, distinction: Any) -> str:
    """An id such as ``BottleRelay-000042-1f3a9c0d2b``. The last part is a hash of the task and ``distinction``."""
    setting = json.dumps(
        [env.entry.id, as_json(env.task_options, "A task option"), env.env_options, distinction],
        sort_keys=True,
    )
    return f"{env.entry.name}-{seed:06d}-{hashlib.sha256(setting.encode()).hexdigest()[:10]}"


def options_of(provenance: Mapping[str, Any]) -> dict[str, Any]:
    """The options that make the environment in which the episode happened."""
    return {**provenance.get("task_options", {}), **provenance.get("env_options", {})}


def _origin(kinds: set[str]) -> str:
    if "human" in kinds:
        return "human" if kinds == {"human"} else "mixed"
    return "policy" if "policy" in kinds else "scripted"


def common_provenance(
    episode_id: str, drivers: dict[str, dict[str, Any]], world: str
) -> dict[str, Any]:
    """What every recorded episode has, simulated or not."""
    origin = _origin({driver["kind"] for driver in drivers.values()})
    return {
        "origin": origin,
        "world": world,
        "drivers": drivers,
        "parent_id": None,
        "root_id": episode_id,
        "root_origin": origin,
        "transforms": [],
        "validation": {},
        "versions": dict(library_versions()),
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
    }


def source_provenance(
    env: TeamEnv, episode_id: str, drivers: dict[str, dict[str, Any]]
) -> dict[str, Any]:
    """The provenance of the episode that ``env`` has just begun."""
    return common_provenance(episode_id, drivers, "sim") | {
        "seed": env.episode_seed,
        "task_options": as_json(env.task_options, "A task option"),
        "env_options": dict(env.env_options),
        "first_milestone": env.info()["milestone"],
        "first_tick": env.simulation.tick,
        "restored": env.restored,
        "variation": env.simulation.randomization,
        "control_hz": env.control_hz,
        "scene_sha256": hashlib.sha256(env.simulation.mjcf.encode()).hexdigest(),
        "walker_sha256": env.walker_sha256,
        **definition_hashes(env, drivers),
    }
