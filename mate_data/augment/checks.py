"""What a variant must pass. Each check gives a value and a limit, which go into the variant's provenance."""

from itertools import permutations
from typing import Any, NamedTuple

import mujoco
import numpy as np

from mate_data.augment.reference import GAP_ROWS, Reference
from mate_data.augment.shifts import LEAST_SHIFT_M, Shifts, start_of
from mate_data.episode.joint_episode import JointEpisode
from mate_data.episode.spans import event_spans
from mate_envs.base.arrays import wrap_angle
from mate_envs.base.clock import TICK_HZ, TICK_S
from mate_envs.base.pose import Pose
from mate_envs.robot import action as layout
from mate_envs.robot import g1
from mate_envs.sim.simulation import Simulation
from mate_envs.sim.task import Task

MAX_PENETRATION_M = 0.01
MAX_FORCE_N = 340.0  # a robot's weight
MAX_ROUGHNESS = 1.5
_STEP_RAD, _JERK_RAD_S3 = (
    0.06,
    100.0,
)  # a source that is smoother than these does not tighten the limits
_LASTING_ROWS = 15


class Check(NamedTuple):
    """Passed if ``value`` is at most ``limit``, or with ``at_least``, no less."""

    name: str
    value: float
    limit: float
    at_least: bool = False

    @property
    def passed(self) -> bool:
        return self.value >= self.limit if self.at_least else self.value <= self.limit

    def record(self) -> dict[str, Any]:
        bound = "min" if self.at_least else "max"
        return {
            "value": round(float(self.value), 6) + 0.0,
            "limit": self.limit,
            "bound": bound,
            "passed": bool(self.passed),
        }


def geometry(
    reference: Reference, task: Task, shifts: Shifts, simulation: Simulation
) -> list[Check]:
    """The start is one that the task could have drawn, has no overlap, and differs enough from the source's."""
    outside = [0.0]
    for name, shift in shifts.items():
        start, pose = task.starts[name], shift.poses(np.array(start_of(reference, name)))
        x, y, yaw = start.origin.error_to(Pose(*pose))
        middle = np.radians(np.mean(start.yaw_deg))
        for value, (low, high) in (
            (x, start.x),
            (y, start.y),
            (middle + wrap_angle(yaw - middle), np.radians(start.yaw_deg)),
        ):
            outside.append(max(low - value, value - high))
    things = [name for name in shifts if name not in reference.agents] or shifts
    shift_m = max(shifts[name].distance_m for name in things)
    return [
        Check("geometry.start_overlap_m", -simulation.data.contact.dist.min(initial=0), 0.005),
        Check("geometry.outside_start_range", max(outside), 0.001),
        Check("geometry.shift_m", shift_m, LEAST_SHIFT_M, at_least=True),
    ]


def _arm_steps_rad(episode: JointEpisode) -> float:
    return max(
        np.abs(np.diff(rows[:, layout.ARMS], axis=0)).max(initial=0)
        for rows in episode.intended_actions.values()
    )


def _arm_jerk(episode: JointEpisode) -> float:
    """The root mean square over the measured arm joints, of the robot for which it is largest."""
    angles = [
        each["joint_pos"][::2, g1.ARMS].astype(float) for each in episode.observations.values()
    ]
    return (
        max(np.sqrt(np.mean(np.diff(rows, 3, axis=0) ** 2)) for rows in angles) / (2 * TICK_S) ** 3
    )


def smoothness(source: JointEpisode, variant: JointEpisode) -> list[Check]:
    """As ratios to the source, since people move less evenly than scripts."""
    return [
        Check(
            "smoothness.arm_step",
            _arm_steps_rad(variant) / max(_arm_steps_rad(source), _STEP_RAD),
            MAX_ROUGHNESS,
        ),
        Check(
            "smoothness.arm_jerk",
            _arm_jerk(variant) / max(_arm_jerk(source), _JERK_RAD_S3),
            MAX_ROUGHNESS,
        ),
    ]


class ContactProbe:
    """The worst contact of a run. The floor is left out: the feet strike it harder than anything else may be struck."""

    def __init__(self, simulation: Simulation) -> None:
        self._data = simulation.data
        self._solid = simulation.model.geom_type != mujoco.mjtGeom.mjGEOM_PLANE.value
        self._penetration_m = self._force_n = 0.0

    def __call__(self) -> None:
        contacts = self._data.contact
        counted = self._solid[contacts.geom[:, 0]] & (
            contacts.efc_address >= 0
        )  # a plane always comes first
        if counted.any():
            self._penetration_m = max(self._penetration_m, -contacts.dist[counted].min())
            self._force_n = max(
                self._force_n, self._data.efc_force[contacts.efc_address[counted]].max()
            )

    def checks(self) -> list[Check]:
        return [
            Check("contact.penetration_m", self._penetration_m, MAX_PENETRATION_M),
            Check("contact.force_n", self._force_n, MAX_FORCE_N),
        ]


def _moments(episode: JointEpisode) -> dict[tuple[Any, ...], int]:
    """The row of each robot's first, second, ... lasting grasp of each prop, and of its release."""
    moments: dict[tuple[Any, ...], int] = {}
    for (kind, agent, prop), spans in event_spans(episode, GAP_ROWS, _LASTING_ROWS).items():
        for number, span in enumerate(spans if kind == "hold" else ()):
            moments["grasp", agent, prop, number] = span.begin
            moments["release", agent, prop, number] = min(span.end, len(episode))
    return moments


def sequence(source: JointEpisode, variant: JointEpisode) -> list[Check]:
    """The same grasps and releases in the same order, and no robot leaning on anything that it left alone before.

    Two that were less than half a second apart may swap.
    """
    before, now = _moments(source), _moments(variant)
    shared = [
        moment for moment in before.keys() & now.keys() if before[moment] < len(source) - TICK_HZ
    ]
    swaps = sum(
        before[a] <= before[b] - GAP_ROWS and now[a] > now[b] for a, b in permutations(shared, 2)
    )
    lasting = {
        key for key in event_spans(variant, shortest=_LASTING_ROWS) if key[1] in variant.agents
    }
    return [
        Check(
            "contact.sequence_changes",
            len(before.keys() ^ now.keys()) + swaps + len(lasting - event_spans(source).keys()),
            0,
        )
    ]
