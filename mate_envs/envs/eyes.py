"""Observations whose images are drawn only when someone will look at them, and repeated in between."""

import copy
from collections.abc import Mapping
from dataclasses import replace

from mate_envs.observation import Observation, Observer
from mate_envs.options import Senses


class Eyes:
    def __init__(self, senses: Mapping[str, Senses]) -> None:
        self._senses = senses
        self._blind = {agent: replace(each, cameras=()) for agent, each in senses.items()}
        self._held: dict[str, Observation] = {}

    def forget(self) -> None:
        self._held.clear()

    def observe(self, observer: Observer, agent: str, due: bool) -> Observation:
        if due or agent not in self._held:
            self._held[agent] = observer.images(agent, self._senses[agent])
        return observer.observe(agent, self._blind[agent]) | copy.deepcopy(self._held[agent])
