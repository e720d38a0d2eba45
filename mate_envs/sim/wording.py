"""The option `wording`: which of a role's sentences an episode gets."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from mate_envs.base.errors import InputError, unknown
from mate_envs.sim.role import Role

DEFAULT = "default"
RANDOM = "random"
UNSEEN = "unseen"
WORDINGS = (DEFAULT, RANDOM, UNSEEN)

_WORDING_STREAM = 23  # starts, looks and experts sample from other streams of the same seed


def sentences_of(role: Role, option: str) -> tuple[str, ...]:
    """Returns the sentences that the `option` can give to `role`. There is at least one."""
    if option == DEFAULT:
        return (role.instruction,)
    if option == RANDOM:
        return role.usual_wordings
    if not role.unseen_wordings:
        raise InputError(
            f'The role {role.name} has no sentence that is kept for testing, so wording="unseen" '
            "has none to give. Add unseen_wordings to the role."
        )
    return role.unseen_wordings


def checked_wording(option: object, roles: Iterable[Role]) -> str:
    """Returns the `option`, if it is one of `WORDINGS` and has a sentence for all `roles`."""
    if option not in WORDINGS:
        raise unknown("wording", option, WORDINGS)
    for role in roles:
        sentences_of(role, str(option))
    return str(option)


@dataclass(frozen=True)
class Wording:
    """How the instructions of one episode are worded.

    Attributes:
        option: One of `WORDINGS`.
        seed: The episode's seed.
        copy: Which of an export's copies of the episode this is. An environment gives copy 0.
    """

    option: str = DEFAULT
    seed: int = 0
    copy: int = 0

    def sentence(self, role: Role, robot: int) -> str:
        """Returns the sentence of the robot with the number `robot`, which has that `role`.

        Each robot samples its own. The copies of an episode take the sentences in turn.
        """
        sentences = sentences_of(role, self.option)
        if len(sentences) == 1:
            return sentences[0]
        rng = np.random.default_rng([self.seed, _WORDING_STREAM, robot])
        first = int(rng.integers(len(sentences)))
        return sentences[(first + self.copy) % len(sentences)]


DEFAULT_WORDING = Wording()
