"""Milestones in any order, containers, and starts that depend on each other."""

from dataclasses import dataclass, replace
from itertools import permutations

import numpy as np
import pytest

from mate_envs import InputError
from mate_envs.authoring import (
    Cube,
    Pose,
    Role,
    Room,
    Rule,
    Spot,
    Start,
    Task,
    add_inside,
    any_order,
    unless_over,
)
from mate_envs.base.arrays import yaw_quat
from mate_envs.observations.privileged import PrivilegedState
from mate_envs.scene.build import build_scene
from mate_envs.scene.containers import open_box
from mate_envs.sim.simulation import single_simulation
from mate_envs.sim.start import extent_of, sample_starts

FAR = Start((2, 2), (0, 0))
NEVER = Rule("never", lambda world: world.after(99))


def simulate(props, starts, milestones=(NEVER,), dense=False):
    starts = {"robot_0": Start((-1, -1), (0, 0)), **starts}
    task = Task([Role("idler", "Stand.")], [Room(), *props], starts, milestones, [], 10)
    simulation = single_simulation(task, build_scene(task.agents, task.props), dense=dense)
    simulation.reset(0)
    return simulation


def put(simulation, name, *position):
    simulation.place(name, np.array(position), yaw_quat(0))
    simulation.sense()


def stand(simulation, ticks):
    return sum(simulation.step(simulation.holding_actions()) for _ in range(ticks))


def visit(name):
    """The milestone that the mark `name` is at the room's origin."""

    def distance(world):
        return world.distance(name, "room")

    return Rule(name, lambda world: distance(world) < 0.1, hold_s=0.1, distance=distance)


@pytest.fixture
def visits():
    marks = [Spot(name, (1, 0, 0)) for name in "abc"]
    return lambda **options: simulate(
        marks, dict.fromkeys("abc", FAR), any_order("visited", *map(visit, "abc")), **options
    )


def done(simulation):
    privileged = PrivilegedState(simulation.index, simulation.task)
    values = privileged.per_robot(simulation.world, simulation.batch.progress.clocks)[0, 0]
    entries = dict(zip(privileged.names["robot_0"], values, strict=True))
    return {name for name in "abc" if entries[f"{name}.done"]}


def test_every_order_succeeds_and_a_rule_counts_once(visits):
    simulation = visits()
    for order in permutations("abc"):
        simulation.reset(0)
        for count, name in enumerate(order, 1):
            assert not simulation.succeeded
            put(simulation, name, 0, 0, 0)
            assert stand(simulation, 12) == 1
            assert done(simulation) == set(order[:count])
            put(simulation, name, 2, 0, 0)
        assert simulation.succeeded
    assert simulation.task.milestones[1].name == "visited_2_of_3"


def test_two_rules_cannot_share_one_hold(visits):
    simulation = visits()
    for name in "abab":
        put(simulation, name, 0, 0, 0)
        stand(simulation, 4)
        put(simulation, name, 2, 0, 0)
    assert simulation.milestone == 0


def test_a_snapshot_remembers_which_rules_are_done(visits):
    simulation = visits()
    put(simulation, "b", 0, 0, 0)
    put(simulation, "c", 0, 0, 0)
    stand(simulation, 8)
    other = visits()
    other.restore(simulation.snapshot())
    assert done(other) == {"b"}
    stand(other, 2)
    assert done(other) == {"b", "c"}


def test_the_dense_reward_leads_to_the_nearest_rule_that_is_not_done(visits):
    simulation = visits(dense=True)
    put(simulation, "a", 0, 0, 0)
    stand(simulation, 6)
    put(simulation, "a", 1, 0, 0)
    assert stand(simulation, 1) == 0
    put(simulation, "b", 1, 0, 0)
    assert stand(simulation, 1) == pytest.approx(1 / 2 - 1 / 3)


@pytest.mark.parametrize("rules", [(), ([NEVER],), (NEVER, NEVER), any_order("inner", NEVER)])
def test_a_wrong_set_is_refused(rules):
    with pytest.raises(InputError, match=r"some Rules|different names"):
        any_order("set", *rules)


def test_a_rule_in_two_sets_is_refused_since_the_second_set_could_never_finish():
    shared = visit("a")
    for second in ([shared], [shared, visit("b")]):
        milestones = [*any_order("there", shared), *any_order("back", *second)]
        with pytest.raises(InputError, match="also in another any_order"):
            simulate([], {}, milestones)


def test_a_list_in_place_of_its_items_or_the_reverse_is_named():
    with pytest.raises(InputError, match=r"Unpack it with \*"):
        simulate([[Cube("a"), Cube("b")]], {})
    with pytest.raises(InputError, match=r"Unpack a list of them with \*"):
        unless_over("bin", "can", [NEVER])
    with pytest.raises(InputError, match="milestones must be a list"):
        simulate([], {}, NEVER)
    with pytest.raises(InputError, match=r"list of names, such as \['can'\]"):
        simulate([], {}).world.count_inside("can", "bin")


@dataclass(frozen=True)
class Tub:
    name: str
    is_round: bool

    def build(self, body, spec):
        body.add_freejoint(name=self.name)
        if self.is_round:
            body.add_geom(size=(0.01, 0, 0))
            add_inside(body, self.name, (0, 0, 0.01), (0.19, 0, 0.19))
        else:
            open_box(body, self.name, (0.4, 0.2, 0.2), 0.01, (1, 1, 1), mass_kg=2)


@pytest.mark.parametrize("is_round", [False, True])
def test_inside_follows_a_tipped_container(is_round):
    simulation = simulate([Tub("tub", is_round), Cube()], {"tub": FAR, "cube": FAR})
    rng = np.random.default_rng(0)
    answers = []
    for _ in range(100):
        quat = rng.normal(size=4)
        simulation.place("tub", np.array([1, 0, 1]), quat / np.linalg.norm(quat))
        simulation.sense()
        x, y, z = rng.uniform((-0.22, -0.2, -0.03), (0.22, 0.2, 0.23))
        put(simulation, "cube", *((1, 0, 1) + simulation.world.rotation("tub")[0] @ (x, y, z)))
        within_walls = np.hypot(x, y) < 0.19 if is_round else abs(x) < 0.19 and abs(y) < 0.09
        answers.append(within_walls and 0.005 < z < 0.2)
        assert simulation.world.inside("cube", "tub") == [answers[-1]]
        assert simulation.world.count_inside(["cube", "robot_0", "cube"], "tub") == 2 * answers[-1]
    assert 15 < sum(answers) < 85


ON_TRAY = Start((0, 0.05), (-0.2, 0.2), (-5, 5), z=0.02, origin="tray")
TRAY = {
    "tray": Start((-0.3, 0.3), (0, 1), (-60, 60), z=0.5, origin=Pose(1, 0, 0.4)),
    "can": ON_TRAY,
    "jar": replace(ON_TRAY, apart_m={"can": 0.15}),
}


def test_things_start_on_another_apart_and_in_either_order():
    rng = np.random.default_rng(0)
    extent = extent_of(TRAY, "jar")
    jar_is_left = []
    for _ in range(300):
        poses = sample_starts(TRAY, rng)
        can, jar = (poses["tray"].error_to(poses[name]) for name in ("can", "jar"))
        assert np.all(np.abs(jar - (0.025, 0, 0)) <= (0.025, 0.2, np.radians(5)))
        assert np.hypot(*(jar - can)[:2]) >= 0.15
        x, y, _ = extent.origin.error_to(poses["jar"])
        assert extent.x[0] <= x <= extent.x[1]
        assert extent.y[0] <= y <= extent.y[1]
        jar_is_left.append(jar[1] > can[1])
    assert 0.4 < np.mean(jar_is_left) < 0.6


def test_a_height_counts_from_the_start_that_it_depends_on():
    simulation = simulate([Spot(name, (1, 0, 0)) for name in TRAY], TRAY)
    assert simulation.world.position("jar")[0, 2] == pytest.approx(0.52)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"can": replace(ON_TRAY, origin="jar")}, "start before that of can, 'jar'.*listed before"),
        ({"jar": replace(ON_TRAY, apart_m={"cna": 0.1})}, "Did you mean 'can'"),
        ({"jar": replace(ON_TRAY, apart_m={"can": 1})}, "no start kept everything apart"),
    ],
)
def test_starts_that_cannot_be_sampled_are_refused(changes, message):
    with pytest.raises(InputError, match=message):
        simulate([Spot(name, (1, 0, 0)) for name in TRAY], TRAY | changes)
