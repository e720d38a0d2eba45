"""Runs the stages that lead from a task to one policy or to a team of them, or resumes them."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from mate_data.exports.to_lerobot import check_loadable
from mate_data.jobs.executor import Executor
from mate_data.recording.collect import collect_each
from mate_data.store.episode_store import EpisodeStore
from mate_data.store.locks import lock_beside, locked
from mate_envs.base.errors import MateError
from mate_envs.base.json_types import JsonObject
from mate_policies.pipeline.keypoints.checks import check_keypoints
from mate_policies.pipeline.keypoints.plan import KeypointPlan
from mate_policies.pipeline.keypoints.work import KeypointWork
from mate_policies.pipeline.plan import Plan
from mate_policies.pipeline.stages import Stages
from mate_policies.pipeline.work import EPISODES, Work
from mate_policies.training.run import check_without_dataset


def check(plans: Sequence[Plan], out: Path) -> None:
    """Refuse `plans`, or a folder `out`, that would fail only after the first stages."""
    check_loadable(out.resolve())
    for plan in plans:
        check_without_dataset(plan.controller)
        if isinstance(plan, KeypointPlan):
            check_keypoints(plan)


def stage_settings(plans: Sequence[Plan]) -> dict[str, JsonObject]:
    """Returns the stages of all `plans` in order, with the settings that first matter there."""
    settings = {EPISODES: plans[0].episode_settings()}
    for plan in plans:
        for stage, added in plan.stage_settings().items():
            settings[_name(plan, stage)] = added
    return settings


def train(plans: Sequence[Plan], out: Path, executor: Executor) -> None:
    """Make the policies. If the run is stopped, the same call resumes it.

    Args:
        plans: What to make.
        out: The run's folder. Afterwards, it stands for the policy or the team.
        executor: The processes on this machine that simulate and render.
    """
    check(plans, out)
    with locked(out, lock_beside(out)):
        settings = stage_settings(plans)
        stages = Stages(out, settings)
        work = {EPISODES: lambda folder: _collect(folder, plans[0], stages, executor)}
        for plan in plans:
            kind = KeypointWork if isinstance(plan, KeypointPlan) else Work
            for stage, function in kind(plan, stages, executor).by_stage().items():
                work[_name(plan, stage)] = function
        with stages.logging_to_file():
            for name in settings:
                if not stages.is_done(name):
                    with stages.running(name) as folder:
                        work[name](folder)


def _name(plan: Plan, stage: str) -> str:
    return str(PurePosixPath(plan.folder, stage))


def _collect(folder: Path, plan: Plan, stages: Stages, executor: Executor) -> None:
    if ignored := plan.demonstrations.ignored_options(plan.entry):
        stages.say(f"the task has no {', '.join(ignored)} to vary")
    wanted = plan.demonstrations.wanted(plan.entry, plan.learners, plan.options)
    outcomes: Counter[str] = Counter()
    for outcome in collect_each(wanted, EpisodeStore(folder), executor):
        outcomes["success" if outcome.success else outcome.failure] += 1
        stages.report(outcomes.total(), plan.demonstrations.episodes)
    counts = ", ".join(f"{count} {kind}" for kind, count in outcomes.most_common())
    if not outcomes["success"]:
        raise MateError(f"The experts never succeeded, so there is nothing to learn: {counts}.")
    stages.say(counts)
