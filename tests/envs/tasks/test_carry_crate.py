import mujoco
import numpy as np
import pytest

import mate_envs
from mate_envs import authoring as mate
from mate_envs.base.arrays import yaw_matrix, yaw_quat
from mate_envs.drivers.experts.handling import backed_off
from mate_envs.rendering.looks.clutter.placement import Zone
from mate_envs.rendering.looks.clutter.zones import needed_zones
from mate_envs.scene.build import build_scene
from mate_envs.sim.start import height_of, sample_starts
from mate_envs.suite.carry_crate import BALLS, HANDLES, carry_crate
from mate_envs.suite.experts.carry_crate import TEAM
from tests.helpers import at_milestone, outcome, perform

pytestmark = pytest.mark.slow


def both(script):
    return dict.fromkeys(HANDLES, script)


def height_above_floor_m(env):
    """Of the crate's lowest point."""
    model = env.model
    geoms = np.flatnonzero(model.body_rootid[model.geom_bodyid] == model.body("crate").id)
    floor = np.flatnonzero(model.geom_type == mujoco.mjtGeom.mjGEOM_PLANE)[0]
    return min(mujoco.mj_geomDistance(model, env.data, floor, geom, 1, None) for geom in geoms)


def put_robot(env, agent, pose):
    joint = env.data.joint(f"{agent}/floating_base_joint")
    joint.qpos[:2] = pose[:2]
    joint.qpos[3:] = yaw_quat(pose.yaw)
    env.simulation.sense()


def move_crate(env, offset):
    """The balls go with it."""
    for prop in ("crate", *BALLS):
        env.data.joint(prop).qpos[:3] += offset
    env.simulation.sense()


def pose_of(env, frame):
    world = env.simulation.world
    return mate.Pose(*world.position(frame)[0, :2], world.yaw(frame)[0])


def test_one_robot_raises_only_its_own_end_and_spills_the_balls():
    def heave(me):
        yield from mate.take_low_handle(me, "crate/handle_0")
        for _ in mate.rise_with_load(me, mate.Team("crate", {me.name: "crate/handle_0"}), 0.6):
            heights.append(height_above_floor_m(env))
            yield

    heights = []
    env = mate_envs.parallel_env("CarryCrate")
    env.reset(seed=0)
    info = perform(env, 13, robot_0=heave)
    assert env.simulation.world.position("crate/handle_0")[0, 2] > 0.55
    # The far end hops when the near end strikes the robot's thighs.
    assert max(heights) < mate.LIFTED_M
    assert np.sum(np.greater(heights, 0.005)) < 25
    assert info == outcome(0, "ball_lost")


def test_one_robot_at_the_side_cannot_lift_it_by_both_handles():
    def stretch(me):
        grips = {"left": "crate/handle_0_right", "right": "crate/handle_1_left"}
        outwards = {"left": 1, "right": -1}
        goals = {
            side: mate.HandPose(me.position(site), yaw_matrix(me.pose.yaw + outwards[side]))
            for side, site in grips.items()
        }
        yield from mate.bend_to(me, goals, {side: backed_off(goals[side], side) for side in goals})
        yield from mate.together(*(mate.reach(me, side, goal) for side, goal in goals.items()))
        yield from mate.together(*(mate.grip(me, side, 1) for side in goals))
        misses.extend(me.world.reach(me.name, site)[0] for site in grips.values())
        for _ in mate.stand_up(me, {side: mate.raised(goals[side], 0.5) for side in goals}):
            heights.append(height_above_floor_m(env))
            yield

    misses = []
    heights = []
    env = mate_envs.parallel_env("CarryCrate")
    env.reset(seed=0)
    put_robot(env, "robot_0", pose_of(env, "crate").moved(turn=np.pi / 2).moved(-0.49))
    perform(env, 8, robot_0=stretch)
    assert 0.05 < min(misses) < 0.15
    assert len(heights) > 50
    assert max(heights) < 0.01


def balls_lost(tilt_deg, seed, seconds=1.0):
    """Tilt the task's crate towards one end in `seconds`, by turning gravity, and wait for 3 s."""
    task = carry_crate()
    model = build_scene([], task.props).spec().compile()
    data = mujoco.MjData(model)
    poses = sample_starts(task.starts, np.random.default_rng(seed))
    for prop in ("crate", *BALLS):
        x, y, _ = poses["crate"].error_to(poses[prop])
        data.joint(prop).qpos[:3] = (x - 2, y, height_of(task.starts, prop))
    while data.time < seconds + 3:
        tilt = np.radians(tilt_deg) * min(1, data.time / seconds)
        model.opt.gravity = 9.81 * np.array([np.sin(tilt), 0, -np.cos(tilt)])
        mujoco.mj_step(model, data, 4)
    offsets = [data.body(ball).xpos - data.body("crate").xpos for ball in BALLS]
    return int(np.any(np.abs(offsets)[:, :2] > (0.55, 0.35), axis=1).sum())


@pytest.mark.parametrize("seed", range(5))
def test_the_balls_stay_in_at_5_degrees_and_roll_out_at_20_or_slowly_at_35(seed):
    assert balls_lost(5, seed) == 0
    assert balls_lost(20, seed) > 0
    assert balls_lost(35, seed, seconds=8) > 0


def test_an_expert_keeps_the_crate_nearly_level_while_its_partner_is_late():
    def late(me):
        yield from mate.pause(me, 2.5)
        yield from prompt(me)

    def prompt(me):
        for _ in mate.rise_with_load(me, TEAM, 0.5):
            tilts.append(me.world.tilt("crate")[0])
            yield

    tilts = []
    env = at_milestone("CarryCrate", 1)
    assert perform(env, 6.5, robot_0=prompt, robot_1=late) == outcome(2)
    assert np.radians(2) < max(tilts) < np.radians(7)
    assert env.simulation.world.position("crate")[0, 2] == pytest.approx(0.5, abs=0.04)


def test_a_missed_grasp_is_tried_again():
    def disturbed(me):
        for _ in mate.take_low_handle(me, "crate/handle_0"):
            if me.layout.grip(me.action, "right") > 0 and not moves:
                moves.append(0.2 * me.rotation("crate")[:, 0])
                move_crate(env, moves[0])
            yield

    moves = []
    env = mate_envs.parallel_env("CarryCrate")
    env.reset(seed=0)
    perform(env, 22, robot_0=disturbed)
    assert moves
    assert env.simulation.world.held_by("crate", "robot_0")


def test_a_dragged_crate_fails():
    env = mate_envs.parallel_env("CarryCrate")
    env.reset(seed=0)
    for _ in range(35):
        if env.agents:
            move_crate(env, (0.02, 0, 0))
            info = perform(env, 0.04)
    assert info == outcome(0, "crate_dragged")
    x, y, _ = pose_of(env, "crate")
    assert np.hypot(x + 1.3, y + 0.3) == pytest.approx(0.41, abs=0.015)


def test_the_crate_falls_when_the_robots_let_go_above_the_table():
    def let_go(me):
        yield from mate.together(*(mate.grip(me, side, 0, 0.1) for side in mate.SIDES))
        yield from mate.step_back(me)

    assert perform(at_milestone("CarryCrate", 3), 3, **both(let_go)) == outcome(3, "crate_dropped")


def on_the_table(milestone, across_m=0.0, along_m=0.0, above_m=0.0, velocity=(0, 0, 0)):
    """The robots stand clear, and the crate is on the table with that many milestones reached."""
    env = mate_envs.parallel_env("CarryCrate", layout={"crate": (-1.3, -0.3, 90)})
    env.reset(seed=0)
    crate = pose_of(env, "crate")
    goal = pose_of(env, "table").moved(across_m, along_m, np.pi / 2)
    for prop in ("crate", *BALLS):
        joint = env.data.joint(prop)
        x, y, yaw = goal.moved(*crate.error_to(pose_of(env, prop)))
        joint.qpos = (x, y, joint.qpos[2] + 0.7 + above_m, *yaw_quat(yaw))
        joint.qvel[:3] = velocity
    env.simulation.batch.progress.milestone[:] = milestone
    env.simulation.sense()
    return env


def test_a_crate_that_was_carried_and_stands_on_the_table_is_a_success():
    assert perform(on_the_table(3, across_m=0.1, along_m=0.08), 1)["is_success"]


def test_a_crate_on_the_table_does_not_count_unless_both_carried_it_there():
    assert perform(on_the_table(2), 1) == outcome(2)


@pytest.mark.parametrize(("across_m", "along_m"), [(-0.4, 0), (0.18, 0), (0, 0.12)])
def test_a_crate_that_is_partly_on_the_table_does_not_count(across_m, along_m):
    env = on_the_table(3, across_m, along_m)
    assert perform(env, 1.5) == outcome(3)
    assert env.simulation.world.resting_on("crate", "table")


def test_a_crate_that_is_thrown_onto_the_table_fails_however_softly_it_lands():
    env = on_the_table(3, across_m=-0.1, above_m=0.002, velocity=(0.8, 0, 0.6))
    assert perform(env, 1) == outcome(3, "crate_dropped")


def test_a_crate_that_falls_4_cm_onto_the_table_fails():
    assert perform(on_the_table(3, above_m=0.04), 1) == outcome(3, "crate_dropped")


def test_a_ball_that_rolls_over_the_side_at_the_end_fails():
    env = on_the_table(3)
    for ball in BALLS:
        env.data.joint(ball).qvel[:2] = (0, 3)
    assert perform(env, 1.5) == outcome(3, "ball_lost")


def test_a_crate_that_stands_on_the_table_but_is_still_held_is_not_set_down():
    def keep_hold(me):
        yield from mate.lower_load(me, TEAM)

    env = at_milestone("CarryCrate", 3)
    assert perform(env, 3, **both(keep_hold)) == outcome(3)
    assert env.simulation.world.touching("crate", "table")


def test_a_table_too_high_for_the_hands_is_refused():
    with pytest.raises(mate_envs.InputError, match=r"table_height.*0\.8"):
        mate_envs.parallel_env("CarryCrate", table_height=0.9)


@pytest.mark.parametrize(
    "skill",
    [
        lambda me: mate.take_low_handle(me, "crate/handle_0"),
        lambda me: mate.rise_with_load(me, TEAM, 0.5),
    ],
)
def test_the_skills_refuse_the_standard_mode(skill):
    env = mate_envs.parallel_env("CarryCrate", action_mode="standard")
    env.reset(seed=0)
    with pytest.raises(mate_envs.InputError, match="whole_body"):
        perform(env, 0.1, robot_0=skill)


def test_no_clutter_lies_where_the_crate_goes():
    task = carry_crate()
    table = next(prop for prop in task.props if isinstance(prop, mate.Table))
    [zone] = needed_zones(build_scene([], task.props).spec(), task, table)
    half_top = np.array([table.depth_m, table.width_m]) / 2
    assert zone == Zone.between(-half_top, half_top)
