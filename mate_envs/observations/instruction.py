"""The instruction as an entry of a robot's observation."""

import string
from collections.abc import Iterable
from typing import NoReturn

from gymnasium import spaces
from gymnasium.vector.utils import create_shared_memory

from mate_envs.base.errors import InputError

INSTRUCTION_KEY = "instruction"
_CHARACTERS = frozenset(string.ascii_letters + string.digits + string.punctuation + " ")
_MAX_LENGTH = 1024


class InstructionSpace(spaces.Text):
    """A `Text` space that `AsyncVectorEnv` does not put into shared memory."""


@create_shared_memory.register(InstructionSpace)
def _refuse_shared_memory(space: InstructionSpace, n: int = 1, ctx: object = None) -> NoReturn:
    """Gymnasium reads a shared text once, before any is written, and returns that at each step."""
    raise InputError(
        "Gymnasium's AsyncVectorEnv cannot pass an instruction through shared memory. Give "
        "make_vec vector_kwargs={'shared_memory': False}, or leave out vectorization_mode."
    )


def instruction_space(sentences: Iterable[str]) -> InstructionSpace:
    """Make the space of a task's instructions.

    Args:
        sentences: All wordings of all its roles. Their fields need not be filled.

    Returns:
        Up to 1024 printable ASCII characters, so that tasks share one space. It is wider where
        the `sentences` need that.
    """
    characters = _CHARACTERS
    max_length = _MAX_LENGTH
    for sentence in sentences:
        characters = characters.union(sentence)
        max_length = max(max_length, 2 * len(sentence))  # a word may be longer than its field
    return InstructionSpace(max_length, min_length=0, charset=characters)
