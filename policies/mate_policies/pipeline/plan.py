"""All that decides what the pipeline makes for one policy."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass

from mate_data.exports.view import EACH
from mate_envs.base.errors import InputError, unknown
from mate_envs.base.json_types import Json, JsonObject
from mate_envs.envs.config import DEFAULTS, EnvConfig
from mate_envs.envs.view import ALL
from mate_envs.rendering.looks.option import UNSEEN
from mate_envs.tasks.registry import Entry, find_task
from mate_policies.pipeline.demonstrations import TABLE, Demonstrations
from mate_policies.training.folder import CHANGEABLE
from mate_policies.training.recipe import Settings, table_of

#: The folder of the finished policy. A run's folder can stand for it wherever a policy is named.
MODEL = "pretrained_model"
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
    """A recipe, applied to one policy that observes the true state.

    Attributes:
        entry: The task.
        agent: The robot that the policy drives, or `"all"` for a centralised policy.
        learners: Every robot that learns in this run, with this plan or with another.
        folder: Where its stages lie in the run's folder: `""`, or its robot's name in a team.
        options: Options of the task and the environment that are the same in all episodes.
        demonstrations: The episodes. The plans of a team share them.
        controller: The settings of `lerobot-train`.
    """

    entry: Entry
    agent: str
    learners: tuple[str, ...]
    folder: str
    options: JsonObject
    demonstrations: Demonstrations
    controller: Settings

    def episode_settings(self) -> JsonObject:
        """Returns the settings that decide the episodes."""
        config = EnvConfig(self.entry.id, self.options)
        settings: JsonObject = {
            "task": self.entry.id,
            "task_sha256": self.entry.task_sha256,
            "expert_sha256": self.entry.expert_sha256,
            "agent": EACH if self.folder else self.agent,
            # The environment names a walker or a model by the hash of its file.
            "options": {**self.options, **config.task_options, **config.env_options},
        }
        return settings | {TABLE + key: value for key, value in asdict(self.demonstrations).items()}

    def stage_settings(self) -> dict[str, JsonObject]:
        """Returns the stages after the episodes, each with the settings that first matter there."""
        changeable = set(CHANGEABLE) - {"steps"}  # a finished stage would ignore more steps
        training = {key: value for key, value in self.controller.items() if key not in changeable}
        return {"dataset": {}, "controller": training, MODEL: {}}


def make_plans(
    settings: Settings, task: str, agent: str | None, options: Mapping[str, Json]
) -> list[Plan]:
    """Apply a recipe to a task, and refuse what cannot work before any time is spent.

    Args:
        settings: The recipe's, with the user's changes.
        task: The task's name. It needs an expert for each robot.
        agent: The robot that learns, `"each"` for one policy per robot, or `"all"` for one that
            drives all. By default, the recipe's, and then the task's default robot.
        options: Options of the task and the environment that are the same in all episodes.

    Returns:
        The plan of each policy.
    """
    entry = find_task(task)
    own_settings = {key: value for key, value in settings.items() if key != "agent"}
    demonstrations = table_of(Demonstrations, own_settings, TABLE)
    for given in (options, *demonstrations.extremes(entry)):
        for name, value in given.items():
            _check_option(name, value)
    if "action_mode" in demonstrations.options:
        raise InputError("A policy has one action mode, so demonstrations.options cannot vary it.")

    config = EnvConfig(task, options)
    layout = config.simulation.layout
    layout.require_walker("This recipe")
    fixed = dict(options)
    if layout.lean is not None:
        fixed["locked_waist"] = False  # a lean needs the waist, so the recipe must not vary this

    robots = tuple(config.task.agents)
    chosen = str(agent or settings.get("agent") or config.task.default_agent)
    if chosen not in (*robots, EACH, ALL):
        raise unknown("agent", chosen, [*robots, EACH, ALL])
    learners = robots if chosen in (EACH, ALL) else (chosen,)
    folders = {robot: robot for robot in robots} if chosen == EACH else {chosen: ""}
    controller = {key: value for key, value in own_settings.items() if not key.startswith(TABLE)}
    return [
        Plan(entry, driven, learners, folder, fixed, demonstrations, controller)
        for driven, folder in folders.items()
    ]


def _check_option(name: str, value: Json) -> None:
    if name in _FLAGS_FOR_OPTIONS:
        raise InputError(f"Give {_FLAGS_FOR_OPTIONS[name]} in place of the option {name}.")
    if name in DEFAULTS and name not in _ENV_OPTIONS:
        raise InputError(f"This recipe does not take the option {name}.")
    if (name, value) == ("object", UNSEEN):
        raise InputError('The objects "unseen" are kept for testing. Train with "random".')
