"""All that decides what a run of the pipeline makes."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

from mate_envs.base.errors import InputError
from mate_envs.base.files import sha256_of
from mate_envs.base.json_types import Json, JsonObject
from mate_envs.base.options import whole_number
from mate_envs.envs.config import DEFAULTS, EnvConfig
from mate_envs.rendering.looks.option import UNSEEN, LookConfig, look_config
from mate_envs.sim.role import Role
from mate_envs.tasks.registry import Entry, find_task
from mate_policies.contract import Contract
from mate_policies.contract_checks import check_robot
from mate_policies.drivers.checkpoint import checkpoint_folder
from mate_policies.perception.rooms import Viewer
from mate_policies.perception.settings import DetectorSettings
from mate_policies.pipeline.demonstrations import Demonstrations
from mate_policies.training.folder import CHANGEABLE
from mate_policies.training.recipe import Settings, section_of, table_of

POLICY_TYPE = "mate_keypoint"
#: The folder of the finished policy. A run's folder can stand for it wherever a policy is named.
MODEL = "pretrained_model"
_IMAGE_SETTINGS = ("camera", "image_size", "rooms", "images_per_room")
_DEMONSTRATIONS = "demonstrations."
_DETECTOR = "detector."
_FINE_TUNING = "fine_tuning."
_DEFAULT_SEED = 1000  # LeRobot's
_HEAD_CAMERAS = ("head_wide", "head")
#: The options of the environment that may be given. The pipeline sets those about images itself.
_ENV_OPTIONS = ("randomize", "walker", "locked_waist", "torque_limits", "action_mode", "max_cycles")
_FLAGS_FOR_OPTIONS = {
    "look": "--look",
    "control_hz": "--demonstrations.control_hz=HZ",
    "cameras": "--detector.camera=NAME",
    "image_size": "--detector.image_size=WIDTH",
}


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
    start_folder = None if start is None else checkpoint_folder(start)
    if start_folder:
        settings |= _fine_tuning_settings(recipe, changes, start_folder)
    settings |= changes
    controller = {
        key: value
        for key, value in settings.items()
        if not key.startswith((_DEMONSTRATIONS, _DETECTOR))
    }
    if controller.get("policy.type") != POLICY_TYPE:
        raise InputError(f'A recipe with [demonstrations] needs policy.type = "{POLICY_TYPE}".')

    entry = find_task(task)
    demonstrations = table_of(Demonstrations, settings, _DEMONSTRATIONS)
    for given in (options or {}, *demonstrations.extremes(entry)):
        for name, value in given.items():
            _check_option(name, value)
    if "action_mode" in demonstrations.options:
        raise InputError("A policy has one action mode, so demonstrations.options cannot vary it.")
    fixed = _fixed_options(task, options or {}, start_folder)
    declared = EnvConfig(task, fixed).task
    agent = agent or declared.default_agent
    role = declared.role(agent)
    detector = table_of(DetectorSettings, settings, _DETECTOR)
    camera = detector.camera or _default_camera(role)
    own_look = None if look is None else _checked_look(look)
    return Plan(
        entry=entry,
        viewer=Viewer(agent, camera, detector.image_shape, own_look),
        options=fixed,
        start=start_folder,
        seed=whole_number("seed", controller.get("seed", _DEFAULT_SEED), 0, 2**32 - 1),
        demonstrations=demonstrations,
        detector=detector,
        controller=controller,
    )


def stage_settings(plan: Plan) -> dict[str, JsonObject]:
    """Returns the stages of the `plan` in order, each with the settings that first matter there."""
    config = EnvConfig(plan.entry.id, plan.options)
    episodes: JsonObject = {
        "task": plan.entry.id,
        "task_sha256": plan.entry.task_sha256,
        "expert_sha256": plan.entry.expert_sha256,
        "agent": plan.viewer.agent,
        # The environment names a walker or a model by the hash of its file.
        "options": {**plan.options, **config.task_options, **config.env_options},
    }
    episodes |= {_DEMONSTRATIONS + key: value for key, value in asdict(plan.demonstrations).items()}

    detector = {_DETECTOR + key: value for key, value in asdict(plan.detector).items()}
    images = {_DETECTOR + key: detector.pop(_DETECTOR + key) for key in _IMAGE_SETTINGS}
    images["look"] = plan.viewer.own_look.record() if plan.viewer.own_look else None
    detector["seed"] = plan.seed
    detector["from"] = sha256_of(plan.start / "model.safetensors") if plan.start else None
    if plan.start:
        return {"episodes": episodes, "images": images, "detector": detector, MODEL: {}}

    changeable = set(CHANGEABLE) - {"steps"}  # a finished stage would ignore more steps
    controller = {key: value for key, value in plan.controller.items() if key not in changeable}
    return {
        "episodes": episodes,
        "dataset": {},
        "images": images,
        "detector": detector,
        "detections": {},
        "controller": controller,
        MODEL: {},
    }


def _fine_tuning_settings(recipe: Settings, changes: Settings, start: Path) -> JsonObject:
    for key in changes:
        if key != "seed" and not key.startswith((_DEMONSTRATIONS, _DETECTOR)):
            raise InputError(
                f"With --from, only the detector trains, so {key} would have no effect. "
                "Set how long it trains with --detector.steps=N."
            )
    settings = section_of(recipe, _FINE_TUNING)
    contract = Contract.of_checkpoint(start)
    if contract.cameras:
        settings["detector.camera"] = contract.cameras[0]
        settings["detector.image_size"] = contract.image_size[1]
    return settings


def _fixed_options(task: str, given: Mapping[str, Json], start: Path | None) -> JsonObject:
    """The user's options, and those that follow from the action mode."""
    contract = Contract.of_checkpoint(start) if start else None
    fixed = {**contract.action_options, **given} if contract else dict(given)
    layout = EnvConfig(task, fixed).simulation.layout
    layout.require_walker("This recipe")
    if contract:
        check_robot(contract, layout)
    if layout.lean is not None:
        fixed["locked_waist"] = False  # a lean needs the waist, so the recipe must not vary this
    return fixed


def _check_option(name: str, value: Json) -> None:
    if name in _FLAGS_FOR_OPTIONS:
        raise InputError(f"Give {_FLAGS_FOR_OPTIONS[name]} in place of the option {name}.")
    if name in DEFAULTS and name not in _ENV_OPTIONS:
        raise InputError(f"This recipe does not take the option {name}.")
    if (name, value) == ("object", UNSEEN):
        raise InputError('The objects "unseen" are kept for testing. Train with "random".')


def _default_camera(role: Role) -> str:
    """What an expert waits for may be visible to the wide camera alone."""
    for name in _HEAD_CAMERAS:
        if name in role.cameras:
            return name
    return role.cameras[0] if role.cameras else "head"


def _checked_look(look: object) -> LookConfig:
    config = look_config(look)
    if config.base == UNSEEN:
        raise InputError('The look "unseen" is kept for testing. Train with another base.')
    return config
