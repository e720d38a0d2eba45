"""Operators type their pseudonyms anew each time, so one operator may have several spellings."""

import unicodedata
from collections import Counter
from collections.abc import Iterable


def pseudonym_key(pseudonym: str) -> str:
    """Returns the same text for a `pseudonym` in any letter case, spacing or Unicode form."""
    folded = unicodedata.normalize("NFKC", pseudonym).casefold()
    return " ".join(unicodedata.normalize("NFKC", folded).split())


def usual_spellings(pseudonyms: Iterable[str]) -> dict[str, str]:
    """Returns the most frequent spelling of each of the `pseudonyms`, by its `pseudonym_key`."""
    usual: dict[str, str] = {}
    for spelling, _ in Counter(sorted(pseudonyms)).most_common():  # a tie goes by the alphabet
        usual.setdefault(pseudonym_key(spelling), spelling)
    return usual
