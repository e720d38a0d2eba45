"""A session's environment, and the seeds that it goes through."""

import itertools
from collections.abc import Iterator, Mapping
from typing import Any

from mate_data.store.episode_store import EpisodeStore
from mate_data.store.statistics import drivers_of
from mate_envs.base.clock import TICK_HZ
from mate_envs.base.errors import InputError
from mate_envs.base.options import number, whole_number
from mate_envs.base.seeds import MAX_TRAINING_SEED
from mate_envs.envs.parallel import TeamEnv
from mate_envs.tasks.registry import find_task

MAX_TIME_LIMIT_S, _SLOWER_THAN_SCRIPTS = 600, 3
_MOST_BAD_STARTS = 20


def environment(task: str, options: Mapping[str, Any], time_limit_s: float | None) -> TeamEnv:
    for name in options.keys() & {"control_hz", "max_cycles", "render_mode"}:
        raise InputError(
            f"A teleoperated session has no option {name}. It runs at 50 Hz, and has --time-limit."
        )
    if time_limit_s is None:
        entry = find_task(task)
        declared = entry.task(
            {name: value for name, value in options.items() if name in entry.defaults}
        )
        time_limit_s = min(MAX_TIME_LIMIT_S, _SLOWER_THAN_SCRIPTS * declared.time_limit_s)
    ticks = round(number("time limit", time_limit_s, 1, MAX_TIME_LIMIT_S) * TICK_HZ)
    return TeamEnv(task, **options, max_cycles=ticks)


def fresh_seeds(env: TeamEnv, store: EpisodeStore, first: int) -> Iterator[int]:
    """Those that operators have not recorded yet, and at whose start nothing overlaps. Each is tried in ``env``."""
    done = {
        summary.provenance.get("seed")
        for summary in store.summaries().values()
        if summary.task == env.entry.id
        and any(each.get("name") == "teleop" for each in drivers_of(summary).values())
    }
    bad = 0
    for count in itertools.count(whole_number("seed", first, 0, MAX_TRAINING_SEED)):
        if (seed := count % (MAX_TRAINING_SEED + 1)) in done:  # those above are left to evaluation
            continue
        try:
            env.begin(seed)
        except InputError:
            if (bad := bad + 1) >= _MOST_BAD_STARTS:
                raise
        else:
            bad = 0
            yield seed
