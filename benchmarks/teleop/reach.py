"""How near the simulated hands come to where an operator holds the controllers.

python -m benchmarks.teleop.reach [--poses 200]

A target is reachable by construction: it is where random joint angles put a hand, in front of the
body and clear of it.
"""

import mujoco
import numpy as np
import typer

import mate_envs
from mate_envs.robot import g1
from mate_teleop.retarget.arms import Arms
from mate_teleop.retarget.inverse import InverseRetargeter
from mate_teleop.retarget.retargeter import Retargeter

_MOVING_TICKS = 50
_SETTLING_TICKS = 40
_ARM_PARTS = ("hand", "wrist", "elbow", "shoulder")
#: Of the right arm's joints. The left is its mirror image.
_SPANS_RAD = np.array(
    [(-1.5, 0.8), (-1.2, -0.1), (-0.9, 0.9), (-0.9, 1.2), (-1.2, 1.2), (-0.9, 0.9), (-0.9, 0.9)]
)


def _arms_touch_something(model, data):
    mujoco.mj_fwdPosition(model, data)
    touching = [model.body(body).name for body in model.geom_bodyid[data.contact.geom].ravel()]
    return any(part in name for name in touching for part in _ARM_PARTS)


def _sample_reachable(rng, env):
    """An action with the hands apart in front of the robot, and where it puts them."""
    model = env.model
    arms = Arms()
    action = env.layout.ready()
    joints = [model.joint(f"robot_1/{name}_joint").qposadr[0] for name in g1.JOINT_NAMES[g1.ARMS]]
    posed = mujoco.MjData(model)
    posed.qpos = env.data.qpos
    while True:
        action[env.layout.arm["left"]] = rng.uniform(*_SPANS_RAD.T) * g1.ARM_MIRROR
        action[env.layout.arm["right"]] = rng.uniform(*_SPANS_RAD.T)
        arms.set_joints(action[env.layout.arms])
        left = arms.pose(0).position
        right = arms.pose(1).position
        in_front = min(left[0], right[0]) > 0.2
        apart = left[1] > 0.12 and right[1] < -0.12
        posed.qpos[joints] = action[env.layout.arms]
        if in_front and apart and not _arms_touch_something(model, posed):
            return action, [left, right]


def errors_m(poses, seed=0):
    """Returns the errors, (`poses`, 2), of the left and the right hand at poses from `seed`.

    The operator moves from one pose to the next in a second, and then holds still.
    """
    env = mate_envs.parallel_env("BottleRelay", max_cycles=10**6)
    env.reset(seed=seed)
    rng = np.random.default_rng(seed)
    input_for = InverseRetargeter(env.layout)
    retargeter = Retargeter(env.layout)
    start = env.layout.ready()
    errors = []
    for _ in range(poses):
        goal, targets = _sample_reachable(rng, env)
        for tick in range(_MOVING_TICKS + _SETTLING_TICKS):
            fraction = min(1, tick / _MOVING_TICKS)
            retargeter.observe(input_for(start + fraction * (goal - start)))
            env.advance({"robot_0": env.layout.ready(), "robot_1": retargeter.act()})
        world = env.simulation.world
        hands = [world.relative(f"robot_1/{side}_hand", "robot_1/torso")[0] for side in g1.SIDES]
        errors.append(np.linalg.norm(np.subtract(hands, targets), axis=1))
        start = goal
    return np.array(errors)


def main(poses: int = 200):
    errors_mm = 1000 * errors_m(poses).ravel()
    print(f"within 2 cm: {(errors_mm < 20).sum()} of {len(errors_mm)}")
    print(f"median, 99th percentile, worst: {np.percentile(errors_mm, [50, 99, 100]).round(1)} mm")


if __name__ == "__main__":
    typer.run(main)
