"""How often one grasp, without a second try, lifts the bottle when the wrist is off its mark.

A standing robot reaches for the bottle on a table. The hand's goal is moved by up to 2 cm along each axis and
turned by up to 15 degrees about each axis, all six drawn uniformly. A try counts if the bottle is then held
clear of the table for a second. Slip is how far the bottle moves in the hand during a minute of stepping on the spot.

    python -m benchmarks.grasp
"""

import functools

import numpy as np
import typer
from scipy.spatial.transform import Rotation

from mate_data.jobs.executor import Executor
from mate_envs.base.pose import Pose
from mate_envs.drivers.experts.handling import grasp, grasp_pose, raised, stance
from mate_envs.drivers.experts.robot import HandPose, Robot
from mate_envs.drivers.experts.skills import Skill, pause, reach
from mate_envs.drivers.experts.style import Style
from mate_envs.scene.build import build_mjcf
from mate_envs.scene.props import Bottle, Table
from mate_envs.scene.room import Room
from mate_envs.sim.simulation import Simulation, single_simulation
from mate_envs.sim.task import Role, Rule, Start, Task, around

OFF_M, OFF_DEG = 0.02, 15


@functools.cache
def _simulation(side: str) -> Simulation:
    x, y, _ = stance(np.zeros(2), 0, side)
    task = Task(
        roles=[Role("lifter", "Lift the bottle.")],
        props=[Room(), Table("table", Pose(0, 0, 0)), Bottle()],
        starts={
            "robot_0": Start(around(x, 0), around(y, 0)),
            "bottle": Start((0, 0), (0, 0), z=0.78),
        },
        milestones=[
            Rule(
                "held", lambda world: world.lifted_by("bottle", "robot_0", above="table"), hold_s=1
            )
        ],
        failures=[],
        time_limit_s=10,
    )
    return single_simulation(task, build_mjcf(task.agents, task.props))


def _script(me: Robot, side: str, error: np.ndarray) -> Skill:
    yield from pause(me, 0.2)
    mark = grasp_pose(me, me.position("bottle/grip"), side)
    turn = Rotation.from_euler("xyz", OFF_DEG * error[3:], degrees=True).as_matrix()
    goal = HandPose(mark.position + OFF_M * error[:3], mark.rotation @ turn)
    yield from grasp(me, side, goal)
    yield from reach(me, side, raised(goal, 0.1))
    yield from pause(me, 1.2)


def lifts(side: str, seed: int, scale: float = 1.0) -> bool:
    simulation = _simulation(side)
    simulation.reset(0)
    me = Robot(
        "robot_0", simulation.task, np.random.default_rng(0), simulation.holding_actions()[0]
    )
    me.look(simulation.world, 0.02, Style())
    for _ in _script(me, side, scale * np.random.default_rng(seed).uniform(-1, 1, 6)):
        simulation.step(me.command()[None])
        me.look(simulation.world, 0.02, Style())
    return bool(simulation.succeeded and me.holds("bottle", side))


def slip_m(side: str, seed: int, seconds: float = 60) -> float:
    if not lifts(side, seed, scale=0.25):
        raise SystemExit(
            f"The {side} hand missed the bottle on seed {seed}, so there is no slip to measure."
        )
    simulation = _simulation(side)
    actions, start = (
        simulation.holding_actions(),
        simulation.world.relative("bottle/grip", f"robot_0/{side}_hand"),
    )
    for tick in range(round(50 * seconds)):
        actions[0, 0] = (
            -0.2 if tick < 150 else 0.06 * (-1) ** (tick // 100)
        )  # first away from the table
        simulation.step(actions)
    return float(
        np.linalg.norm(simulation.world.relative("bottle/grip", f"robot_0/{side}_hand") - start)
    )


def main(
    tries: int = 200, scale: float = 1.0, slips: int = 5, slip_seconds: float = 60, workers: int = 2
) -> None:
    for side in ("left", "right"):
        lifted = sum(
            Executor(workers).map(functools.partial(lifts, side, scale=scale), range(tries))
        )
        slipped_m = list(
            Executor(workers).map(
                functools.partial(slip_m, side, seconds=slip_seconds), range(slips)
            )
        )
        slip_mm = 1e3 * np.mean(slipped_m)
        print(
            f"{side} hand: {lifted}/{tries}; slip {slip_mm:.1f} mm, the mean of {slips} grasps",
            flush=True,
        )


if __name__ == "__main__":
    typer.run(main)
