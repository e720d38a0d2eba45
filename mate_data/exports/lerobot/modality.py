"""The file `meta/modality.json`, which tells GR00T what the entries and videos of a dataset are."""

from collections.abc import Mapping

from mate_data.datasets.groups import action_groups, state_groups
from mate_data.datasets.tables import ENVIRONMENT, IMAGES, Feature
from mate_envs.base.json_types import JsonObject
from mate_envs.robot.actions import ActionLayout

#: GR00T's name for the instruction, whoever wrote it.
_INSTRUCTION = "human.task_description"


def modality(
    features: Mapping[str, Feature], layout: ActionLayout, robots: list[str]
) -> JsonObject:
    """Describes a dataset.

    Args:
        features: What each frame holds, by key.
        layout: The layout of one robot's action.
        robots: The robots that lie side by side in a joint dataset. Empty for any other.

    Returns:
        The content of the file.
    """
    prefixes = [f"{robot}_" for robot in robots] or [""]
    state = _side_by_side(state_groups(layout), prefixes, len(layout.agent_pos_names))
    if ENVIRONMENT in features:
        (size,) = features[ENVIRONMENT]["shape"]
        state["environment_state"] = {"start": 0, "end": size, "original_key": ENVIRONMENT}
    videos = [key for key in features if key.startswith(IMAGES)]
    return {
        "state": state,
        "action": _side_by_side(action_groups(layout), prefixes, layout.size),
        "video": {key.removeprefix(IMAGES): {"original_key": key} for key in videos},
        "annotation": {_INSTRUCTION: {"original_key": "task_index"}},
    }


def _side_by_side(groups: Mapping[str, slice], prefixes: list[str], size: int) -> JsonObject:
    """The groups of several robots, each of which has `size` entries."""
    described: JsonObject = {}
    for robot, prefix in enumerate(prefixes):
        offset = robot * size
        for name, entries in groups.items():
            described[prefix + name] = {
                "start": offset + entries.start,
                "end": offset + entries.stop,
            }
    return described
