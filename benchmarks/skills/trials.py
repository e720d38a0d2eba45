"""Runs one trial of a skill, and watches the robot's contacts and torques meanwhile."""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

import mujoco
import numpy as np

import mate_envs
from benchmarks.skills import boxes, fingers, low
from benchmarks.skills.parts import ROBOT, Trial
from mate_envs import authoring as mate
from mate_envs.base.arrays import Array
from mate_envs.base.errors import unknown
from mate_envs.robot import g1
from mate_envs.tasks.registry import all_tasks

TRIALS: dict[str, Callable[[np.random.Generator], Trial]] = {
    sample.__name__: sample
    for sample in (
        low.bottle_from_floor,
        low.can_from_floor,
        low.bottle_to_floor,
        low.shelf_to_shelf,
        boxes.box_from_floor,
        boxes.box_from_table,
        fingers.pinch_cube,
        fingers.press_button,
    )
}
_TASK = "benchmarks/Skill-v0"
_SAMPLE_STREAM = 7  # the starts sample from the seed alone


class Attempt(NamedTuple):
    """One episode.

    Attributes:
        outcome: `"success"`, or the failure.
        reached: Whether each milestone was reached, by its name.
        seconds: The simulated time.
        arm_touched_leg: Whether any part of an arm ever touched a leg.
        torque_shares: The peak torque of each of the 29 body joints, as a share of its limit.
    """

    outcome: str
    reached: dict[str, bool]
    seconds: float
    arm_touched_leg: bool
    torque_shares: Array


def _sample(trial: str, sample: int) -> Trial:
    if trial not in TRIALS:
        raise unknown("trial", trial, TRIALS)
    return TRIALS[trial](np.random.default_rng([sample, _SAMPLE_STREAM]))


def _declare(trial: str = "bottle_from_floor", sample: int = 0) -> mate.Task:
    return _sample(trial, sample).task


def _worker(me: mate.Robot) -> Iterator[None]:
    trial = str(me.options["trial"])
    sample = int(str(me.options["sample"]))
    yield from _sample(trial, sample).script(me)


def trial_env(trial: str, seed: int, **options: object) -> mate_envs.TeamEnv:
    """Returns the environment at the start of one `trial`, by default with the URDF's torques."""
    if all(entry.id != _TASK for entry in all_tasks()):
        mate_envs.register_task(_TASK, _declare, expert={"worker": _worker})
    options = {"torque_limits": "urdf"} | options
    env = mate_envs.parallel_env(_TASK, trial=trial, sample=seed, **options)
    env.reset(seed=seed)
    return env


def _geoms_of(model: mujoco.MjModel, *words: str) -> Array:
    """Whether each geom is on a link of the robot that has one of the words in its name."""
    links = [model.body(body).name for body in model.geom_bodyid]
    return np.array([link.startswith(ROBOT) and any(w in link for w in words) for link in links])


def attempt(trial: str, seed: int, options: Mapping[str, object] | None = None) -> Attempt:
    """Let the script play one seed."""
    env = trial_env(trial, seed, **(options or {}))
    expert = mate_envs.expert(env)
    model = env.simulation.model
    is_arm = _geoms_of(model, "shoulder", "elbow", "wrist", "hand")
    is_leg = _geoms_of(model, "hip", "knee", "ankle")
    dofs = env.simulation.index.joint_qvel[0, g1.BODY]
    peaks_nm = np.zeros(len(dofs))
    arm_touched_leg = False
    while env.agents:
        env.advance(expert.act())
        pairs = env.data.contact.geom
        arm_touched_leg |= bool((is_arm[pairs].any(axis=1) & is_leg[pairs].any(axis=1)).any())
        peaks_nm = np.maximum(peaks_nm, np.abs(env.data.qfrc_actuator[dofs]))
    info = env.info()
    reached = {rule.name: info["milestone"] > n for n, rule in enumerate(env.task.milestones)}
    shares = peaks_nm / model.jnt_actfrcrange[model.dof_jntid[dofs], 1]
    return Attempt(info["failure"] or "success", reached, env.data.time, arm_touched_leg, shares)
