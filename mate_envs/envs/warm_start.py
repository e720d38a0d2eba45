"""Starts an episode part of the way through, by letting the experts play until then.

No state is made up.
"""

import numpy as np

from mate_envs.base.clock import TICK_HZ
from mate_envs.base.errors import MateError
from mate_envs.drivers.experts.driver import Expert
from mate_envs.drivers.interface import DriverContext

_TRIES = 5
_SEEDS = 2**64  # a later try takes a seed beyond those that a user can give


def play_until(env: DriverContext, milestone: int) -> dict[str, object]:
    """Let the experts play. Where they fail, they try again from another start.

    Args:
        env: The environment. The starts follow from its `episode_seed`.
        milestone: How many milestones they are to reach.

    Returns:
        The state of each robot's expert at that moment.
    """
    simulation = env.simulation
    last_tick = env.task.time_limit_s * TICK_HZ
    for attempt in range(_TRIES):
        simulation.reset(env.episode_seed + attempt * _SEEDS)
        experts = {agent: Expert(env, agent) for agent in env.task.agents}
        while simulation.tick < last_tick and not simulation.ended:
            simulation.step(np.array([expert.act({}) for expert in experts.values()]))
            if simulation.milestone == milestone:
                return {agent: expert.get_state() for agent, expert in experts.items()}
    raise MateError(
        f"The experts did not reach milestone {milestone} of {env.entry.id} in {_TRIES} tries."
    )
