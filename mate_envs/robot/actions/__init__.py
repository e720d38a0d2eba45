"""What the numbers of an action mean. Each file in `modes` defines one layout."""

from mate_envs.robot.actions.layout import ActionEntry, ActionLayout, Part
from mate_envs.robot.actions.lookup import action_layout
from mate_envs.robot.actions.modes.joints import LAYOUT as JOINTS
from mate_envs.robot.actions.modes.standard import LAYOUT as STANDARD
from mate_envs.robot.actions.modes.whole_body import LAYOUT as WHOLE_BODY
from mate_envs.robot.actions.space import ActionSpace

__all__ = [
    "JOINTS",
    "STANDARD",
    "WHOLE_BODY",
    "ActionEntry",
    "ActionLayout",
    "ActionSpace",
    "Part",
    "action_layout",
]
