"""The job of one robot, and the sentences that say it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from mate_envs.base.errors import InputError

_FIELD = re.compile(r"\{[^{}]+\}")


def filled(sentence: str, words: Mapping[str, str]) -> str:
    """Returns `sentence` with `words` in its fields. Unlike `str.format`, it keeps other braces."""
    for field, word in words.items():
        sentence = sentence.replace(f"{{{field}}}", word)
    return sentence


def _words_in(sentence: str, wording: str) -> dict[str, str] | None:
    """The words with which `filled` makes `sentence` of `wording`, if there are any."""
    pattern = "(.+?)".join(map(re.escape, _FIELD.split(wording)))
    match = re.fullmatch(pattern, sentence)
    if match is None:
        return None
    fields = [field.strip("{}") for field in _FIELD.findall(wording)]
    words = dict(zip(fields, match.groups(), strict=True))
    return words if filled(wording, words) == sentence else None


def _plain_words(sentence: str) -> list[str]:
    return re.findall(r"\w+", sentence.casefold())


@dataclass(frozen=True)
class Role:
    """The job of one robot.

    Attributes:
        name: A short name, such as `"giver"`. An expert's scripts are listed by it. Several
            robots may have the same role.
        instruction: The job in one sentence. Language-conditioned policies get it as their prompt.
            The name of a `RandomItem` in braces stands for the episode's object, so read the
            sentence with `Task.instruction` or an environment's `instruction`.
        cameras: The cameras that the job can be done from, which are the robot's default cameras.
            `"head"` looks down at the hands and a table in front of the robot. `"head_wide"` also
            sees ahead, and a role needs it to watch a partner. The others are `"left_wrist"` and
            `"right_wrist"`.
        wordings: Other sentences for the same job, with the same fields in braces. The option
            `wording="random"` samples from these and `instruction`.
        unseen_wordings: Sentences that are kept for testing. Only `wording="unseen"` gives them.
    """

    name: str
    instruction: str
    cameras: tuple[str, ...] = ("head",)
    wordings: tuple[str, ...] = ()
    unseen_wordings: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if isinstance(self.cameras, str):
            raise InputError(f"A role's cameras must be a tuple, such as ({self.cameras!r},).")
        for field in ("wordings", "unseen_wordings"):
            object.__setattr__(self, field, self._checked(field, getattr(self, field)))
        for sentence in self.unseen_wordings:
            if _plain_words(sentence) in map(_plain_words, self.usual_wordings):
                raise InputError(
                    f"{sentence!r} is both a usual and an unseen wording of the role {self.name}. "
                    "An unseen wording must be one that training never shows."
                )

    def _checked(self, field: str, sentences: object) -> tuple[str, ...]:
        if isinstance(sentences, str):
            raise InputError(f"A role's {field} must be a tuple, such as ({sentences!r},).")
        if not isinstance(sentences, Sequence):  # a set has no order for a seed to sample by
            raise InputError(f"A role's {field} must be a tuple of sentences, not {sentences!r}.")
        for sentence in sentences:
            if not isinstance(sentence, str) or not sentence.strip():
                raise InputError(f"A role's {field} must be sentences, and {sentence!r} is none.")
            differing = set(_FIELD.findall(sentence)) ^ set(_FIELD.findall(self.instruction))
            if differing:
                raise InputError(
                    f"All wordings of the role {self.name} need the same fields, but only one of "
                    f"{self.instruction!r} and {sentence!r} has {min(differing)}."
                )
        return tuple(sentences)

    @property
    def fields(self) -> list[str]:
        """The names that its sentences have in braces."""
        names = [field.strip("{}") for field in _FIELD.findall(self.instruction)]
        return [name for name in names if name.isidentifier()]

    @property
    def usual_wordings(self) -> tuple[str, ...]:
        """The sentences that are meant for training: `instruction`, and then `wordings`."""
        return (self.instruction, *self.wordings)

    @property
    def all_wordings(self) -> tuple[str, ...]:
        """All its sentences: `usual_wordings`, and then `unseen_wordings`."""
        return (*self.usual_wordings, *self.unseen_wordings)

    def words_in(self, sentence: str) -> dict[str, str] | None:
        """Returns the words in the fields of `sentence`, or None if it is none of its wordings."""
        found = [_words_in(sentence, wording) for wording in self.all_wordings]
        fitting = [words for words in found if words is not None]
        # "Lift the can slowly." fits "Lift the {can} slowly." better than "Lift the {can}."
        return min(fitting, key=lambda words: sum(map(len, words.values())), default=None)

    def is_unseen(self, sentence: str) -> bool:
        """Returns whether `sentence` is one of `unseen_wordings`, with any words in its fields."""
        words = self.words_in(sentence)
        return words is not None and sentence in self.naming(words).unseen_wordings

    def naming(self, words: Mapping[str, str]) -> "Role":
        """Returns the role with `words` in the fields of all its sentences."""
        return replace(
            self,
            instruction=filled(self.instruction, words),
            wordings=tuple(filled(sentence, words) for sentence in self.wordings),
            unseen_wordings=tuple(filled(sentence, words) for sentence in self.unseen_wordings),
        )
