import functools
import itertools

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import mate_envs
from mate_data import EpisodeStore, Record
from mate_data.augment.reference import Reference
from mate_data.augment.rerun import follow, shifted_start
from mate_data.augment.shifts import Shift, sample_shifts, shifted_starts, start_of
from mate_envs import authoring as mate
from mate_envs.motion.steering import pose_of
from mate_envs.scene.bounds import prop_size
from mate_envs.suite.clear_the_floor import LAYOUT, RANGE_M, mark_of
from tests.helpers import outcome, perform

pytestmark = pytest.mark.slow

THINGS = ("bottle", "tube", "spray")
PLACES = {"bottle": (0.2, 0, 0), "tube": (0, 0, 0), "spray": (-0.2, 0, 0)}
SWAPPED = {"robot_0": LAYOUT["robot_1"], "robot_1": LAYOUT["robot_0"]}
UPRIGHT = Rotation.identity()


def started(**options):
    env = mate_envs.parallel_env("ClearTheFloor", **options)
    env.reset(seed=0)
    return env


def wheel(me):
    yield from mate.take_handle(me, "bin/handle")
    yield from mate.wheel(me, "bin", me.pose_of("bin").moved(0.5))


@functools.cache
def after_the_first_push():
    env = started()
    assert perform(env, 12, robot_0=wheel) == outcome(1)
    return env, env.get_state()


@pytest.fixture
def env():
    """The porter has pushed the bin, and stands."""
    env, state = after_the_first_push()
    env.set_state(state)
    return env


def move(env, thing, offset, turn=UPRIGHT, velocity=(0, 0, 0)):
    """Put a thing somewhere in the frame of the bin's floor."""
    world = env.simulation.world
    axes = Rotation.from_matrix(world.rotation("bin")[0])
    position = world.position("bin/floor")[0] + axes.apply(offset)
    env.simulation.place(thing, position, (axes * turn).as_quat(scalar_first=True))
    env.data.joint(thing).qvel = (*axes.apply(velocity), 0, 0, 0)
    # The mark comes along, so that no rule about the distance from it decides.
    env.simulation.place(mark_of(thing), position * (1, 1, 0), (1, 0, 0, 0))
    env.simulation.sense()


def fill(env, *things):
    for thing in things:
        move(env, thing, PLACES[thing])
        info = perform(env, 0.5)
    return info


def test_things_start_in_every_order_and_out_of_the_bins_reach():
    env = started()
    orders = set()
    corner_m = np.hypot(mate.Bin.length_m, mate.Bin.width_m) / 2
    for seed in range(200):
        env.begin(seed)
        world = env.simulation.world
        orders.add(tuple(sorted(THINGS, key=lambda thing: world.position(thing)[0, 0])))
        assert min(world.distance(thing, "bin")[0] for thing in THINGS) > RANGE_M + corner_m
    assert len(orders) == 6


@pytest.mark.parametrize("count", [1, 2, 4])
def test_the_number_of_things_sets_the_milestones_and_all_fit_into_the_room(count):
    env = started(num_objects=count)
    assert len(env.task.milestones) == count + 2
    for seed in range(50):
        env.begin(seed)
        assert all(contact.dist > -0.002 for contact in env.data.contact)


@pytest.mark.parametrize("count", [0, 5, 2.5])
def test_a_wrong_number_of_things_is_refused(count):
    with pytest.raises(mate_envs.InputError, match="num_objects"):
        started(num_objects=count)


@pytest.mark.parametrize("option", ["random", "unseen"])
@pytest.mark.parametrize("scale", [0.8, 1.2])
def test_every_other_object_is_tall_enough_for_a_grasp_from_the_side(option, scale):
    env = started(num_objects=1, object=option, object_scale=scale, randomize=1)
    for seed in range(12):
        env.begin(seed)
        assert prop_size(env.model, "bottle")[2] > 0.19


@pytest.mark.parametrize("order", list(itertools.permutations(THINGS)))
def test_every_order_succeeds(env, order):
    for count, thing in enumerate(order, start=1):
        assert fill(env, thing) == outcome(1 + count)
    assert perform(env, 1)["is_success"]


def test_a_thing_left_on_the_floor_is_no_success(env):
    fill(env, "bottle", "spray")
    assert perform(env, 2) == outcome(3)


def test_a_thing_that_is_taken_out_again_is_no_success(env):
    fill(env, "bottle")
    move(env, "bottle", (0, -0.5, -env.simulation.world.position("bin/floor")[0, 2]))
    fill(env, "tube", "spray")
    assert perform(env, 2) == outcome(4)


@pytest.mark.parametrize(
    ("offset", "turn", "support"),
    [
        ((0.2925, 0, 0.126), UPRIGHT, "bin"),
        ((0.17, 0.23, 0.159), Rotation.from_euler("ZY", (-45, 90), degrees=True), "bin"),
        ((0, 0, -0.439), UPRIGHT, "bin"),
        ((0, -0.3, -0.634), UPRIGHT, "room"),
    ],
    ids=["standing on the rim", "lying on the rim", "under the tub", "beside the bin"],
)
def test_a_thing_that_is_not_inside_does_not_count(env, offset, turn, support):
    move(env, "bottle", (0, 0, 0))
    fill(env, "spray")
    perform(env, 0.5)
    move(env, "tube", offset, turn)
    info = perform(env, 1)
    assert env.simulation.world.touching("tube", support)
    assert (info["milestone"], info["is_success"]) == (3, False)


@pytest.mark.parametrize("tilt_deg", [0, 90, 180])
def test_a_thing_may_be_dropped_into_the_bin_and_land_any_way_up(env, tilt_deg):
    move(env, "tube", (0, 0, 0.35), Rotation.from_euler("Y", tilt_deg, degrees=True))
    assert perform(env, 3) == outcome(2)


def test_a_thing_may_not_be_thrown_into_the_bin(env):
    move(env, "tube", (0, -0.7, 0.2), velocity=(0, 1.5, 1.9))
    assert perform(env, 1) == outcome(1, "tube_dropped")


def test_a_thing_that_lies_on_the_floor_is_knocked_over(env):
    move(env, "tube", (0, -0.8, -0.6), Rotation.from_euler("Y", 90, degrees=True))
    assert perform(env, 1) == outcome(1, "tube_knocked_over")


def test_a_bin_that_tips_fails():
    env = started()
    env.data.joint("bin").qvel[3] = 8
    assert perform(env, 1) == outcome(0, "bin_tipped")


def test_the_bin_may_not_be_sent_rolling():
    env = started()
    env.data.joint("bin").qvel[0] = 0.5
    assert perform(env, 2) == outcome(0, "bin_let_go")


def test_the_bin_is_wheeled_backwards_and_sideways_with_its_contents(env):
    fill(env, "bottle")
    goal = pose_of(env.simulation.world, "bin").moved(-0.4, -0.6, 0.4)
    assert perform(env, 10, robot_0=lambda me: mate.wheel(me, "bin", goal)) == outcome(2)
    world = env.simulation.world
    assert pose_of(world, "bin").error_to(goal) == pytest.approx((0, 0, 0), abs=0.1)
    assert world.resting_on("bottle", "bin")


def test_the_picker_cannot_carry_a_thing_to_the_bin():
    def carry(me):
        yield from mate.pick_up_low(me, "bottle/grip")
        yield from mate.lower_into(me, "bottle", "bin", np.pi)

    env = started(num_objects=1)
    assert perform(env, 25, robot_1=carry) == outcome(0, "bottle_taken_too_far")


@pytest.mark.parametrize("agent", ["robot_0", "robot_1"])
def test_each_robot_keeps_to_its_role(agent):
    def pick(me):
        yield from mate.pick_up_low(me, "bottle/grip")

    env = started(num_objects=1, layout=SWAPPED)
    script = {"robot_0": pick, "robot_1": wheel}[agent]
    assert perform(env, 20, **{agent: script}) == outcome(0, "out_of_turn")


def test_a_variant_keeps_the_order_and_brings_the_bin_to_each_thing(tmp_path):
    env = Record(mate_envs.parallel_env("ClearTheFloor", num_objects=2), tmp_path)
    env.reset(seed=0)
    expert = mate_envs.expert(env)
    while env.agents:
        env.step(expert.act())
    (source,) = EpisodeStore(tmp_path)
    reference = Reference(source)
    first, second = sorted(THINGS[:2], key=lambda thing: start_of(reference, thing).x)

    for seed in range(20):
        shifts = sample_shifts(reference, env.task, np.random.default_rng(seed))
        starts = shifted_starts(reference, shifts)
        assert starts[first].x < starts[second].x

    shifts = {}
    for thing, left_m in ((first, 0.2), (second, -0.2)):
        old = start_of(reference, thing)
        shifts[thing] = shifts[mark_of(thing)] = Shift(old, old.moved(0, left_m))
    assert follow(shifted_start(source, shifts), reference, shifts, {}).failure == ""
