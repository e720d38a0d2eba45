"""Simulates a source again, in a changed scene or at another pace."""

import json
import math
from collections.abc import Iterator, Mapping
from contextlib import closing
from typing import NamedTuple

import mujoco
import numpy as np

from mate_data.augment.clock import USABLE_TIME, Clock, Timing
from mate_data.augment.follower import Follower
from mate_data.augment.reference import Reference, Trajectory
from mate_data.augment.shifts import Shifts
from mate_data.episode.joint_episode import JointEpisode
from mate_data.playback.rebuild import (
    check_unedited,
    entry_of,
    environment,
    rebuild_options,
    task_of,
)
from mate_data.recording.recorder import Recorder
from mate_data.recording.state_log import as_one_batch
from mate_envs.base.arrays import yaw_quat
from mate_envs.base.clock import TICK_HZ
from mate_envs.drivers.group import DriverGroup
from mate_envs.envs.parallel import TeamEnv

#: The failure of a rerun in which no clock moves any more, also at the end of the source.
STALLED = "stalled"
_STALLED_AFTER_S = 8
#: A raised time limit is at least this many times as long as the source.
_RAISED_LIMIT = 1.5


def time_limit_s(source: JointEpisode) -> float:
    """Choose the time limit of a variant.

    Args:
        source: The episode that it is made from.

    Returns:
        The task's limit in seconds. For a source that leaves no room in that, as an operator's
        may, a multiple of it.
    """
    limit_s = task_of(source).time_limit_s
    if source.duration_s <= USABLE_TIME * limit_s:
        return limit_s
    return limit_s * math.ceil(_RAISED_LIMIT * source.duration_s / limit_s)


def shifted_start(episode: JointEpisode, shifts: Shifts) -> TeamEnv:
    """Rebuild the start of an episode, with some things elsewhere.

    Args:
        episode: A simulated episode.
        shifts: How its things are moved.

    Returns:
        This thread's environment for the episode's task and options, ready to step.
    """
    check_unedited(episode)
    options = rebuild_options(episode)
    options["max_cycles"] = math.ceil(time_limit_s(episode) * TICK_HZ)
    env = environment(entry_of(episode.task).id, json.dumps(options))

    start = {name: stack[0] for name, stack in episode.snapshots.items()}
    randomization = episode.provenance.get("variation", {})
    env.start_from(randomization, start, episode.provenance["seed"])

    world = env.simulation.world
    for name, shift in shifts.items():
        quat = np.zeros(4)
        mujoco.mju_mulQuat(quat, yaw_quat(shift.turn), world.quat(name)[0])
        env.simulation.place(name, shift.points(world.position(name)[0]), quat)
    env.simulation.sense()
    return env


class Rerun(NamedTuple):
    """The result of `follow`.

    Attributes:
        failure: Why the task was not done, or `""`.
        episode: The recording, if one was asked for.
        trajectory: Likewise, the states that it went through.
    """

    failure: str
    episode: JointEpisode | None = None
    trajectory: Trajectory | None = None


def follow(
    env: TeamEnv,
    reference: Reference,
    shifts: Shifts,
    timings: Mapping[str, Timing],
    record_as: str | None = None,
) -> Rerun:
    """Let followers drive every robot until the episode ends or stalls.

    Args:
        env: The result of `shifted_start`.
        reference: The source.
        shifts: The shifts that the followers know of.
        timings: By robot. One that is left out keeps the source's timing.
        record_as: The id of the recording. Without one, nothing is recorded.

    Returns:
        The outcome, and the recording.
    """
    clocks = {
        agent: Clock(reference, agent, timings.get(agent, Timing())) for agent in reference.agents
    }
    followers = {agent: Follower(env, agent, reference, shifts, clocks) for agent in clocks}
    drivers = DriverGroup(env, env.possible_agents, followers)
    ticks = _ticks(env, drivers, clocks)
    if not record_as:
        for _ in ticks:
            pass
        return Rerun(_failure(env))

    descriptions = {agent: follower.describe() for agent, follower in followers.items()}
    recorded: list[JointEpisode] = []
    with closing(Recorder(env, descriptions, lambda: record_as, recorded.append)) as recorder:
        recorder.on_start()
        states = [env.simulation.world.arrays]
        states += [env.simulation.world.arrays for _ in ticks]
    trajectory = Trajectory(env.simulation.scene, as_one_batch(states))
    return Rerun(_failure(env), recorded[0], trajectory)


def _failure(env: TeamEnv) -> str:
    return STALLED if env.agents else env.info()["failure"]


def _ticks(env: TeamEnv, drivers: DriverGroup, clocks: Mapping[str, Clock]) -> Iterator[None]:
    """Run the episode, and yield after each tick."""
    progress = 0.0
    stalled_ticks = 0
    while env.agents and stalled_ticks < _STALLED_AFTER_S * TICK_HZ:
        env.advance({}, drivers)
        progress_before = progress
        progress = sum(clock.t for clock in clocks.values())
        stalled_ticks = 0 if progress > progress_before else stalled_ticks + 1
        yield
