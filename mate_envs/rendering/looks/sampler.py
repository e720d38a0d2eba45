"""The random choices of a look."""

import colorsys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

T = TypeVar("T")
Range = tuple[float, float]
Rgb = tuple[float, float, float]


@dataclass(frozen=True)
class Families(Generic[T]):
    """Alternatives for one purpose, such as the functions that make a floor's pattern.

    Attributes:
        usual: Those of the named rooms and of `look="random"`.
        unseen: Those that only `look="unseen"` gives. None of them may be usual anywhere.
    """

    usual: Sequence[T]
    unseen: Sequence[T]


class Sampler:
    """Samples one part of a look.

    Args:
        rng: The source of randomness.
        unseen: Whether `family` takes from the families that are kept for testing.
    """

    def __init__(self, rng: np.random.Generator, unseen: bool = False) -> None:
        self.rng = rng
        self.unseen = unseen

    def uniform(self, low: float, high: float) -> float:
        """Returns a number from `low` to `high`."""
        return float(self.rng.uniform(low, high))

    def integer(self, low: int, high: int) -> int:
        """Returns a whole number from `low` to `high`, both included."""
        return int(self.rng.integers(low, high + 1))

    def chance(self, probability: float) -> bool:
        """Returns True with that `probability`."""
        return bool(self.rng.random() < probability)

    def choice(self, alternatives: Sequence[T]) -> T:
        """Returns one of the `alternatives`."""
        return alternatives[self.integer(0, len(alternatives) - 1)]

    def family(self, families: Families[T]) -> T:
        """Returns one of the usual `families`, or in an unseen look, one of the unseen ones."""
        return self.choice(families.unseen if self.unseen else families.usual)

    def colour(
        self, hue: Range = (0, 1), saturation: Range = (0.2, 0.8), value: Range = (0.3, 0.9)
    ) -> Rgb:
        """Returns an RGB colour with `hue`, `saturation` and `value` in these ranges of 0 to 1."""
        return colorsys.hsv_to_rgb(
            self.uniform(*hue) % 1, self.uniform(*saturation), self.uniform(*value)
        )
