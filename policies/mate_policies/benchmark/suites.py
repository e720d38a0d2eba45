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

_PAPER_TASKS = (
    "mate_envs/BottleRelay-v0",
    "mate_envs/BottleHandoff-v0",
    "mate_envs/CokeInFridge-v0",
    "mate_envs/BottleIntoCart-v0",
    "mate_envs/PushHospitalBed-v0",
)
_OTHER_TASKS = (
    "mate_envs/TeamCarry-v0",
    "mate_envs/CarryCrate-v0",
    "mate_envs/PourIntoCup-v0",
    "mate_envs/StowInDrawer-v0",
    "mate_envs/ClearTheFloor-v0",
    "mate_envs/TableThroughDoor-v0",
    "mate_envs/PassAlong-v0",
)
_TEAM_SIZES = {"mate_envs/TeamCarry-v0": (2, 3, 4), "mate_envs/PassAlong-v0": (3, 5, 8)}
#: One place of each task is moved by about half a metre, and turned by 10 to 25 degrees.
_UNSEEN_LAYOUTS: dict[str, JsonObject] = {
    "mate_envs/BottleRelay-v0": {"goal_table": [1.8, 1.6, 70]},
    "mate_envs/BottleHandoff-v0": {"goal_table": [1.8, 1.6, 70]},
    "mate_envs/CokeInFridge-v0": {"pickup_table": [2.2, -0.3, -20]},
    "mate_envs/BottleIntoCart-v0": {"parking_spot": [0.9, 0.0, 0]},
    "mate_envs/PushHospitalBed-v0": {"bed": [-2.2, 0.2, -10], "robot_1": [-4.27, 0.56, -10]},
}


@dataclass(frozen=True)
class Case:
    """One task under one condition.

    Attributes:
        task_id: The task's full id.
        variation: What sets it apart from the task's other cases.
        changes: The options of the task and the environment that are not at their defaults.
        partner: None if the policy drives as many robots as it can. Otherwise it drives one, and
            this is the driver of the others: `"expert"`, `"sloppy"` or `TRAINED_APART`.
    """

    task_id: str
    variation: str = DEFAULT
    changes: JsonObject = field(default_factory=dict)
    partner: str | None = None

    @property
    def task(self) -> str:
        """The task in tables: the name of a first version of MATE's own, and else its id."""
        own = re.fullmatch(r"mate_envs/(\w+)-v0", self.task_id)
        return own[1] if own else self.task_id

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
        """Whether each of its phases is also scored alone. That needs an expert for every role."""
        entry = find_task(self.task_id)
        task = entry.task({})
        roles = {task.role(agent).name for agent in task.agents}
        return self.variation == DEFAULT and roles <= set(entry.scripts or ())


def _default(task: Entry) -> list[Case]:
    return [Case(task.id)]


def _generalise(task: Entry) -> list[Case]:
    changes: dict[str, JsonObject] = {"unseen looks": {"look": "unseen"}}
    if "object" in task.defaults:
        changes["unseen objects"] = {"object": "unseen"}
    if task.id in _UNSEEN_LAYOUTS:
        changes["unseen layout"] = {"layout": _UNSEEN_LAYOUTS[task.id]}
    changes["unseen wordings"] = {"wording": "unseen"}
    return [Case(task.id), *(Case(task.id, *change) for change in changes.items())]


def _partners(task: Entry) -> list[Case]:
    return [
        Case(task.id, "expert", partner="expert"),
        Case(task.id, "sloppy", partner="sloppy"),
        Case(task.id, "person", {"partner_look": "person"}, partner="expert"),
        Case(task.id, TRAINED_APART, partner=TRAINED_APART),
    ]


def _scale(task: Entry) -> list[Case]:
    sizes = _TEAM_SIZES.get(task.id, ())
    return [Case(task.id, f"{size} robots", {"num_robots": size}) for size in sizes]


class Suite(NamedTuple):
    """A fixed list of cases.

    Attributes:
        id: Its name and version, such as `paper-v1`.
        tasks: The ids of its tasks.
        cases_of: Gives its cases for one task, which may also be another than its own.
        has_means: Whether a mean over its tasks means something.
    """

    id: str
    tasks: tuple[str, ...]
    cases_of: Callable[[Entry], list[Case]]
    has_means: bool = True

    def title_for(self, cases: Sequence[Case]) -> str:
        """Returns its id, unless some of these `cases` have a task that is not its own."""
        is_own = all(case.task_id in self.tasks for case in cases)
        return self.id if is_own else f"other tasks under the rules of {self.id}"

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
