"""Floor maps and planned paths, checked against MuJoCo's own collisions."""

from dataclasses import dataclass
from itertools import pairwise

import mujoco
import numpy as np
import pytest

from mate_envs import InputError
from mate_envs.authoring import (
    Bed,
    Bottle,
    Doorway,
    Footprint,
    Pose,
    Role,
    Room,
    Rule,
    Start,
    Task,
    TeamTable,
    plan_path,
)
from mate_envs.base.arrays import wrap_angle, yaw_quat
from mate_envs.motion.planning.mapper import FloorMapper
from mate_envs.scene.build import build_scene
from mate_envs.sim.simulation import single_simulation

GEOM = mujoco.mjtGeom
SHAPES = (
    GEOM.mjGEOM_BOX,
    GEOM.mjGEOM_SPHERE,
    GEOM.mjGEOM_CAPSULE,
    GEOM.mjGEOM_CYLINDER,
    GEOM.mjGEOM_ELLIPSOID,
)
WEST = Pose(-3.2, 0, 0)
EAST = Pose(3.2, 0, 0)


@dataclass(frozen=True)
class Rubble:
    """Geoms of every type, turned at random, in the middle of the room."""

    seed: int
    count: int = 5
    name: str = "rubble"

    def build(self, body, spec):
        rng = np.random.default_rng(self.seed)
        for number in range(self.count):
            position = (rng.uniform(-0.9, 0.9), rng.uniform(-1.8, 1.8), 0.5)
            quat = rng.normal(size=4) if rng.random() < 0.6 else yaw_quat(rng.uniform(0, 7))
            size = rng.uniform(0.03, 0.3, 3)
            body.add_geom(type=SHAPES[number % len(SHAPES)], size=size, pos=position, quat=quat)


@dataclass(frozen=True)
class Column:
    """As wide as a robot's footprint."""

    name: str = "column"

    def build(self, body, spec):
        body.add_freejoint(name=self.name)
        body.add_geom(type=GEOM.mjGEOM_CYLINDER, size=(0.27, 0.6, 0), pos=(0, 0, 0.6))


def scene(props, **poses):
    poses = {"robot_0": Pose(-4.5, 3, 0)} | poses
    starts = {name: Start((0, 0), (0, 0), origin=pose) for name, pose in poses.items()}
    roles = [Role("idler", "Stand.") for name in poses if name.startswith("robot_")]
    never = Rule("never", lambda world: world.after(9))
    task = Task(roles, [Room(10, 7), *props], starts, [never], [], 10)
    simulation = single_simulation(task, build_scene(task.agents, task.props))
    simulation.reset(0)
    return simulation


def map_of(simulation):
    return FloorMapper(simulation.model, simulation.index).read(simulation.world)


def touches(simulation, prop, poses):
    """Whether MuJoCo finds a contact, with the prop just above the floor at any of the poses."""
    model, data = simulation.model, simulation.data
    for x, y, yaw in poses:
        simulation.place(prop, np.array([x, y, 0.02]), yaw_quat(yaw))
        mujoco.mj_kinematics(model, data)
        mujoco.mj_collision(model, data)
        if (model.body_rootid[model.geom_bodyid[data.contact.geom]] == model.body(prop).id).any():
            return True
    return False


def plan_for(simulation, prop, start, goal, *team):
    floor = map_of(simulation)
    footprint = floor.footprint(start, prop, *team)
    return plan_path(floor.without(prop, *team), footprint, start, goal)


def test_no_path_of_a_robot_or_a_load_touches_anything():
    blocked = 0
    for seed in range(8):
        table = TeamTable("table", 2, 8, length_m=1.2)
        simulation = scene([Rubble(seed), Column(), table], column=Pose(4.5, -3, 0), table=WEST)
        goal = Pose(3.2, 0.5, seed)
        path = plan_for(simulation, "table", WEST, goal)
        assert path.poses[0] == pytest.approx(WEST)
        assert goal.error_to(Pose(*path.poses[-1])) == pytest.approx(0, abs=1e-9)
        assert not touches(simulation, "table", path.poses)

        simulation.place("table", np.array([-3.5, -3, 0]), yaw_quat(0))
        simulation.sense()
        path = plan_path(map_of(simulation).without("column"), Footprint.disc(), WEST, EAST)
        assert not touches(simulation, "column", path.poses)
        assert path.length_m < 1.4 * (EAST.x - WEST.x)
        blocked += touches(simulation, "column", np.linspace(WEST, EAST, 100))
    assert blocked >= 5


def test_the_map_is_never_further_from_a_geom_than_mujoco_and_seldom_much_nearer():
    simulation = scene([Rubble(0, count=15), Column()], column=WEST)
    model, data = simulation.model, simulation.data
    rubble = map_of(simulation).only("rubble")
    geoms = np.flatnonzero(model.geom_bodyid == model.body("rubble").id)
    errors = []
    for point in np.random.default_rng(0).uniform((-3, -3), (-2, 3), (20, 2)):
        simulation.place("column", np.array([*point, 0]), yaw_quat(0))
        mujoco.mj_kinematics(model, data)
        column = model.body("column").geomadr[0]
        true = [mujoco.mj_geomDistance(model, data, column, geom, 9, None) for geom in geoms]
        errors.append(np.add(true, 0.27) - rubble.distances(point))
    assert np.min(errors) > -1e-3
    assert np.median(errors) < 0.03


def doorway_scene(opening_m, **robots):
    props = [Doorway("doorway", Pose(0, 0, 0), opening_m), TeamTable("table", 2, 8, length_m=1.2)]
    across = Pose(-2.5, 1, np.pi / 2)
    team = {"robot_0": across.moved(-1.07), "robot_1": across.moved(1.07, turn=np.pi)}
    return scene(props, table=across, **team, **robots), across


def test_a_team_turns_a_table_through_a_doorway_beside_a_robot():
    simulation, start = doorway_scene(1.3, robot_2=Pose(-0.6, 0.9, 0))
    goal = Pose(1.5, 1.8, np.pi / 2)
    path = plan_for(simulation, "table", start, goal, "robot_0", "robot_1")
    again = plan_for(simulation, "table", start, goal, "robot_0", "robot_1")
    assert np.array_equal(path.poses, again.poses)
    in_doorway = path.poses[np.abs(path.poses[:, 0]).argmin()]
    assert abs(np.sin(in_doorway[2])) < 0.7
    for agent, y in (("robot_0", -3), ("robot_1", 3)):
        simulation.place(agent, np.array([-4.5, y, 0.8]), yaw_quat(0))
    assert not touches(simulation, "table", path.poses)


@pytest.mark.parametrize(
    ("opening_m", "robots"), [(0.5, {}), (1.3, {"robot_2": Pose(0, 0, 0)})], ids=["gap", "robot"]
)
def test_there_is_no_path_through_a_doorway_that_is_too_narrow_or_taken(opening_m, robots):
    simulation, start = doorway_scene(opening_m, **robots)
    assert plan_for(simulation, "table", start, EAST, "robot_0", "robot_1") is None


def test_a_goal_may_be_at_a_wall_but_not_in_it():
    floor = map_of(scene([]))
    assert plan_path(floor, Footprint.disc(), WEST, Pose(4.85, 0, 0)) is not None
    assert plan_path(floor, Footprint.disc(), WEST, Pose(5.1, 0, 0)) is None


def test_a_bed_neither_slides_nor_reverses():
    start = Pose(-2.5, 0, 0)
    simulation = scene([Rubble(1, count=2), Bed()], bed=start.moved(-0.8))
    floor = map_of(simulation)
    footprint = floor.footprint(start, "bed", rolls=True)
    path = plan_path(floor.without("bed"), footprint, start, Pose(4, 1, 0.5))
    steps = np.array([Pose(*a).error_to(Pose(*b)) for a, b in pairwise(path.poses)])
    assert np.abs(steps[:, 1]).sum() < 0.1 * steps[:, 0].sum()
    assert -steps[:, 0].clip(max=0).sum() < 0.12
    assert not touches(simulation, "bed", [Pose(*pose).moved(-0.8) for pose in path.poses])


def test_a_path_says_what_lies_ahead():
    path = plan_path(map_of(scene([])), Footprint.disc(), WEST, EAST)
    assert path.length_m == pytest.approx(6.4)
    assert path.remaining_m(Pose(1, 0.3, 0)) == pytest.approx(2.2, abs=0.02)
    assert path.ahead_of(Pose(1, 0.3, 0), 0.5)[:2] == pytest.approx((1.5, 0), abs=0.02)
    assert wrap_angle(np.subtract(path.ahead_of(EAST, 9), EAST)) == pytest.approx(0)


def test_what_lies_on_a_load_is_left_out_with_it_but_not_what_is_below():
    props = [TeamTable("table", 2, 8), Bottle("above"), Bottle("below")]
    simulation = scene(props, table=WEST, above=WEST, below=WEST)
    simulation.place("above", np.array([WEST.x, 0, 0.72]), yaw_quat(0))
    simulation.sense()
    assert set(map_of(simulation).without("table").owners) == {"room", "robot_0", "below"}


def test_wrong_names_and_goals_are_refused():
    floor = map_of(scene([]))
    with pytest.raises(InputError, match="robot_0"):
        floor.without("robot0")
    with pytest.raises(InputError, match="cannot lead"):
        plan_path(floor, Footprint.disc(), WEST, Pose(np.nan, 0, 0))
