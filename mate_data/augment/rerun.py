"""Simulates a recording again, in a changed scene or at another pace."""

import json
import math
from collections.abc import Mapping
from contextlib import closing
from typing import NamedTuple

import mujoco
import numpy as np

from mate_data.augment.clock import USABLE_TIME, Clock, Timing
from mate_data.augment.follower import Follower
from mate_data.augment.reference import Reference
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
from mate_envs.base.arrays import yaw_quat
from mate_envs.base.clock import TICK_HZ
from mate_envs.drivers.group import DriverGroup
from mate_envs.envs.parallel import TeamEnv

#: The failure of a rerun in which no clock has moved for ``_PATIENCE_S``, or that ran out of recording.
STALLED = "stalled"
_PATIENCE_S = 8


def time_limit_s(episode: JointEpisode) -> float:
    """The task's, or a multiple of it for a recording that leaves no room in that, as an operator's may."""
    limit_s = task_of(episode).time_limit_s
    return (
        limit_s
        if episode.duration_s <= USABLE_TIME * limit_s
        else limit_s * math.ceil(1.5 * episode.duration_s / limit_s)
    )


def staged(episode: JointEpisode, shifts: Shifts) -> TeamEnv:
    """An environment at the episode's start, with these things elsewhere."""
    check_unedited(episode)
    options = rebuild_options(episode) | {"max_cycles": math.ceil(time_limit_s(episode) * TICK_HZ)}
    env = environment(entry_of(episode.task).id, json.dumps(options))
    provenance, start = (
        episode.provenance,
        {name: stack[0] for name, stack in episode.snapshots.items()},
    )
    env.start_from(provenance.get("variation", {}), start, provenance["seed"])
    world, quat = env.simulation.world, np.zeros(4)
    for name, shift in shifts.items():
        mujoco.mju_mulQuat(quat, yaw_quat(shift.turn), world.quat(name)[0])
        env.simulation.place(name, shift.points(world.position(name)[0]), quat)
    env.simulation.sense()
    return env


class Rerun(NamedTuple):
    #: ``""`` if the task was done.
    failure: str
    episode: JointEpisode | None


def follow(
    env: TeamEnv,
    reference: Reference,
    shifts: Shifts,
    timings: Mapping[str, Timing],
    record_as: str | None = None,
) -> Rerun:
    """Let followers drive a ``staged`` environment until the episode ends."""
    clocks: dict[str, Clock] = {}
    followers = {
        a: Follower(env, a, reference, shifts, timings.get(a, Timing()), clocks)
        for a in reference.agents
    }
    crew, recorded = DriverGroup(env, env.possible_agents, followers), list[JointEpisode]()
    descriptions = {agent: follower.describe() for agent, follower in followers.items()}
    with closing(Recorder(env, descriptions, lambda: record_as or "", recorded.append)) as recorder:
        if record_as:
            recorder.on_start()
        reached, waited = 0.0, 0
        while env.agents and waited < _PATIENCE_S * TICK_HZ:
            env.advance({}, crew)
            before, reached = reached, sum(clock.row for clock in clocks.values())
            waited = 0 if reached > before else waited + 1
    return Rerun(
        STALLED if env.agents else env.info()["failure"], recorded[0] if recorded else None
    )
