"""What a task's instructions say, so that a look shows nothing that makes them ambiguous.

All wordings count, so that the option `wording` changes no image.
"""

import re

import mujoco

from mate_envs.sim.task import Task

#: A colour word, unless it describes a mark.
_COLOUR_OF_A_PROP = re.compile(
    r"\b(red|orange|yellow|green|blue|purple|violet|pink|brown|black|white|gr[ae]y|silver|golden"
    r"|gold|cyan|teal|turquoise|magenta|beige)\b(?! (spot|mat|lane|mark|tape)s?\b)"
)


def names_a_colour(task: Task) -> bool:
    """Returns whether an instruction of the `task` names a colour other than that of a mark."""
    return any(_COLOUR_OF_A_PROP.search(sentence.lower()) for sentence in task.all_wordings)


def instruction_words(task: Task, spec: mujoco.MjSpec) -> set[str]:
    """List the words of an episode's instructions, in all their wordings.

    Args:
        task: The episode's task.
        spec: Its scene, which says what kind of object a field such as `{bottle}` stands for.

    Returns:
        The words in lower case. A word that may be a plural is listed without its ending too.
    """
    text = " ".join(task.as_built(spec).all_wordings)
    words = re.findall(r"[^\W\d_]+", text.lower())
    return {word.removesuffix(ending) for word in words for ending in ("", "s", "es")}
