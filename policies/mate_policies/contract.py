"""What a policy was trained on, and so what it must be run with: a checkpoint's `mate.json`."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import TypedDict, cast, get_args, get_origin

from mate_data.datasets.description import FILE, FORMAT, Description
from mate_data.datasets.tables import DEPTH, INFO, Tables
from mate_data.exports.private_paths import revealed
from mate_envs.base.errors import InputError, unknown
from mate_envs.base.json_file import read_json
from mate_envs.base.json_types import Json, JsonObject
from mate_envs.base.options import whole_number
from mate_envs.envs.view import ALL
from mate_envs.rendering import kinds
from mate_envs.rendering.looks.option import LOOK_NAMES, PLAIN, RANDOM
from mate_envs.rendering.options import FILAMENT
from mate_envs.robot.actions import STANDARD, ActionLayout, action_layout
from mate_envs.robot.actions.lookup import layout_with_names
from mate_envs.tasks.registry import all_tasks

#: A policy that was trained on several kinds of image is run with the first of them here.
_PREFERRED_KINDS = (kinds.OPENGL, kinds.OPENGL_FINE, kinds.FILAMENT, kinds.FILAMENT_FINE)


@dataclass(frozen=True)
class Contract(Description):
    """The description of a policy's training data, and the options that follow from it."""

    @classmethod
    def of_checkpoint(cls, folder: Path) -> "Contract":
        """Read the contract of a checkpoint on this machine.

        A checkpoint that was trained without MATE's plug-in has no `mate.json`. Its contract then
        comes from its dataset.

        Args:
            folder: The folder that holds the model's `config.json`.

        Returns:
            The contract.
        """
        file = folder / FILE
        if file.is_file():
            return cls.parse(read_json(file), str(file))
        try:
            return cls.of_dataset(_training_dataset(folder))
        except (OSError, LookupError, TypeError, InputError) as error:
            raise InputError(
                f"{folder} has no {FILE}, and its dataset is not here to say what it was trained "
                "on. Put the dataset back, or write that file: see docs/reference/checkpoints.md."
            ) from error

    @classmethod
    def of_hub_model(cls, name: str, folder: Path) -> "Contract":
        """Read the contract of a model from the Hugging Face Hub.

        It must have a `mate.json`: no dataset on this machine can say what it was trained on.

        Args:
            name: The model's id, for error messages.
            folder: The folder that it was downloaded to.

        Returns:
            The contract.
        """
        if not (folder / FILE).is_file():
            raise InputError(
                f"The model {name} has no {FILE}, so its rate and its observations are not known. "
                "Upload the one from its checkpoint, or download the model and write that file as "
                "docs/reference/checkpoints.md shows."
            )
        return cls.parse(read_json(folder / FILE), f"the {FILE} of {name}")

    @classmethod
    def of_training_data(cls, path: Path) -> "Contract":
        """Returns the contract in `path`: a `mate.json`, a folder that has one, or a dataset."""
        if not path.exists():
            raise InputError(f"{path} does not exist. Name an export's folder, or its {FILE}.")
        file = path / FILE if path.is_dir() else path
        if (path / "dataset_info.json").exists():  # the folder of an RLDS export that tfds takes
            file = path.resolve().parent / FILE
        if not file.exists():
            if not (path / INFO).exists():
                raise InputError(f"{path} has no {FILE}, and is no LeRobot dataset.")
            return cls.of_dataset(Tables(path))
        return cls.parse(read_json(file), str(file))

    @classmethod
    def parse(cls, content: Mapping[str, Json], source: str) -> "Contract":
        """Check the content of a `mate.json`, and make a contract of it.

        Args:
            content: The JSON object. It must give `control_hz`. In place of `action_names` and
                `state_names`, it may give `action_mode`. Without these, it means the standard mode.
            source: Where it comes from, for error messages.

        Returns:
            The contract.

        Raises:
            InputError: If its format is newer, a key is unknown or a value has the wrong type.
        """
        version = content.get("format", FORMAT)
        if whole_number(f"In {source}, format", version, 1, 10**9) != FORMAT:
            raise InputError(
                f"{source} has format {version!r}, and this MATE reads {FORMAT}. Upgrade it."
            )
        layout = action_layout(content.get("action_mode", STANDARD.mode))
        values: JsonObject = {
            "action_names": list(layout.names),
            "state_names": list(layout.agent_pos_names),
            "control_hz": None,  # it has no default, so the check of its type refuses this
            **content,
        }
        values.pop("format", None)
        if values.pop("action_mode", None) and values["action_names"] != list(layout.names):
            raise InputError(
                f"In {source}, action_names are not those of action_mode={layout.mode!r}. "
                "Give only one of the two."
            )
        field_types = {each.name: each.type for each in fields(cls)}
        for name, value in values.items():
            if name not in field_types:
                raise unknown(f"key in {source}:", name, [*field_types, "action_mode"])
            _check_type(f"In {source}, {name}", value, field_types[name])
        return cls(**values)  # type: ignore[arg-type]

    @property
    def layout(self) -> ActionLayout | None:
        """The layout that `action_names` describes, or None if no action mode has those names."""
        return layout_with_names(self.action_names)

    @property
    def task(self) -> str | None:
        """The id of the task, if the policy was trained on exactly one."""
        return self.tasks[0] if len(self.tasks) == 1 else None

    @property
    def agent(self) -> str | None:
        """The robot, if the policy was trained for exactly one."""
        return self.agents[0] if len(self.agents) == 1 else None

    @property
    def robots(self) -> list[str]:
        """The robots that a centralised policy drives, in order. Any other policy has none."""
        if self.agents != [ALL]:
            return []
        prefixes = (name.partition(".")[0] for name in self.action_names if "." in name)
        return list(dict.fromkeys(prefixes))

    def of_robot(self, robot: str) -> "Contract":
        """Returns what a centralised policy observes of one `robot`, and how it drives that."""

        def own(names: list[str], prefix: str) -> list[str]:
            return [name.removeprefix(prefix) for name in names if name.startswith(prefix)]

        return replace(
            self,
            action_names=own(self.action_names, f"{robot}."),
            state_names=own(self.state_names, f"{robot}."),
            environment_state_names=own(self.environment_state_names, f"{robot}."),
            cameras=[name for name in own(self.cameras, f"{robot}_") if not name.startswith(DEPTH)],
            depth=any(name.startswith(DEPTH) for name in own(self.cameras, f"{robot}_")),
            agents=[robot],
        )

    @property
    def obs_mode(self) -> str:
        """What the policy observes: `"pixels"`, `"state"` or `"proprio"`."""
        if self.cameras:
            return "pixels"
        return "state" if self.environment_state_names else "proprio"

    @property
    def observation_options(self) -> JsonObject:
        """The environment's options that say what the policy observes, and how often."""
        options: JsonObject = {"obs_mode": self.obs_mode, "control_hz": self.control_hz}
        if self.cameras:
            options["cameras"] = self.cameras
            options["image_size"] = self.image_size
            options["depth"] = self.depth
        return options

    @property
    def action_options(self) -> JsonObject:
        """The option `action_mode`, unless both the policy and its tasks have the standard one."""
        if self.layout is None:
            return {}
        tasks = [entry.declare() for entry in all_tasks() if entry.id in self.tasks]
        modes = {self.layout.mode, *(task.action_mode for task in tasks)}
        return {} if modes == {STANDARD.mode} else {"action_mode": self.layout.mode}

    @property
    def accepted_renderings(self) -> list[str]:
        """The kinds of image that it may be shown. Both of OpenGL's, if its own are not known."""
        return self.renderings or [kinds.OPENGL, kinds.OPENGL_FINE]

    @property
    def default_look(self) -> str | None:
        """The look that it is run in by default. None if all its looks need a user's files."""
        if not self.looks:
            return PLAIN
        named = [name for name in (PLAIN, RANDOM, *LOOK_NAMES) if name in self.looks]
        own = [text for text in self.looks if _needs_no_file(text)]
        return next(iter(named + own), None)

    @property
    def image_options(self) -> JsonObject:
        """The options that make images look like the training data, where the defaults do not."""
        options: JsonObject = {}
        trained = next((kind for kind in _PREFERRED_KINDS if kind in self.renderings), kinds.OPENGL)
        if trained in (kinds.OPENGL_FINE, kinds.FILAMENT_FINE):
            options["fine_images"] = True
        if trained in (kinds.FILAMENT, kinds.FILAMENT_FINE):
            options["renderer"] = FILAMENT
        if self.default_look not in (None, PLAIN):
            options["look"] = self.default_look
        if self.partner_looks and "robot" not in self.partner_looks:
            options["partner_look"] = self.partner_looks[-1]
        return options

    @property
    def env_options(self) -> JsonObject:
        """The options of a Gymnasium environment in which the policy drives the agent."""
        options = self.observation_options | self.action_options | self.image_options
        if self.agent:
            options["agent"] = self.agent
        return options


def _needs_no_file(look: str) -> bool:
    """Whether a look's JSON holds only a base and numbers. A checkpoint must not name a path."""
    try:
        entries = json.loads(look)
    except ValueError:
        return False
    if not isinstance(entries, dict):
        return False
    entries.pop("base", None)
    values = [value if isinstance(value, list) else [value] for value in entries.values()]
    return all(isinstance(number, int | float) for numbers in values for number in numbers)


def _check_type(what: str, value: Json, expected: object) -> None:
    """Refuse a value that is not of a field's type: `bool`, `float` or a list such as `list[int]`.

    Types are compared exactly, because `isinstance` takes True for an int.
    """
    if get_origin(expected) is list:
        (item_type,) = get_args(expected)
        matches = isinstance(value, list) and all(type(item) is item_type for item in value)
        type_name = str(expected)
    elif expected is float:
        matches = type(value) in (int, float)
        type_name = "float"
    else:
        matches = type(value) is bool
        type_name = "bool"
    if not matches:
        raise InputError(f"{what} must be a {type_name}, not {value!r:.60}.")


class _DatasetConfig(TypedDict):
    root: str | None
    repo_id: str


class _TrainConfig(TypedDict):
    """The entries of LeRobot's `train_config.json` that lead to the dataset."""

    dataset: _DatasetConfig
    output_dir: str


def _training_dataset(checkpoint: Path) -> Tables:
    config = cast(_TrainConfig, read_json(checkpoint / "train_config.json"))
    root = revealed(config["dataset"]["root"])
    if root and not Path(root).is_absolute():
        # A relative path means the same folder only in the working folder of the training run.
        # There, the run's own output path leads to this checkpoint.
        run = Path(revealed(config["output_dir"])).resolve()
        if not checkpoint.resolve().is_relative_to(run):
            raise InputError(f"{root} may be another dataset here.")
    return Tables(root or config["dataset"]["repo_id"])
