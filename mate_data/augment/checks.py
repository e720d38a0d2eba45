"""What a variant must pass. Each check's value and limit go into the variant's provenance."""

from itertools import permutations
from typing import NamedTuple

import mujoco
import numpy as np

from mate_data.augment.reference import GAP_TICKS, Reference
from mate_data.augment.shifts import LEAST_SHIFT_M, Shifts, shifted_starts
from mate_data.episode.joint_episode import JointEpisode
from mate_data.episode.provenance_types import CheckRecord
from mate_data.episode.spans import event_spans
from mate_envs.base.arrays import Array, wrap_angle
from mate_envs.base.clock import TICK_HZ, TICK_S
from mate_envs.base.compiled import compiled
from mate_envs.base.pose import Pose
from mate_envs.robot import g1
from mate_envs.sim.simulation import Simulation
from mate_envs.sim.start import Start
from mate_envs.sim.task import Task

MAX_START_OVERLAP_M = 0.005
#: In metres or radians.
MAX_OUTSIDE_START_RANGE = 0.001
MAX_PENETRATION_M = 0.01
#: A robot's weight.
MAX_FORCE_N = 340.0
MAX_ROUGHNESS = 1.5
#: A source that is smoother than these does not tighten the limits.
_SMOOTH_STEP_RAD = 0.06
_SMOOTH_JERK_RAD_S3 = 100.0
_JERK_EVERY_TICKS = 2
#: A shorter grasp or contact does not count in the sequence.
_LASTING_TICKS = 15


class Check(NamedTuple):
    """One measured value and its limit.

    Attributes:
        name: Such as `"contact.force_n"`.
        value: What was measured.
        limit: The largest value that passes.
        at_least: Whether `limit` is the smallest value that passes instead.
    """

    name: str
    value: float
    limit: float
    at_least: bool = False

    @property
    def passed(self) -> bool:
        """Whether the value is within the limit."""
        return self.value >= self.limit if self.at_least else self.value <= self.limit

    def record(self) -> CheckRecord:
        """Returns its entry in the provenance's `validation`."""
        return {
            "value": round(float(self.value), 6) or 0.0,  # never -0.0
            "limit": self.limit,
            "bound": "min" if self.at_least else "max",
            "passed": bool(self.passed),
        }


def _outside_range(start: Start, origin: Pose, pose: Pose) -> float:
    """How far a pose is outside a start range, in metres or radians. It is negative inside."""
    x, y, yaw = origin.error_to(pose)
    middle_yaw = np.radians(np.mean(start.yaw_deg))
    yaw = middle_yaw + wrap_angle(yaw - middle_yaw)
    values = np.array([x, y, yaw])
    low, high = np.array([start.x, start.y, np.radians(start.yaw_deg)]).T
    return float(np.maximum(low - values, values - high).max())


def geometry(
    reference: Reference, task: Task, shifts: Shifts, simulation: Simulation
) -> list[Check]:
    """Check that a shifted start has no overlap, is one of the task's, and is new enough.

    Args:
        reference: The source.
        task: Its task.
        shifts: How the scene's things are moved.
        simulation: The scene at the shifted start.

    Returns:
        The three checks.
    """
    overlap_m = -simulation.data.contact.dist.min(initial=0)
    poses = shifted_starts(reference, shifts)
    outside = 0.0
    for name, pose in poses.items():
        start = task.starts[name]
        outside = max(outside, _outside_range(start, start.frame(poses), pose))
    # The robots' shifts count only where nothing else can be moved.
    things = [name for name in shifts if name not in reference.agents] or list(shifts)
    shift_m = max(shifts[name].distance_m for name in things)
    return [
        Check("geometry.start_overlap_m", overlap_m, MAX_START_OVERLAP_M),
        Check("geometry.outside_start_range", outside, MAX_OUTSIDE_START_RANGE),
        Check("geometry.shift_m", shift_m, LEAST_SHIFT_M, at_least=True),
    ]


def _largest_arm_step_rad(episode: JointEpisode) -> float:
    arms = episode.layout.arms
    steps = [np.diff(actions[:, arms], axis=0) for actions in episode.intended_actions.values()]
    return np.abs(steps).max(initial=0)


def _arm_jerk_rad_s3(episode: JointEpisode) -> float:
    """The root mean square over the measured arm joints, of the robot for which it is largest."""
    largest = 0.0
    for observations in episode.observations.values():
        angles = observations["joint_pos"][::_JERK_EVERY_TICKS, g1.ARMS].astype(float)
        third_differences = np.diff(angles, 3, axis=0)
        largest = np.maximum(largest, np.sqrt(np.mean(third_differences**2)))
    return largest / (_JERK_EVERY_TICKS * TICK_S) ** 3


def smoothness(source: JointEpisode, variant: JointEpisode) -> list[Check]:
    """Check the arms of `variant` relative to `source`: people move less evenly than scripts."""
    source_step = max(_largest_arm_step_rad(source), _SMOOTH_STEP_RAD)
    source_jerk = max(_arm_jerk_rad_s3(source), _SMOOTH_JERK_RAD_S3)
    return [
        Check("smoothness.arm_step", _largest_arm_step_rad(variant) / source_step, MAX_ROUGHNESS),
        Check("smoothness.arm_jerk", _arm_jerk_rad_s3(variant) / source_jerk, MAX_ROUGHNESS),
    ]


def _belongs_on_floor(simulation: Simulation) -> Array:
    """For each geom, whether it is part of a foot or of a prop."""
    model = simulation.model
    by_body = []
    for body in range(model.nbody):
        owner, _, link = model.body(body).name.partition("/")
        by_body.append(owner not in simulation.index.agents or "ankle" in link)
    return np.array(by_body)[model.geom_bodyid]


@compiled
def _worst_contact(
    geom_pairs: Array,
    distances_m: Array,
    force_addresses: Array,
    forces_n: Array,
    is_plane: Array,
    belongs_on_floor: Array,
) -> tuple[float, float]:
    """The deepest penetration and the largest normal force, of the contacts that count."""
    penetration_m = 0.0
    force_n = 0.0
    for contact, address in enumerate(force_addresses):
        first, second = geom_pairs[contact]
        is_on_floor = is_plane[first] and belongs_on_floor[second]  # a plane always comes first
        is_active = address >= 0
        if is_active and not is_on_floor:
            penetration_m = max(penetration_m, -distances_m[contact])
            force_n = max(force_n, forces_n[address])
    return penetration_m, force_n


class ContactProbe:
    """Finds the worst contact of a run, if it is called in each tick.

    Feet and props on the floor are left out: they strike it harder than anything else may be
    struck. A hand or a knee on the floor counts.

    Args:
        simulation: The scene to watch.
    """

    def __init__(self, simulation: Simulation) -> None:
        self._data = simulation.data
        self._contacts = simulation.data.contact
        self._is_plane = simulation.model.geom_type == mujoco.mjtGeom.mjGEOM_PLANE.value
        self._belongs_on_floor = _belongs_on_floor(simulation)
        self._penetration_m = 0.0
        self._force_n = 0.0

    def __call__(self) -> None:
        """Look at the present contacts."""
        contacts = self._contacts
        # Contiguous copies, so that one compiled form serves.
        penetration_m, force_n = _worst_contact(
            contacts.geom.copy(),
            contacts.dist.copy(),
            contacts.efc_address.copy(),
            self._data.efc_force,
            self._is_plane,
            self._belongs_on_floor,
        )
        self._penetration_m = max(self._penetration_m, penetration_m)
        self._force_n = max(self._force_n, force_n)

    def checks(self) -> list[Check]:
        """Returns the checks of the deepest penetration and the largest force so far."""
        return [
            Check("contact.penetration_m", self._penetration_m, MAX_PENETRATION_M),
            Check("contact.force_n", self._force_n, MAX_FORCE_N),
        ]


class _Moment(NamedTuple):
    """A robot's first, second or later lasting grasp of a prop, or its release."""

    kind: str
    agent: str
    prop: str
    number: int


def _moment_ticks(episode: JointEpisode) -> dict[_Moment, int]:
    ticks = {}
    for (kind, agent, prop), spans in event_spans(episode, GAP_TICKS, _LASTING_TICKS).items():
        if kind != "hold":
            continue
        for number, span in enumerate(spans):
            ticks[_Moment("grasp", agent, prop, number)] = span.begin
            ticks[_Moment("release", agent, prop, number)] = min(span.end, len(episode))
    return ticks


def sequence(source: JointEpisode, variant: JointEpisode) -> list[Check]:
    """Check that a variant has the source's grasps and releases, in the same order.

    Two that were less than half a second apart may swap. No robot may lean on anything that it
    left alone in the source.

    Args:
        source: The source.
        variant: The variant.

    Returns:
        One check, which counts the differences.
    """
    in_source = _moment_ticks(source)
    in_variant = _moment_ticks(variant)
    missing_or_new = in_source.keys() ^ in_variant.keys()

    last_second = len(source) - TICK_HZ
    shared = in_source.keys() & in_variant.keys()
    ordered = [moment for moment in shared if in_source[moment] < last_second]
    swaps = [
        (first, second)
        for first, second in permutations(ordered, 2)
        if in_source[first] <= in_source[second] - GAP_TICKS
        and in_variant[first] > in_variant[second]
    ]

    lasting = event_spans(variant, shortest=_LASTING_TICKS)
    of_robots = {interaction for interaction in lasting if interaction.first in variant.agents}
    new_contacts = of_robots - event_spans(source).keys()

    changes = len(missing_or_new) + len(swaps) + len(new_contacts)
    return [Check("contact.sequence_changes", changes, 0)]
