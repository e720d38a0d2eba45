"""Refuses a keypoint plan that would fail only after its first stages have taken their time."""

from contextlib import closing

from mate_data.exports.keypoints import keypoint_names
from mate_envs.base.errors import InputError, SetupError
from mate_envs.base.json_types import JsonObject
from mate_envs.envs.parallel import TeamEnv
from mate_envs.rendering import kinds
from mate_envs.rendering.classic.opengl import INSTALL_HINT
from mate_policies.perception.images import check_same_keypoints
from mate_policies.pipeline.keypoints.checkpoint import first_detector
from mate_policies.pipeline.keypoints.plan import KeypointPlan


def check_keypoints(plan: KeypointPlan) -> None:
    """Check the `plan` against this machine and its task."""
    if kinds.rendering(fine=False) == kinds.RAY_CASTING:
        raise SetupError(f"Rooms have textures, which need OpenGL. {INSTALL_HINT}")

    names = _keypoint_names(plan, {})
    first_detector(plan, names)
    for varied in plan.demonstrations.extremes(plan.entry):
        try:
            check_same_keypoints(names, _keypoint_names(plan, varied))
        except InputError as error:
            raise InputError(
                f"demonstrations.options has {varied}, which does not suit this task: {error} "
                "Fix that option with -o, or change the recipe."
            ) from error


def _keypoint_names(plan: KeypointPlan, varied: JsonObject) -> list[str]:
    options = {**varied, **plan.options, "control_hz": plan.demonstrations.control_hz}
    with closing(TeamEnv(plan.entry.id, **options)) as env:
        env.begin(seed=0)
        return keypoint_names(env.simulation)
