"""The option `obstacles`."""

import dataclasses

import gymnasium as gym
import numpy as np
import pytest

import mate_envs
from mate_data import EpisodeStore, Record, verify
from mate_data.augment.detours import avoids_obstacles, path_round_furniture
from mate_data.augment.reference import Reference
from mate_data.augment.shifts import Shift, Warp, start_of
from mate_data.augment.variant import GEOMETRIC, make_variant, sample_change
from mate_data.playback.rebuild import source_of, task_of
from mate_data.recording.collect import Setting, collect
from mate_data.store.selection import Selection
from mate_envs import InputError
from mate_envs.authoring import (
    Bin,
    Cabinet,
    Footprint,
    Pose,
    Room,
    Route,
    Rule,
    Start,
    Table,
    plan_path,
)
from mate_envs.motion.planning.mapper import FloorMapper
from mate_envs.motion.steering import pose_of
from mate_envs.rendering.looks.look import Look
from mate_envs.rendering.looks.modelling.editor import SceneEditor
from mate_envs.rendering.looks.option import LookConfig
from mate_envs.rendering.looks.skins.apply import add_skins
from mate_envs.scene.build import build_scene
from mate_envs.scene.obstacles import KINDS, MAX_OBSTACLES, Obstacle
from mate_envs.suite.bottle_relay import bottle_relay
from mate_envs.tasks.registry import all_tasks
from tests.looks.test_skins import at_rest, extent

pytestmark = pytest.mark.slow

NAMES = ("obstacle_0", "obstacle_1", "obstacle_2")
BUILT_IN = [entry.id for entry in all_tasks() if entry.id.startswith("mate_envs/")]
ROBOT = Footprint.disc()


def map_of(env):
    simulation = env.simulation
    return FloorMapper(simulation.model, simulation.index).read(simulation.world)


def relay_with(**changes):
    task = dataclasses.replace(bottle_relay(), **changes)
    mate_envs.register_task("tests/Relay-v0", lambda: task)
    return "tests/Relay-v0"


@pytest.mark.parametrize("task", BUILT_IN)
def test_every_task_has_room_for_the_most_obstacles(task):
    env = mate_envs.parallel_env(task, obstacles=MAX_OBSTACLES)
    env.reset(seed=0)
    world = env.simulation.world
    floor = map_of(env)
    names = [prop for prop in world.index.props if prop.startswith("obstacle_")]
    assert len(names) == MAX_OBSTACLES
    starts = [pose_of(world, agent) for agent in env.possible_agents]
    assert floor.only(*names).clearance(ROBOT, starts).min() > 0.05
    for name in names:
        own = floor.only(name).shapes[:, :2]
        assert floor.without(name, *env.possible_agents).distances(own).min() > 0.04


@pytest.mark.parametrize("declares_routes", [True, False])
def test_obstacles_block_the_straight_ways_but_leave_others(own_registry, declares_routes):
    task = "BottleRelay" if declares_routes else relay_with(routes=())
    env = mate_envs.parallel_env(task, obstacles=3)
    blocked = 0
    kinds = set()
    for seed in range(10):
        env.reset(seed=seed)
        world = env.simulation.world
        floor = map_of(env).without(*env.possible_agents)
        tables = ("pickup_table", "midway_table", "goal_table")
        stands = [pose_of(world, table).moved(-0.66) for table in tables]
        for start in (pose_of(world, agent) for agent in env.possible_agents):
            for stand in stands:
                assert floor.clearance(ROBOT, plan_path(floor, ROBOT, start, stand).poses).min() > 0
        line = np.linspace(stands[0], stands[1], 30)
        blocked += floor.only(*NAMES).clearance(ROBOT, line).min() < 0
        kinds |= {each["kind"] for each in env.simulation.randomization["obstacles"].values()}
    assert blocked >= 5
    assert len(kinds) >= 3


@pytest.mark.parametrize("container", ["bin", "drawer"])
def test_without_routes_both_sides_of_a_container_stay_free(own_registry, container):
    starts = {agent: bottle_relay().starts[agent] for agent in ("robot_0", "robot_1")}
    place = Pose(0, 1.4, np.pi / 2)
    if container == "bin":
        props = [Bin(), Table("left", Pose(-2, 2, np.pi)), Table("right", Pose(2, 2, 0))]
        starts["bin"] = Start((0, 0), (0, 0), origin=place)
    else:
        cabinet = Cabinet("cabinet", place)
        props = [cabinet, cabinet.drawer("drawer")]
        place = place.moved(-0.25)
    rules = {"milestones": [Rule("never", lambda world: world.after(9))], "failures": []}
    task = relay_with(props=[Room(), *props], starts=starts, routes=(), **rules)
    env = mate_envs.parallel_env(task, obstacles=3)
    for seed in range(8):
        env.reset(seed=seed)
        sides = [place.moved(left=left) for left in (-0.7, 0.7)]
        assert map_of(env).only(*NAMES).clearance(ROBOT, sides).min() > 0


def test_a_lane_stays_free(own_registry):
    end = Pose(-1.5, -2, 0)
    task = relay_with(routes=[Route("robot_0", [end], lane_m=1.2)])
    env = mate_envs.parallel_env(task, obstacles=3)
    for seed in range(4):
        env.reset(seed=seed)
        line = np.linspace(pose_of(env.simulation.world, "robot_0"), end, 30)[8:-8]
        assert map_of(env).only(*NAMES).clearance(Footprint.disc(0.6), line).min() > 0


def test_a_seed_keeps_all_else_and_a_policy_is_told_the_corners():
    without = mate_envs.parallel_env("BottleRelay", randomize=2)
    env = mate_envs.parallel_env("BottleRelay", randomize=2, obstacles=3)
    without.reset(seed=4)
    observations, _ = env.reset(seed=4)
    sampled = dict(env.simulation.randomization)
    obstacle = Obstacle.of("obstacle_1", sampled.pop("obstacles")["obstacle_1"])
    assert sampled == without.simulation.randomization
    assert np.array_equal(env.simulation.data.qpos, without.simulation.data.qpos)
    assert "obstacles" not in without.env_options

    names = env.observation_names("robot_0")["environment_state"]
    first = names.index("obstacle_1/front_left.position_x")
    depth_m, width_m, _ = obstacle.size_m
    corner = obstacle.pose.moved(depth_m / 2, width_m / 2)
    expected = pose_of(env.simulation.world, "robot_0").error_to(corner)[:2]
    seen = observations["robot_0"]["environment_state"][first : first + 2]
    assert seen == pytest.approx(expected, abs=1e-3)


def test_a_vector_environment_has_the_obstacles_of_each_seed():
    single = gym.make("mate_envs/BottleRelay-v0", obstacles=2)
    vector = gym.make_vec("mate_envs/BottleRelay-v0", num_envs=2, obstacles=2)
    batch, _ = vector.reset(seed=[5, 6])
    for _ in range(10):
        batch = vector.step(np.zeros(vector.action_space.shape, np.float32))[0]
    single.reset(seed=6)
    for _ in range(10):
        alone = single.step(np.zeros(single.action_space.shape, np.float32))[0]
    assert batch["environment_state"][1] == pytest.approx(alone["environment_state"], abs=1e-3)
    vector.close()


def test_a_snapshot_restores_the_obstacles_and_a_partner_on_its_detour():
    env = gym.make("mate_envs/BottleRelay-v0", obstacles=3, agent="robot_0").unwrapped
    action = np.zeros(env.action_space.shape, np.float32)

    def after_a_while():
        return [env.step(action)[0]["environment_state"] for _ in range(50)][-1]

    env.reset(seed=0)
    after_a_while()
    state = env.get_state()
    expected = after_a_while()
    env.reset(seed=1)
    env.set_state(state)
    assert np.array_equal(after_a_while(), expected)


@pytest.mark.parametrize("value", [-1, MAX_OBSTACLES + 1, 1.5, "3"])
def test_a_wrong_number_is_refused(value):
    with pytest.raises(InputError, match="obstacles"):
        mate_envs.parallel_env("BottleRelay", obstacles=value)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"routes": [Route("robot_0", [Pose(9, 0, 0), Pose(-9, 0, 0)], lane_m=9)]}, "only"),
        ({"routes": [Route("robot_0", ["midway"])]}, "midway_table"),
        ({"routes": [Route("goal_table", ["goal_spot"])]}, "loose prop"),
        ({"props": [*bottle_relay().props, Table("obstacle_0", Pose(0, -2, 0))]}, "Rename"),
    ],
)
def test_a_task_that_cannot_have_obstacles_says_why(own_registry, changes, message):
    with pytest.raises(InputError, match=message):
        mate_envs.parallel_env(relay_with(**changes), obstacles=MAX_OBSTACLES).reset(seed=0)


@pytest.mark.parametrize("stops", ["table", Pose(0, 0, 0), [(1, 2, 0)], [("table", 1)]])
def test_a_route_refuses_what_is_no_list_of_stops(stops):
    with pytest.raises(InputError, match="stop"):
        Route("robot_0", stops)


def test_a_task_keeps_its_own_argument_of_that_name(own_registry):
    def declare(obstacles="few"):
        return dataclasses.replace(bottle_relay(), time_limit_s=len(obstacles))

    mate_envs.register_task("tests/Own-v0", declare)
    env = mate_envs.parallel_env("tests/Own-v0", obstacles="several")
    assert env.task.time_limit_s == 7
    assert "obstacles" not in env.env_options


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_gets_a_skin_of_its_size(kind):
    source = build_scene([], [Room(), Obstacle("obstacle_0", kind, Pose(1, 0, 1), 0.9)])
    editor = SceneEditor(source.spec())
    add_skins(editor, Look(LookConfig("random"), bottle_relay().as_built(editor.spec), 0))
    assert editor.parts
    plain = extent(at_rest(source.spec()), "obstacle_0")
    assert extent(at_rest(editor.spec), "obstacle_0") == pytest.approx(plain, abs=0.025)


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("obstacles")
    env = Record(mate_envs.parallel_env("BottleRelay", obstacles=3), folder)
    env.reset(seed=0)
    expert = mate_envs.expert(env)
    while env.agents:
        infos = env.step(expert.act())[-1]
    env.close()
    assert infos["robot_0"]["is_success"]
    [episode] = EpisodeStore(folder)
    return Reference(episode)


def test_an_episode_holds_its_obstacles_and_the_experts_touch_none(recorded):
    episode = recorded.episode
    assert episode.provenance["env_options"]["obstacles"] == 3
    shown = task_of(episode).as_built(source_of(episode).spec()).props[-3:]
    sampled = episode.provenance["variation"]["obstacles"]
    assert [prop.kind for prop in shown] == [sampled[name]["kind"] for name in NAMES]
    assert verify(episode).ok
    for agent in recorded.agents:
        assert not recorded.world.touching(agent, *NAMES).any()


def test_a_selection_takes_episodes_without_obstacles_as_having_none(tmp_path):
    store = EpisodeStore(tmp_path)
    for count in (0, 1):
        list(collect(Setting("BottleRelay", {"max_cycles": 5, "obstacles": count}), store, 1))
    for count in (0, 1):
        [summary] = Selection(options={"obstacles": count}).of(store)
        assert summary.provenance["env_options"].get("obstacles", 0) == count


def test_a_variant_goes_round_the_obstacles_that_its_shifted_path_would_hit(recorded):
    obstacles = recorded.floor.only(*NAMES)

    def gain_m(change):
        """By how much detours widen the narrowest place."""
        warps = {agent: Warp(recorded, change.shifts, agent) for agent in recorded.agents}
        shifted = np.vstack([warp.path(agent) for agent, warp in warps.items()])
        planned = np.vstack([path_round_furniture(recorded, warps[each], each) for each in warps])
        return obstacles.clearance(ROBOT, planned).min() - obstacles.clearance(ROBOT, shifted).min()

    rng = np.random.default_rng(0)
    change = max((sample_change(recorded, GEOMETRIC, rng) for _ in range(6)), key=gain_m)
    assert gain_m(change) > 0.05
    variant = make_variant(recorded, change, "variant", rng)
    assert variant.provenance["variation"] == recorded.episode.provenance["variation"]

    into_it = Shift(start_of(recorded, "robot_0"), start_of(recorded, "obstacle_0"))
    assert not avoids_obstacles(recorded, {"robot_0": into_it})
