"""Who touches and who holds what, from the contact sensors.

The pattern of contacts seldom changes from one tick to the next, so each answer is kept with its pattern.
"""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.base.errors import Names
from mate_envs.robot import g1

_PATTERNS_KEPT = 64


class ContactTable:
    """The contact sensors of a scene. ``addresses`` has their places in a state row, by ``first|second``."""

    def __init__(
        self,
        addresses: Mapping[str, int],
        agents: Sequence[str],
        props: Sequence[str],
        movable: Sequence[str],
    ) -> None:
        first = min(addresses.values(), default=0)
        self._block = slice(first, first + len(addresses))
        pairs = {
            tuple(subject.split("|")): address - first for subject, address in addresses.items()
        }
        #: The columns of the sensors between whole robots and props.
        self.pairs = {pair: column for pair, column in pairs.items() if "/" not in pair[0]}
        self.columns = Names(
            "contact", {"|".join(p): c for pair, c in pairs.items() for p in (pair, pair[::-1])}
        )
        self.supports = Names(
            "prop",
            {
                prop: [c for pair, c in self.pairs.items() if prop in pair and pair[0] in props]
                for prop in props
            },
        )
        self.robots = Names("robot", {agent: i for i, agent in enumerate(agents)})
        self.holdable = Names("movable prop", {name: i for i, name in enumerate(movable)})
        parts = product(movable, agents, g1.SIDES, ("thumb", "palm", "middle", "index"))
        columns = [pairs[f"{agent}/{side}_{part}", prop] for prop, agent, side, part in parts]
        #: As (prop, robot, side, thumb or palm / the two fingers, 2).
        self.hands = np.array(columns, int).reshape(len(movable), len(agents), 2, 2, 2)
        self._patterns: dict[bytes, Contacts] = {}

    def of(self, state: Array) -> "Contacts":
        found = state[:, self._block].astype(bool)
        if (contacts := self._patterns.get(pattern := found.tobytes())) is None:
            if len(self._patterns) >= _PATTERNS_KEPT:
                self._patterns.clear()
            contacts = self._patterns[pattern] = Contacts(self, found)
        return contacts


class Contacts(dict[tuple[Any, ...], Array]):
    """``contacts["held", prop]`` is the answer of ``_held(prop)``, as a read-only array. ``World`` explains each."""

    def __init__(self, table: ContactTable, found: Array) -> None:
        self._table, self.found = table, found
        self.holds = found[:, table.hands].any(axis=-1).all(axis=-1)
        self.holds.flags.writeable = False

    def __missing__(self, question: tuple[Any, ...]) -> Array:
        answer = self[question] = getattr(self, f"_{question[0]}")(*question[1:])
        answer.flags.writeable = False
        return answer

    def _touching(self, thing: str, others: Sequence[str]) -> Array:
        return self.found[:, [self._table.columns[f"{thing}|{other}"] for other in others]].any(
            axis=1
        )

    def _held(self, prop: str) -> Array:
        return self.holds[:, self._table.holdable[prop]].any(axis=(1, 2))

    def _held_by(self, prop: str, agent: str) -> Array:
        return self.holds[:, self._table.holdable[prop], self._table.robots[agent]].any(axis=1)

    def _released(self, prop: str) -> Array:
        return ~self._touching(prop, list(self._table.robots))

    def _supported(self, prop: str) -> Array:
        return self.found[:, self._table.supports[prop]].any(axis=1)

    def _flying(self, prop: str) -> Array:
        return self["released", prop] & ~self["supported", prop]

    def _carried_by(self, prop: str, agent: str) -> Array:
        return self._touching(prop, [agent]) & ~self["supported", prop]

    def _loose(self, prop: str) -> Array:
        return ~self["held", prop] & ~self["supported", prop]
