"""One attempt at a variant: change, simulate, check."""

import functools
from dataclasses import dataclass, field
from typing import Final

import numpy as np

from mate_data.augment import checks
from mate_data.augment.checks import Check
from mate_data.augment.clock import Timing, sample_timings
from mate_data.augment.detours import avoids_obstacles
from mate_data.augment.reference import Reference
from mate_data.augment.rerun import follow, shifted_start, time_limit_s
from mate_data.augment.shifts import Shift, sample_shifts, start_of
from mate_data.episode.joint_episode import JointEpisode
from mate_data.episode.lineage import digest
from mate_data.episode.provenance_types import CheckRecord, Provenance, Transform
from mate_data.playback.rebuild import task_of
from mate_data.verification import TOLERANCE, verify

GEOMETRIC: Final = "geometric"
TIMING: Final = "timing"
KINDS = (GEOMETRIC, TIMING)

# How far the stability check moves each robot and each loose prop, unknown to the followers.
_ROBOT_NUDGE_M = 0.02
_ROBOT_NUDGE_RAD = 0.03
_PROP_NUDGE_M = 0.005
#: The factor for an episode that begins part-way, where things may be in a hand.
_PART_WAY_NUDGE = 0.1


class Rejected(Exception):
    """An attempt failed a check. Its text is the check's name, and the task's failure if any."""


@dataclass(frozen=True)
class Change:
    """How a variant differs from its source.

    Attributes:
        shifts: By robot, prop or mark, how its start is moved.
        timings: By robot, its pace and its waits.
    """

    shifts: dict[str, Shift] = field(default_factory=dict)
    timings: dict[str, Timing] = field(default_factory=dict)

    def transforms(self) -> list[Transform]:
        """Returns the provenance's `transforms`."""
        transforms: list[Transform] = []
        for name, shift in self.shifts.items():
            old = np.round(shift.old, 4).tolist()
            new = np.round(shift.new, 4).tolist()
            transforms.append({"kind": GEOMETRIC, "thing": name, "from": old, "to": new})
        for agent, timing in self.timings.items():
            waits = [[t, seconds] for t, seconds in timing.waits_s.items()]
            transforms.append({"kind": TIMING, "thing": agent, "pace": timing.pace, "waits": waits})
        return transforms


def can_be_moved(provenance: Provenance) -> bool:
    """Whether the episode with this `provenance` begins at the start, with nothing in a hand."""
    return not provenance.get("first_milestone") and not provenance.get("first_tick")


def sample_change(reference: Reference, kind: str, rng: np.random.Generator) -> Change:
    """Sample how a variant differs from its source.

    Args:
        reference: The source.
        kind: `GEOMETRIC` or `TIMING`.
        rng: The source of randomness.

    Returns:
        The shifts or the timings.
    """
    source = reference.episode
    if kind == GEOMETRIC:
        is_passable = functools.partial(avoids_obstacles, reference)
        return Change(shifts=sample_shifts(reference, task_of(source), rng, is_passable))
    return Change(timings=sample_timings(reference, time_limit_s(source), rng))


def _sample_nudges(reference: Reference, rng: np.random.Generator) -> dict[str, Shift]:
    index = reference.world.index
    scale = 1 if can_be_moved(reference.episode.provenance) else _PART_WAY_NUDGE
    nudges: dict[str, Shift] = {}
    for name, declared in task_of(reference.episode).starts.items():
        if declared.origin in nudges and name in (*index.movable, *index.beads):  # it may lie in it
            nudges[name] = nudges[str(declared.origin)]
            continue
        if name in index.agents:
            metres = _ROBOT_NUDGE_M
            radians = _ROBOT_NUDGE_RAD
        elif name in index.movable:
            metres = _PROP_NUDGE_M
            radians = 0.0
        else:
            continue
        bearing = rng.uniform(0, 2 * np.pi)
        turn = rng.choice([-radians, radians])
        move = scale * np.array([metres * np.cos(bearing), metres * np.sin(bearing), turn])
        start = start_of(reference, name)
        nudges[name] = Shift(start, start.moved(*move))
    return nudges


def _disturbed_success(variant: Reference, rng: np.random.Generator) -> Check:
    """Follow the variant itself, from a start that is a little off. Nothing pushes on a body."""
    env = shifted_start(variant.episode, _sample_nudges(variant, rng))
    failure = follow(env, variant, shifts={}, timings={}).failure
    return Check("stability.disturbed_success", float(not failure), 1, at_least=True)


def _replay_drift(variant: JointEpisode) -> Check:
    verdict = verify(variant)
    drift = (verdict.drift or 0.0) if verdict.ok else np.inf
    return Check("stability.replay_drift", drift, TOLERANCE)


def _require(*results: Check, detail: str = "") -> dict[str, CheckRecord]:
    """The records of checks that all passed."""
    for check in results:
        if not check.passed:
            raise Rejected(f"{check.name}:{detail}" if detail else check.name)
    return {check.name: check.record() for check in results}


def make_variant(
    reference: Reference, change: Change, variant_id: str, rng: np.random.Generator
) -> JointEpisode:
    """Simulate and check one variant. The most expensive checks come last.

    Args:
        reference: The source.
        change: How the variant differs from it.
        variant_id: The variant's id.
        rng: The source of randomness for the stability check.

    Returns:
        The variant, with its lineage and its checks in the provenance.

    Raises:
        Rejected: At the first check that fails.
    """
    source = reference.episode
    env = shifted_start(source, change.shifts)
    simulation = env.simulation
    validation: dict[str, CheckRecord] = {}
    if change.shifts:
        validation |= _require(*checks.geometry(reference, env.task, change.shifts, simulation))

    probe = checks.ContactProbe(simulation)
    simulation.set_probe(probe)
    try:
        rerun = follow(env, reference, change.shifts, change.timings, variant_id)
    finally:
        simulation.set_probe(None)
    success = Check("geometry.task_success", float(not rerun.failure), 1, at_least=True)
    validation |= _require(success, detail=rerun.failure)
    variant = rerun.episode
    assert variant is not None

    validation |= _require(*checks.smoothness(source, variant))
    validation |= _require(*probe.checks())
    validation |= _require(*checks.sequence(source, variant))
    validation |= _require(_disturbed_success(Reference(variant, rerun.trajectory), rng))
    validation |= _require(_replay_drift(variant))
    variant.provenance |= {
        "origin": "variant",
        "parent_id": source.id,
        "parent_sha256": digest(source),
        "root_id": source.provenance["root_id"],
        "root_origin": source.provenance["root_origin"],
        "transforms": change.transforms(),
        "validation": validation,
    }
    return variant
