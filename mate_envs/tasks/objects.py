"""The option `object`, which chooses what a task's robots carry."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from mate_envs.base.errors import InputError, unknown
from mate_envs.scene.models.mesh import Mesh
from mate_envs.scene.objects.colours import COLOUR_NAMES
from mate_envs.scene.objects.items import UNSEEN_NAMES, USUAL_NAMES, RandomItem
from mate_envs.scene.props import Prop
from mate_envs.tasks.arguments import checked_scale

ObjectOption = str | os.PathLike[str] | Sequence[str] | Mapping[str, object] | None
"""None, the name of a kind, a list of such names, `"random"`, `"unseen"`, or a model file."""

_SETS = {"random": USUAL_NAMES, "unseen": UNSEEN_NAMES}
_FILE_KEYS = ("file", "mass_kg", "height_m", "up", "unit", "yaw_deg", "noun")
_TURN_DEG = 30
#: Words in the names of model files that say nothing about the thing, such as YCB's `textured.obj`.
_FILE_WORDS = frozenset(
    {"model", "mesh", "scene", "scan", "textured", "nontextured", "simple", "visual", "collision"}
    | {"untitled", "export", "final", "copy", "lowpoly", "obj", "stl", "glb", "gltf"}
)


def _checked_kind(name: object, *others: str) -> str:
    if name in UNSEEN_NAMES:
        raise InputError(f'{name} is kept for testing, so only object="unseen" gives it.')
    if name not in USUAL_NAMES:
        raise unknown("object", name, [*others, *USUAL_NAMES])
    return str(name)


def _noun_of_file(file: str | os.PathLike[str]) -> str:
    """`Blue_mug-2.glb` gives "blue mug", and `library.sh3f#Milk bottle` gives "milk bottle"."""
    path = Path(file)
    title = path.name.partition("#")[2] or path.stem
    words = []
    for part in re.findall(r"[^\W_]+", title):
        letters = part.strip("0123456789")
        if letters.isalpha():  # or else it is a number or a hash
            words += re.sub(r"(?<=[a-z])(?=[A-Z])", " ", letters).lower().split()
    # A single letter is what remains of `v2` or `16k`.
    words = [word for word in words if not re.fullmatch("[a-z]", word)]
    return " ".join(word for word in words if word not in _FILE_WORDS) or "object"


def _from_file(settings: Mapping[str, object], name: str, two_handed: bool) -> Mesh:
    for key in settings:
        if key not in _FILE_KEYS:
            raise unknown("key of object", key, _FILE_KEYS)
    if "file" not in settings:
        raise InputError('object needs a file, as in {"file": "mug.glb", "mass_kg": 0.3}.')
    mesh = Mesh(name, two_handed=two_handed, **settings)  # type: ignore[arg-type]  # it checks them
    if not isinstance(mesh.noun, str | None):
        raise InputError(f"The noun of object must be text, not {mesh.noun!r:.60}.")
    return replace(mesh, noun=mesh.noun or _noun_of_file(mesh.file))


def _chosen(option: ObjectOption, name: str, two_handed: bool) -> Mesh | RandomItem:
    if isinstance(option, Mapping):
        return _from_file(option, name, two_handed)
    if isinstance(option, str) and re.fullmatch(r"\[.*\]|\{.*\}|[^.]*,[^.]*", option):
        raise InputError(
            f"object is the text {option!r:.80}, and not a list or a dict. In a command, write "
            """JSON in single quotes, as in -o 'object=["jam_jar", "soda_can"]' or """
            """-o 'object={"file": "mug.stl", "unit": "mm"}'."""
        )
    if isinstance(option, os.PathLike) or (isinstance(option, str) and "." in option):
        return _from_file({"file": option}, name, two_handed)
    if isinstance(option, str):
        kinds = _SETS.get(option) or (_checked_kind(option, *_SETS),)
    elif isinstance(option, Sequence):
        if any("." in str(kind) for kind in option):
            raise InputError("A list for object holds only kinds. Give one model file at a time.")
        kinds = tuple(_checked_kind(kind) for kind in option)
    else:
        raise InputError(
            'object must be a kind, a list of kinds, "random", "unseen" or a model file, '
            f"not {option!r:.60}."
        )
    return RandomItem(name, kinds, two_handed)


def chosen_object(
    option: ObjectOption, default: Prop, scale: float = 1.0, on_floor: bool = False
) -> Prop:
    """Make the prop that a task's option `object` asks for.

    Args:
        option: None for `default`; the name of a kind; a list of such names; `"random"`;
            `"unseen"`; or a model file. A file is a path, or a dict with `file` and any of `Mesh`'s
            `mass_kg`, `height_m`, `up`, `unit`, `yaw_deg` and `noun`.
        default: The task's own object, such as `Can()`. Any other takes its name, so the task's
            rules and experts stay as they are. If it is `two_handed`, so is any other.
        scale: A factor on the object's size, from 0.8 to 1.2.
        on_floor: Whether a robot must take it from the floor. The option then gives only objects
            of 0.21 m or more, which `pick_up_low` grasps from the side, and refuses others.

    Returns:
        A prop for the task's `props`. `noun_of` gives its word for an instruction.

    Example:
        ```python
        def serve(object=None):
            drink = chosen_object(object, Can("drink"))
            role = Role("waiter", f"Bring the {noun_of(drink)} to the guest.")
        ```
    """
    factor = checked_scale(scale)
    if option is not None:
        chosen = _chosen(option, default.name, getattr(default, "two_handed", False))
        return replace(chosen.scaled(factor), on_floor=on_floor)
    if hasattr(default, "scaled"):
        return default.scaled(factor)
    if factor != 1:
        raise InputError(f"{default.name} has no method `scaled`, so it cannot take a scale.")
    return default


def told_apart(item: Prop, *others: str, colours: Sequence[str] = COLOUR_NAMES) -> list[RandomItem]:
    """Make several objects that only an instruction tells apart, by their colours and kinds.

    In each episode, every object gets a kind and a colour, and no two get the same pair. All are
    sampled alike, so that their looks do not show which one the rules ask for. `shuffled` does the
    same for their places.

    Args:
        item: A `RandomItem`, which has the kinds. `chosen_object` makes one from an option.
        *others: The names of the other objects.
        colours: Some of `"red"`, `"yellow"`, `"green"`, `"blue"` and `"purple"`.

    Returns:
        The props, with `item` first. In an instruction, the name of one in braces stands for
        words such as "red soda can".

    Example:
        ```python
        drinks = told_apart(RandomItem("ordered", ("soda_can", "juice_carton")), "spare")
        role = Role("waiter", "Bring the {ordered}.")
        ```
    """
    if not isinstance(item, RandomItem):
        raise InputError(
            "Objects that are told apart by colour must be of built-in kinds, such as "
            f"RandomItem('wanted', ['soda_can']), and not a {type(item).__name__}."
        )
    if isinstance(colours, str) or not colours:
        raise InputError(f"colours must be a list such as ['red', 'blue'], not {colours!r}.")
    if not all(isinstance(name, str) for name in others):
        raise InputError("told_apart takes the names of the others. Unpack a list of them with *.")
    return [replace(item, name=name, colours=tuple(colours)) for name in (item.name, *others)]


def noun_of(prop: Prop) -> str:
    """Get the word for a prop in an instruction.

    Args:
        prop: The prop.

    Returns:
        Its attribute `noun`, such as `"milk carton"`, or else its name. If each episode samples
        its kind, this is a field such as `"{bottle}"`, which `Task.instruction` fills.
    """
    return getattr(prop, "noun", None) or prop.name.replace("_", " ")


def start_turn_deg(option: ObjectOption) -> float:
    """Returns by how much the object of that `option` may be turned either way at the start."""
    return 0 if option is None else _TURN_DEG
