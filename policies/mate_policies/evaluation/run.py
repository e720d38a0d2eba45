"""Scores a policy on the evaluation seeds."""

from collections.abc import Collection, Mapping
from contextlib import ExitStack, closing
from pathlib import Path

from mate_data.jobs.executor import Executor, Report
from mate_data.jobs.versions import library_versions
from mate_envs.base.files import user_path
from mate_envs.base.options import whole_number
from mate_envs.control.walkers.finding import pinned
from mate_envs.rendering.looks.option import look_config
from mate_policies.evaluation.folder import LOG, Folder, open_folder
from mate_policies.evaluation.result import FORMAT, Result, read_result
from mate_policies.evaluation.rollout import EpisodeJob
from mate_policies.evaluation.runner import Runner
from mate_policies.evaluation.statistics import check_comparable, compare, score
from mate_policies.evaluation.team import Policy, Setup

EPISODES = 50
MAX_EPISODES = 100_000
MAX_SEED = 2**32
MAX_VIDEOS = 1000


def evaluate(
    task: str,
    policy: Policy,
    episodes: int = EPISODES,
    seed: int = 0,
    *,
    agent: str | None = None,
    partner: Policy | Mapping[str, Policy] | None = None,
    options: Mapping[str, object] | None = None,
    allow: Collection[str] = (),
    n_action_steps: int | None = None,
    against: Policy | None = None,
    out: str | Path | None = None,
    videos: int = 3,
    overwrite: bool = False,
    workers: int | None = None,
    ray: str | None = None,
    report: Report = lambda done, total: None,
) -> Result:
    """Score a policy on the fixed evaluation seeds, which no collected episode has.

    Args:
        task: The task's name, such as `"BottleRelay"`.
        policy: A function, a `Driver`, or a name: `"expert"`, `"zero"`, a checkpoint's folder or
            Hub id, `module:name`, `file.py:name` or a server's URL.
        episodes: How many seeds to run.
        seed: The first evaluation seed. Tune from 1000 on, and publish from 0.
        agent: The policy's robot, or `"all"`. By default the one that it was trained for, all
            robots for a team without a `partner`, or else the task's default.
        partner: The driver of the other robots, or a mapping by robot. By default, experts.
        options: Options of the task and the environment. `obs_mode`, `cameras`, `image_size`,
            `depth` and `control_hz` apply to the policy. A checkpoint brings its own, and its
            action mode. It is scored in the `look` of its training unless you give another.
        allow: The differences from a checkpoint's training that you accept: any of `"task"`,
            `"agent"`, `"walker"` and `"rendering"`.
        n_action_steps: How many actions of each chunk to execute.
        against: Another policy to run on the same seeds and in the same look, or the path of an
            earlier result.
        out: A folder for the result, its report and videos. With one, an interrupted run resumes.
        videos: With `out`, how many failures get a video.
        overwrite: Whether to replace an earlier evaluation in `out`.
        workers: How many processes to use.
        ray: The address of a Ray cluster to run on.
        report: It is called with the number of finished episodes, and the number of all.

    Returns:
        The dict that `mate eval --json` prints.
    """
    seed = whole_number("seed", seed, 0, MAX_SEED)
    episodes = whole_number("episodes", episodes, 1, MAX_EPISODES)
    videos = whole_number("videos", videos, 0, MAX_VIDEOS)
    seeds = range(seed, seed + episodes)
    executor = Executor(workers, ray)
    chosen = dict(pinned(options or {}))
    if "look" in chosen:  # so that workers and a rival get its files as they are now
        chosen["look"] = look_config(chosen["look"])
    setup = Setup(task, policy, agent, partner, chosen, allow, n_action_steps)

    with ExitStack() as exits:

        def folder_for(runner: Runner, inside: str = "") -> Folder | None:
            if out is None:
                return None
            path = user_path(out) / inside
            return exits.enter_context(open_folder(path, runner.conditions(), seeds, overwrite))

        # Both policies and both folders are checked before the first episode runs.
        runner = exits.enter_context(closing(Runner(setup)))
        other_result = _earlier_result(against)
        rival = None
        if other_result is not None:
            check_comparable(runner.conditions(), seeds, other_result)
        elif against is not None:
            rival = exits.enter_context(closing(runner.rival(against)))
        folder = folder_for(runner)
        rival_folder = folder_for(rival, "against") if rival else None

        result = _run_seeds(runner, seeds, executor, report, folder, videos)
        if rival:
            other_result = _run_seeds(rival, seeds, executor, report, rival_folder, videos=0)
            if rival_folder:
                rival_folder.write(other_result)
        if other_result is not None:
            result["comparison"] = compare(result, other_result)
        if folder:
            folder.write(result)  # first without videos, so that their failure loses no score
            look = runner.env.look_config
            renderer = runner.env.render_options.renderer
            result["videos"] = folder.render_videos(look, renderer) if videos else []
            folder.write(result)
    return result


def _earlier_result(against: Policy | None) -> Result | None:
    """The result that `against` names, or None if it stands for a policy or for nothing."""
    if not isinstance(against, str | Path):
        return None
    path = user_path(against)
    if path.suffix == ".json" or (path / LOG).is_file():
        return read_result(path)
    return None


def _run_seeds(
    runner: Runner,
    seeds: range,
    executor: Executor,
    report: Report,
    folder: Folder | None,
    videos: int,
) -> Result:
    """Run the seeds that the folder does not have yet, and add up all attempts."""

    def needs_video() -> bool:
        return folder is not None and folder.kept_failures() < videos

    earlier = folder.attempts if folder else {}
    attempts = {seed: attempt for seed, attempt in earlier.items() if seed in seeds}
    missing_seeds = [seed for seed in seeds if seed not in attempts]
    report(len(attempts), len(seeds))
    if folder and folder.seed_to_repeat is not None:
        (repeated,) = runner.run_all([EpisodeJob(folder.seed_to_repeat)], executor)
        folder.check_repeated(repeated)

    # A job is made only when it is due, so that recording stops once there are enough failures.
    jobs = (EpisodeJob(seed, record=needs_video()) for seed in missing_seeds)
    for rollout in runner.run_all(jobs, executor):
        attempts[rollout.attempt.seed] = rollout.attempt
        if folder:
            folder.add(rollout, keep_failure=needs_video())
        report(len(attempts), len(seeds))

    in_order = [attempts[seed] for seed in seeds]
    conditions = runner.conditions()
    return {
        "format": FORMAT,
        **score(in_order, conditions["milestone_names"]),
        **conditions,
        "versions": library_versions(),
        "attempts": [attempt.record() for attempt in in_order],
    }
