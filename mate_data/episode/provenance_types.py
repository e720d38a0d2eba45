"""The keys of an episode's provenance, which is stored as one JSON object."""

from collections.abc import Mapping
from typing import Literal, Required, TypedDict

from mate_envs.base.json_types import Json, JsonObject
from mate_envs.scene.randomization import Randomization

#: A thing that starts elsewhere in a variant. `from` and `to` are x (m), y (m) and yaw (rad).
GeometricTransform = TypedDict(
    "GeometricTransform",
    {"kind": Literal["geometric"], "thing": str, "from": list[float], "to": list[float]},
)


class TimingTransform(TypedDict):
    """A robot that moves at another pace in a variant.

    Attributes:
        kind: Always `"timing"`.
        thing: The robot.
        pace: Its speed relative to the source.
        waits: Each pause, as the tick of the source and the duration in seconds.
    """

    kind: Literal["timing"]
    thing: str
    pace: float
    waits: list[list[float]]


Transform = GeometricTransform | TimingTransform


class CheckRecord(TypedDict):
    """The result of one check of a variant.

    Attributes:
        value: What was measured.
        limit: What it was compared with.
        bound: Whether the limit is a minimum or a maximum.
        passed: Whether the value is within the limit.
    """

    value: float
    limit: float
    bound: Literal["min", "max"]
    passed: bool


class Provenance(TypedDict, total=False):
    """Where an episode came from. Only `origin` is certain to be there, and other keys are kept.

    Attributes:
        origin: `"human"`, `"mixed"`, `"policy"`, `"scripted"` or `"variant"`.
        world: `"sim"`, `"hardware"` or `"standin"`.
        drivers: Per robot: `kind`, `role`, `instruction`, and the driver's own description.
        versions: The version of each library that the numbers may depend on.
        created: When the recording began, in ISO 8601.
        actions_sha256: A hash of the executed and the intended actions.
        parent_id: The episode that a variant was made from. None for a recorded episode.
        parent_sha256: A hash of the parent's content.
        root_id: The recorded episode at the top of the family, which may be this one.
        root_origin: The origin of that episode.
        transforms: How a variant differs from its parent.
        validation: The checks that a variant passed, by name.
        rejected_before: The reason for each earlier attempt at this variant that was rejected.
        seed: The seed of the reset.
        task_options: The options of the task.
        env_options: The options of the environment that change an episode.
        control_hz: How often the environment took an action.
        first_milestone: How many milestones were reached when the recording began.
        first_tick: The simulation's tick when the recording began.
        restored: Whether it began from a given state, so that the seed does not give its start.
        variation: The randomisation parameters that were sampled.
        physics: `"warp"` if MuJoCo Warp simulated it. For MuJoCo's CPU engine, it is left out.
        look: The look that its operators and policies saw, unless that was plain.
        scene_sha256: A hash of the scene's MJCF.
        walker_sha256: A hash of the walker's file.
        task_sha256: A hash of the code of a user's own task.
        model_sha256: By `Mesh` whose file that code chooses, a hash of the model's files.
        expert_sha256: A hash of the code of that task's expert, if it drove a robot.
        partner: In a trial of a real robot or the stand-in, `"person"` or `"scripted"`.
        robot: In such a trial, the robot's settings and limits.
        benchmark: In an episode of `mate benchmark`, its `conditions` and its `outcome`.
    """

    origin: Required[str]
    world: str
    drivers: dict[str, JsonObject]
    versions: dict[str, str]
    created: str
    actions_sha256: str

    parent_id: str | None
    parent_sha256: str
    root_id: str
    root_origin: str
    transforms: list[Transform]
    validation: dict[str, CheckRecord]
    rejected_before: list[str]

    seed: int
    task_options: JsonObject
    env_options: JsonObject
    control_hz: int
    first_milestone: int
    first_tick: int
    restored: bool
    variation: Randomization
    physics: str
    look: Json
    scene_sha256: str
    walker_sha256: str
    task_sha256: str
    model_sha256: dict[str, str]
    expert_sha256: str

    partner: str
    robot: JsonObject
    benchmark: Mapping[str, object]
