"""What a task's instructions say, so that a look shows nothing that makes them ambiguous."""

import re
from collections.abc import Iterable

from mate_envs.sim.task import Task

#: A colour word, unless it describes a mark.
_COLOUR_OF_A_PROP = re.compile(
    r"\b(red|orange|yellow|green|blue|purple|violet|pink|brown|black|white|gr[ae]y|silver|golden"
    r"|gold|cyan|teal|turquoise|magenta|beige)\b(?! (spot|mat|lane|mark|tape)s?\b)"
)


def _instructions(task: Task) -> str:
    return " ".join(role.instruction for role in task.roles).lower()


def names_a_colour(task: Task) -> bool:
    """Returns whether an instruction of the `task` names a colour other than that of a mark."""
    return _COLOUR_OF_A_PROP.search(_instructions(task)) is not None


def mentions(task: Task, nouns: Iterable[str]) -> bool:
    """Returns whether an instruction of the `task` has one of the `nouns`, or its plural."""
    words = set(re.findall(r"[^\W\d_]+", _instructions(task)))
    return any(words & {noun, f"{noun}s", f"{noun}es"} for noun in map(str.lower, nouns))
