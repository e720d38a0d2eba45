"""The parts of the state and of the action by name, such as `left_arm`. GR00T takes them so."""

import itertools
from collections.abc import Sequence

from mate_envs.robot.actions import ActionLayout


def action_groups(layout: ActionLayout) -> dict[str, slice]:
    """Returns where each part lies in an action of that `layout`, in order."""
    return _runs([entry.part.value for entry in layout.entries])


def state_groups(layout: ActionLayout) -> dict[str, slice]:
    """Returns where each part lies in `agent_pos`. One that `layout` commands has the same name."""
    gyro = ["gyro"] * layout.measured.start
    measured = [entry.part.value for entry in layout.entries[layout.targets]]
    gravity = ["gravity"] * (len(layout.agent_pos_names) - layout.measured.stop)
    return _runs(gyro + measured + gravity)


def _runs(labels: Sequence[str]) -> dict[str, slice]:
    """A part that comes again, after another, is a group of its own, such as `posture_2`."""
    groups: dict[str, slice] = {}
    start = 0
    seen = []
    for label, run in itertools.groupby(labels):
        seen.append(label)
        name = label if seen.count(label) == 1 else f"{label}_{seen.count(label)}"
        groups[name] = slice(start, start + len(list(run)))
        start = groups[name].stop
    return groups
