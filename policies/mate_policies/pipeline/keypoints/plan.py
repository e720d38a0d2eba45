"""All that decides what the pipeline makes for a policy that acts on keypoints."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

from typing_extensions import override

from mate_envs.base.errors import InputError
from mate_envs.base.files import sha256_of
from mate_envs.base.json_types import Json, JsonObject
from mate_envs.base.options import whole_number
from mate_envs.envs.config import EnvConfig
from mate_envs.envs.view import ALL
from mate_envs.rendering.looks.option import UNSEEN, LookConfig, look_config
from mate_envs.sim.role import Role
from mate_policies.contract import Contract
from mate_policies.contract_checks import check_robot
from mate_policies.drivers.checkpoint import checkpoint_folder, locate
from mate_policies.perception.rooms import Viewer
from mate_policies.perception.settings import DetectorSettings
from mate_policies.pipeline.demonstrations import TABLE
from mate_policies.pipeline.plan import MODEL, Plan, make_plans
from mate_policies.training.recipe import Settings, section_of, table_of

_IMAGE_SETTINGS = ("camera", "image_size", "rooms", "images_per_room")
_DETECTOR = "detector."
_FINE_TUNING = "fine_tuning."
_DEFAULT_SEED = 1000  # LeRobot's
_HEAD_CAMERAS = ("head_wide", "head")


@dataclass(frozen=True)
class KeypointPlan(Plan):
    """A recipe, applied to one robot that observes a camera.

    Attributes:
        viewer: The robot, its camera, and the user's look.
        start: The folder of a policy whose detector is fine-tuned, or None for a new policy.
        seed: The seed of the detector's training.
        detector: The detector's images and training.
    """

    viewer: Viewer
    start: Path | None
    seed: int
    detector: DetectorSettings

    @override
    def stage_settings(self) -> dict[str, JsonObject]:
        detector = {_DETECTOR + key: value for key, value in asdict(self.detector).items()}
        images = {_DETECTOR + key: detector.pop(_DETECTOR + key) for key in _IMAGE_SETTINGS}
        images["look"] = self.viewer.own_look.record() if self.viewer.own_look else None
        if self.detector.pretrained:
            pretrained = checkpoint_folder(locate(self.detector.pretrained).folder)
            detector[f"{_DETECTOR}pretrained"] = sha256_of(pretrained / "model.safetensors")
        detector["seed"] = self.seed
        detector["from"] = sha256_of(self.start / "model.safetensors") if self.start else None
        if self.start:
            return {"images": images, "detector": detector, MODEL: {}}
        return {
            "dataset": {},
            "images": images,
            "detector": detector,
            "detections": {},
            **super().stage_settings(),
        }


def make_keypoint_plans(
    recipe: Settings,
    changes: Settings,
    task: str,
    *,
    agent: str | None = None,
    options: Mapping[str, Json] | None = None,
    look: object = None,
    start: str | Path | None = None,
) -> list[KeypointPlan]:
    """Apply a recipe to a task, and refuse what cannot work before any time is spent.

    Args:
        recipe: The recipe's settings.
        changes: Settings that replace the recipe's, also those of its `[fine_tuning]`.
        task: The task's name. It needs an expert for each robot.
        agent: The robot that learns, or `"each"`. By default, the task's default one.
        options: Options of the task and the environment that are the same in all episodes.
        look: The user's look, as the option `look` takes it.
        start: A checkpoint of this pipeline to fine-tune.

    Returns:
        The plan of each policy.
    """
    settings = {key: value for key, value in recipe.items() if not key.startswith(_FINE_TUNING)}
    fixed = dict(options or {})
    start_folder = None if start is None else checkpoint_folder(start)
    if start_folder:
        contract = Contract.of_checkpoint(start_folder)
        settings |= _fine_tuning_settings(recipe, changes, contract)
        fixed = contract.action_options | fixed
    settings |= changes
    detector = table_of(DetectorSettings, settings, _DETECTOR)
    others = {key: value for key, value in settings.items() if not key.startswith(_DETECTOR)}
    plans = make_plans(others, task, agent, fixed)
    if plans[0].agent == ALL:
        raise InputError(
            "A keypoint policy has one camera, and drives one robot. Give another --agent."
        )

    config = EnvConfig(task, plans[0].options)
    if start_folder:
        check_robot(contract, config.simulation.layout)
    own_look = None if look is None else _checked_look(look)
    seed = whole_number("seed", settings.get("seed", _DEFAULT_SEED), 0, 2**32 - 1)
    keypoint_plans = []
    for plan in plans:
        camera = detector.camera or _default_camera(config.task.role(plan.agent))
        viewer = Viewer(plan.agent, camera, detector.image_shape, own_look)
        keypoint_plans.append(
            KeypointPlan(
                **vars(plan), viewer=viewer, start=start_folder, seed=seed, detector=detector
            )
        )
    return keypoint_plans


def _fine_tuning_settings(recipe: Settings, changes: Settings, start: Contract) -> JsonObject:
    for key in changes:
        if key != "seed" and not key.startswith((TABLE, _DETECTOR)):
            raise InputError(
                f"With --from, only the detector trains, so {key} would have no effect. "
                "Set how long it trains with --detector.steps=N."
            )
    settings = section_of(recipe, _FINE_TUNING)
    if start.cameras:
        settings["detector.camera"] = start.cameras[0]
        settings["detector.image_size"] = start.image_size[1]
    return settings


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
