"""Scripted episodes that vary in all that matters to control, but not in how the room looks."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import cast

import numpy as np

from mate_data.recording.collect import MAX_EPISODES, Setting
from mate_envs.base.errors import InputError
from mate_envs.base.json_types import Json, JsonObject
from mate_envs.base.options import number, whole_number
from mate_envs.base.seeds import MAX_TRAINING_SEED
from mate_envs.drivers.experts.style import Style
from mate_envs.envs.config import DEFAULTS
from mate_envs.tasks.registry import Entry

#: What the names of its settings begin with in a recipe.
TABLE = "demonstrations."
#: Episodes that share their options also share an environment, which takes time to make.
_EPISODES_PER_SETTING = 5
_DECIMALS = 3
_LARGEST = 1e9

#: The range of each option of an expert. Its noise takes it off its path, and its labels show the
#: way back. Its pace is fixed, because a policy could not tell which one to imitate.
_STYLE: JsonObject = {
    "noise": {"low": 0.015, "high": 0.045},
    "veer": {"low": 0, "high": 0.8},
    "placement": {"low": 0, "high": 0.02},
}


@dataclass(frozen=True)
class Demonstrations:
    """The table `[demonstrations]` of a recipe.

    Attributes:
        episodes: How many to collect.
        seed: That of the first. The next ones count up.
        control_hz: The rate of the experts, and of the policy.
        options: By option of the task or the environment, the values that it takes: a list, or a
            range such as `{"low": 0.7, "high": 0.9}`. Those that the task lacks are ignored.
        default_share: The share of episodes in which one of these options keeps its default.
        learner: By option of the expert, the values that it takes for a robot that learns. They
            are given as in `options`.
        partner: The same for the other robots.
    """

    episodes: int = 200
    seed: int = 0
    control_hz: int = 10
    options: JsonObject = field(default_factory=dict)
    default_share: float = 0.25
    learner: JsonObject = field(default_factory=_STYLE.copy)
    partner: JsonObject = field(default_factory=_STYLE.copy)

    def __post_init__(self) -> None:
        whole_number("demonstrations.episodes", self.episodes, 1, MAX_EPISODES)
        whole_number("demonstrations.seed", self.seed, 0, MAX_TRAINING_SEED - self.episodes + 1)
        number("demonstrations.default_share", self.default_share, 0, 1)
        _check_table("options", self.options)
        for name, table in (("learner", self.learner), ("partner", self.partner)):
            _check_table(name, table)
            for option, values in table.items():
                for value in _extremes(values):
                    Style.parse(f"{option}={value}")

    def ignored_options(self, entry: Entry) -> list[str]:
        """Returns those of the `options` that neither the task `entry` nor its environment has."""
        return [name for name in self.options if name not in {*DEFAULTS, *entry.defaults}]

    def extremes(self, entry: Entry) -> Iterator[JsonObject]:
        """Yields each listed value and each end of a range, as options of the task `entry`."""
        for name in sorted(self.options.keys() - self.ignored_options(entry)):
            for value in _extremes(self.options[name]):
                yield {name: value}

    def wanted(
        self, entry: Entry, learners: Collection[str], fixed: Mapping[str, Json]
    ) -> Iterator[tuple[Setting, int]]:
        """Plan the episodes. A longer plan begins with the same ones.

        Args:
            entry: The task.
            learners: The robots that are to learn.
            fixed: Options that are the same in all episodes.

        Yields:
            Each episode's setting and seed, for `collect_each`.
        """
        agents = entry.task({name: fixed[name] for name in fixed if name in entry.defaults}).agents
        for first in range(0, self.episodes, _EPISODES_PER_SETTING):
            rng = np.random.default_rng([self.seed, first])
            options = {**self._sample_options(entry, rng), **fixed, "control_hz": self.control_hz}
            drivers = {
                robot: _sample_expert(self.learner if robot in learners else self.partner, rng)
                for robot in agents
            }
            setting = Setting(entry.id, options, drivers)
            for episode in range(first, min(first + _EPISODES_PER_SETTING, self.episodes)):
                yield setting, self.seed + episode

    def _sample_options(self, entry: Entry, rng: np.random.Generator) -> JsonObject:
        sampled = {}
        for name in sorted(self.options.keys() - self.ignored_options(entry)):
            if rng.random() >= self.default_share:
                sampled[name] = _sample_value(self.options[name], rng)
        return sampled


def _check_table(name: str, table: Json) -> None:
    if not isinstance(table, dict):
        raise InputError(f"{TABLE}{name} must be a table, not {table!r:.60}.")
    for option, values in table.items():
        what = f"{TABLE}{name}.{option}"
        if isinstance(values, list) and values:
            continue
        if not isinstance(values, dict) or values.keys() != {"low", "high"}:
            raise InputError(
                f"{what} must be a list of values, or a range such as "
                f"{{ low = 0.7, high = 0.9 }}, not {values!r:.60}."
            )
        low = number(f"{what}.low", values["low"], -_LARGEST, _LARGEST)
        number(f"{what}.high", values["high"], low, _LARGEST)


def _extremes(values: Json) -> list[Json]:
    """Each value of a list, or both ends of a range."""
    assert isinstance(values, list | dict)
    return list(values.values()) if isinstance(values, dict) else values


def _sample_value(values: Json, rng: np.random.Generator) -> Json:
    if isinstance(values, list):
        return values[rng.integers(len(values))]
    ends = cast(dict[str, float], values)
    return round(rng.uniform(ends["low"], ends["high"]), _DECIMALS)


def _sample_expert(style: JsonObject, rng: np.random.Generator) -> str:
    options = [f"{name}={_sample_value(values, rng)}" for name, values in style.items()]
    return f"expert:{','.join(options)}"
