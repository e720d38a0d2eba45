"""The props that are objects of a built-in kind: a fixed one, and one that each episode samples."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import TypedDict

import mujoco
import numpy as np

from mate_envs.base.errors import InputError, Names
from mate_envs.base.options import number
from mate_envs.scene.objects.colours import NAMED_COLOURS, name_of_colour
from mate_envs.scene.objects.form import Kind, Range, Rgb
from mate_envs.scene.objects.geoms import add_parts, grips_of
from mate_envs.scene.objects.grips import add_grip_sites
from mate_envs.scene.objects.kinds import KINDS
from mate_envs.scene.objects.unseen import UNSEEN_KINDS
from mate_envs.scene.shapes import Vector

#: Two hands fit on an object of this height, also when `randomize` makes it 8% smaller.
TWO_HANDED_HEIGHT_M = 0.24
#: A hand reaches the side of an object of this height on the floor, also when it is 8% smaller.
ON_FLOOR_HEIGHT_M = 0.21
#: `randomize` multiplies the size of a prop by a factor from this range.
SIZE_FACTORS = (0.92, 1.08)
USUAL_NAMES = tuple(kind.name for kind in KINDS)
UNSEEN_NAMES = tuple(kind.name for kind in UNSEEN_KINDS)

_KINDS = Names("kind of object", {kind.name: kind for kind in (*KINDS, *UNSEEN_KINDS)})
_DECIMALS = 4


class ItemParameters(TypedDict):
    """What an episode samples for a `RandomItem`. The size is before `scaled`."""

    kind: str
    size_m: list[float]
    mass_kg: float
    colour: list[float]


def noun_of_kind(kind: str) -> str:
    """Returns what instructions call an object of that `kind`."""
    return kind.replace("_", " ")


def _three_numbers(name: str, values: object, low: float, high: float) -> Rgb:
    if not isinstance(values, Sequence | np.ndarray) or len(values) != 3:
        raise InputError(f"{name} must be three numbers, not {values!r}.")
    first, second, third = (number(name, value, low, high) for value in values)
    return first, second, third


@dataclass(frozen=True)
class Item:
    """An object of a built-in kind, such as a milk carton. It needs a `Start`, such as `on_table`.

    | Frame | Place |
    |---|---|
    | `<name>` | The centre of its base. It is thinnest along x. |
    | `<name>/grip` | Where a hand holds it, which follows from its shape. Not with `two_handed`. |
    | `<name>/low`, `<name>/high` | With `two_handed`: two places to hold it |

    Attributes:
        name: The name of the prop and its frame.
        kind: The name of its kind, such as `"milk_carton"`.
        size_m: Its size along x, y and z. By default, the middle of the kind's ranges. A round kind
            takes its diameter from x.
        mass_kg: Its mass. By default, a usual one for its kind and size.
        colour: Its main colour, as RGB from 0 to 1. By default, a usual one.
        two_handed: Whether it has sites for two hands at once, as a handover needs. Make such an
            object at least 0.24 m tall.
        one_colour: Whether its cap or lid has the main colour too, in place of red.

    Example:
        ```python
        Item("milk", "milk_carton", size_m=(0.06, 0.06, 0.2), mass_kg=0.5)
        ```
    """

    name: str
    kind: str
    size_m: Vector | None = None
    mass_kg: float | None = None
    colour: Vector | None = None
    two_handed: bool = False
    one_colour: bool = False

    def __post_init__(self) -> None:
        self.parameters()  # checks the values, which may come from a stored episode

    @property
    def form(self) -> Kind:
        """The description of its kind."""
        return _KINDS[str(self.kind)]

    @property
    def noun(self) -> str:
        """What an instruction calls it, such as `"milk carton"`."""
        return noun_of_kind(self.kind)

    def parameters(self) -> tuple[Rgb, float, Rgb]:
        """Returns its size in metres, mass in kg and colour, with the defaults filled in."""
        form = self.form
        width_m = np.mean(form.width_m)
        usual_size = (width_m, width_m * np.mean(form.oblong), np.mean(form.height_m))
        size = usual_size if self.size_m is None else self.size_m
        size_m = _three_numbers(f"The size_m of {self.name}", size, 0.01, 2)
        mass = self.mass_kg
        if mass is None:
            mass = form.litres(size_m) * float(np.mean(form.kg_per_litre))
        mass_kg = number(f"The mass_kg of {self.name}", mass, 0.001, 100)
        colour = form.colours[0] if self.colour is None else self.colour
        return size_m, mass_kg, _three_numbers(f"The colour of {self.name}", colour, 0, 1)

    def scaled(self, factor: float) -> "Item":
        """Returns a copy that is `factor` times as large, with the same mass."""
        size_m, mass_kg, _ = self.parameters()
        return replace(self, size_m=tuple(factor * length for length in size_m), mass_kg=mass_kg)

    def build(self, body: mujoco.MjsBody, spec: mujoco.MjSpec) -> None:
        """Add the object to `body` in the scene `spec`."""
        size_m, mass_kg, colour = self.parameters()
        body.add_freejoint(name=self.name)
        add_grip_sites(body, grips_of(self.form, size_m, self.two_handed))
        add_parts(body, spec, self.form, size_m, mass_kg, colour, self.one_colour)
        # With these, a stored scene says by itself what it holds.
        spec.add_text(name=f"{self.name}/kind", data=self.kind)
        spec.add_numeric(name=f"{self.name}/size_m", data=size_m, size=3)
        spec.add_numeric(name=f"{self.name}/colour", data=colour, size=3)


def item_in(spec: mujoco.MjSpec, name: str) -> Item | None:
    """Returns the prop `name` of the scene `spec` with its kind, size and colour, or None."""
    kind = spec.text(f"{name}/kind")
    size_m = spec.numeric(f"{name}/size_m")
    colour = spec.numeric(f"{name}/colour")
    if kind is None or size_m is None or colour is None:
        return None
    return Item(name, kind.data, tuple(size_m.data), colour=tuple(colour.data))


@dataclass(frozen=True)
class RandomItem:
    """An `Item` whose kind, size, mass and colour each episode samples from its seed.

    It has the frames of an `Item`. In an instruction, `{<name>}` stands for the episode's kind,
    such as "soda can". With `colours`, it also says the colour, as in "red soda can".

    Attributes:
        name: The name of the prop and its frame.
        kinds: The names of the kinds, which are equally likely. By default, the 14 usual ones.
        two_handed: Whether it has sites for two hands at once. It is then at least 0.24 m tall,
            and kinds that are never so tall are left out.
        scale: A factor on the sampled size.
        colours: Some of `"red"`, `"yellow"`, `"green"`, `"blue"` and `"purple"`, which are equally
            likely. No two objects that have `colours` get the same kind and colour in one episode.
            By default, it has a usual colour of its kind, which instructions do not name.
        on_floor: Whether a robot must take it from the floor. It is then at least 0.21 m tall, and
            kinds that are never so tall are left out.
    """

    name: str
    kinds: tuple[str, ...] = USUAL_NAMES
    two_handed: bool = False
    scale: float = 1.0
    colours: tuple[str, ...] = ()
    on_floor: bool = False

    def __post_init__(self) -> None:
        if isinstance(self.kinds, str) or not self.kinds:
            raise InputError(f"The kinds of {self.name} must be a list such as ['jam_jar'].")
        if isinstance(self.colours, str):
            raise InputError(f"The colours of {self.name} must be a list such as ['red', 'blue'].")
        for colour in self.colours:
            NAMED_COLOURS[colour]  # refuses an unknown one
        if not self._possible_kinds():
            tall = [kind.name for kind in KINDS if kind.height_m[1] > self._least_height_m]
            at_scale = "" if self.scale == 1 else f" at the scale {self.scale:g}"
            need = "Two hands need" if self.two_handed else "A grasp on the floor needs"
            raise InputError(
                f"{need} an object of {self._least_height_m * self.scale:g} m or more, and no "
                f"{' or '.join(self.kinds)} is so tall{at_scale}. "
                f"These kinds are: {', '.join(tall) or '(none)'}."
            )

    @property
    def _least_height_m(self) -> float:
        if self.two_handed:
            return TWO_HANDED_HEIGHT_M / self.scale
        return ON_FLOOR_HEIGHT_M / self.scale if self.on_floor else 0.0

    def _possible_kinds(self) -> list[Kind]:
        kinds = [_KINDS[name] for name in self.kinds]
        return [kind for kind in kinds if kind.height_m[1] > self._least_height_m]

    def _heights_m(self, kind: Kind) -> Range:
        lowest, highest = kind.height_m
        return max(lowest, self._least_height_m), highest

    @property
    def noun(self) -> str:
        """What an instruction calls it: its only kind, or else a field that each episode fills."""
        is_known = len(self.kinds) == 1 and not self.colours
        return noun_of_kind(self.kinds[0]) if is_known else f"{{{self.name}}}"

    @property
    def tallest_m(self) -> float:
        """The greatest height that an episode can give it, at any level of `randomize`."""
        height_m = max(kind.height_m[1] for kind in self._possible_kinds())
        return height_m * self.scale * SIZE_FACTORS[1]

    @property
    def choices(self) -> list[tuple[str, str]]:
        """Each kind and named colour that it may have. Without `colours`, there are none."""
        kinds = [kind.name for kind in self._possible_kinds()]
        return list(dict.fromkeys(product(kinds, self.colours)))

    def description(self, kind: str, colour: Vector) -> str:
        """Returns the words for its field, in an episode that gave it this `kind` and `colour`."""
        noun = noun_of_kind(kind)
        return f"{name_of_colour(colour)} {noun}" if self.colours else noun

    def scaled(self, factor: float) -> "RandomItem":
        """Returns a copy whose objects are `factor` times as large, with the same masses."""
        return replace(self, scale=factor * self.scale)

    def sample(
        self, rng: np.random.Generator, taken: Collection[tuple[str, str]] = ()
    ) -> ItemParameters:
        """Returns one object, sampled with `rng` from the `choices` that are not `taken`."""
        if self.colours:
            free = [choice for choice in self.choices if choice not in taken]
            kind, colour = free[int(rng.integers(len(free)))]
            return self._sample_of(_KINDS[kind], [NAMED_COLOURS[colour]], rng)
        kinds = self._possible_kinds()
        form = kinds[int(rng.integers(len(kinds)))]
        return self._sample_of(form, form.colours, rng)

    def _sample_of(
        self, kind: Kind, colours: Sequence[Rgb], rng: np.random.Generator
    ) -> ItemParameters:
        width_m = rng.uniform(*kind.width_m)
        length_m = width_m * rng.uniform(*kind.oblong)
        height_m = rng.uniform(*self._heights_m(kind))
        size_m = np.round([width_m, length_m, height_m], _DECIMALS).tolist()
        mass_kg = round(kind.litres(size_m) * rng.uniform(*kind.kg_per_litre), _DECIMALS)
        colour = colours[int(rng.integers(len(colours)))]
        return ItemParameters(kind=kind.name, size_m=size_m, mass_kg=mass_kg, colour=list(colour))

    def item(self, sampled: ItemParameters | None) -> Item:
        """Returns the object that was `sampled`. With None, it is a usual one of the first kind."""
        if sampled is None:
            item = Item(self.name, self._possible_kinds()[0].name)
        elif isinstance(sampled, dict) and sampled.keys() == ItemParameters.__required_keys__:
            item = Item(self.name, **sampled)
        else:
            raise InputError(f"{sampled!r:.80} does not describe an object.")
        item = replace(item, two_handed=self.two_handed, one_colour=bool(self.colours))
        return item.scaled(self.scale)

    def build(self, body: mujoco.MjsBody, spec: mujoco.MjSpec) -> None:
        """Add to `body` in the scene `spec` the object that is there before the first reset."""
        self.item(None).build(body, spec)


def check_choices(items: Sequence[RandomItem]) -> None:
    """Refuse `items` of which one could find all its kinds and colours taken by earlier ones."""
    for count, item in enumerate(items):
        choices = set(item.choices)
        rivals = [other.name for other in items[:count] if choices.intersection(other.choices)]
        if choices and len(rivals) >= len(choices):
            raise InputError(
                f"{item.name} cannot always be told from {' and '.join(rivals)}. "
                "Give these objects more kinds or more colours."
            )


def sample_items(
    items: Sequence[RandomItem], rng: np.random.Generator
) -> dict[str, ItemParameters]:
    """Returns what each of the `items` is, by `rng`. Those that have `colours` all differ."""
    sampled = {}
    taken: list[tuple[str, str]] = []
    for item in items:
        parameters = item.sample(rng, taken)
        sampled[item.name] = parameters
        if item.colours:
            taken.append((parameters["kind"], name_of_colour(parameters["colour"])))
    return sampled
