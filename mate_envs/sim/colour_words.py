"""Which colours a task's instructions name, so that randomisation and looks leave those alone."""

import re

from mate_envs.scene.objects.colours import NAMED_COLOURS
from mate_envs.scene.objects.form import Rgb
from mate_envs.scene.objects.items import RandomItem
from mate_envs.scene.props import Prop
from mate_envs.sim.task import Task

#: The words that count as colours, each with a typical RGB.
COLOUR_WORDS: dict[str, Rgb] = {
    **NAMED_COLOURS,
    **dict.fromkeys(("gold", "golden"), (0.8, 0.65, 0.2)),
    **dict.fromkeys(("cyan", "teal", "turquoise"), (0.1, 0.65, 0.65)),
    **dict.fromkeys(("grey", "gray", "silver"), (0.6, 0.6, 0.6)),
    "orange": (0.93, 0.5, 0.1),
    "violet": (0.5, 0.2, 0.8),
    "magenta": (0.85, 0.1, 0.75),
    "pink": (0.92, 0.45, 0.65),
    "brown": (0.4, 0.24, 0.12),
    "beige": (0.85, 0.76, 0.6),
    "black": (0.05, 0.05, 0.05),
    "white": (0.95, 0.95, 0.95),
}
#: A mark always keeps its colour, so these do not count.
_MARK_NOUNS = ("spot", "mat", "lane", "mark", "tape")


def _nouns(task: Task) -> list[str]:
    """What the task's objects are called, such as "soda can", and also only "can"."""
    nouns = [(getattr(prop, "noun", None) or "").lower() for prop in task.props]
    return [words for noun in nouns if noun.strip() for words in (noun, noun.split()[-1])]


def _colours_not_of(task: Task, nouns: list[str]) -> set[str]:
    """The colour words in the instructions, but for those that describe a mark or a noun."""
    colours = "|".join(COLOUR_WORDS)
    described = "|".join(map(re.escape, [*_MARK_NOUNS, *nouns]))
    pattern = rf"\b({colours})\b(?! (?:{described})(?:e?s)?\b)"
    return set(re.findall(pattern, "\n".join(task.all_wordings).lower()))


def loose_colour_words(task: Task) -> set[str]:
    """Returns the `task`'s colour words that could be meant for anything, as in "the red one"."""
    return _colours_not_of(task, _nouns(task))


def _is_furniture(prop: Prop, task: Task) -> bool:
    return prop.name not in task.starts and not hasattr(prop, "noun")


def props_that_keep_colour(task: Task) -> set[str]:
    """Find the props whose colours must stay as they are declared.

    If an instruction says "the red can", that is the can, and every other object, since that
    could turn red. Tables and other furniture keep theirs too if a colour could be meant for them.

    Args:
        task: The task.

    Returns:
        The props' names.
    """
    if loose_colour_words(task):
        return {prop.name for prop in task.props}
    samples_colours = any(isinstance(prop, RandomItem) and prop.colours for prop in task.props)
    if samples_colours or _colours_not_of(task, []):
        return {prop.name for prop in task.props if not _is_furniture(prop, task)}
    return set()
