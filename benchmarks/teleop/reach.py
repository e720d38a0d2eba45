"""How near the simulated hands come to where an operator holds the controllers.

python -m benchmarks.teleop.reach [--poses 200]

A target is reachable by construction: it is where random joint angles put a hand, in front of the body and clear of it.
"""

import mujoco
import numpy as np
import typer

import mate_envs
from mate_envs.robot import g1
from mate_envs.robot.actions import STANDARD
from mate_teleop.retarget.arms import Arms
from mate_teleop.retarget.inverse import InverseRetargeter
from mate_teleop.retarget.retargeter import Retargeter

_MOVING_TICKS, _SETTLING_TICKS = 50, 40
#: Of the right arm's joints. The left is its mirror image.
_SPANS_RAD = np.array(
    [(-1.5, 0.8), (-1.2, -0.1), (-0.9, 0.9), (-0.9, 1.2), (-1.2, 1.2), (-0.9, 0.9), (-0.9, 0.9)]
)


def reachable(rng, model, data):
    """An action whose arms touch nothing and whose hands are apart, in front of the robot."""
    arms, action = Arms(), STANDARD.ready()
    joints = [model.joint(f"robot_1/{name}_joint").qposadr[0] for name in g1.JOINT_NAMES[g1.ARMS]]
    posed = mujoco.MjData(model)
    posed.qpos = data.qpos
    while True:
        action[STANDARD.arms] = np.concatenate(
            [rng.uniform(*_SPANS_RAD.T) * mirror for mirror in (g1.ARM_MIRROR, 1)]
        )
        arms.set_joints(action[STANDARD.arms])
        left, right = (arms.pose(hand).position for hand in range(2))
        if min(left[0], right[0]) > 0.2 and left[1] > 0.12 > -0.12 > right[1]:
            posed.qpos[joints] = action[STANDARD.arms]
            mujoco.mj_fwdPosition(model, posed)
            touching = [
                model.body(body).name for body in model.geom_bodyid[posed.contact.geom].ravel()
            ]
            if not any(
                part in name for name in touching for part in ("hand", "wrist", "elbow", "shoulder")
            ):
                return action, [left, right]


def errors_m(poses, seed=0):
    """The operator moves from one pose to the next in a second, and holds still. Rows of left and right."""
    env, rng = mate_envs.parallel_env("BottleRelay", max_cycles=10**6), np.random.default_rng(seed)
    env.reset(seed=seed)
    input_for, retargeter, before, errors = (
        InverseRetargeter(STANDARD),
        Retargeter(STANDARD),
        STANDARD.ready(),
        [],
    )
    for _ in range(poses):
        goal, targets = reachable(rng, env.model, env.data)
        for tick in range(_MOVING_TICKS + _SETTLING_TICKS):
            retargeter.observe(input_for(before + min(1, tick / _MOVING_TICKS) * (goal - before)))
            env.advance({"robot_0": STANDARD.ready(), "robot_1": retargeter.act()})
        hands = [
            env.simulation.world.relative(f"robot_1/{side}_hand", "robot_1/torso")[0]
            for side in g1.SIDES
        ]
        errors.append(np.linalg.norm(np.subtract(hands, targets), axis=1))
        before = goal
    return np.array(errors)


def main(poses: int = 200):
    errors_mm = 1000 * errors_m(poses).ravel()
    print(f"within 2 cm: {(errors_mm < 20).sum()} of {len(errors_mm)}")
    print(f"median, 99th percentile, worst: {np.percentile(errors_mm, [50, 99, 100]).round(1)} mm")


if __name__ == "__main__":
    typer.run(main)
