"""What `get_state` returns."""

from collections.abc import Mapping
from typing import NotRequired, TypedDict

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.base.json_types import JsonObject
from mate_envs.drivers.group import GroupState
from mate_envs.scene.randomization import Randomization
from mate_envs.sim.simulation import ScenePose, Snapshot


class EnvSnapshot(TypedDict):
    """All that one environment needs to go on from a moment, in this version of MATE."""

    #: The task's id, and the options that decide what happens in an episode.
    task: tuple[str, JsonObject]
    randomization: Randomization
    simulation: Snapshot
    #: The forces that the user applies.
    forces: Mapping[str, Array]
    #: The robots that are still acting. There are none once the episode has ended.
    agents: list[str]
    episode_seed: int
    start_milestone: int
    first_tick: int
    #: Gives the seeds of the resets that are given none.
    seeds: np.random.Generator
    np_random: np.random.Generator
    #: The moment whose images `image_every` repeats.
    held_pose: ScenePose | None
    partners: GroupState
    #: The states of the caller's experts, by robot.
    experts: Mapping[str, object]
    #: A Gymnasium view's own generator, and its seed.
    view_random: NotRequired[tuple[np.random.Generator | None, int | None]]
