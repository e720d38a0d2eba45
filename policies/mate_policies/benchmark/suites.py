"""The suites. A suite's cases never change: a change makes a new version."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from mate_envs.base.errors import unknown
from mate_envs.base.json_types import JsonObject
from mate_envs.tasks.registry import Entry, find_task

DEFAULT = "default"
#: As a case's partner: the policy that the user names as trained apart from the scored one.
TRAINED_APART = "trained apart"

_PAPER_TASKS = ("BottleRelay", "BottleHandoff", "CokeInFridge", "BottleIntoCart", "PushHospitalBed")
_OTHER_TASKS = (
    "TeamCarry",
    "CarryCrate",
    "PourIntoCup",
    "StowInDrawer",
    "ClearTheFloor",
    "TableThroughDoor",
    "PassAlong",
)
_TEAM_SIZES = {"TeamCarry": (2, 3, 4), "PassAlong": (3, 5, 8)}
#: One place of each task is moved by about half a metre, and turned by 10 to 25 degrees.
_UNSEEN_LAYOUTS: dict[str, JsonObject] = {
    "BottleRelay": {"goal_table": [1.8, 1.6, 70]},
    "BottleHandoff": {"goal_table": [1.8, 1.6, 70]},
    "CokeInFridge": {"pickup_table": [2.2, -0.3, -20]},
    "BottleIntoCart": {"parking_spot": [0.9, 0.0, 0]},
    "PushHospitalBed": {"bed": [-2.2, 0.2, -10], "robot_1": [-4.27, 0.56, -10]},
}


@dataclass(frozen=True)
class Case:
    """One task under one condition.

    Attributes:
        task: The task's name.
        variation: What sets it apart from the task's other cases.
        changes: The options of the task and the environment that are not at their defaults.
        partner: None if the policy drives as many robots as it can. Otherwise it drives one, and
            this is the driver of the others: `"expert"`, `"sloppy"` or `TRAINED_APART`.
    """

    task: str
    variation: str = DEFAULT
    changes: JsonObject = field(default_factory=dict)
    partner: str | None = None

    @property
    def id(self) -> str:
        """Its key in a result, and the name of its folders."""
        name = self.task if self.variation == DEFAULT else f"{self.task} {self.variation}"
        return re.sub(r"\W+", "-", name)

    @property
    def options(self) -> JsonObject:
        """Its options. They fix the room, where a checkpoint would bring that of its training."""
        return {"look": "plain", "partner_look": "robot", **self.changes}

    @property
    def has_phases(self) -> bool:
        """Whether each of its phases is also scored alone."""
        return self.variation == DEFAULT


def _default(task: Entry) -> list[Case]:
    return [Case(task.name)]


def _generalise(task: Entry) -> list[Case]:
    changes: dict[str, JsonObject] = {"unseen looks": {"look": "unseen"}}
    if "object" in task.defaults:
        changes["unseen objects"] = {"object": "unseen"}
    if task.name in _UNSEEN_LAYOUTS:
        changes["unseen layout"] = {"layout": _UNSEEN_LAYOUTS[task.name]}
    changes["unseen wordings"] = {"wording": "unseen"}
    return [Case(task.name), *(Case(task.name, *change) for change in changes.items())]


def _partners(task: Entry) -> list[Case]:
    return [
        Case(task.name, "expert", partner="expert"),
        Case(task.name, "sloppy", partner="sloppy"),
        Case(task.name, "person", {"partner_look": "person"}, partner="expert"),
        Case(task.name, TRAINED_APART, partner=TRAINED_APART),
    ]


def _scale(task: Entry) -> list[Case]:
    sizes = _TEAM_SIZES.get(task.name, ())
    return [Case(task.name, f"{size} robots", {"num_robots": size}) for size in sizes]


class Suite(NamedTuple):
    """A fixed list of cases.

    Attributes:
        id: Its name and version, such as `paper-v1`.
        tasks: Its tasks.
        cases_of: Gives its cases for one task, which may also be another than its own.
        has_means: Whether a mean over its tasks means something.
    """

    id: str
    tasks: tuple[str, ...]
    cases_of: Callable[[Entry], list[Case]]
    has_means: bool = True

    def cases(self, tasks: Sequence[str] = ()) -> list[Case]:
        """Returns its cases for these `tasks`, or by default for its own."""
        return [case for task in tasks or self.tasks for case in self.cases_of(find_task(task))]


#: Later versions come later.
SUITES = (
    Suite("paper-v1", _PAPER_TASKS, _default),
    Suite("all-v1", _PAPER_TASKS + _OTHER_TASKS, _default),
    Suite("generalise-v1", _PAPER_TASKS, _generalise),
    Suite("partners-v1", _PAPER_TASKS, _partners),
    Suite("scale-v1", tuple(_TEAM_SIZES), _scale, has_means=False),
)


def find_suite(name: str) -> Suite:
    """Returns the suite of that `name`. Without a version, it is the latest."""
    by_name = {suite.id.rpartition("-v")[0]: suite for suite in SUITES}
    by_name |= {suite.id: suite for suite in SUITES}
    wanted = name.strip().lower().replace("generalize", "generalise")
    if wanted not in by_name:
        raise unknown("suite", name, by_name)
    return by_name[wanted]
