"""The result of an evaluation: what `evaluate` returns, and what `result.json` holds."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import NotRequired, TypedDict, cast

from mate_envs.base.errors import InputError
from mate_envs.base.json_file import read_json
from mate_envs.base.json_types import Json, JsonObject

FILE = "result.json"
FORMAT = 1
_NEEDED_KEYS = {"task", "options", "agent", "drivers", "successes", "attempts"}


class AttemptRecord(TypedDict):
    """How one episode ended.

    Attributes:
        seed: The number of the evaluation seed.
        success: Whether the task was done.
        milestone: How many milestones were reached.
        failure: The reason of a failure. It is empty after a success.
        seconds: The simulated time that the episode took.
    """

    seed: int
    success: bool
    milestone: int
    failure: str
    seconds: float


@dataclass(frozen=True)
class Attempt:
    """How one episode ended. `AttemptRecord` describes the fields."""

    seed: int
    success: bool
    milestone: int
    failure: str
    seconds: float

    @classmethod
    def of(cls, record: AttemptRecord) -> "Attempt":
        """Returns the attempt that a result lists as `record`."""
        return cls(
            record["seed"],
            record["success"],
            record["milestone"],
            record["failure"],
            record["seconds"],
        )

    def record(self) -> AttemptRecord:
        """Returns the attempt as a result lists it."""
        return {
            "seed": self.seed,
            "success": self.success,
            "milestone": self.milestone,
            "failure": self.failure,
            "seconds": self.seconds,
        }


class Score(TypedDict):
    """What the attempts add up to.

    Attributes:
        episodes: How many attempts there were.
        successes: How many succeeded.
        success_rate: Their share, from 0 to 1.
        ci95: The two ends of the rate's 95% Wilson interval.
        median_success_s: The median duration of the successes, in seconds. None without any.
        reached: How many attempts reached each milestone.
        failures: How many failed for each reason, with the most common first.
    """

    episodes: int
    successes: int
    success_rate: float
    ci95: list[float]
    median_success_s: float | None
    reached: dict[str, int]
    failures: dict[str, int]


class Conditions(TypedDict):
    """What a result must say for its numbers to mean something.

    Attributes:
        task: The task's id.
        track: What the best-informed robot observes, leaving out expert partners: `"state"`,
            `"pixels"` or `"proprio"`.
        privileged: Whether that is the simulator's true state.
        pairing: Who the partners are: `"expert"`, `"sloppy"`, `"learned"` or `"other"`.
        agent: The robot that the policy drives, or `"all"`.
        drivers: The description of each robot's driver.
        options: The options that decide what happens in an episode, with their defaults.
        changed_options: The options that were given, except for observations and the rate.
        walker_sha256: The hash of the walker's weights.
        milestone_names: The task's milestones, in order.
        task_sha256: The hash of the task's code, if it is a user's own.
        expert_sha256: The hash of that task's expert, if it drives a robot.
        rendering: The kind of image, if any driver observes images.
        look: The look of the images: a name, or the record of a user's own. A result without it
            is of the plain room.
    """

    task: str
    track: str
    privileged: bool
    pairing: str
    agent: str
    drivers: dict[str, JsonObject]
    options: JsonObject
    changed_options: JsonObject
    walker_sha256: str
    milestone_names: list[str]
    task_sha256: NotRequired[str]
    expert_sha256: NotRequired[str]
    rendering: NotRequired[str]
    look: NotRequired[Json]


class PairedTest(TypedDict):
    """The statistics of two policies on the same seeds.

    Attributes:
        difference: This policy's success rate minus the other's.
        ci95: The two ends of Newcombe's 95% interval for the difference.
        p_value: Of McNemar's exact test.
        both: On how many seeds both succeeded.
        only_this: On how many only this policy did.
        only_other: On how many only the other did.
        neither: On how many both failed.
    """

    difference: float
    ci95: list[float]
    p_value: float
    both: int
    only_this: int
    only_other: int
    neither: int


class Comparison(PairedTest):
    """A result beside another policy's. It also has the keys of `PairedTest`.

    Attributes:
        other: The other policy's name.
        other_successes: How often it succeeded.
        differs_in: The conditions that are not the same for both.
    """

    other: str
    other_successes: int
    differs_in: list[str]


class Result(Score, Conditions):
    """The result of an evaluation. It also has the keys of `Score` and `Conditions`.

    Attributes:
        format: The version of this format.
        versions: The version of each library that the numbers depend on.
        attempts: Each episode, in the order of the seeds.
        comparison: With `against`, the comparison with the other policy.
        videos: With `out`, the videos of failures, as paths inside that folder.
    """

    format: int
    versions: dict[str, str]
    attempts: list[AttemptRecord]
    comparison: NotRequired[Comparison]
    videos: NotRequired[list[str]]


def read_result(path: Path) -> Result:
    """Returns the result at `path`, which is an evaluation's folder or its JSON file."""
    content = read_json(path / FILE if path.is_dir() else path)
    if content.get("format", FORMAT) != FORMAT:
        raise InputError(
            f"{path} has format {content['format']!r}, and this MATE reads {FORMAT}. Upgrade it."
        )
    if not _is_result(content):
        raise InputError(f"{path} is not a result of `mate eval`.")
    return cast(Result, content)


def _is_result(content: JsonObject) -> bool:
    attempts = content.get("attempts")
    if not content.keys() >= _NEEDED_KEYS or not isinstance(attempts, list):
        return False
    attempt_keys = {field.name for field in fields(Attempt)}
    return all(isinstance(each, dict) and each.keys() == attempt_keys for each in attempts)
