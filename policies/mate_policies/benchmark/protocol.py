"""What a benchmark run consists of: its suites, tasks and seeds."""

from dataclasses import dataclass
from typing import TypedDict

from mate_envs.base.errors import InputError, unknown
from mate_envs.base.options import whole_number
from mate_envs.tasks.registry import find_task
from mate_policies.benchmark.suites import Case, Suite, find_suite
from mate_policies.benchmark.trial import Trial
from mate_policies.evaluation.run import MAX_SEED

EPISODES = 50
PHASE_EPISODES = 10
#: Each episode is stored, and takes 1 to 10 MB.
MAX_EPISODES = 10_000


class ProtocolRecord(TypedDict):
    """A `BenchmarkProtocol` as a result states it."""

    suites: list[str]
    tasks: list[str]
    variations: list[str]
    first_seed: int
    episodes: int
    phase_episodes: int


@dataclass(frozen=True)
class BenchmarkProtocol:
    """Decides which episodes a result must have.

    Attributes:
        suites: The suites.
        tasks: The ids of the tasks that replace the suites' own, if any.
        variations: The only variations that are run, if any are named.
        first_seed: The first evaluation seed.
        episodes: How many seeds each case runs.
        phase_episodes: On how many of them each phase is also run alone.
    """

    suites: tuple[Suite, ...]
    tasks: tuple[str, ...] = ()
    variations: tuple[str, ...] = ()
    first_seed: int = 0
    episodes: int = EPISODES
    phase_episodes: int = PHASE_EPISODES

    def __post_init__(self) -> None:
        whole_number("seed", self.first_seed, 0, MAX_SEED)
        whole_number("episodes", self.episodes, 1, MAX_EPISODES)
        whole_number("phase_episodes", self.phase_episodes, 0, MAX_EPISODES)
        if not self.suites:
            raise InputError("A benchmark needs a suite.")
        known = [case.variation for suite in self.suites for case in suite.cases(self.tasks)]
        for variation in self.variations:
            if variation not in known:
                raise unknown("variation", variation, dict.fromkeys(known))
        for task in self.tasks:
            if not any(case.task_id == task for case in self.cases().values()):
                names = " and ".join(suite.id for suite in self.suites)
                raise InputError(
                    f"{names} has no case for {task}. Choose another --suite or --task."
                )
        for suite in self.suites:
            if not self.cases_of(suite):
                raise InputError(f"{suite.id} has no case with these tasks and variations.")

    @classmethod
    def of(cls, record: ProtocolRecord) -> "BenchmarkProtocol":
        """Returns the protocol that a result states as `record`."""
        return cls(
            tuple(map(find_suite, record["suites"])),
            tuple(find_task(task).id for task in record["tasks"]),
            tuple(record["variations"]),
            record["first_seed"],
            record["episodes"],
            record["phase_episodes"],
        )

    def cases_of(self, suite: Suite) -> list[Case]:
        """Returns the cases that it takes from one `suite`."""
        cases = suite.cases(self.tasks)
        return [case for case in cases if not self.variations or case.variation in self.variations]

    def cases(self) -> dict[str, Case]:
        """Returns its cases by id, each once."""
        return {case.id: case for suite in self.suites for case in self.cases_of(suite)}

    def trials(self, case: Case, milestones: int) -> list[Trial]:
        """Returns the trials of a `case` whose task has that many `milestones`."""
        seeds = range(self.first_seed, self.first_seed + self.episodes)
        phases = range(1, milestones) if case.has_phases else ()
        alone = [Trial(seed, phase) for phase in phases for seed in seeds[: self.phase_episodes]]
        return [*map(Trial, seeds), *alone]

    def record(self) -> ProtocolRecord:
        """Returns it as a result states it."""
        return {
            "suites": [suite.id for suite in self.suites],
            "tasks": list(self.tasks),
            "variations": list(self.variations),
            "first_seed": self.first_seed,
            "episodes": self.episodes,
            "phase_episodes": self.phase_episodes,
        }
