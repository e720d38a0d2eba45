"""One attempt at a variant: change, simulate, check."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from mate_data.augment import checks
from mate_data.augment.checks import Check
from mate_data.augment.clock import Timing, draw_timings
from mate_data.augment.reference import Reference
from mate_data.augment.rerun import follow, staged, time_limit_s
from mate_data.augment.shifts import Shift, draw_shifts, start_of
from mate_data.episode.joint_episode import JointEpisode
from mate_data.episode.lineage import digest
from mate_data.playback.rebuild import task_of
from mate_data.verification import TOLERANCE, verify

GEOMETRIC, TIMING = KINDS = ("geometric", "timing")
#: How far the stability check moves each robot (m, rad) and each loose prop (m), unknown to the followers.
NUDGE_ROBOT, NUDGE_PROP = (0.02, 0.03), (0.005, 0.0)


class Rejected(Exception):
    """Its text is the reason: a check's name, with the task's failure if there was one."""


@dataclass(frozen=True)
class Change:
    shifts: dict[str, Shift] = field(default_factory=dict)
    timings: dict[str, Timing] = field(default_factory=dict)

    def transforms(self) -> list[dict[str, Any]]:
        moves = [
            {
                "kind": GEOMETRIC,
                "thing": name,
                "from": np.round(old, 4).tolist(),
                "to": np.round(new, 4).tolist(),
            }
            for name, (old, new) in self.shifts.items()
        ]
        return moves + [
            {
                "kind": TIMING,
                "thing": agent,
                "pace": timing.pace,
                "waits": [list(w) for w in timing.waits_s.items()],
            }
            for agent, timing in self.timings.items()
        ]


def can_be_moved(provenance: dict[str, Any]) -> bool:
    """Not if the episode begins part-way, where things may be in a hand."""
    return not provenance.get("first_milestone") and not provenance.get("first_tick")


def draw_change(reference: Reference, kind: str, rng: np.random.Generator) -> Change:
    if kind == GEOMETRIC:
        return Change(shifts=draw_shifts(reference, task_of(reference.episode), rng))
    return Change(timings=draw_timings(reference, time_limit_s(reference.episode), rng))


def _disturbed(variant: JointEpisode, rng: np.random.Generator) -> Check:
    """Follow the variant itself, from a start that is a little off. Nothing pushes on a body."""
    reference, nudges = Reference(variant), {}
    index, share = reference.world.index, 1 if can_be_moved(variant.provenance) else 0.1
    for name in (name for name in task_of(variant).starts if name in index.agents + index.movable):
        (metres, radians), old = (
            NUDGE_ROBOT if name in index.agents else NUDGE_PROP,
            start_of(reference, name),
        )
        bearing, turn = rng.uniform(0, 2 * np.pi), rng.choice([-radians, radians])
        nudges[name] = Shift(
            old,
            old.moved(
                *share * np.array([metres * np.cos(bearing), metres * np.sin(bearing), turn])
            ),
        )
    failure = follow(staged(variant, nudges), reference, {}, {}).failure
    return Check("stability.disturbed_success", float(not failure), 1, at_least=True)


def make_variant(
    reference: Reference, change: Change, variant_id: str, rng: np.random.Generator
) -> JointEpisode:
    """Raises ``Rejected`` at the first check that fails. The dearest come last."""
    source, passed = reference.episode, dict[str, Any]()

    def require(*results: Check, detail: str = "") -> None:
        for check in results:
            if not check.passed:
                raise Rejected(f"{check.name}{detail and ':'}{detail}")
            passed[check.name] = check.record()

    env = staged(source, change.shifts)
    simulation = env.simulation
    if change.shifts:
        require(*checks.geometry(reference, env.task, change.shifts, simulation))
    probe = checks.ContactProbe(simulation)
    simulation.set_probe(probe)
    try:
        failure, variant = follow(
            env, reference, change.shifts, change.timings, record_as=variant_id
        )
    finally:
        simulation.set_probe(None)
    require(Check("geometry.task_success", float(not failure), 1, at_least=True), detail=failure)
    assert variant is not None
    require(*checks.smoothness(source, variant), *probe.checks(), *checks.sequence(source, variant))
    require(_disturbed(variant, rng))
    verdict = verify(variant)
    require(
        Check("stability.replay_drift", (verdict.drift or 0.0) if verdict.ok else np.inf, TOLERANCE)
    )
    variant.provenance |= {
        "origin": "variant",
        "parent_id": source.id,
        "parent_sha256": digest(source),
        "root_id": source.provenance["root_id"],
        "root_origin": source.provenance["root_origin"],
        "transforms": change.transforms(),
        "validation": passed,
    }
    return variant
