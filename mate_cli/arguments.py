"""Arguments that mean the same in every command."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import typer

from mate_data.playback.looks import LookChoice
from mate_data.store.episode_store import EpisodeStore
from mate_envs.base.errors import InputError
from mate_envs.base.json_types import Json, JsonObject
from mate_envs.rendering.looks.option import LOOK_NAMES, look_config

_PYTHON_CONSTANTS = {"True": True, "False": False, "None": None}
POLICY_HELP = (
    "expert, zero, a checkpoint's folder or Hub id, module:function, file.py:function, "
    "or a ws://, groot:// or oft+http:// URL."
)

TaskName = Annotated[
    str, typer.Argument(metavar="TASK", help="A task from `mate list`, such as BottleRelay.")
]
StorePath = Annotated[Path, typer.Argument(metavar="STORE", help="A folder of episodes.")]
EpisodeId = Annotated[
    str, typer.Argument(metavar="ID", help="An id from `mate info`, or the start of one.")
]
Task = Annotated[str | None, typer.Option(help="Take only this task's episodes.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Seed = Annotated[int, typer.Option(help="The seed of the first episode; the next ones count up.")]
Workers = Annotated[
    int | None, typer.Option(help="How many processes to use: by default 1, or all of a cluster's.")
]
Ray = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on this Ray cluster: HOST:PORT, or auto.")
]
Fine = Annotated[
    bool,
    typer.Option("--fine", help="Finer meshes, shadows and anti-aliasing: slow without a GPU."),
]
_LOOK = typer.Option(
    "--look",
    metavar="LOOK",
    help=f"The room in the images: {', '.join(LOOK_NAMES)}, a look file, or JSON.",
)
_RENDERER = typer.Option(
    "--renderer", metavar="NAME", help="classic, or filament for physically based materials."
)
LookName = Annotated[str, _LOOK]
LookSeed = Annotated[
    int | None, typer.Option(min=0, help="Sample the room from this seed, not the episode's.")
]
LookCopy = Annotated[int, typer.Option(min=0, help="Show the room of this copy in an export.")]
RendererName = Annotated[str, _RENDERER]
#: These two are for commands in which `--option` or a checkpoint may set the same.
LookFlag = Annotated[str | None, _LOOK]
RendererFlag = Annotated[str | None, _RENDERER]
Overwrite = Annotated[
    bool, typer.Option("--overwrite", help="Replace an earlier result of the same name.")
]
Options = Annotated[
    list[str] | None,
    typer.Option(
        "--option",
        "-o",
        metavar="NAME=VALUE",
        help="An option of the task or environment. Repeatable.",
    ),
]
Cameras = Annotated[
    str | None, typer.Option(help="Names with commas between. By default, each role's own.")
]
Allow = Annotated[
    list[str] | None,
    typer.Option(help="Run a policy with another task, agent, walker or rendering. Repeatable."),
]
Drivers = Annotated[
    list[str] | None,
    typer.Option(
        "--driver",
        help="Who drives every robot, such as expert:pace=0.8,noise=0.02, or one: ROBOT=DRIVER.",
    ),
]
Partners = Annotated[
    list[str] | None,
    typer.Option(
        "--partner",
        help="Who drives the other robots, such as expert or sloppy, or one: ROBOT=DRIVER.",
    ),
]
IndexFirst = Annotated[
    str, typer.Option(metavar="HANDS", help="Hands with the index finger in slots 3 and 4.")
]
Agent = Annotated[
    str | None, typer.Option(help="The robot's place in the task: by default, robot_1.")
]
PolicyAgent = Annotated[
    str | None, typer.Option(help="The policy's robot, or all. By default its own, or robot_1.")
]
EvaluationSeed = Annotated[
    int, typer.Option(help="The first evaluation seed. Tune from 1000 on, and publish from 0.")
]
Track = Annotated[
    str | None,
    typer.Option("--track", "--obs-mode", help="pixels, or state (which is privileged)."),
]
PolicyImageSize = Annotated[
    str | None, typer.Option(help="The width of a 4:3 image, or HEIGHTxWIDTH.")
]
PolicyRate = Annotated[int | None, typer.Option(help="The policy's rate: 50, 25, 10 or 5.")]
ActionSteps = Annotated[int | None, typer.Option(help="How many actions of a chunk are executed.")]


def existing_store(folder: Path, use_index: bool = True) -> EpisodeStore:
    """Open a store that must be there already.

    Args:
        folder: The store's folder.
        use_index: Whether to trust the store's index, and not read every file.

    Returns:
        The store.
    """
    store = EpisodeStore(folder, use_index)
    if not store.folder.exists():
        raise InputError(f"There is no store at {folder}. `mate collect` makes one.")
    return store


def without_none(values: Mapping[str, Json]) -> JsonObject:
    """Returns those of the options' `values` that the user gave."""
    return {name: value for name, value in values.items() if value is not None}


def policy_observations(
    track: str | None, cameras: str | None, size: str | None, control_hz: int | None
) -> JsonObject:
    """Returns the options for a policy's `track`, `cameras`, image `size` and `control_hz`."""
    return without_none(
        {
            "obs_mode": track,
            "cameras": camera_names(cameras),
            "image_size": size and image_size(size),
            "control_hz": control_hz,
        }
    )


def named_values(pairs: list[str] | None) -> JsonObject:
    """Read options of the form `NAME=VALUE`.

    Args:
        pairs: What the user typed.

    Returns:
        The values by name. A value is JSON if it can be read so, or Python's True, False or None.
        Anything else is text.
    """
    values = {}
    for pair in pairs or []:
        name, equals, text = pair.partition("=")
        name = name.strip().replace("-", "_")
        if not equals or name in ("task", "self"):  # these would clash with a function's arguments
            raise InputError(
                f"{pair!r} is not an option of the form NAME=VALUE, such as randomize=1."
            )
        values[name] = _parsed_value(text)
    return values


def with_flags(pairs: list[str] | None, **flags: Json) -> JsonObject:
    """Join `--option` with the flags that stand for options, such as `--look`.

    Args:
        pairs: What the user gave as `--option`.
        **flags: The value of each flag, or None if it was left out.

    Returns:
        The options by name.
    """
    options = named_values(pairs)
    for name, value in without_none(flags).items():
        if name in options:
            raise InputError(f"Give --{name} or --option {name}=..., but not both.")
        options[name] = value
    return options


def _parsed_value(text: str) -> Json:
    try:
        return json.loads(text)
    except ValueError:
        word = text.strip()
        return _PYTHON_CONSTANTS.get(word, word)


def drivers(named: list[str] | None, allow: list[str] | None = None) -> str | dict[str, str]:
    """Read `--driver` or `--partner`.

    Args:
        named: What the user typed: a driver for all robots, or `ROBOT=DRIVER` for some.
        allow: The values of `--allow`, which are written into each policy's name.

    Returns:
        One driver's name, or the names by robot. Experts drive the robots that are left out.
    """
    named = named or ["expert"]
    matches = [re.fullmatch(r"(robot_\w+)=(.+)", text) for text in named]
    if not any(matches):
        return _with_allowed(named[-1], allow)
    if not all(matches):
        raise InputError("Give one driver for all robots, or each as ROBOT=DRIVER, but not both.")
    return {match[1]: _with_allowed(match[2], allow) for match in matches if match}


def _with_allowed(name: str, allow: list[str] | None) -> str:
    if not allow:
        return name
    from mate_policies.drivers.names import allowing  # slow to import

    return allowing(name, allow)


def camera_names(text: str | None) -> list[str] | None:
    """Returns the names in `text`, which has commas or spaces between them."""
    return None if text is None else text.replace(",", " ").split()


def image_size(text: str) -> int | tuple[int, int]:
    """Returns the size in pixels that `text` gives as `WIDTH` or `HEIGHTxWIDTH`."""
    height, cross, width = text.lower().rpartition("x")
    try:
        return (int(height), int(width)) if cross else int(width)
    except ValueError:
        raise InputError(
            f"An image size is a width, such as 224, or HEIGHTxWIDTH, but not {text!r}."
        ) from None


def look_choice(look: str, look_seed: int | None, copy: int) -> LookChoice:
    """Returns the rooms that `--look`, `--look-seed` and `--copy` choose."""
    config = look_config(look)
    if config.is_plain and (copy or look_seed is not None):
        raise InputError("--look-seed and --copy choose a room of a look. Give --look too.")
    return LookChoice(config, look_seed, copy)
