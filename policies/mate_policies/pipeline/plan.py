"""All that decides what a run of the pipeline makes."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TypeVar

from mate_envs.base.errors import InputError, unknown
from mate_envs.base.json_types import Json, JsonObject
from mate_envs.base.options import whole_number
from mate_envs.envs.config import EnvConfig
from mate_envs.rendering.looks.option import UNSEEN, LookConfig, look_config
from mate_envs.robot import g1
from mate_envs.sim.task import Role, Task
from mate_envs.tasks.registry import Entry, find_task
from mate_policies.drivers.checkpoint import checkpoint_folder
from mate_policies.perception.rooms import Viewer
from mate_policies.perception.settings import DetectorSettings
from mate_policies.pipeline.demonstrations import Demonstrations
from mate_policies.training.recipe import Settings

POLICY_TYPE = "mate_keypoint"
_DEMONSTRATIONS = "demonstrations."
_DETECTOR = "detector."
_FINE_TUNING = "fine_tuning."
_DEFAULT_SEED = 1000  # LeRobot's
#: The pipeline sets these options of the environment itself.
_OWN_OPTIONS = {
    "look": "--look",
    "control_hz": "--demonstrations.control_hz=HZ",
    "cameras": "--detector.camera=NAME",
    "image_size": "--detector.image_size=WIDTH",
}

_Table = TypeVar("_Table", Demonstrations, DetectorSettings)


@dataclass(frozen=True)
class Plan:
    """A recipe, applied to one robot of a task. `make_plan` checks it.

    Attributes:
        entry: The task.
        viewer: The robot that learns, its camera, and the user's look.
        options: Options of the task and the environment that are the same in all episodes.
        start: The folder of a policy whose detector is fine-tuned, or None for a new policy.
        seed: The seed of both trainings.
        demonstrations: The episodes.
        detector: The detector's images and training.
        controller: The settings of `lerobot-train` for the controller.
    """

    entry: Entry
    viewer: Viewer
    options: JsonObject
    start: Path | None
    seed: int
    demonstrations: Demonstrations
    detector: DetectorSettings
    controller: Settings


def make_plan(
    recipe: Settings,
    changes: Settings,
    task: str,
    *,
    agent: str | None = None,
    options: Mapping[str, Json] | None = None,
    look: object = None,
    start: str | Path | None = None,
) -> Plan:
    """Apply a recipe to a task, and refuse what cannot work before any time is spent.

    Args:
        recipe: The recipe's settings.
        changes: Settings that replace the recipe's, also those of its `[fine_tuning]`.
        task: The task's name. It needs an expert for each robot.
        agent: The robot that learns. By default, the task's default one.
        options: Options of the task and the environment that are the same in all episodes.
        look: The user's look, as the option `look` takes it.
        start: A checkpoint of this pipeline to fine-tune.

    Returns:
        The plan.
    """
    settings = {key: value for key, value in recipe.items() if not key.startswith(_FINE_TUNING)}
    if start is not None:
        settings |= _section(recipe, _FINE_TUNING)
    settings |= changes
    controller = {
        key: value
        for key, value in settings.items()
        if not key.startswith((_DEMONSTRATIONS, _DETECTOR))
    }
    if controller.get("policy.type") != POLICY_TYPE:
        raise InputError(f'A recipe with [demonstrations] needs policy.type = "{POLICY_TYPE}".')

    fixed = dict(options or {})
    declared = _checked_task(task, fixed)
    agent = agent or declared.default_agent
    role = declared.role(agent)
    detector = _table(DetectorSettings, settings, _DETECTOR)
    camera = detector.camera or _widest_camera(role)
    own_look = None if look is None else _checked_look(look)
    return Plan(
        entry=find_task(task),
        viewer=Viewer(agent, camera, detector.image_shape, own_look),
        options=fixed,
        start=None if start is None else checkpoint_folder(start),
        seed=whole_number("seed", controller.get("seed", _DEFAULT_SEED), 0, 2**32 - 1),
        demonstrations=_table(Demonstrations, settings, _DEMONSTRATIONS),
        detector=detector,
        controller=controller,
    )


def _section(settings: Settings, prefix: str) -> JsonObject:
    return {key.removeprefix(prefix): settings[key] for key in settings if key.startswith(prefix)}


def _table(kind: type[_Table], settings: Settings, prefix: str) -> _Table:
    given = _section(settings, prefix)
    known = [field.name for field in fields(kind)]
    wrong = sorted(given.keys() - known)
    if wrong:
        raise unknown("setting", prefix + wrong[0], [prefix + name for name in known])
    return kind(**given)  # type: ignore[arg-type]  # it checks the types itself


def _checked_task(task: str, options: JsonObject) -> Task:
    for name, flag in _OWN_OPTIONS.items():
        if name in options:
            raise InputError(f"Give {flag} in place of the option {name}.")
    return EnvConfig(task, options).task


def _widest_camera(role: Role) -> str:
    """What an expert waits for may be visible to that camera alone."""
    return max(role.cameras, key=lambda name: g1.CAMERAS[name].fovy_deg, default="head")


def _checked_look(look: object) -> LookConfig:
    config = look_config(look)
    if config.base == UNSEEN:
        raise InputError('The look "unseen" is kept for testing. Train with another base.')
    return config
