"""Starts an episode part-way through, by letting the experts play until then. No state is made up."""

from typing import TYPE_CHECKING, Any

import numpy as np

from mate_envs.base.clock import TICK_HZ
from mate_envs.base.errors import MateError
from mate_envs.drivers.interface import resolve_driver

if TYPE_CHECKING:
    from mate_envs.envs.parallel import TeamEnv

_TRIES = 5


def play_until(env: "TeamEnv", milestone: int) -> dict[str, Any]:
    """Step the simulation until that many milestones are reached, and return the experts' states.

    Where the experts fail, they try again from another start that follows from the seed.
    """
    simulation, progress = env.simulation, env.simulation.progress
    for attempt in range(_TRIES):
        simulation.reset(env.episode_seed + (attempt << 64))
        experts = {agent: resolve_driver("expert", env, agent) for agent in env.possible_agents}
        while simulation.tick < env.task.time_limit_s * TICK_HZ and not progress.terminated[0]:
            simulation.step(np.array([expert.act({}) for expert in experts.values()]))
            if progress.milestone[0] == milestone:
                return {agent: expert.get_state() for agent, expert in experts.items()}
    raise MateError(
        f"The experts did not reach milestone {milestone} of {env.entry.id} in {_TRIES} tries."
    )
