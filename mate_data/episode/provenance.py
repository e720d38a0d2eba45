"""Writes and reads the provenance of an episode: where it came from."""

import hashlib
import json
from collections.abc import Mapping
from datetime import UTC, datetime
from importlib.metadata import version

import numpy as np

from mate_data.episode.provenance_types import Provenance
from mate_data.jobs.versions import library_versions
from mate_envs.base.arrays import Array
from mate_envs.base.errors import InputError, unknown
from mate_envs.base.json_types import Json, JsonObject
from mate_envs.envs.sub_env import SubEnv
from mate_envs.robot.actions import STANDARD, ActionLayout, action_layout
from mate_envs.sim.physics import MUJOCO
from mate_envs.sim.task import Task
from mate_envs.sim.wording import DEFAULT

DRIVER_KINDS = ("expert", "scripted", "policy", "human")
_WARP_LIBRARIES = ("mujoco-warp", "warp-lang", "torch")


def as_json(values: Mapping[str, object], what: str) -> JsonObject:
    """Convert values to what they will be when they are read back from a file.

    Args:
        values: Numbers, text, lists, dicts and NumPy arrays, by name.
        what: What they are, for the error message.

    Returns:
        A copy that holds only JSON values.
    """
    try:
        text = json.dumps(dict(values), allow_nan=False, default=lambda array: array.tolist())
    except (AttributeError, ValueError, TypeError) as error:
        raise InputError(
            f"{what} cannot be recorded: it must hold only numbers, text, lists and dicts."
        ) from error
    return json.loads(text)


def describe_driver(
    task: Task, agent: str, description: Mapping[str, object], instruction: str
) -> JsonObject:
    """Make one robot's entry of the provenance's `drivers`.

    Args:
        task: The episode's task.
        agent: The robot.
        description: What its driver says of itself. It must have a `kind`.
        instruction: Its instruction in the episode.

    Returns:
        The description, with the robot's role and instruction.
    """
    role = task.role(agent)
    described = as_json(description, f"The driver of {agent}")
    if described.get("kind") not in DRIVER_KINDS:
        raise unknown("kind of driver", described.get("kind"), DRIVER_KINDS)
    return {**described, "role": role.name, "instruction": instruction}


def describe_drivers(
    env: SubEnv, descriptions: Mapping[str, Mapping[str, object]]
) -> dict[str, JsonObject]:
    """Returns the provenance's `drivers` for the episode in `env`, given their `descriptions`."""
    return {
        agent: describe_driver(env.task, agent, descriptions[agent], env.instruction(agent))
        for agent in env.possible_agents
    }


def is_policy(description: Mapping[str, object]) -> bool:
    """Whether the driver with this `description` is none of MATE's own scripted ones."""
    return description["kind"] != "expert" and description.get("name") != "zero"


def has_unknown_weights(description: Mapping[str, object]) -> bool:
    """Whether the same `description` can stand for other weights.

    That is so for a function or a server that gives no hash of its checkpoint. Before a command
    adds to what such a driver made earlier, it checks that the driver repeats its actions.
    """
    return is_policy(description) and "checkpoint_sha256" not in description


def definition_hashes(env: SubEnv, drivers: Mapping[str, Mapping[str, object]]) -> dict[str, str]:
    """Hash the code of a user's own task.

    Args:
        env: An environment of the task.
        drivers: The description of each robot's driver.

    Returns:
        `task_sha256`, and `expert_sha256` if the task's expert drives. MATE's own tasks have none.
    """
    hashes = {}
    if env.entry.task_sha256:
        hashes["task_sha256"] = env.entry.task_sha256
    has_expert = any(driver["kind"] == "expert" for driver in drivers.values())
    if has_expert and env.entry.expert_sha256:
        hashes["expert_sha256"] = env.entry.expert_sha256
    return hashes


def actions_sha256(executed: Mapping[str, Array], intended: Mapping[str, Array]) -> str:
    """Returns a hash of every robot's `executed` and `intended` actions, the training labels."""
    digest = hashlib.sha256()
    for agent in sorted(executed):
        digest.update(np.asarray(executed[agent], "<f4").tobytes())
        digest.update(np.asarray(intended[agent], "<f4").tobytes())
    return digest.hexdigest()


def episode_id(env: SubEnv, seed: int, distinction: Json) -> str:
    """Make an episode's id, such as `BottleRelay-000042-1f3a9c0d2b`.

    Args:
        env: The environment that it is recorded in.
        seed: The seed of its reset.
        distinction: Whatever else sets it apart from other episodes of that seed.

    Returns:
        The task's name, the seed, and a hash of the task, the options and `distinction`.
    """
    task_options = as_json(env.task_options, "A task option")
    setting = json.dumps([env.entry.id, task_options, env.env_options, distinction], sort_keys=True)
    setting_hash = hashlib.sha256(setting.encode()).hexdigest()
    return f"{env.entry.name}-{seed:06d}-{setting_hash[:10]}"


def options_of(provenance: Provenance) -> JsonObject:
    """Returns the options of the task and the environment that `provenance` records."""
    return {**provenance.get("task_options", {}), **provenance.get("env_options", {})}


def mode_of(provenance: Provenance) -> str:
    """Returns the action mode that `provenance` records, which need not be installed."""
    return str(provenance.get("env_options", {}).get("action_mode", STANDARD.mode))


def physics_of(provenance: Provenance) -> str:
    """Returns the back end that simulated the episode with this `provenance`."""
    return provenance.get("physics", MUJOCO)


def wording_of(provenance: Provenance) -> str:
    """Returns the option `wording` that `provenance` records."""
    return str(provenance.get("env_options", {}).get("wording", DEFAULT))


def layout_of(provenance: Provenance) -> ActionLayout:
    """Returns the installed layout of the action mode that `provenance` records."""
    return action_layout(mode_of(provenance))


def _origin(drivers: Mapping[str, JsonObject]) -> str:
    kinds = {driver["kind"] for driver in drivers.values()}
    if kinds == {"human"}:
        return "human"
    if "human" in kinds:
        return "mixed"
    if "policy" in kinds:
        return "policy"
    return "scripted"


def common_provenance(episode_id: str, drivers: dict[str, JsonObject], world: str) -> Provenance:
    """Make the part of a provenance that every recorded episode has, simulated or not.

    Args:
        episode_id: The episode's id.
        drivers: The result of `describe_driver` for each robot.
        world: `"sim"`, `"hardware"` or `"standin"`.

    Returns:
        The provenance of an episode that is the root of its own family.
    """
    origin = _origin(drivers)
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


def source_provenance(env: SubEnv, episode_id: str, drivers: dict[str, JsonObject]) -> Provenance:
    """Make the provenance of a simulated episode.

    Args:
        env: The environment, which has just begun the episode.
        episode_id: The episode's id.
        drivers: The result of `describe_drivers`.

    Returns:
        All of the provenance but the hash of the actions, which are yet to come.
    """
    provenance = common_provenance(episode_id, drivers, "sim")
    provenance |= {
        "seed": env.episode_seed,
        "task_options": as_json(env.task_options, "A task option"),
        "env_options": dict(env.env_options),
        "first_milestone": env.info()["milestone"],
        "first_tick": env.simulation.tick,
        "restored": env.restored,
        "variation": env.simulation.randomization,
        "control_hz": env.control_hz,
        "scene_sha256": hashlib.sha256(env.simulation.source.mjcf.encode()).hexdigest(),
        "walker_sha256": env.walker_sha256,
    }
    if env.config.physics != MUJOCO:
        provenance["physics"] = env.config.physics
        provenance["versions"] |= {name: version(name) for name in _WARP_LIBRARIES}
    if not env.look_config.is_plain:
        provenance["look"] = env.look_config.record()
    if env.config.own_model_hashes:
        provenance["model_sha256"] = dict(env.config.own_model_hashes)
    hashes = definition_hashes(env, drivers)
    if "task_sha256" in hashes:
        provenance["task_sha256"] = hashes["task_sha256"]
    if "expert_sha256" in hashes:
        provenance["expert_sha256"] = hashes["expert_sha256"]
    return provenance
