"""How often one grasp, without a second try, lifts the bottle when the wrist is off its target.

    python -m benchmarks.grasp

A standing robot reaches for the bottle on a table. The hand's goal is moved by up to 2 cm along
each axis and turned by up to 15 degrees about each axis. All six errors are sampled uniformly. A
try counts if the bottle is then held clear of the table for a second. Slip is how far the bottle
moves in the hand during a minute of stepping on the spot.
"""

import functools

import numpy as np
import typer
from scipy.spatial.transform import Rotation

from mate_data.jobs.executor import Executor
from mate_envs.base.clock import TICK_HZ, TICK_S
from mate_envs.base.pose import Pose
from mate_envs.drivers.experts.grasping import grasp_pose
from mate_envs.drivers.experts.handling import grasp, raised, stance
from mate_envs.drivers.experts.robot import HandPose, Robot
from mate_envs.drivers.experts.skills import Skill, pause, reach
from mate_envs.drivers.experts.style import Style
from mate_envs.scene.build import build_scene
from mate_envs.scene.props import Bottle, Table
from mate_envs.scene.room import Room
from mate_envs.sim.role import Role
from mate_envs.sim.rule import Rule
from mate_envs.sim.simulation import Simulation, single_simulation
from mate_envs.sim.start import Start, around
from mate_envs.sim.task import Task

OFF_M = 0.02
OFF_DEG = 15


@functools.cache
def _simulation(side: str) -> Simulation:
    x, y, _ = stance(np.zeros(2), 0, side)
    held = Rule("held", lambda world: world.lifted_by("bottle", "robot_0", above="table"), hold_s=1)
    task = Task(
        roles=[Role("lifter", "Lift the bottle.")],
        props=[Room(), Table("table", Pose(0, 0, 0)), Bottle()],
        starts={
            "robot_0": Start(around(x, 0), around(y, 0)),
            "bottle": Start((0, 0), (0, 0), z=0.78),
        },
        milestones=[held],
        failures=[],
        time_limit_s=10,
    )
    return single_simulation(task, build_scene(task.agents, task.props))


def _script(me: Robot, side: str, error: np.ndarray) -> Skill:
    """Grasp and lift. `error` has three offsets and three angles, each from -1 to 1."""
    yield from pause(me, 0.2)
    exact = grasp_pose(me, me.position("bottle/grip"), side)
    turn = Rotation.from_euler("xyz", OFF_DEG * error[3:], degrees=True).as_matrix()
    goal = HandPose(exact.position + OFF_M * error[:3], exact.rotation @ turn)
    yield from grasp(me, side, goal)
    yield from reach(me, side, raised(goal, 0.1))
    yield from pause(me, 1.2)


def lifts(side: str, seed: int, scale: float = 1.0) -> bool:
    """Whether one try succeeds. `scale` multiplies the errors."""
    simulation = _simulation(side)
    simulation.reset(0)
    first_action = simulation.holding_actions()[0]
    me = Robot("robot_0", simulation.task, np.random.default_rng(0), first_action)
    me.model = simulation.model
    me.look(simulation.world, TICK_S, Style())
    error = scale * np.random.default_rng(seed).uniform(-1, 1, 6)
    for _ in _script(me, side, error):
        simulation.step(me.command()[None])
        me.look(simulation.world, TICK_S, Style())
    return bool(simulation.succeeded and me.holds("bottle", side))


def _forward_speed(tick: int) -> float:
    """Back away from the table for 3 s. Then step slowly, and change direction every 2 s."""
    if tick < 3 * TICK_HZ:
        return -0.2
    period = tick // (2 * TICK_HZ)
    return 0.06 if period % 2 == 0 else -0.06


def slip_m(side: str, seed: int, seconds: float = 60) -> float:
    """How far the bottle moves in the hand while the robot steps."""
    if not lifts(side, seed, scale=0.25):
        raise SystemExit(
            f"The {side} hand missed the bottle on seed {seed}, so there is no slip to measure."
        )
    simulation = _simulation(side)
    hand = f"robot_0/{side}_hand"
    before = simulation.world.relative("bottle/grip", hand)
    actions = simulation.holding_actions()
    for tick in range(round(TICK_HZ * seconds)):
        actions[0, 0] = _forward_speed(tick)
        simulation.step(actions)
    after = simulation.world.relative("bottle/grip", hand)
    return float(np.linalg.norm(after - before))


def main(
    tries: int = 200, scale: float = 1.0, slips: int = 5, slip_seconds: float = 60, workers: int = 2
) -> None:
    for side in ("left", "right"):
        try_lift = functools.partial(lifts, side, scale=scale)
        lifted = sum(Executor(workers).map(try_lift, range(tries)))
        measure_slip = functools.partial(slip_m, side, seconds=slip_seconds)
        slip_mm = 1e3 * np.mean(list(Executor(workers).map(measure_slip, range(slips))))
        print(
            f"{side} hand: {lifted}/{tries}; slip {slip_mm:.1f} mm, the mean of {slips} grasps",
            flush=True,
        )


if __name__ == "__main__":
    typer.run(main)
