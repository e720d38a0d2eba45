"""A session's environment, its drivers in practice, and the seeds that it goes through."""

import itertools
from collections.abc import Iterator, Mapping

from mate_data.store.episode_store import EpisodeStore
from mate_data.store.statistics import drivers_of
from mate_envs.base.clock import TICK_HZ
from mate_envs.base.errors import InputError
from mate_envs.base.options import number, whole_number
from mate_envs.base.seeds import MAX_TRAINING_SEED
from mate_envs.drivers.group import DriverGroup
from mate_envs.drivers.interface import DriverLike
from mate_envs.envs.parallel import TeamEnv
from mate_envs.tasks.registry import find_task
from mate_teleop.session.operator import Operator

MAX_TIME_LIMIT_S = 600
_TIME_LIMIT_FACTOR = 3  # operators are slower than the experts that a task's limit is made for
_FIXED_OPTIONS = ("control_hz", "max_cycles", "render_mode")
_MAX_BAD_STARTS_IN_A_ROW = 20


def make_env(task: str, options: Mapping[str, object], time_limit_s: float | None) -> TeamEnv:
    """Make a session's environment.

    Args:
        task: The task's name.
        options: For the task and the environment.
        time_limit_s: Of an episode. None gives three times the task's.

    Returns:
        An environment that steps at 50 Hz.
    """
    for name in _FIXED_OPTIONS:
        if name in options:
            raise InputError(
                f"A teleoperated session has no option {name}. "
                "It runs at 50 Hz, and has --time-limit."
            )
    if time_limit_s is None:
        entry = find_task(task)
        task_options = {name: value for name, value in options.items() if name in entry.defaults}
        task_limit_s = entry.task(task_options).time_limit_s
        time_limit_s = min(MAX_TIME_LIMIT_S, _TIME_LIMIT_FACTOR * task_limit_s)
    ticks = round(number("time limit", time_limit_s, 1, MAX_TIME_LIMIT_S) * TICK_HZ)
    env = TeamEnv(task, **options, max_cycles=ticks)
    if not env.layout.has_walker:
        env.close()
        raise InputError(
            f"Teleoperation needs a walker, and action_mode={env.layout.mode!r} has none. "
            "Use action_mode=standard or action_mode=whole_body."
        )
    env.takes_snapshots = False  # so experts keep no past states
    return env


def practice_drivers(env: TeamEnv, operators: Mapping[str, Operator]) -> DriverGroup:
    """Returns drivers for `env`: the `operators` go on from their robots' poses, others stand."""
    standing = env.layout.ready()
    drivers: dict[str, DriverLike] = {}
    for agent, action in zip(env.possible_agents, env.simulation.holding_actions(), strict=True):
        operator = operators.get(agent)
        if operator is None:
            drivers[agent] = lambda observation: standing
        else:
            operator.retargeter.restart(action)
            drivers[agent] = operator
    return DriverGroup(env, env.possible_agents, drivers)


def _teleoperated_seeds(store: EpisodeStore, task_id: str) -> set[int | None]:
    seeds = set()
    for summary in store.summaries().values():
        if summary.task != task_id:
            continue
        if any(driver.get("name") == "teleop" for driver in drivers_of(summary).values()):
            seeds.add(summary.provenance.get("seed"))
    return seeds


def fresh_seeds(env: TeamEnv, store: EpisodeStore, first: int) -> Iterator[int]:
    """Go through the scenes that are left to record.

    Args:
        env: It is reset with each seed, to check that nothing overlaps at the start.
        store: Seeds that operators have recorded into it are skipped.
        first: The seed to begin with.

    Yields:
        Training seeds, without end. The seeds above those are left to evaluation.
    """
    recorded = _teleoperated_seeds(store, env.entry.id)
    bad_starts = 0
    for count in itertools.count(whole_number("seed", first, 0, MAX_TRAINING_SEED)):
        seed = count % (MAX_TRAINING_SEED + 1)
        if seed in recorded:
            continue
        try:
            env.begin(seed)
        except InputError:
            bad_starts += 1
            if bad_starts >= _MAX_BAD_STARTS_IN_A_ROW:
                raise
        else:
            bad_starts = 0
            yield seed
