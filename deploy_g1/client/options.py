"""Checks of the options of the real robot's environment."""

from collections.abc import Collection, Iterable

from mate_envs.base.errors import InputError, unknown
from mate_envs.observations.config import ObservationConfig
from mate_envs.scene.objects.items import RandomItem
from mate_envs.sim.task import Task

_OF_THE_SCENE = (
    "partner",
    "partner_look",
    "randomize",
    "obstacles",
    "reward_mode",
    "image_every",
    "fine_images",
    "look",
    "renderer",
)
_OF_THE_BUILD = ("locked_waist", "torque_limits")


def check_option_names(given: Iterable[str], known: Collection[str]) -> None:
    """Raise `InputError` for the first of the `given` names that is not among the `known` ones."""
    for name in given:
        if name in known:
            continue
        if name in _OF_THE_SCENE:
            raise InputError(
                f"{name} is an option of the simulator. Here the scene and the partner are real."
            )
        if name == "wording":
            raise InputError(
                "wording is an option of the simulator. Give the sentence itself, as "
                "task_description or with --instruction."
            )
        if name in _OF_THE_BUILD:
            raise InputError(
                f"{name} is an option of the simulator. A real robot reports its own build."
            )
        raise unknown("option", name, dict.fromkeys(known))


def check_sentence(sentence: object) -> None:
    """Raise `InputError` unless `sentence` can be the robot's instruction."""
    if not isinstance(sentence, str) or not sentence.strip():
        raise InputError(f"task_description must be a sentence, not {sentence!r:.60}.")


def check_names_the_object(sentence: str, task: Task, agent: str) -> None:
    """Raise `InputError` if the `sentence` of `agent` does not say which object it means."""
    template = task.role(agent).instruction
    fields = [prop.noun for prop in task.props if isinstance(prop, RandomItem) and prop.colours]
    if sentence == task.instruction(agent) and any(field in template for field in fields):
        raise InputError(
            f"{sentence!r} does not say which object of your scene is meant. Give the sentence as "
            "task_description, or with --instruction."
        )


def check_observable(config: ObservationConfig) -> None:
    """Raise `InputError` if `config` asks for something that a real robot cannot observe."""
    if config.obs_mode == "state":
        raise InputError(
            "obs_mode='state' holds the true places of objects and partners, which only a "
            "simulator knows. A real robot needs a policy that was trained on 'pixels' or "
            "'proprio', such as one from `mate train robust-pixels`."
        )
    if config.depth:
        raise InputError("teleimager streams no depth, so a real robot has none.")
    if config.segmentation or config.camera_info:
        raise InputError("Only a simulator gives segmentation and camera_info.")
    other_cameras = [name for name in config.cameras if name != "head"]
    if other_cameras:
        raise InputError(
            f"A stock G1 has the head camera only, not {other_cameras[0]}. Give cameras='head'."
        )
