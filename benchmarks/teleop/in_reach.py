"""Whether the operator's cue "in reach" is true.

python -m benchmarks.teleop.in_reach [--trials 60]

An expert brings its open hand to an object, which is then put at a random place near the hand. The
cue is read, the hand closes, and the arm lifts. Only a grasp that lifts the object counts.
"""

from collections import Counter

import mujoco
import numpy as np
import typer

import mate_envs
from mate_teleop.server.cues import prop_in_reach

AGENT = "robot_0"
PROP = "bottle"
_CLOSING_TICKS = 40
_LIFTING_TICKS = 45
_LIFT_RAD = 0.25
_LIFTED_M = 0.02
_OVERLAP_M = 0.003
#: The object's shift along the fingers and out of the palm, from where the expert grasps it.
_SHIFTS_M = ((-0.02, -0.03), (0.07, 0.07))


def _before_the_grasp(env, seed):
    env.reset(seed=seed)
    expert = mate_envs.expert(env)
    while env.agents:
        actions = expert.act()
        if env.layout.grip(actions[AGENT], "right") > 0.02:
            return env.get_state()
        env.advance(actions)
    raise RuntimeError("The expert never closed its hand.")


def _shift_object(env, shift_m):
    """Returns whether it is clear of the hand there."""
    axes = env.data.body(f"{AGENT}/right_wrist_yaw_link").xmat.reshape(3, 3)
    env.data.joint(PROP).qpos[:2] += axes[:2, :2] @ shift_m
    mujoco.mj_forward(env.model, env.data)
    env.simulation.sense()
    return not (env.data.contact.dist < -_OVERLAP_M).any()


def _grasp_lifts(env):
    layout = env.layout
    actions = dict(zip(env.possible_agents, env.simulation.holding_actions(), strict=True))
    height_m = env.simulation.world.position(PROP)[0, 2]
    actions[AGENT][layout.hand["right"]] = 1
    for tick in range(_CLOSING_TICKS + _LIFTING_TICKS):
        if tick == _CLOSING_TICKS:
            actions[AGENT][layout.arm["right"].start] -= _LIFT_RAD
        if env.agents:
            env.advance(actions)
    world = env.simulation.world
    is_higher = world.position(PROP)[0, 2] > height_m + _LIFTED_M
    return bool(world.held_by(PROP, AGENT)[0] and is_higher)


def outcomes(trials, seed, **options):
    """Counts the trials by (the cue said in reach, the grasp lifted the object)."""
    env = mate_envs.parallel_env("BottleRelay", **options)
    state = _before_the_grasp(env, seed)
    rng = np.random.default_rng(seed)
    counts = Counter()
    while counts.total() < trials:
        env.set_state(state)
        if _shift_object(env, rng.uniform(*_SHIFTS_M)):
            cue = prop_in_reach(env.simulation, AGENT, "right") == PROP
            counts[cue, _grasp_lifts(env)] += 1
    return counts


def main(trials: int = 60):
    for seed, kind in enumerate((None, "random", "random", "random", "unseen"), start=1):
        counts = outcomes(trials, seed, object=kind)
        with_cue = f"{counts[True, True]} of {counts[True, True] + counts[True, False]}"
        without = f"{counts[False, True]} of {counts[False, True] + counts[False, False]}"
        print(f"{kind or PROP}, seed {seed}: lifted {with_cue} with the cue, {without} without")


if __name__ == "__main__":
    typer.run(main)
